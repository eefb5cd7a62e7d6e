package batchfeed.transform;

import static java.util.Objects.requireNonNull;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.record.Reason;
import batchfeed.record.Sentence;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Every source's chain of transforms. */
public final class Transforms {
    /** The chain for a sentence whose source is absent or not listed. */
    private static final String DEFAULT_SOURCE = "default";

    private record Step(String name, Transform transform) {}

    private final Map<String, List<Step>> chains = new HashMap<>();

    private Transforms() {}

    /** @throws UsageError if a transform is unknown, or does not suit the feed */
    public static Transforms load(FeedConfig feed, boolean withTrainOnly) {
        Transforms transforms = new Transforms();
        if (feed.sources().isEmpty()) {
            return transforms;
        }
        Map<String, BiFunction<Settings, FeedConfig, Transform>> known = new TreeMap<>();
        known.put("lowercase", LowercaseTransform::new);
        known.put("prefix", (options, config) -> new AffixTransform(options, config, true));
        known.put("suffix", (options, config) -> new AffixTransform(options, config, false));
        known.put("filter", FilterTransform::new);
        known.put("sentencepiece", SubwordTransform::new);
        known.put("dropout", DropoutTransform::new);
        ServiceLoader.load(TransformProvider.class).forEach(provider -> known.put(provider.name(), provider::create));
        feed.sources().forEach((source, configs) -> {
            List<Step> chain = new ArrayList<>();
            for (FeedConfig.TransformConfig config : configs) {
                BiFunction<Settings, FeedConfig, Transform> factory = known.get(config.name());
                if (factory == null) {
                    throw config.options()
                            .error("unknown transform; " + Wording.suggest(config.name(), known.keySet())
                                    + " One of your own must be on BATCHFEED_CLASSPATH");
                }
                Transform transform = factory.apply(config.options(), feed);
                if (withTrainOnly || !transform.trainOnly()) {
                    if (feed.tensors().contains("offsets") && !(transform instanceof FilterTransform)) {
                        throw config.options()
                                .error("'offsets' would no longer point into the text as posted; drop one of the two");
                    }
                    chain.add(new Step(config.name(), transform));
                }
            }
            transforms.chains.put(source, chain);
        });
        return transforms;
    }

    /** @throws BadSentence if a transform rejects the sentence, or fails on it */
    public Sentence apply(Sentence sentence, RandomGenerator random) {
        if (chains.isEmpty()) {
            return sentence;
        }
        List<Step> chain = chains.getOrDefault(sentence.source(), chains.getOrDefault(DEFAULT_SOURCE, List.of()));
        Sentence result = chain.isEmpty() ? sentence : withChangeableLists(sentence);
        for (Step step : chain) {
            try {
                // A transform that was written before a field existed cannot pass it on.
                result = result.only(field -> !field.isAlwaysTaken())
                        .mergedWith(requireNonNull(step.transform().apply(result, random), "it returned null"));
            } catch (BadSentence e) {
                throw e;
            } catch (RuntimeException | StackOverflowError e) {
                throw new BadSentence(Reason.TRANSFORM_FAILED, "the transform " + step.name() + " failed: " + e);
            }
        }
        return result;
    }

    /** A user's transform may change them in place. */
    private static Sentence withChangeableLists(Sentence sentence) {
        return sentence.toBuilder()
                .words(copy(sentence.words()))
                .tags(copy(sentence.tags()))
                .relations(copy(sentence.relations()))
                .build();
    }

    private static @Nullable List<String> copy(@Nullable List<String> items) {
        return items == null ? null : new ArrayList<>(items);
    }
}
