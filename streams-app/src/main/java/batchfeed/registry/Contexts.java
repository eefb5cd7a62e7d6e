package batchfeed.registry;

/** A context is a registry within a registry, with subjects and ids of its own. {@code :.team:orders} is in one. */
public final class Contexts {
    private static final String DEFAULT = ":.:";

    private Contexts() {}

    /** What stands before the subjects of a context, whose name may lack its dot. */
    public static String prefix(String context) {
        return (context.startsWith(".") ? ":" : ":.") + context + ":";
    }

    /** Empty if the subject names no context. */
    public static String prefixOf(String subject) {
        return subject.startsWith(":.") ? subject.substring(0, subject.indexOf(':', 1) + 1) : "";
    }

    /** The subject in the context of {@code prefix}, unless it names its own. */
    public static String qualify(String prefix, String subject) {
        return prefixOf(subject).isEmpty() ? prefix + subject : subject;
    }

    /** As a registry lists it: the default context goes without saying. */
    public static String plain(String subject) {
        return subject.startsWith(DEFAULT) ? subject.substring(DEFAULT.length()) : subject;
    }
}
