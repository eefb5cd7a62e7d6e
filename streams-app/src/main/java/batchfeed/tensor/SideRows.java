package batchfeed.tensor;

import batchfeed.config.BatchConfig;
import batchfeed.record.Tensor;
import batchfeed.task.Example;
import batchfeed.task.Output;
import batchfeed.task.Row;
import batchfeed.task.Side;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** The tensors of a batch whose sentences have several rows each. Every {@link Side} is padded as a batch of its own. */
final class SideRows {
    private final List<Row> sentences;
    private final List<Example> examples;
    private final BatchConfig config;
    private final boolean padsLeft;
    private final Map<Side, List<Row>> made = new HashMap<>();
    private long padding;

    SideRows(List<Row> sentences, BatchConfig config, boolean padsLeft) {
        this.sentences = sentences;
        this.examples = sentences.stream().map(Row::example).toList();
        this.config = config;
        this.padsLeft = padsLeft;
    }

    /** Empty if these sentences lack the side. */
    Optional<Tensor> tensor(Output.Sided output, Nd4jOps ops) {
        List<Row> rows = made.computeIfAbsent(output.side(), this::rowsOf);
        return rows.isEmpty()
                ? Optional.empty()
                : Optional.of(new PaddedRows(rows, config, padsLeft).tensor(output.each(), ops));
    }

    /** In the tensors made so far, of the rows that count in the sentences' lengths. */
    long padding() {
        return padding;
    }

    private List<Row> rowsOf(Side side) {
        List<Example> rows = side.rows(examples);
        if (side instanceof Side.Own) {
            int width =
                    config.roundUp(rows.stream().mapToInt(Example::length).max().orElse(0));
            padding += rows.stream().mapToLong(row -> width - row.length()).sum();
        }
        return IntStream.range(0, rows.size())
                .mapToObj(row -> sentences.get(row % sentences.size()).with(rows.get(row)))
                .toList();
    }
}
