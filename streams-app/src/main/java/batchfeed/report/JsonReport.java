package batchfeed.report;

import batchfeed.record.Batch;
import batchfeed.record.Dtype;
import batchfeed.record.Rejected;
import batchfeed.record.Sentence;
import batchfeed.record.Tensor;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A line of JSON for each batch and each reject. */
public final class JsonReport implements Report {
    // ASCII alone: no line separator or control character of Unicode's can split a line or steer a terminal.
    private static final ObjectWriter JSON = JsonMapper.builder()
            .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .build()
            .writer();

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record BatchLine(
            long number,
            long[] positions,
            int @Nullable [] partitions,
            @Nullable List<@Nullable String> inputs,
            List<@Nullable String> ids,
            List<@Nullable String> sources,
            List<Boolean> drawn,
            int[] parts,
            String fingerprint,
            int truncated,
            long targetCount,
            Map<String, TensorValues> tensors,
            Map<String, List<List<String>>> strings) {}

    record TensorValues(String dtype, int[] shape, Object values) {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record RejectLine(
            long rejected,
            @Nullable Integer partition,
            @Nullable String input,
            String reason,
            String code,
            @Nullable String id) {}

    private final OutputStream out;
    private final boolean withPartitions;

    public JsonReport(OutputStream out, boolean withPartitions) {
        this.out = out;
        this.withPartitions = withPartitions;
    }

    @Override
    public void batch(long number, Batch batch) {
        Map<String, TensorValues> tensors = new LinkedHashMap<>();
        batch.tensors()
                .forEach(tensor -> tensors.put(
                        tensor.name(), new TensorValues(tensor.dtype().numpyName(), tensor.shape(), values(tensor))));
        print(new BatchLine(
                number,
                batch.offsets(),
                withPartitions ? batch.partitions() : null,
                batch.inputs().stream().anyMatch(Objects::nonNull) ? batch.inputs() : null,
                batch.ids(),
                batch.sources(),
                batch.drawn(),
                batch.parts(),
                batch.fingerprint(),
                batch.truncated(),
                batch.targetCount(),
                tensors,
                batch.strings()));
    }

    @Override
    public void rejected(Rejected rejected) {
        Sentence sentence = rejected.sentence();
        print(new RejectLine(
                rejected.offset(),
                withPartitions ? rejected.partition() : null,
                rejected.origin().input(),
                rejected.reason(),
                rejected.code(),
                sentence == null ? null : sentence.id()));
    }

    @Override
    public void finish() {}

    private static Object values(Tensor tensor) {
        if (tensor.dtype() != Dtype.FLOAT32) {
            return IntStream.range(0, tensor.size())
                    .mapToLong(tensor::integerAt)
                    .toArray();
        }
        float[] floats = new float[tensor.size()];
        for (int i = 0; i < floats.length; i++) {
            floats[i] = tensor.floatAt(i);
        }
        return floats;
    }

    private void print(Object line) {
        try {
            out.write(JSON.writeValueAsBytes(line));
            out.write('\n');
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
