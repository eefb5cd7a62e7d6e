package batchfeed.transform;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.record.BadSentence;
import batchfeed.record.Conversation;
import batchfeed.record.Field;
import batchfeed.record.Sentence;
import batchfeed.transform.FeaturedText.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.random.RandomGenerator;

/** {@code prefix} and {@code suffix}: fixed text before or after the input, the target or both. */
final class AffixTransform implements Transform {
    private final Words words;
    private final boolean prefix;
    private final String text;
    private final String target;
    private final WordEdit textEdit;
    private final WordEdit targetEdit;

    AffixTransform(Settings options, FeedConfig feed, boolean prefix) {
        this.words = new Words(feed);
        this.prefix = prefix;
        this.text = options.isMapping()
                ? options.allow("text", "target").get("text").string("")
                : options.string();
        this.target = options.isMapping() ? options.get("target").string("") : "";
        if (feed.rules().knows(Field.HEADS)) {
            throw options.error("added words would have no head; task " + feed.task() + " cannot take this transform");
        }
        if (feed.rules().read().contains(Field.TAGS) && feed.ignoreTag() == null) {
            throw options.error("added words would have no tag; set ignore-tag, which they then get");
        }
        if (!target.isEmpty() && !feed.rules().knows(Field.TARGET)) {
            throw options.get("target").error("task " + feed.task() + " has no target");
        }
        try {
            textEdit = adding(words.parse(text));
        } catch (BadSentence e) {
            throw options.error(e.getMessage());
        }
        targetEdit = adding(WordEdit.plain(FeaturedText.split(target)));
    }

    @Override
    public Sentence apply(Sentence sentence, RandomGenerator random) {
        if (!words.areRaw()) {
            return words.edit(sentence, textEdit, targetEdit);
        }
        List<Sentence.Segment> segments = sentence.segments();
        if (segments != null && !segments.isEmpty() && !text.isEmpty()) {
            segments = new ArrayList<>(segments);
            segments.add(prefix ? 0 : segments.size(), new Sentence.Segment(text, false));
        }
        List<String> negatives = sentence.get(Field.NEGATIVES); // Or the affix alone would give the positive away.
        Sentence asked = Conversation.withTexts(sentence, Conversation.USER::equals, said -> join(text, said));
        return Conversation.withTexts(asked, Conversation.ASSISTANT::equals, said -> join(target, said)).toBuilder()
                .text(sentence.text() == null ? null : join(text, sentence.text()))
                .target(sentence.target() == null ? null : join(target, sentence.target()))
                .set(
                        Field.NEGATIVES,
                        negatives == null
                                ? null
                                : negatives.stream()
                                        .map(each -> join(target, each))
                                        .toList())
                .segments(segments)
                .build();
    }

    private WordEdit adding(List<Token> tokens) {
        return new WordEdit(prefix ? tokens : List.of(), WordEdit.NONE.replace(), prefix ? List.of() : tokens);
    }

    /** Puts a space between the two unless white space is there already. */
    private String join(String affix, String body) {
        if (body.isBlank() || affix.isEmpty()) {
            return body;
        }
        String left = prefix ? affix : body;
        String right = prefix ? body : affix;
        boolean spaced =
                Character.isWhitespace(left.charAt(left.length() - 1)) || Character.isWhitespace(right.charAt(0));
        return left + (spaced ? "" : " ") + right;
    }
}
