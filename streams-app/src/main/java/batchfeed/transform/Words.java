package batchfeed.transform;

import batchfeed.config.FeedConfig;
import batchfeed.config.TaskRules;
import batchfeed.record.BadSentence;
import batchfeed.record.Conversation;
import batchfeed.record.Field;
import batchfeed.record.Sentence;
import batchfeed.transform.FeaturedText.Token;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Applies a {@link WordEdit} to whatever the feed's task has for words. */
final class Words {
    private final TaskRules rules;
    private final FeaturedText featured;
    private final boolean hasTargets;
    private final @Nullable String addedTag;

    Words(FeedConfig feed) {
        rules = feed.rules();
        featured = new FeaturedText(feed);
        hasTargets = feed.hasTargets();
        addedTag = feed.ignoreTag();
    }

    /** Whether the task reads raw text, which its tokenizer splits. */
    boolean areRaw() {
        return !rules.hasFeaturedText() && !rules.knows(Field.WORDS);
    }

    /** @throws BadSentence if the words' features are wrong */
    List<Token> parse(String text) {
        return rules.hasFeaturedText() ? featured.parse(text) : WordEdit.plain(FeaturedText.split(text));
    }

    Sentence edit(Sentence sentence, WordEdit input, WordEdit target) {
        if (rules.knows(Field.WORDS)) {
            return input.applyToWords(sentence, addedTag);
        }
        String text = sentence.text();
        if (sentence.get(Field.MESSAGES) != null && text == null) {
            return Conversation.withTexts(sentence, Conversation.USER::equals, input::applyToText);
        }
        if (text == null) {
            return sentence;
        }
        if (areRaw()) {
            return sentence.toBuilder().text(input.applyToText(text)).build();
        }
        WordEdit.Result source = input.apply(featured.parse(text));
        Sentence.Builder edited = sentence.toBuilder().text(source.text());
        if (!hasTargets) {
            return edited.build();
        }
        WordEdit.Result translation = source;
        if (sentence.target() != null) {
            translation = target.apply(WordEdit.plain(FeaturedText.split(sentence.target())));
            edited.target(translation.text());
        }
        if (sentence.alignment() != null
                && (sentence.target() != null
                        || !rules.fields(TaskRules.Role.TARGET).contains(Field.TARGET))) {
            edited.alignment(WordEdit.relink(sentence.alignment(), source, translation));
        }
        return edited.build();
    }
}
