package batchfeed.task;

import batchfeed.config.FeedConfig;
import batchfeed.config.TaskOptions;
import batchfeed.error.UsageError;
import batchfeed.vocabulary.Census;

/** All that is particular to one task: its keys and fields, its vocabularies, and the {@link Task} that makes its rows. */
public interface TaskType extends TaskOptions {
    static TaskType of(FeedConfig config) {
        return (TaskType) config.task().options();
    }

    /** @throws UsageError if a file that the config names is wrong, or the config does not suit it */
    Task load(FeedConfig config);

    /** Names the vocabularies that {@code vocab} builds: by default, an ERNIE tokenizer's and the labels. */
    default void count(FeedConfig config, Census census) {
        Counts.checkLengths(config, census);
        Counts.modelTokens(config, census);
        Counts.labels(config, census);
    }
}
