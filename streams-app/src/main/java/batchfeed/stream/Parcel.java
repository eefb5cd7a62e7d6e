package batchfeed.stream;

import static java.util.Objects.requireNonNull;

import batchfeed.primitive.Slices;
import batchfeed.protocol.Item;
import batchfeed.protocol.Marker;
import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;
import batchfeed.record.Body;
import batchfeed.record.Origin;
import batchfeed.record.Rejected;
import batchfeed.record.Schemas;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.jspecify.annotations.Nullable;

/**
 * Items that cross an internal topic together. Format 1, in Avro's primitives: the format, then an array of them, each
 * led by the ordinal of its {@link Kind}.
 *
 * @param from where they were read, as {@link Staging#cursorKey} names it; null once they have passed the intake
 * @param cursors each one's place there
 */
record Parcel(@Nullable TopicPartition from, List<Cursor> cursors, List<Item> items) {
    private static final int FORMAT = 1;
    private static final int MOST_ITEMS = 512;
    private static final int ENOUGH_BYTES = 128 << 10;

    /** Stored by ordinal: only append. */
    private enum Kind {
        POSTED,
        REFUSED,
        WITHDRAWN,
        MARKED,
        SKIPPED
    }

    /** The same in parcels that each fit a Kafka record. */
    List<Parcel> split() {
        List<Parcel> parts = new ArrayList<>();
        int start = 0;
        for (List<Item> slice : Slices.of(
                items,
                MOST_ITEMS,
                ENOUGH_BYTES,
                item -> item instanceof Item.Posted posted ? posted.body().bytes().length : encode(item).length)) {
            parts.add(new Parcel(
                    from, from == null ? cursors : cursors.subList(start, start + slice.size()), List.copyOf(slice)));
            start += slice.size();
        }
        return parts;
    }

    boolean hasMarker() {
        return items.stream().anyMatch(Item.Marked.class::isInstance);
    }

    static Serde<Parcel> serde() {
        return Serdes.serdeFrom((topic, parcel) -> parcel.encode(), Parcel::decode);
    }

    static byte[] encode(Item item) {
        return write(new AvroOutput(256), item).toBytes();
    }

    static Item read(AvroInput in) {
        return switch (Kind.values()[in.integer()]) {
            case POSTED -> new Item.Posted(Origin.read(in), Body.read(in), in.present() ? Origin.read(in) : null);
            case REFUSED -> {
                int version = in.integer();
                yield new Item.Refused(Rejected.decode(in.bytes(), 0, version));
            }
            case WITHDRAWN -> new Item.Withdrawn(in.string());
            case MARKED -> new Item.Marked(Marker.valueOf(in.string()), in.integer(), readShares(in), readShares(in));
            case SKIPPED -> new Item.Skipped();
        };
    }

    private byte[] encode() {
        AvroOutput out = new AvroOutput(16 << 10).number(FORMAT);
        if (out.present(from)) {
            out.string(requireNonNull(from).topic()).number(from.partition());
        }
        return out.array(cursors, cursor -> cursor.writeTo(out))
                .array(items, item -> write(out, item))
                .toBytes();
    }

    private static Parcel decode(String topic, byte[] bytes) {
        AvroInput in = new AvroInput(bytes, 0);
        StoredFormat.check(in.number(), FORMAT, topic);
        return new Parcel(
                in.present() ? new TopicPartition(in.string(), in.integer()) : null,
                in.array(Integer.MAX_VALUE, () -> Cursor.read(in)),
                in.array(Integer.MAX_VALUE, () -> read(in)));
    }

    private static AvroOutput write(AvroOutput out, Item item) {
        if (item instanceof Item.Posted posted) {
            posted.body().writeTo(posted.origin().writeTo(out.number(Kind.POSTED.ordinal())));
            return out.present(posted.retried())
                    ? requireNonNull(posted.retried()).writeTo(out)
                    : out;
        }
        if (item instanceof Item.Refused refused) {
            return out.number(Kind.REFUSED.ordinal())
                    .number(Schemas.VERSION)
                    .bytes(refused.rejected().encode());
        }
        if (item instanceof Item.Withdrawn withdrawn) {
            return out.number(Kind.WITHDRAWN.ordinal()).string(withdrawn.id());
        }
        if (item instanceof Item.Marked marked) {
            out.number(Kind.MARKED.ordinal()).string(marked.marker().name()).number(marked.partition());
            return writeShares(writeShares(out, marked.shares()), marked.configured());
        }
        return out.number(Kind.SKIPPED.ordinal());
    }

    private static Map<String, Double> readShares(AvroInput in) {
        return in.array(Integer.MAX_VALUE, () -> Map.entry(in.string(), in.decimal())).stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    private static AvroOutput writeShares(AvroOutput out, Map<String, Double> shares) {
        return out.array(shares.entrySet(), share -> out.string(share.getKey()).decimal(share.getValue()));
    }
}
