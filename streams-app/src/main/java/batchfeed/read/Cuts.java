package batchfeed.read;

import batchfeed.record.Dtype;
import batchfeed.record.Tensor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.stream.IntStream;

/** The few array operations that taking rows out needs, so that a reader does not have to load ND4J. */
final class Cuts {
    private Cuts() {}

    /** Only these places of a dimension. */
    static Tensor take(Tensor tensor, int dimension, int[] places) {
        int[] shape = tensor.shape().clone();
        int lines = Arrays.stream(shape, 0, dimension).reduce(1, Math::multiplyExact);
        int bytes = stride(tensor, dimension) * tensor.dtype().bytes();
        ByteBuffer data = ByteBuffer.allocate(lines * places.length * bytes);
        for (int line = 0; line < lines; line++) {
            for (int place : places) {
                data.put(tensor.data(), (line * shape[dimension] + place) * bytes, bytes);
            }
        }
        shape[dimension] = places.length;
        return new Tensor(tensor.name(), tensor.dtype(), shape, data.array());
    }

    /** For each element that is not {@code pad}, its place in a dimension. */
    static IntStream filled(Tensor tensor, int dimension, int pad) {
        int stride = stride(tensor, dimension);
        return IntStream.range(0, tensor.size())
                .filter(index -> tensor.dtype() == Dtype.FLOAT32
                        ? tensor.floatAt(index) != (float) pad
                        : tensor.integerAt(index) != pad)
                .map(index -> index / stride % tensor.shape()[dimension]);
    }

    static IntStream values(Tensor tensor) {
        return IntStream.range(0, tensor.size()).map(index -> Math.toIntExact(tensor.integerAt(index)));
    }

    static Tensor int32(String name, int[] shape, IntStream values) {
        int[] all = values.toArray();
        ByteBuffer data = ByteBuffer.allocate(all.length * Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        data.asIntBuffer().put(all);
        return new Tensor(name, Dtype.INT32, shape, data.array());
    }

    /** The elements from one place of a dimension to the next. */
    static int stride(Tensor tensor, int dimension) {
        return Arrays.stream(tensor.shape(), dimension + 1, tensor.shape().length)
                .reduce(1, Math::multiplyExact);
    }
}
