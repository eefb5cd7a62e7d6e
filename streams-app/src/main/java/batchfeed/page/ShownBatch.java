package batchfeed.page;

import batchfeed.kafka.TopicScan;
import batchfeed.record.Batch;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceJson;
import batchfeed.report.SpelledRow;
import batchfeed.task.Task;
import batchfeed.trace.Traced;
import batchfeed.trace.Tracer;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A batch for the browser, without its forgotten rows.
 *
 * @param oldest the number of the first batch that is left
 * @param next the number of the batch that will be made next
 * @param content null if the batch does not exist, or all of its rows are forgotten
 */
record ShownBatch(
        long number, long oldest, long next, @Nullable Content content) {
    record Content(long realTokens, long padding, int truncated, List<Shape> tensors, List<Row> rows) {}

    record Shape(String name, String dtype, int[] shape) {}

    /**
     * @param sentence null if it was trimmed, or not asked for
     * @param spelled null if today's config would give its ids the wrong words
     */
    record Row(
            @Nullable String id,
            @Nullable String source,
            boolean drawn,
            int part,
            int length,
            @Nullable ObjectNode sentence,
            @Nullable SpelledRow spelled) {}

    /**
     * @param asked null for the newest
     * @param fingerprint that of the batches which the task makes
     */
    static ShownBatch read(Tracer tracer, @Nullable Long asked, boolean withPosted, Task task, String fingerprint) {
        TopicScan.Range held = tracer.numbers();
        long number = asked == null ? held.end() - 1 : asked;
        Content content = number < held.start() || number >= held.end()
                ? null
                : tracer.batch(number)
                        .map(batch ->
                                content(batch, withPosted ? tracer.rows(number, batch) : List.of(), task, fingerprint))
                        .orElse(null);
        return new ShownBatch(number, held.start(), held.end(), content);
    }

    private static Content content(Batch batch, List<Traced.InBatch> posted, Task task, String fingerprint) {
        boolean canSpell = batch.fingerprint().equals(fingerprint)
                && batch.labelCount() <= task.labels().size()
                && SpelledRow.fits(task.layout(), batch);
        return new Content(
                batch.realTokens(),
                batch.padding(),
                batch.truncated(),
                batch.tensors().stream()
                        .map(tensor -> new Shape(tensor.name(), tensor.dtype().numpyName(), tensor.shape()))
                        .toList(),
                IntStream.range(0, batch.rows())
                        .mapToObj(row -> row(
                                batch,
                                row,
                                posted.isEmpty() ? null : posted.get(row).sentence(),
                                canSpell ? SpelledRow.of(task.layout(), batch, row) : null))
                        .toList());
    }

    private static Row row(Batch batch, int row, @Nullable Sentence sentence, @Nullable SpelledRow spelled) {
        return new Row(
                batch.ids().get(row),
                batch.sources().get(row),
                batch.drawn().get(row),
                batch.parts()[row],
                batch.lengths()[row],
                sentence == null ? null : SentenceJson.write(sentence),
                spelled);
    }
}
