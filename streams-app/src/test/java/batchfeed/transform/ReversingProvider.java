package batchfeed.transform;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import java.util.Collections;

/** A user's own transform, found through META-INF/services. */
public final class ReversingProvider implements TransformProvider {
    @Override
    public String name() {
        return "reverse";
    }

    @Override
    public Transform create(Settings options, FeedConfig feed) {
        options.allow();
        return (sentence, random) -> {
            if (sentence.words() != null) {
                Collections.reverse(sentence.words());
                Collections.reverse(sentence.tags());
                return sentence;
            }
            return sentence.toBuilder()
                    .text(new StringBuilder(sentence.text()).reverse().toString())
                    .build();
        };
    }
}
