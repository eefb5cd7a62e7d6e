package batchfeed.task;

import batchfeed.config.FeedConfig;
import batchfeed.error.UsageError;
import batchfeed.record.BadSentence;
import batchfeed.record.Sentence;
import java.time.LocalDate;
import java.util.List;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;

/** Turns sentences into examples. Safe on many threads. */
public interface Task {
    /** The label that losses skip. */
    int IGNORED = -100;

    /** A sentence whose examples wait for their tokens. */
    interface Draft {
        /** @throws BadSentence if the sentence must be rejected */
        List<Example> examples();
    }

    /** One thread's round of reading: {@link #read} many sentences, {@link #finish}, then ask the drafts. */
    interface Reader {
        /** @throws BadSentence if the sentence must be rejected */
        Draft read(Sentence sentence, RandomGenerator random);

        /** Tokenizes all that the drafts wait for, together. */
        default void finish() {}
    }

    /** @throws UsageError if a file that the config names is wrong, or the config does not suit it */
    static Task load(FeedConfig config) {
        return TaskType.of(config).load(config);
    }

    Layout layout();

    Reader reader();

    /** A digest of the tokenizer and vocabularies, without the labels. */
    String encoding();

    /** A running feed tells a task that writes dates the day on which it was made. Until then, that is today. */
    default void dateBy(Supplier<LocalDate> firstDay) {}

    default Labels labelList() {
        return new Labels(null);
    }

    default List<String> labels() {
        return labelList().names();
    }
}
