package batchfeed.task;

import static java.util.Objects.requireNonNullElse;

import batchfeed.config.FeedConfig;
import batchfeed.config.FeedConfig.Objective;
import batchfeed.config.Settings;
import batchfeed.config.TaskRules;
import batchfeed.config.TaskRules.Role;
import batchfeed.error.Wording;
import batchfeed.record.Field;
import batchfeed.transform.FeaturedText;
import batchfeed.transform.FeaturedText.Token;
import batchfeed.vocabulary.Census;
import batchfeed.vocabulary.ListForm;
import batchfeed.vocabulary.Tally;
import batchfeed.vocabulary.Vocabulary;
import java.util.List;

/** The keys, fields and vocabularies of {@link TranslationTask}. */
public final class TranslationType implements TaskType {
    @Override
    public List<String> keys() {
        return List.of("vocabularies", "objective", "decoder-start", "feature-defaults");
    }

    @Override
    public TaskRules rules(TaskRules rules, Settings root, FeedConfig.Mode mode) {
        Checks.vocabularies(root, List.of("source", "target", "features"), mode == FeedConfig.Mode.INFERENCE ? 1 : 2);
        FeedConfig.Translation options = FeedConfig.Translation.read(root);
        int features = root.get("vocabularies").get("features").items().size();
        int defaults = options.featureDefaults().size();
        if (defaults > 0 && defaults != features) {
            throw root.get("feature-defaults")
                    .error("has " + Wording.count(defaults, "value") + ", but vocabularies.features names "
                            + Wording.count(features, "file") + "; give one per file, joined by ￨ (U+FFE8)");
        }
        if (options.decoderStart().isEmpty() && options.objective() == Objective.SEQ2SEQ) {
            throw root.get("decoder-start").error("may be empty only with 'objective: lm'");
        }
        return rules.with(options.objective() == Objective.LM ? Role.OPTIONAL_TARGET : Role.TARGET, Field.TARGET)
                .with(Role.OPTIONAL_TARGET, Field.ALIGNMENT)
                .withVariant("objective", options.objective())
                .withFeaturedText()
                .withOverflow(FeedConfig.Overflow.REJECT);
    }

    @Override
    public Task load(FeedConfig config) {
        return new TranslationTask(config);
    }

    @Override
    public void count(FeedConfig config, Census census) {
        FeedConfig.Vocabularies files = config.vocabularies();
        FeedConfig.Translation settings = config.translation();
        boolean languageModel = settings.objective() == Objective.LM;
        Tally source = census.list("source", files.source(), ListForm.TRANSLATION);
        Tally target = census.list("target", files.target(), ListForm.TRANSLATION);
        List<Tally> features = files.features().stream()
                .map(file -> census.list("features", file, ListForm.TRANSLATION))
                .toList();
        requireEach(features, settings.featureDefaults());
        if (!settings.decoderStart().isEmpty() && !Vocabulary.TRANSLATION_SPECIALS.contains(settings.decoderStart())) {
            (languageModel ? source : target).require(settings.decoderStart());
        }
        FeaturedText featured = new FeaturedText(config);
        census.onEach(sentence -> {
            for (Token token : featured.parse(requireNonNullElse(sentence.text(), ""))) {
                source.count(token.word());
                requireEach(features, token.features());
                if (languageModel && sentence.target() == null && !target.equals(source)) {
                    target.count(token.word());
                }
            }
            FeaturedText.split(requireNonNullElse(sentence.target(), "")).forEach(target::count);
        });
    }

    private static void requireEach(List<Tally> features, List<String> values) {
        for (int i = 0; i < values.size(); i++) {
            features.get(i).require(values.get(i));
        }
    }
}
