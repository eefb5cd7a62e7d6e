package batchfeed.transform;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.primitive.Api;

/** Offers a transform under a name. Implementations are found with {@link java.util.ServiceLoader}. */
@Api
public interface TransformProvider {
    /** The name to use in {@code transforms:}. */
    String name();

    /**
     * Makes the transform when the feed starts. To refuse its options or the feed's task, throw {@link Settings#error}.
     *
     * @param options what follows the name in the config; absent if nothing does
     */
    Transform create(Settings options, FeedConfig feed);
}
