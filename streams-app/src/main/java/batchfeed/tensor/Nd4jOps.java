package batchfeed.tensor;

import batchfeed.record.Dtype;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.concurrency.AffinityManager;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.factory.Nd4j;

/**
 * The whole-batch operations, each a broadcast comparison. Arrays live outside the heap, so each is freed when this is
 * closed rather than left to the garbage collector.
 */
final class Nd4jOps implements AutoCloseable {
    private final List<INDArray> arrays = new ArrayList<>();

    /** [2, 2 * half] bytes: a line that falls from 1 to 0 in its middle, and a line that rises there. */
    byte[] steps(int half) {
        int[] sides = IntStream.range(0, 2 * half).map(place -> place / half).toArray();
        return bytes(compare("equals", ints(range(2), 2, 1), ints(sides, 1, sides.length), 2, sides.length));
    }

    /** [rows, along, across]: 1 where {@code indexes} [rows, along] names the place across. */
    byte[] oneHot(int[] indexes, int rows, int along, int across, Dtype dtype) {
        long cells = (long) rows * along;
        INDArray hits = compare("equals", ints(indexes, cells, 1), ints(range(across), 1, across), cells, across);
        return bytes(dtype == Dtype.FLOAT32 ? keep(hits.castTo(DataType.FLOAT)) : hits);
    }

    /** [rows, words, tokens] floats: each token's weight, in the line of the word that it belongs to. */
    byte[] pooling(int[] wordIndex, float[] weights, int rows, int words, int tokens) {
        INDArray hits = compare(
                "equals", ints(wordIndex, rows, 1, tokens), ints(range(words), 1, words, 1), rows, words, tokens);
        INDArray matrix = keep(hits.castTo(DataType.FLOAT));
        run("multiply", matrix, keep(Nd4j.create(weights, new long[] {rows, 1, tokens}, DataType.FLOAT)), matrix);
        return bytes(matrix);
    }

    @Override
    public void close() {
        arrays.forEach(INDArray::close);
    }

    private INDArray ints(int[] values, long... shape) {
        return keep(Nd4j.create(values, shape, DataType.INT32));
    }

    private INDArray compare(String operation, INDArray left, INDArray right, long... shape) {
        INDArray result = keep(Nd4j.createUninitialized(DataType.BOOL, shape));
        run(operation, left, right, result);
        return result;
    }

    private INDArray keep(INDArray array) {
        arrays.add(array);
        return array;
    }

    private static void run(String operation, INDArray left, INDArray right, INDArray result) {
        Nd4j.exec(DynamicCustomOp.builder(operation)
                .addInputs(left, right)
                .addOutputs(result)
                .build());
    }

    private static int[] range(int size) {
        return IntStream.range(0, size).toArray();
    }

    /** ND4J's own asBytes() is big-endian; its buffer is in the machine's order, little on every supported one. */
    private static byte[] bytes(INDArray array) {
        Nd4j.getAffinityManager().ensureLocation(array, AffinityManager.Location.HOST);
        byte[] bytes =
                new byte[Math.toIntExact(array.length() * array.dataType().width())];
        array.data().asNio().get(0, bytes);
        return bytes;
    }
}
