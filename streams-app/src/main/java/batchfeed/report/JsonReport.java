package batchfeed.report;

import batchfeed.record.Batch;
import batchfeed.record.Dtype;
import batchfeed.record.Rejected;
import batchfeed.record.Sentence;
import batchfeed.record.Tensor;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;

/** A line of JSON for each batch and each reject. */
public final class JsonReport implements Report {
    private final JsonGenerator json;
    private final boolean withPartitions;

    public JsonReport(OutputStream out, boolean withPartitions) {
        this.withPartitions = withPartitions;
        try {
            // ASCII alone: no line separator or control character of Unicode's can split a line or steer a terminal.
            json = JsonFactory.builder()
                    .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
                    .disable(StreamWriteFeature.FLUSH_PASSED_TO_STREAM)
                    .build()
                    .createGenerator(out)
                    .setRootValueSeparator(null);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void batch(long number, Batch batch) {
        try {
            json.writeStartObject();
            json.writeNumberField("number", number);
            json.writeFieldName("positions");
            json.writeArray(batch.offsets(), 0, batch.rows());
            if (withPartitions) {
                writeInts("partitions", batch.partitions());
            }
            json.writeArrayFieldStart("ids");
            for (String id : batch.ids()) {
                json.writeString(id);
            }
            json.writeEndArray();
            writeInts("parts", batch.parts());
            json.writeStringField("fingerprint", batch.fingerprint());
            json.writeNumberField("truncated", batch.truncated());
            json.writeNumberField("target_count", batch.targetCount());
            json.writeObjectFieldStart("tensors");
            for (Tensor tensor : batch.tensors()) {
                writeTensor(tensor);
            }
            json.writeEndObject();
            json.writeObjectFieldStart("strings");
            for (Map.Entry<String, List<List<String>>> column : batch.strings().entrySet()) {
                json.writeArrayFieldStart(column.getKey());
                for (List<String> row : column.getValue()) {
                    json.writeArray(row.toArray(String[]::new), 0, row.size());
                }
                json.writeEndArray();
            }
            json.writeEndObject();
            endLine();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void rejected(Rejected rejected) {
        try {
            json.writeStartObject();
            json.writeNumberField("rejected", rejected.offset());
            if (withPartitions) {
                json.writeNumberField("partition", rejected.partition());
            }
            json.writeStringField("reason", rejected.reason());
            json.writeStringField("code", rejected.code());
            Sentence sentence = rejected.sentence();
            if (sentence != null && sentence.id() != null) {
                json.writeStringField("id", sentence.id());
            }
            endLine();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void finish() {}

    private void writeTensor(Tensor tensor) throws IOException {
        json.writeObjectFieldStart(tensor.name());
        json.writeStringField("dtype", tensor.dtype().numpyName());
        writeInts("shape", tensor.shape());
        json.writeArrayFieldStart("values");
        for (int i = 0; i < tensor.size(); i++) {
            if (tensor.dtype() == Dtype.FLOAT32) {
                json.writeNumber(tensor.floatAt(i));
            } else {
                json.writeNumber(tensor.integerAt(i));
            }
        }
        json.writeEndArray();
        json.writeEndObject();
    }

    private void writeInts(String name, int[] values) throws IOException {
        json.writeFieldName(name);
        json.writeArray(values, 0, values.length);
    }

    private void endLine() throws IOException {
        json.writeEndObject();
        json.writeRaw('\n');
        json.flush();
    }
}
