package batchfeed.config;

import batchfeed.error.UsageError;
import batchfeed.record.Field;
import java.util.List;

/** What a task says about feed.yaml, before any other file is opened. */
public interface TaskOptions {
    /** The top-level keys that it takes beside those of every feed. */
    List<String> keys();

    /** The field that it works on. */
    default Field<?> input() {
        return Field.TEXT;
    }

    /**
     * Checks its keys, and adds to the rules what follows from them.
     *
     * @throws UsageError if one is wrong
     */
    TaskRules rules(TaskRules rules, Settings root, FeedConfig.Mode mode);
}
