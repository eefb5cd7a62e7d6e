package batchfeed.cli;

import batchfeed.batching.Pipeline;
import batchfeed.config.FeedConfig;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Loads the feeds that one process is to run. A wrong config stops them all before any has started. */
final class FeedFiles {
    private FeedFiles() {}

    static List<Pipeline> load(List<Path> files) {
        Map<String, Path> named = new HashMap<>();
        List<FeedConfig> configs = new ArrayList<>();
        for (Path file : files) {
            FeedConfig config = FeedConfig.load(file);
            Path earlier = named.put(config.name(), file);
            if (earlier != null) {
                throw new UsageError(earlier + " and " + file + " both name the feed " + Wording.quote(config.name())
                        + "; give each its own name");
            }
            configs.add(config);
        }
        return configs.stream().map(Pipeline::load).toList();
    }
}
