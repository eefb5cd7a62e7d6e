package batchfeed.intake;

import batchfeed.config.FeedConfig;
import batchfeed.config.Stages;
import batchfeed.config.TaskRules;
import batchfeed.corpus.ColumnOptions;
import batchfeed.corpus.Corpus;
import batchfeed.corpus.CorpusFile;
import batchfeed.corpus.Format;
import batchfeed.corpus.Order;
import batchfeed.corpus.ReadSettings;
import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.record.Body;
import batchfeed.record.Conversation;
import batchfeed.record.Field;
import batchfeed.record.Sentence;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The held-out files, as hashes of their inputs and of their runs of words. Safe on many threads. */
public final class Holdout {
    private static final Logger LOG = LoggerFactory.getLogger(Holdout.class);
    private static final int RUN_WORDS = 13;
    private static final List<String> INSTRUCTING_ROLES = List.of("system", "developer");

    /** A run that more texts have is a shared instruction, and gives nothing away. */
    private static final int MOST_TEXTS_WITH_A_RUN = 10;

    private final List<Field<?>> inputFields;
    private final List<Field<?>> textFields;
    private final long[] inputs;
    private final long[] runs;

    /** @throws UsageError if a file cannot be read */
    public Holdout(FeedConfig config) {
        inputFields = config.rules().fields(TaskRules.Role.INPUT, TaskRules.Role.OPTIONAL_INPUT);
        textFields = config.rules().read();
        LongStream.Builder allInputs = LongStream.builder();
        LongStream.Builder allRuns = LongStream.builder();
        for (Stages.HeldOut file : config.stages().holdout()) {
            read(file, config, sentence -> {
                input(sentence).ifPresent(allInputs);
                Field.ALL.forEach(field -> runs(sentence, field).distinct().forEach(allRuns));
            });
        }
        inputs = allInputs.build().sorted().toArray();
        runs = rare(allRuns.build().sorted().toArray());
    }

    /** For a sentence in a pool or a window, which may have been stored before the files were named. */
    public boolean admits(Body body) {
        try {
            return inputs.length + runs.length == 0 || objection(body.sentence()) == null;
        } catch (BadSentence rejectedWhenEncoded) {
            return true;
        }
    }

    /** Why the sentence must not be trained on, or null if it may. */
    @Nullable
    String objection(Sentence sentence) {
        if (input(sentence).stream().anyMatch(hash -> Arrays.binarySearch(inputs, hash) >= 0)) {
            return "its input has the same words as a held-out one";
        }
        for (Field<?> field : textFields) {
            if (runs(sentence, field).anyMatch(hash -> Arrays.binarySearch(runs, hash) >= 0)) {
                return "its " + field + " shares " + RUN_WORDS + " consecutive words with a held-out text";
            }
        }
        return null;
    }

    private static void read(Stages.HeldOut file, FeedConfig config, Consumer<Sentence> action) {
        ReadSettings.Wanted wanted = new ReadSettings.Wanted(
                config.needs().subList(0, 1),
                name -> config.takes(name)
                        && Field.named(name)
                                .map(field -> field.type().isLanguage())
                                .orElse(true),
                List.of(),
                false);
        Format format = file.settings().get("format").optional(named -> named.choice(Format.class));
        Corpus corpus = new Corpus(
                List.of(new CorpusFile(file.file(), format, null, null, null)),
                new ReadSettings(file.fields(), ColumnOptions.read(file.settings()), false, wanted),
                Order.AS_WRITTEN);
        AtomicLong count = new AtomicLong();
        try {
            corpus.read(
                    action.andThen(sentence -> count.incrementAndGet()),
                    () -> {},
                    notice -> LOG.warn("holdout: {}", Wording.printable(notice)));
        } catch (Failure e) {
            throw file.settings()
                    .error(
                            e.getMessage()
                                    + ". A held-out file is relative to the config, and takes its options as {file: F, fields: {text: NAME}, format: csv}");
        }
        if (count.get() == 0) {
            throw file.settings()
                    .error(file.file() + " has no sentences, so it would hold nothing out; name the test set");
        }
    }

    /** Of segments, the input is what the model does not learn; of messages, the user's. */
    private OptionalLong input(Sentence sentence) {
        List<Sentence.Segment> segments = sentence.segments();
        List<String> texts = inputFields.contains(Field.SEGMENTS) && segments != null && !segments.isEmpty()
                ? segments.stream()
                        .filter(segment -> !segment.train())
                        .map(Sentence.Segment::text)
                        .toList()
                : inputFields.stream()
                        .flatMap(field -> texts(sentence, field, Conversation.USER::equals).stream())
                        .toList();
        // A preference may have its prompt only at the start of its answers.
        long[] words = WordHashes.of(
                texts.isEmpty() ? texts(sentence, Field.CHOSEN_MESSAGES, Conversation.USER::equals) : texts);
        return words.length == 0 ? OptionalLong.empty() : OptionalLong.of(hash(words, 0, words.length));
    }

    private static LongStream runs(Sentence sentence, Field<?> field) {
        long[] words = WordHashes.of(texts(sentence, field, role -> !INSTRUCTING_ROLES.contains(role)));
        return IntStream.rangeClosed(0, words.length - RUN_WORDS)
                .mapToLong(start -> hash(words, start, start + RUN_WORDS));
    }

    private static List<String> texts(Sentence sentence, Field<?> field, Predicate<String> roles) {
        return field.type() == Field.Type.MESSAGES ? Conversation.texts(sentence, field, roles) : sentence.texts(field);
    }

    private static long hash(long[] words, int from, int to) {
        long hash = 0;
        for (int i = from; i < to; i++) {
            hash = WordHashes.extend(hash, words[i]);
        }
        return hash;
    }

    private static long[] rare(long[] sorted) {
        return IntStream.range(0, sorted.length)
                .filter(i -> i == 0 || sorted[i - 1] != sorted[i])
                .filter(i ->
                        i + MOST_TEXTS_WITH_A_RUN >= sorted.length || sorted[i + MOST_TEXTS_WITH_A_RUN] != sorted[i])
                .mapToLong(i -> sorted[i])
                .toArray();
    }
}
