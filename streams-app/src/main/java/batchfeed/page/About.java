package batchfeed.page;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.config.Stages;
import java.util.List;

/**
 * What this process knows of a feed without asking Kafka.
 *
 * @param now in Unix milliseconds, since the browser's clock may be wrong
 * @param access whether the one who asks may see users' text
 */
record About(
        String name,
        String task,
        boolean ready,
        long now,
        String access,
        boolean join,
        boolean holdout,
        boolean dedupe,
        List<String> pools,
        int maxLength,
        long maxWaitSeconds,
        int minSentences) {

    static About of(FeedConfig config, boolean ready, String access) {
        Stages stages = config.stages();
        return new About(
                config.name(),
                Settings.nameOf(config.task()),
                ready,
                System.currentTimeMillis(),
                access,
                stages.join() != null,
                !stages.holdout().isEmpty(),
                stages.dedupe() != null,
                List.copyOf(stages.shares().keySet()),
                config.maxLength(),
                config.window().maxWait().toSeconds(),
                config.window().minSentences());
    }
}
