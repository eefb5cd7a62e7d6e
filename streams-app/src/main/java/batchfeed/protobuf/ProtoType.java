package batchfeed.protobuf;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A package, message or enum. {@link ProtoSchema} fills it, and nothing changes it afterwards. */
public final class ProtoType {
    /** What its values become in JSON. */
    enum Form {
        PACKAGE,
        ENUM,
        OBJECT,
        MAP_ENTRY,
        /** The value of its first field: a wrapper, Struct or ListValue. */
        UNWRAPPED,
        VALUE,
        TIMESTAMP,
        DURATION
    }

    /**
     * @param place its rank among the message's fields
     * @param type that of a message or enum
     * @param oneOf the group of fields of which only one is set
     */
    record Field(
            String name,
            int place,
            Kind kind,
            @Nullable ProtoType type,
            Presence presence,
            @Nullable String oneOf) {}

    enum Presence {
        /** A record says whether the field is set. */
        EXPLICIT,
        /** Its zero is never written. */
        IMPLICIT,
        REPEATED
    }

    final String name;
    final Form form;
    final @Nullable ProtoType parent;
    final Map<String, ProtoType> members = new HashMap<>();
    /** The nested messages in the order that Confluent's indexes count them. */
    final List<ProtoType> messages = new ArrayList<>();

    final Map<Integer, Field> fields = new HashMap<>();
    final Map<String, Field> fieldsByName = new HashMap<>();
    /** The numbers, flags and enums that are zero unless a record says otherwise. */
    final List<Field> zeroed = new ArrayList<>();

    final Map<Integer, String> symbols = new HashMap<>();

    ProtoType(String name, Form form, @Nullable ProtoType parent) {
        this.name = name;
        this.form = form;
        this.parent = parent;
    }

    /** Dots lead into messages. */
    @Nullable
    Field field(String path) {
        ProtoType holder = this;
        Field field = null;
        for (String step : path.split("\\.", -1)) {
            field = holder == null ? null : holder.fieldsByName.get(step);
            holder = field == null ? null : field.type();
        }
        return field;
    }
}
