package batchfeed.registry;

import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** How a record names its schema: by a number, which holds within one context, or by a GUID, which holds in all. */
public record SchemaId(int number, @Nullable UUID guid) {
    public static SchemaId of(int number) {
        return new SchemaId(number, null);
    }

    public static SchemaId of(UUID guid) {
        return new SchemaId(0, guid);
    }

    @Override
    public String toString() {
        return guid == null ? Integer.toString(number) : guid.toString();
    }
}
