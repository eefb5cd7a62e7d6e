package batchfeed.huggingface;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Text of printable ASCII and typographic quotes and dashes, without any added token. Most words that the cache lacks are
 * of this kind. On them a tokenizer's rules are few, and applying those in Java costs a tenth of a trip through the
 * native library.
 */
final class PlainText {
    /** A tokenizer's rules for plain text. A property test holds each equal to the native library. */
    interface Rules {
        int[] ids(String text);
    }

    /** Merging pairs takes time in the square of a word's length. */
    private static final int LONGEST = 256;

    private static final BitSet PLAIN = IntStream.concat(IntStream.rangeClosed(' ', '~'), "‘’“”–—…".chars())
            .collect(BitSet::new, BitSet::set, BitSet::or);

    private final Rules rules;
    private final List<String> addedTokens;
    private final BitSet addedTokenStarts = new BitSet();

    private PlainText(Rules rules, Set<String> addedTokens) {
        this.rules = rules;
        this.addedTokens = List.copyOf(addedTokens);
        addedTokens.forEach(token -> addedTokenStarts.set(token.charAt(0)));
    }

    /** The shortcut for this tokenizer, if its rules are known. */
    static @Nullable PlainText of(JsonNode definition, List<String> modelTokens, PipelineTraits traits) {
        // An added token that is matched after normalizing could hide in text that doesn't spell it.
        if (definition.hasNonNull("normalizer")
                && definition
                        .path("added_tokens")
                        .findValuesAsText("normalized")
                        .contains("true")) {
            return null;
        }
        Rules rules = traits.byteLevel()
                ? PlainBpe.of(definition, modelTokens, traits)
                : PlainBert.of(definition, modelTokens);
        return rules == null ? null : new PlainText(rules, traits.addedTokens());
    }

    /** The text's ids, or null if it needs the real tokenizer. */
    int @Nullable [] ids(String text) {
        if (text.length() > LONGEST) {
            return null;
        }
        for (int i = 0; i < text.length(); i++) {
            char next = text.charAt(i);
            if (!PLAIN.get(next) || (addedTokenStarts.get(next) && startsAddedToken(text, i))) {
                return null;
            }
        }
        return rules.ids(text);
    }

    private boolean startsAddedToken(String text, int place) {
        return addedTokens.stream().anyMatch(token -> text.startsWith(token, place));
    }
}
