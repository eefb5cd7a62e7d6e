package batchfeed.it;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.apache.kafka.common.record.FileRecords;
import org.apache.kafka.common.record.RecordBatch;

/** The files of one partition, on a broker that is not running. */
record LogFiles(Path brokerData, String topic, int partition) {
    /** Takes off the newest record batches, as a power cut does, until at least this many records are gone. Gives the new end. */
    long cut(int records) throws IOException {
        return cutWhile((gone, batch) -> gone < records);
    }

    /** Takes off only the last marker, so that its transaction hangs. */
    void cutLastMarker() throws IOException {
        cutWhile((gone, batch) -> batch.isControlBatch());
    }

    /** Makes a replica end where another does. */
    void cutTo(long end) throws IOException {
        cutWhile((gone, batch) -> batch.baseOffset() >= end);
    }

    private long cutWhile(BiPredicate<Long, RecordBatch> goes) throws IOException {
        // Without this file the broker checks its logs at start, as after a crash.
        Files.deleteIfExists(brokerData.resolve(".kafka_cleanshutdown"));
        Path newest;
        try (Stream<Path> files = Files.list(brokerData.resolve(topic + "-" + partition))) {
            newest = files.filter(file ->
                            file.toString().endsWith(".log") && file.toFile().length() > 0)
                    .max(Comparator.naturalOrder())
                    .orElseThrow();
        }
        try (FileRecords log = FileRecords.open(newest.toFile())) {
            Deque<RecordBatch> batches = new ArrayDeque<>();
            log.batches().forEach(batches::add);
            long end = batches.getLast().nextOffset();
            int size = batches.stream().mapToInt(RecordBatch::sizeInBytes).sum();
            long gone = 0;
            while (!batches.isEmpty() && goes.test(gone, batches.getLast())) {
                RecordBatch last = batches.removeLast();
                gone += last.isControlBatch() ? 0 : last.nextOffset() - last.baseOffset();
                size -= last.sizeInBytes();
                end = last.baseOffset();
            }
            log.truncateTo(size);
            return end;
        }
    }
}
