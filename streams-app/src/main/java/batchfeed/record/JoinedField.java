package batchfeed.record;

import batchfeed.error.Wording;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * A field that is made of several of a record's values, by a pattern such as <code>{title}\n{body}</code>.
 *
 * @param names those in braces
 * @param between the text before, between and after them
 */
public record JoinedField(List<String> names, List<String> between) {
    private static final Pattern PIECE = Pattern.compile("\\{\\{|}}|\\\\[nt\\\\]|\\{([^{}]+)}");

    /** Null if this is a plain name. */
    public static @Nullable JoinedField of(String pattern) {
        List<String> names = new ArrayList<>();
        List<String> between = new ArrayList<>();
        StringBuilder text = new StringBuilder();
        Matcher piece = PIECE.matcher(pattern);
        while (piece.find()) {
            piece.appendReplacement(text, "");
            switch (piece.group()) {
                case "\\n" -> text.append('\n');
                case "\\t" -> text.append('\t');
                case "\\\\", "{{", "}}" -> text.append(piece.group().charAt(0));
                default -> {
                    names.add(piece.group(1));
                    between.add(text.toString());
                    text.setLength(0);
                }
            }
        }
        between.add(piece.appendTail(text).toString());
        return names.isEmpty() ? null : new JoinedField(List.copyOf(names), List.copyOf(between));
    }

    /** The names that a pattern joins, or else the plain name itself. */
    public static List<String> namesIn(String pattern) {
        JoinedField joined = of(pattern);
        return joined == null ? List.of(pattern) : joined.names;
    }

    /** A missing node if there is none. Where the object has no such key, dots lead into nested objects. */
    public static JsonNode valueOf(String name, JsonNode object) {
        if (object.has(name) || name.indexOf('.') < 0) {
            return object.path(name);
        }
        return object.at("/" + StringUtils.replaceChars(name, '.', '/'));
    }

    /**
     * A value that the record lacks is empty. Null if it lacks them all, and empty if they all are.
     *
     * @throws BadSentence if a value is a list or an object
     */
    public @Nullable JsonNode in(JsonNode object) {
        StringBuilder text = new StringBuilder(between.get(0));
        boolean hasAny = false;
        boolean hasText = false;
        for (int i = 0; i < names.size(); i++) {
            JsonNode value = valueOf(names.get(i), object);
            if (value.isContainerNode() || value.isBinary()) {
                throw new BadSentence(
                        Reason.UNDECODABLE,
                        Wording.quote(names.get(i)) + " holds " + Wording.quote(value.toString())
                                + " in place of text");
            }
            if (!SentenceJson.isAbsent(value)) {
                hasAny = true;
                hasText |= !value.asText().isEmpty();
                text.append(value.asText());
            }
            text.append(between.get(i + 1));
        }
        return hasAny ? TextNode.valueOf(hasText ? text.toString() : "") : null;
    }
}
