package batchfeed.transform;

import static java.util.Objects.requireNonNullElse;

import batchfeed.record.BadSentence;
import batchfeed.record.Reason;
import batchfeed.record.Sentence;
import batchfeed.transform.FeaturedText.Token;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Replaces each word of one side by any number of words, and adds some around them. It is the one place that keeps
 * features, tags and alignments in step with the words.
 *
 * @param replace gives, for all the words, each one's replacements
 */
record WordEdit(List<Token> before, Function<List<String>, List<List<String>>> replace, List<Token> after) {
    static final WordEdit NONE = eachWord(List::of);

    private static final int MOST_LINKS_PER_LINK = 16;
    private static final int SPARE_LINKS = 512;

    /** The new words; those made of old word i run from {@code starts[i]} to {@code starts[i + 1]}. */
    record Result(List<Token> tokens, int[] starts) {
        int oldWords() {
            return starts.length - 1;
        }

        int pieces(int oldWord) {
            return starts[oldWord + 1] - starts[oldWord];
        }

        String text() {
            return tokens.stream().map(Token::toString).collect(Collectors.joining(" "));
        }
    }

    static WordEdit eachWord(Function<String, List<String>> replace) {
        return new WordEdit(List.of(), words -> words.stream().map(replace).toList(), List.of());
    }

    static List<Token> plain(List<String> words) {
        return words.stream().map(word -> new Token(word, List.of())).toList();
    }

    /** Edits {@code words}. A word's replacements keep its tag, and added words get the given one. */
    Sentence applyToWords(Sentence sentence, @Nullable String addedTag) {
        List<String> words = sentence.words();
        List<String> tags = sentence.tags();
        if (words == null) {
            return sentence;
        }
        Result result = apply(plain(words));
        Sentence.Builder edited = sentence.toBuilder()
                .words(result.tokens().stream().map(Token::word).toList());
        if (tags != null) {
            // Tags that were out of step must not come out in step by chance.
            List<String> moved = new ArrayList<>();
            if (tags.size() == words.size()) {
                moved.addAll(Collections.nCopies(result.tokens().size(), requireNonNullElse(addedTag, "")));
                for (int word = 0; word < words.size(); word++) {
                    Collections.fill(moved.subList(result.starts()[word], result.starts()[word + 1]), tags.get(word));
                }
            }
            edited.tags(moved);
        }
        return edited.build();
    }

    /** The outer spaces stay, since a target may be joined on with nothing between. */
    String applyToText(String text) {
        return (text.startsWith(" ") ? " " : "")
                + apply(plain(FeaturedText.split(text))).text()
                + (text.endsWith(" ") ? " " : "");
    }

    Result apply(List<Token> old) {
        if (old.isEmpty()) {
            return new Result(old, new int[1]); // Left empty, to be rejected as such.
        }
        List<List<String>> replacements =
                replace.apply(old.stream().map(Token::word).toList());
        List<Token> tokens = new ArrayList<>(before);
        int[] starts = new int[old.size() + 1];
        for (int word = 0; word < old.size(); word++) {
            starts[word] = tokens.size();
            for (String replacement : replacements.get(word)) {
                tokens.add(old.get(word).with(replacement));
            }
        }
        starts[old.size()] = tokens.size();
        tokens.addAll(after);
        return new Result(tokens, starts);
    }

    /** Links every piece of a source word to every piece of its target word. */
    static String relink(String alignment, Result source, Result target) {
        int[] links = Alignment.parse(alignment, source.oldWords(), target.oldWords());
        StringJoiner moved = new StringJoiner(" ");
        long count = 0;
        for (int i = 0; i < links.length; i += 2) {
            long pairs = (long) source.pieces(links[i]) * target.pieces(links[i + 1]);
            count += pairs;
            if (count > SPARE_LINKS + (long) MOST_LINKS_PER_LINK * links.length / 2) {
                throw new BadSentence(
                        Reason.TOO_LARGE,
                        "the linked words have so many pieces that their links would multiply over "
                                + MOST_LINKS_PER_LINK + " times");
            }
            if (pairs == 0) {
                continue;
            }
            for (int from = source.starts()[links[i]]; from < source.starts()[links[i] + 1]; from++) {
                for (int to = target.starts()[links[i + 1]]; to < target.starts()[links[i + 1] + 1]; to++) {
                    moved.add(from + "-" + to);
                }
            }
        }
        return moved.toString();
    }
}
