package batchfeed.watch;

import batchfeed.batching.Pipeline;
import batchfeed.batching.Rehearsal;
import batchfeed.batching.Sink;
import batchfeed.history.Alarm;
import batchfeed.history.History;
import batchfeed.history.Journal;
import batchfeed.record.Batch;
import batchfeed.record.Rejected;
import batchfeed.record.Sentence;
import batchfeed.task.Row;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A feed in memory, watched as a running one is. */
final class WatchedFeed implements Sink {
    private final Pipeline pipeline;
    private final Rehearsal feed;
    private final WindowWatch watch;
    private final Map<Integer, byte[]> store = new HashMap<>();

    /** For each batch, the fresh sentences up to its end. */
    private final List<Long> sentences = new ArrayList<>();

    private Recorder recorder;

    WatchedFeed(Pipeline pipeline) {
        this.pipeline = pipeline;
        feed = new Rehearsal(pipeline, this);
        watch = new WindowWatch(pipeline, "first");
        restart("first", 1);
    }

    void restart(String fingerprint, int windows) {
        recorder = new Recorder(pipeline.task(), fingerprint, windows, store::get, store::put);
    }

    WatchedFeed post(Stream<Sentence> more) {
        more.forEach(feed::post);
        return this;
    }

    History finish() {
        feed.finish();
        return new Journal(store::get).history();
    }

    /** The fresh sentences up to the end of the alarm's batch. */
    long sentencesAt(Alarm alarm) {
        return sentences.get(Math.toIntExact(alarm.batch()));
    }

    @Override
    public void batch(Batch batch) {
        sentences.add(batch.sentences() + (sentences.isEmpty() ? 0 : sentences.get(sentences.size() - 1)));
        watch.batch(batch);
    }

    @Override
    public void rejected(Rejected rejected) {
        watch.rejected(rejected.code());
    }

    @Override
    public void pooled() {
        watch.pooled();
    }

    @Override
    public void closing(List<Row> fresh) {
        watch.fresh(fresh, 1);
    }

    @Override
    public void closed(long nanoseconds) {
        recorder.add(watch.take(1, List.of()), sentences.size());
    }
}
