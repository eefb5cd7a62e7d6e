package batchfeed.transform;

import batchfeed.config.FeedConfig;
import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.record.Reason;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.lang3.StringUtils;

/** OpenNMT-py's source text: tokens between spaces, each maybe with features, as in {@code cats￨NOUN￨Plur}. */
public final class FeaturedText {
    public static final String SEPARATOR = "￨";

    /** A word and its features. */
    public record Token(String word, List<String> features) {
        Token with(String otherWord) {
            return new Token(otherWord, features);
        }

        @Override
        public String toString() {
            return features.isEmpty() ? word : word + SEPARATOR + String.join(SEPARATOR, features);
        }
    }

    private final int wanted;
    private final List<String> defaults;

    public FeaturedText(FeedConfig feed) {
        wanted = feed.vocabularies().features().size();
        defaults = feed.translation().featureDefaults();
    }

    /** Splits at runs of U+0020 and at nothing else. */
    public static List<String> split(String text) {
        return Arrays.asList(StringUtils.split(text, ' '));
    }

    /**
     * The tokens, each with as many features as the feed has lists.
     *
     * @throws BadSentence if some have another number, unless none has any and the feed has defaults
     */
    public List<Token> parse(String text) {
        boolean bare = !text.contains(SEPARATOR);
        List<Token> tokens = new ArrayList<>();
        for (String spelled : split(text)) {
            Token token = new Token(spelled, defaults);
            if (!bare) {
                List<String> parts = Arrays.asList(StringUtils.splitPreserveAllTokens(spelled, SEPARATOR));
                token = new Token(parts.get(0), parts.subList(1, parts.size()));
            }
            if (token.features().size() != wanted) {
                throw new BadSentence(
                        Reason.BAD_FEATURES,
                        Wording.quote(spelled) + " has "
                                + Wording.count(token.features().size(), "feature") + ", and the feed takes " + wanted
                                + (bare ? "; set feature-defaults for text without any" : ""));
            }
            tokens.add(token);
        }
        return tokens;
    }
}
