package batchfeed.corpus;

import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.text.Packing;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.Strings;
import org.jspecify.annotations.Nullable;

/**
 * The files that one name on the command line stands for: a file itself, or a folder's corpus files in name order.
 *
 * @param notices what the user should know of the choice
 */
record Listing(CorpusFile named, List<CorpusFile> files, List<String> notices) {
    private static final Pattern NOT_DATA = Pattern.compile(
            "(?i)[._].*|(readme|licen[cs]e|changelog)\\b.*|.*\\.md|(dataset_(infos?|dict)|state)\\.json");
    private static final Pattern TRAINING = Pattern.compile("(?i)(?<![a-z])train(ing)?(?![a-z])");
    private static final Pattern HELD_OUT = Pattern.compile("(?i)(?<![a-z])(test|dev|val|valid|validation)(?![a-z])");

    static Listing of(CorpusFile named) {
        Path folder = named.path();
        if (!Files.isDirectory(folder) || named.isStream()) {
            return new Listing(named, List.of(named), List.of());
        }
        if (named.paths().size() > 1) {
            throw new UsageError(
                    folder + ": is a folder; --target and --alignment go with single files, so name those");
        }
        List<Path> entries = entries(folder);
        List<Path> chosen = choose(entries, named.namedFormat());
        Set<Path> taken = Set.copyOf(chosen);
        List<String> leftOut = entries.stream()
                .filter(entry -> !taken.contains(entry))
                .map(entry -> nameOf(entry) + (Files.isDirectory(entry) ? "/" : ""))
                .toList();
        if (chosen.isEmpty()) {
            throw new UsageError(folder + ": the folder has no corpus files"
                    + (leftOut.isEmpty() ? "" : ", only " + FieldAdvice.some(leftOut))
                    + (leftOut.contains("state.json")
                            ? "; in place of save_to_disk(), write the data set with to_parquet()"
                            : "; name the files, or the folder that holds them"));
        }
        List<String> notices = new ArrayList<>();
        if (!leftOut.isEmpty()) {
            notices.add(folder + ": reading " + Wording.count(chosen.size(), "file") + "; left out "
                    + FieldAdvice.some(leftOut));
        }
        List<String> heldOut = namesWith(HELD_OUT, chosen);
        if (!heldOut.isEmpty() && !heldOut.containsAll(namesWith(TRAINING, chosen))) {
            notices.add(folder + ": its training files are read together with " + FieldAdvice.some(heldOut)
                    + "; to keep the splits apart, name the files of one");
        }
        return new Listing(
                named,
                chosen.stream()
                        .map(file -> new CorpusFile(file, named.namedFormat(), null, null, named.source()))
                        .toList(),
                notices);
    }

    /** Plain text is the last choice, because beside other data it is mostly a list of labels or a note. */
    private static List<Path> choose(List<Path> entries, @Nullable Format named) {
        Predicate<Path> isText = file -> Strings.CI.endsWith(Packing.plainName(file), ".txt");
        Predicate<Path> isOther = file -> Format.of(file) != Format.TEXT;
        List<Predicate<Path>> choices = named == null
                ? List.of(isOther, isText)
                : List.of(named == Format.TEXT ? isText : file -> Format.of(file) == named, file -> true);
        // A broken link stays in, so that a missing shard is an error.
        List<Path> files = entries.stream()
                .filter(entry -> Files.isRegularFile(entry) || !Files.exists(entry))
                .filter(entry -> !NOT_DATA.matcher(nameOf(entry)).matches())
                .toList();
        return choices.stream()
                .map(choice -> files.stream().filter(choice).toList())
                .filter(chosen -> !chosen.isEmpty())
                .findFirst()
                .orElse(List.of());
    }

    private static List<Path> entries(Path folder) {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.sorted(Comparator.comparing(Listing::nameOf)).toList();
        } catch (IOException e) {
            throw new Failure(folder + ": " + Failure.describe(e), e);
        }
    }

    private static List<String> namesWith(Pattern word, List<Path> files) {
        return files.stream().map(Listing::nameOf).filter(word.asPredicate()).toList();
    }

    private static String nameOf(Path entry) {
        return entry.getFileName().toString();
    }
}
