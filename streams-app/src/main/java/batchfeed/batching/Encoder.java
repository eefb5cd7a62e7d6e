package batchfeed.batching;

import batchfeed.config.FeedConfig;
import batchfeed.error.Wording;
import batchfeed.plan.Planner;
import batchfeed.primitive.Slices;
import batchfeed.record.BadSentence;
import batchfeed.record.Entry;
import batchfeed.record.Reason;
import batchfeed.record.Rejected;
import batchfeed.record.Sentence;
import batchfeed.task.Example;
import batchfeed.task.Layout;
import batchfeed.task.Row;
import batchfeed.task.Task;
import batchfeed.transform.Transforms;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.random.RandomGenerator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns stored sentences into rows or rejections, on several cores. The result does not depend on how many. */
final class Encoder {
    private static final Logger LOG = LoggerFactory.getLogger(Encoder.class);
    private static final int MOST_LOGGED = 20;

    /** Enough sentences to make one native call for their new words worthwhile, few enough to share out. */
    private static final int SLICE = 512;

    /** Keeps what a slice holds while it is tokenized small, even if its sentences are huge. */
    private static final int SLICE_BYTES = 256 << 10;

    /** A rejection that waits for its window to close. The sentence stays encoded, which is far smaller. */
    record Refusal(Entry entry, BadSentence fault) {
        Rejected toRejected() {
            return Rejected.of(fault, entry.origin(), entry.body());
        }
    }

    /** The rows and rejections of some sentences, both in arrival order. */
    static final class Encoded {
        final List<Row> rows = new ArrayList<>();
        final List<Refusal> rejected = new ArrayList<>();

        void addAll(Encoded more) {
            rows.addAll(more.rows);
            rejected.addAll(more.rejected);
        }
    }

    private final FeedConfig config;
    private final Transforms transforms;
    private final Task task;
    private final Planner planner;
    private final Set<String> logged = ConcurrentHashMap.newKeySet();

    Encoder(FeedConfig config, Transforms transforms, Task task, Planner planner) {
        this.config = config;
        this.transforms = transforms;
        this.task = task;
        this.planner = planner;
    }

    Encoded encode(List<Entry> entries, int partition) {
        Encoded all = new Encoded();
        Slices.of(entries, SLICE, SLICE_BYTES, entry -> entry.body().bytes().length).parallelStream()
                .map(slice -> encodeOrIsolate(slice, partition))
                .toList()
                .forEach(all::addAll);
        return all;
    }

    /** A seed for one draw, far from those of neighbouring partitions, windows and places. */
    static long seed(long feedSeed, int partition, long window, int place) {
        return mix(mix(mix(mix(feedSeed) + partition) + window) + place);
    }

    private static long mix(long value) {
        return new SplittableRandom(value).nextLong();
    }

    /** A tokenizer can fail on one text, as one without an unknown token does. That must not stop the feed for good. */
    private Encoded encodeOrIsolate(List<Entry> entries, int partition) {
        try {
            return encodeSlice(entries, partition);
        } catch (RuntimeException e) {
            Encoded result = new Encoded();
            if (entries.size() == 1) {
                result.rejected.add(new Refusal(entries.get(0), e instanceof BadSentence fault ? fault : ownFault(e)));
            } else {
                entries.forEach(entry -> result.addAll(encodeOrIsolate(List.of(entry), partition)));
            }
            return result;
        }
    }

    private BadSentence ownFault(RuntimeException error) {
        String kind =
                error.getClass() + " " + Arrays.stream(error.getStackTrace()).findFirst();
        if (logged.size() < MOST_LOGGED && logged.add(kind)) {
            LOG.error("a sentence is rejected because of a fault in batchfeed; please report this", error);
        }
        return new BadSentence(Reason.INTERNAL_ERROR, "batchfeed failed on this sentence: " + error);
    }

    private Encoded encodeSlice(List<Entry> entries, int partition) {
        Task.Reader reader = task.reader();
        Task.Draft[] drafts = new Task.Draft[entries.size()];
        Sentence[] sentences = new Sentence[entries.size()];
        for (int i = 0; i < drafts.length; i++) {
            Entry entry = entries.get(i);
            try {
                Sentence sentence = entry.body().sentence();
                require(sentence);
                RandomGenerator random =
                        new SplittableRandom(seed(config.batch().seed(), partition, entry.window(), entry.place()));
                sentences[i] = sentence;
                drafts[i] = reader.read(transforms.apply(sentence, random), random);
            } catch (BadSentence fault) {
                drafts[i] = () -> {
                    throw fault;
                };
            }
        }
        reader.finish();
        Encoded result = new Encoded();
        for (int i = 0; i < drafts.length; i++) {
            int before = result.rows.size();
            try {
                addRows(result.rows, drafts[i].examples(), sentences[i], entries.get(i));
            } catch (BadSentence fault) {
                result.rows.subList(before, result.rows.size()).clear();
                result.rejected.add(new Refusal(entries.get(i), fault));
            }
        }
        return result;
    }

    private void require(Sentence sentence) {
        for (String field : config.require()) {
            if (!sentence.has(field)) {
                throw new BadSentence(
                        Reason.MISSING_FIELD, "the field " + field + " is missing, and the config requires it");
            }
        }
    }

    private void addRows(List<Row> rows, List<Example> examples, Sentence sentence, Entry entry) {
        if (!config.columns().isEmpty()) {
            Layout.carry(config.columns(), sentence, examples);
        }
        for (int part = 0; part < examples.size(); part++) {
            Row row = new Row(examples.get(part), entry, sentence.id(), sentence.source(), part, examples.size());
            if (!planner.admits(row)) {
                throw new BadSentence(
                        Reason.TOO_LARGE,
                        "this row's tensors alone are over batch.max-bytes ("
                                + Wording.number(config.batch().maxBytes()) + "); raise that, or lower max-length");
            }
            rows.add(row);
        }
    }
}
