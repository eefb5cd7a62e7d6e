package batchfeed.batching;

import batchfeed.config.FeedConfig;
import batchfeed.error.Wording;
import batchfeed.plan.Planner;
import batchfeed.primitive.Slices;
import batchfeed.record.BadSentence;
import batchfeed.record.Reason;
import batchfeed.record.Rejected;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceAvro;
import batchfeed.task.Example;
import batchfeed.task.Row;
import batchfeed.task.Task;
import batchfeed.transform.Transforms;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Turns stored sentences into rows or rejections, on several cores. The result does not depend on how many. */
final class Encoder {
    /** Enough sentences to make one native call for their new words worthwhile, few enough to share out. */
    private static final int SLICE = 512;

    /** Keeps what a slice holds while it is tokenized small, even if its sentences are huge. */
    private static final int SLICE_BYTES = 256 << 10;

    /** A rejection that waits for its window to close. The sentence stays encoded, which is far smaller. */
    record Refusal(Entry entry, BadSentence fault) {
        Rejected toRejected(int partition) {
            try {
                return Rejected.of(fault, partition, entry.offset(), SentenceAvro.decode(entry.body()));
            } catch (BadSentence unreadable) {
                return Rejected.unreadable(unreadable, partition, entry.offset(), entry.body());
            }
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

    Encoder(FeedConfig config, Transforms transforms, Task task, Planner planner) {
        this.config = config;
        this.transforms = transforms;
        this.task = task;
        this.planner = planner;
    }

    Encoded encode(List<Entry> entries, int partition) {
        Encoded all = new Encoded();
        Slices.of(entries, SLICE, SLICE_BYTES, entry -> entry.body().length).parallelStream()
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
                result.rejected.add(new Refusal(
                        entries.get(0),
                        new BadSentence(Reason.TOKENIZER_FAILED, "the sentence could not be encoded: " + e)));
            } else {
                entries.forEach(entry -> result.addAll(encodeOrIsolate(List.of(entry), partition)));
            }
            return result;
        }
    }

    private Encoded encodeSlice(List<Entry> entries, int partition) {
        Task.Reader reader = task.reader();
        Task.Draft[] drafts = new Task.Draft[entries.size()];
        @Nullable String[] ids = new String[entries.size()];
        for (int i = 0; i < drafts.length; i++) {
            Entry entry = entries.get(i);
            try {
                Sentence sentence = SentenceAvro.decode(entry.body());
                RandomGenerator random =
                        new SplittableRandom(seed(config.batch().seed(), partition, entry.window(), entry.place()));
                ids[i] = sentence.id();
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
                addRows(
                        result.rows,
                        drafts[i].examples(),
                        ids[i],
                        entries.get(i).offset());
            } catch (BadSentence fault) {
                result.rows.subList(before, result.rows.size()).clear();
                result.rejected.add(new Refusal(entries.get(i), fault));
            }
        }
        return result;
    }

    private void addRows(List<Row> rows, List<Example> examples, @Nullable String id, long offset) {
        for (int part = 0; part < examples.size(); part++) {
            Row row = new Row(examples.get(part), id, offset, part, examples.size());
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
