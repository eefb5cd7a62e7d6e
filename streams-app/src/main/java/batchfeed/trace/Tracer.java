package batchfeed.trace;

import batchfeed.config.FeedConfig;
import batchfeed.config.Stages;
import batchfeed.error.Failure;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import batchfeed.meta.FeedDescription;
import batchfeed.meta.ForgottenLog;
import batchfeed.meta.RowLayout;
import batchfeed.protocol.Written;
import batchfeed.read.BatchIndex;
import batchfeed.read.RowRemoval;
import batchfeed.record.AvroOutput;
import batchfeed.record.Batch;
import batchfeed.record.Forgotten;
import batchfeed.record.Origin;
import batchfeed.record.Reason;
import batchfeed.record.Rejected;
import batchfeed.record.Sentence;
import com.google.common.primitives.Bytes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** Finds the sentences behind a batch, and what became of an id. It shows nothing that is forgotten. Not thread-safe. */
public final class Tracer implements AutoCloseable {
    private final FeedConfig config;
    private final TopicScan scan;
    private final ForgottenLog log;
    private final BatchIndex index;
    private final PostedLog posted;
    private final Halves halves;

    /** @throws Failure if the feed has never run */
    public Tracer(Cluster cluster, FeedConfig config) {
        FeedDescription feed = FeedDescription.read(cluster, config);
        this.config = config;
        scan = new TopicScan(cluster);
        log = new ForgottenLog(cluster, config.topics());
        index = new BatchIndex(scan, config.topics(), feed.batchPartitions());
        posted = new PostedLog(scan, cluster, config, feed);
        halves = new Halves(config);
    }

    public Forgotten forgotten() {
        return log.caughtUp();
    }

    /** Whether trim or retention has deleted any sentences or batches. */
    public boolean isTrimmed() {
        return Stream.of(posted.ranges(), scan.ranges(index.logs()))
                .flatMap(ranges -> ranges.values().stream())
                .anyMatch(range -> range.start() > 0);
    }

    /** The batches that exist. */
    public TopicScan.Range numbers() {
        return index.numbers();
    }

    /**
     * The batch without its forgotten rows; empty if it has no others.
     *
     * @throws Failure if there is no such batch
     */
    public Optional<Batch> batch(long number) {
        Batch whole = (number < 0 ? Optional.<Batch>empty() : index.batch(number)).orElseThrow(() -> absent(number));
        return RowRemoval.without(forgotten(), whole, RowLayout.of(config));
    }

    /** One for each row of {@link #batch}. */
    public List<Traced.InBatch> rows(long number) {
        return batch(number).map(batch -> rows(number, batch)).orElse(List.of());
    }

    /** The same, for a batch that {@link #batch} gave. */
    public List<Traced.InBatch> rows(long number, Batch batch) {
        Map<Origin, PostedLog.Posted> records = posted.at(IntStream.range(0, batch.rows())
                .mapToObj(row -> RowRemoval.origin(batch, row))
                .collect(Collectors.toSet()));
        Set<String> incomplete = new HashSet<>();
        for (PostedLog.Posted record : joins() ? records.values() : List.<PostedLog.Posted>of()) {
            Sentence sentence = record.sentence();
            if (sentence != null && sentence.id() != null && !halves.isComplete(sentence)) {
                incomplete.add(sentence.id());
            }
        }
        Map<String, List<PostedLog.Posted>> byId = withIds(incomplete, forgotten());
        return IntStream.range(0, batch.rows())
                .mapToObj(row -> inBatch(
                        number,
                        batch,
                        row,
                        records,
                        byId.getOrDefault(batch.ids().get(row), List.of())))
                .toList();
    }

    /** Its rows in the order of the batches, then its rejects, then its records that have come to neither. */
    public List<Traced> id(String id) {
        Forgotten forgotten = forgotten();
        List<PostedLog.Posted> sameId = withIds(Set.of(id), forgotten).getOrDefault(id, List.of());
        Map<Origin, PostedLog.Posted> records = new HashMap<>();
        sameId.forEach(record -> records.put(record.origin(), record));
        List<Traced.InBatch> rows = new ArrayList<>();
        // Decoding is slow, and a batch or reject with this id holds these bytes.
        byte[] spelled = new AvroOutput(64).optionalString(id).toBytes();
        scan.all(config.topics().batches(), record -> {
            if (record.value() != null && Bytes.indexOf(record.value(), spelled) >= 0) {
                Batch.Numbered whole = Written.batch(record);
                RowRemoval.without(forgotten, whole.batch(), RowLayout.of(config))
                        .ifPresent(batch -> IntStream.range(0, batch.rows())
                                .filter(row -> id.equals(batch.ids().get(row)))
                                .forEach(row -> rows.add(inBatch(whole.number(), batch, row, records, sameId))));
            }
        });
        rows.sort(Comparator.comparingLong(Traced.InBatch::batch));
        List<Traced> all = new ArrayList<>(rows);
        scan.all(config.topics().rejected(), record -> {
            Rejected rejected = Bytes.indexOf(record.value(), spelled) >= 0 ? Written.rejected(record) : null;
            Sentence sentence = rejected == null ? null : rejected.sentence();
            if (rejected != null && sentence != null && id.equals(sentence.id()) && !forgotten.has(rejected)) {
                all.add(new Traced.Refused(rejected));
            }
        });
        all.addAll(unbatched(sameId, all));
        return all;
    }

    private List<Traced> unbatched(List<PostedLog.Posted> sameId, List<Traced> outcomes) {
        Set<Origin> settled = outcomes.stream().map(Traced::origin).collect(Collectors.toSet());
        boolean wentOn = outcomes.stream()
                .anyMatch(outcome -> !(outcome instanceof Traced.Refused refused
                        && refused.rejected().code().equals(Reason.DUPLICATE.code())));
        long trimmedBefore = trimmedBefore();
        // Halves that make no whole yet are in no batch, however old they are.
        boolean mayBeBatched = !joins()
                || sameId.stream()
                        .flatMap(record -> Stream.ofNullable(record.sentence()))
                        .reduce(Sentence::mergedWith)
                        .filter(halves::isComplete)
                        .isPresent();
        List<Traced> rest = new ArrayList<>();
        for (PostedLog.Posted record : sameId) {
            Sentence sentence = record.sentence();
            boolean isMerged = joins()
                    && wentOn
                    && sameId.stream()
                            .anyMatch(other -> settled.contains(other.origin()) && halves.mayBeIn(record, other));
            if (sentence != null && !settled.contains(record.origin()) && !isMerged) {
                String source = sentence.source();
                boolean pooled = source != null
                        && !source.equals(Stages.REPLAY)
                        && config.stages().shares().containsKey(source);
                rest.add(new Traced.Unbatched(
                        pooled
                                ? Traced.State.POOLED
                                : mayBeBatched && record.time() < trimmedBefore
                                        ? Traced.State.TRIMMED
                                        : Traced.State.WAITING,
                        record.origin(),
                        sentence));
            }
        }
        return rest;
    }

    /** The time of the oldest batch, if there were older ones. */
    private long trimmedBefore() {
        TopicPartition first = index.logs().get(0);
        return scan.range(first).start() == 0
                ? Long.MIN_VALUE
                : scan.firstFrom(first, 0).map(ConsumerRecord::timestamp).orElse(Long.MAX_VALUE);
    }

    private Traced.InBatch inBatch(
            long number, Batch batch, int row, Map<Origin, PostedLog.Posted> records, List<PostedLog.Posted> sameId) {
        Origin origin = RowRemoval.origin(batch, row);
        PostedLog.Posted record = records.get(origin);
        Sentence sentence = record == null ? null : record.sentence();
        if (record != null && sentence != null && joins() && !halves.isComplete(sentence)) {
            sentence = halves.merged(record, sentence, sameId);
        }
        return new Traced.InBatch(
                number, row, batch.drawn().get(row), origin, batch.ids().get(row), sentence);
    }

    private Map<String, List<PostedLog.Posted>> withIds(Set<String> ids, Forgotten forgotten) {
        Map<String, List<PostedLog.Posted>> found = new HashMap<>();
        if (!ids.isEmpty()) {
            posted.read(posted.ranges(), record -> {
                String id = record.body().id();
                if (id != null && ids.contains(id) && !record.isIn(forgotten)) {
                    found.computeIfAbsent(id, unused -> new ArrayList<>()).add(record);
                }
            });
        }
        return found;
    }

    private boolean joins() {
        return config.stages().join() != null;
    }

    private Failure absent(long number) {
        TopicScan.Range numbers = numbers();
        String left = numbers.size() == 0
                ? "the feed has no batches"
                : "the feed has batches " + numbers.start() + " to " + (numbers.end() - 1);
        // An emptied topic no longer shows how far the numbers had come.
        return new Failure(
                number >= 0 && (number < numbers.end() || (numbers.end() == 0 && trimmedBefore() != Long.MIN_VALUE))
                        ? "batch " + number + " is trimmed; " + left
                        : "there is no batch " + number + "; " + left);
    }

    @Override
    public void close() {
        scan.close();
        log.close();
    }
}
