package batchfeed.census;

import static java.util.Objects.requireNonNullElse;

import batchfeed.config.FeedConfig;
import batchfeed.config.FeedConfig.Objective;
import batchfeed.config.TaskKind;
import batchfeed.config.TokenizerConfig;
import batchfeed.ernie.ErnieEngine;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.record.Reason;
import batchfeed.record.Sentence;
import batchfeed.task.WordShape;
import batchfeed.text.Lowercase;
import batchfeed.transform.FeaturedText;
import batchfeed.transform.FeaturedText.Token;
import batchfeed.vocabulary.Vocabulary;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Knows which lists a config names, and which parts of a sentence its task looks up in each. */
final class Census {
    private static final int LONGEST_CUT_WORD = 100;

    private final FeedConfig config;
    private final Map<Path, ListFile> lists = new LinkedHashMap<>();
    private final List<Consumer<Sentence>> counters = new ArrayList<>();

    Census(FeedConfig config) {
        this.config = config;
        TokenizerConfig tokenizer = config.tokenizer();
        if (config.task() == TaskKind.TRANSLATION) {
            countTranslation();
        } else if (config.task() == TaskKind.SYNTAX) {
            countSyntax();
        } else if (tokenizer != null
                && (tokenizer.type() == TokenizerConfig.Type.SPACE || tokenizer.type() == TokenizerConfig.Type.CHAR)) {
            countModelTokens(tokenizer);
        }
        if (config.labels() != null) {
            countLabels(list("labels", config.labels().file(), ListForm.LABELS));
        }
    }

    List<ListFile> lists() {
        return List.copyOf(lists.values());
    }

    /** @throws BadSentence before counting anything, if the sentence's features or the lengths of its lists are wrong */
    void add(Sentence sentence) {
        List<String> words = sentence.words();
        List<String> perWord = config.task() == TaskKind.SYNTAX ? sentence.relations() : sentence.tags();
        if (config.reads("words") && words != null && perWord != null && perWord.size() != words.size()) {
            throw new BadSentence(
                    Reason.LENGTH_MISMATCH,
                    "it has " + Wording.count(words.size(), "word") + " and " + Wording.count(perWord.size(), "label"));
        }
        counters.forEach(counter -> counter.accept(sentence));
    }

    private void countLabels(Tally labels) {
        counters.add(sentence -> {
            Stream<String> names =
                    config.task() == TaskKind.TAGGING ? each(sentence.tags()) : Stream.ofNullable(sentence.label());
            names.filter(name -> !name.equals(config.ignoreTag())).forEach(labels::require);
        });
    }

    private void countSyntax() {
        FeedConfig.Vocabularies files = config.vocabularies();
        Tally words = list("words", files.words(), ListForm.WORDS);
        // There are few shapes, so list them all, and later data brings no unknown one.
        WordShape.all().forEach(list("shapes", files.shapes(), ListForm.WORDS)::require);
        Tally relations = list("relations", files.relations(), ListForm.RELATIONS);
        counters.add(sentence -> {
            each(sentence.words()).map(Lowercase::of).forEach(words::count);
            each(sentence.relations()).forEach(relations::require);
        });
    }

    private void countTranslation() {
        FeedConfig.Vocabularies files = config.vocabularies();
        FeedConfig.Translation settings = config.translation();
        boolean languageModel = settings.objective() == Objective.LM;
        Tally source = list("source", files.source(), ListForm.TRANSLATION);
        Tally target = list("target", files.target(), ListForm.TRANSLATION);
        List<Tally> features = files.features().stream()
                .map(file -> list("features", file, ListForm.TRANSLATION))
                .toList();
        requireEach(features, settings.featureDefaults());
        if (!settings.decoderStart().isEmpty() && !Vocabulary.TRANSLATION_SPECIALS.contains(settings.decoderStart())) {
            (languageModel ? source : target).require(settings.decoderStart());
        }
        counters.add(sentence -> {
            for (Token token : FeaturedText.parse(requireNonNullElse(sentence.text(), ""), config)) {
                source.count(token.word());
                requireEach(features, token.features());
                if (languageModel && sentence.target() == null && !target.equals(source)) {
                    target.count(token.word());
                }
            }
            FeaturedText.split(requireNonNullElse(sentence.target(), "")).forEach(target::count);
        });
    }

    private void countModelTokens(TokenizerConfig tokenizer) {
        Tally tokens = list("vocabulary", tokenizer.vocabulary(), ListForm.MODEL);
        Consumer<String> counter = tokenizer.type() == TokenizerConfig.Type.SPACE
                ? tokens::count
                : word -> countPieces(tokens, word, tokenizer.sentencePieceSpelling());
        counters.add(sentence -> textsOf(sentence)
                .forEach(text -> ErnieEngine.words(tokenizer, text).forEach(counter)));
    }

    private static void countPieces(Tally tokens, String word, boolean marksFirst) {
        String first = marksFirst ? "▁" : "";
        if (word.length() <= LONGEST_CUT_WORD) {
            tokens.count(first + word);
        }
        if (word.codePointCount(0, word.length()) > 1) {
            // With its letters in the list, a word that is left out can still be spelled.
            tokens.require(first + word.charAt(0));
            word.chars().skip(1).forEach(letter -> tokens.require((marksFirst ? "" : "##") + (char) letter));
        }
    }

    private Stream<String> textsOf(Sentence sentence) {
        Stream<@Nullable String> texts = switch (config.task()) {
            case TAGGING, SYNTAX -> each(sentence.words());
            case CLASSIFICATION -> Stream.of(sentence.text(), sentence.textPair());
            case MASKED_LM -> Stream.ofNullable(sentence.text());
            case SEQ2SEQ, TRANSLATION -> Stream.of(sentence.text(), sentence.target());
            case CAUSAL_LM ->
                sentence.segments() == null
                        ? Stream.of(sentence.text(), sentence.target())
                        : sentence.segments().stream().map(Sentence.Segment::text);
        };
        return texts.filter(Objects::nonNull);
    }

    /** The tally of the list in this file. With no file, one that goes nowhere. */
    private Tally list(String key, @Nullable Path file, ListForm form) {
        if (file == null) {
            return new Tally();
        }
        ListFile list = lists.computeIfAbsent(
                file.toAbsolutePath().normalize(),
                path -> new ListFile(file, form, new LinkedHashSet<>(), new Tally()));
        if (list.form() != form) {
            throw new UsageError(file + ": " + key + " and " + String.join(", ", list.keys())
                    + " cannot share a file; give each its own");
        }
        list.keys().add(key);
        return list.tally();
    }

    private static void requireEach(List<Tally> features, List<String> values) {
        for (int i = 0; i < values.size(); i++) {
            features.get(i).require(values.get(i));
        }
    }

    private static Stream<String> each(@Nullable List<String> items) {
        return items == null ? Stream.empty() : items.stream();
    }
}
