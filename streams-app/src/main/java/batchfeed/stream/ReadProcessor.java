package batchfeed.stream;

import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Record;

/** Decodes a partition's records for the intake, so that its one task has only the stages to do. */
final class ReadProcessor extends ContextualProcessor<byte[], byte[], Integer, Parcel> {
    private final PatientInput input;
    private final Staging staging;

    ReadProcessor(PatientInput input, Staging staging) {
        this.input = input;
        this.staging = staging;
    }

    @Override
    public void process(Record<byte[], byte[]> carrier) {
        List<ConsumerRecord<byte[], byte[]>> records =
                Bundle.in(carrier.headers()).records();
        TopicPartition from = staging.cursorKey(
                new TopicPartition(records.get(0).topic(), records.get(0).partition()));
        Parcel parcel = new Parcel(
                from,
                records.stream().map(Cursor::at).toList(),
                records.stream().map(input::read).toList());
        parcel.split().forEach(part -> context().forward(new Record<>(0, part, carrier.timestamp())));
        if (parcel.hasMarker()) {
            context().commit();
        }
    }
}
