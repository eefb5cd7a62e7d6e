package batchfeed.protobuf;

import static java.util.Objects.requireNonNullElse;

import batchfeed.error.Wording;
import batchfeed.protobuf.ProtoType.Form;
import batchfeed.protobuf.ProtoType.Presence;
import batchfeed.record.BadSentence;
import batchfeed.record.Limits;
import batchfeed.record.Reason;
import com.squareup.wire.Syntax;
import com.squareup.wire.schema.Field.Label;
import com.squareup.wire.schema.internal.parser.EnumElement;
import com.squareup.wire.schema.internal.parser.FieldElement;
import com.squareup.wire.schema.internal.parser.MessageElement;
import com.squareup.wire.schema.internal.parser.ProtoFileElement;
import com.squareup.wire.schema.internal.parser.TypeElement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A .proto file with the names of its types looked up, in itself and in the files that it imports. Thread-safe. */
public final class ProtoSchema {
    private record Declared(ProtoType type, MessageElement message, boolean isProto3) {}

    private final ProtoType root = new ProtoType("", Form.PACKAGE, null);
    private final List<Declared> declared = new ArrayList<>();
    private final List<ProtoType> messages;

    /**
     * @param files each as text or as a descriptor in base64; the last is the schema, and the others its imports
     * @throws BadSentence if they are no valid schema
     */
    public ProtoSchema(List<String> files) {
        List<ProtoType> last = declare(WellKnown.FILE);
        int definitions = 0;
        for (String file : files) {
            ProtoFileElement parsed = ProtoText.parse(Descriptors.asText(file));
            definitions += parsed.getTypes().size() + parsed.getServices().size();
            ProtoText.checkDefinitions(definitions);
            last = declare(parsed);
        }
        messages = last;
        declared.forEach(this::link);
        declared.clear();
    }

    /** Reads Confluent's message indexes, which say which of the file's messages a record is. */
    public ProtoType message(ProtoInput indexes) {
        long count = indexes.signedVarint();
        if (count < 0 || count > Limits.NESTING) {
            throw ProtoInput.malformed("it claims " + count + " message indexes");
        }
        ProtoType message = pick(messages, count == 0 ? 0 : indexes.signedVarint());
        for (int level = 1; level < count; level++) {
            message = pick(message.messages, indexes.signedVarint());
        }
        return message;
    }

    ProtoType first() {
        return pick(messages, 0);
    }

    private static ProtoType pick(List<ProtoType> choices, long index) {
        if (index < 0 || index >= choices.size()) {
            throw ProtoInput.malformed("its schema has no message with the index " + index);
        }
        return choices.get((int) index);
    }

    private List<ProtoType> declare(ProtoFileElement file) {
        ProtoType scope = root;
        String[] names = file.getPackageName() == null
                ? new String[0]
                : file.getPackageName().split("\\.", -1);
        for (String name : names) {
            ProtoType outer = scope;
            scope = outer.members.computeIfAbsent(name, unused -> new ProtoType(name, Form.PACKAGE, outer));
        }
        return declare(scope, file.getTypes(), file.getSyntax() == Syntax.PROTO_3, names.length + 1);
    }

    /** Gives the messages among the elements. */
    private List<ProtoType> declare(ProtoType scope, List<TypeElement> elements, boolean isProto3, int depth) {
        if (depth > Limits.NESTING) {
            throw invalid("its packages and messages nest deeper than " + Limits.NESTING + " levels");
        }
        List<ProtoType> found = new ArrayList<>();
        for (TypeElement element : elements) {
            ProtoType type = scope.members.get(element.getName());
            if (type == null) {
                type = new ProtoType(element.getName(), formOf(scope, element), scope);
                scope.members.put(type.name, type);
                fill(type, element, isProto3, depth);
            } else if (!WellKnown.isPackage(scope)) {
                throw invalid("it defines " + Wording.quote(type.name) + " twice");
            }
            if (element instanceof MessageElement) {
                found.add(type);
            }
        }
        return found;
    }

    private void fill(ProtoType type, TypeElement element, boolean isProto3, int depth) {
        if (element instanceof MessageElement message) {
            type.messages.addAll(declare(type, message.getNestedTypes(), isProto3, depth + 1));
            declared.add(new Declared(type, message, isProto3));
        } else {
            ((EnumElement) element)
                    .getConstants()
                    .forEach(symbol -> type.symbols.putIfAbsent(symbol.getTag(), symbol.getName()));
        }
    }

    private static Form formOf(ProtoType scope, TypeElement element) {
        if (!(element instanceof MessageElement message)) {
            return Form.ENUM;
        }
        if (WellKnown.isPackage(scope)) {
            return WellKnown.formOf(message.getName());
        }
        return ProtoText.isMapEntry(message) ? Form.MAP_ENTRY : Form.OBJECT;
    }

    private void link(Declared each) {
        ProtoType owner = each.type();
        for (FieldElement field : each.message().getFields()) {
            List<String> keyAndValue = ProtoText.mapTypes(field);
            if (keyAndValue.isEmpty()) {
                add(owner, field.getName(), field.getTag(), field.getType(), presenceOf(field, each.isProto3()), null);
            } else {
                ProtoType entry = new ProtoType(field.getName(), Form.MAP_ENTRY, owner);
                add(entry, "key", 1, keyAndValue.get(0), Presence.EXPLICIT, null);
                add(entry, "value", 2, keyAndValue.get(1), Presence.EXPLICIT, null);
                put(
                        owner,
                        field.getTag(),
                        new ProtoType.Field(
                                field.getName(), owner.fields.size(), Kind.MESSAGE, entry, Presence.REPEATED, null));
            }
        }
        each.message()
                .getOneOfs()
                .forEach(oneOf -> oneOf.getFields()
                        .forEach(field -> add(
                                owner,
                                field.getName(),
                                field.getTag(),
                                field.getType(),
                                Presence.EXPLICIT,
                                oneOf.getName())));
    }

    private static Presence presenceOf(FieldElement field, boolean isProto3) {
        if (field.getLabel() == Label.REPEATED) {
            return Presence.REPEATED;
        }
        return isProto3 && field.getLabel() == null ? Presence.IMPLICIT : Presence.EXPLICIT;
    }

    private void add(
            ProtoType owner, String name, int number, String typeName, Presence presence, @Nullable String oneOf) {
        Kind kind = Kind.scalarNamed(typeName).orElse(null);
        ProtoType type = kind == null ? find(owner, typeName) : null;
        if (type != null) {
            kind = type.form == Form.ENUM ? Kind.ENUM : Kind.MESSAGE;
        } else if (kind == null && !WellKnown.isBuiltIntoRegistries(typeName)) {
            throw invalid("neither it nor its references define the type " + Wording.quote(typeName));
        }
        put(
                owner,
                number,
                new ProtoType.Field(
                        name, owner.fields.size(), requireNonNullElse(kind, Kind.OPAQUE), type, presence, oneOf));
    }

    private static void put(ProtoType owner, int number, ProtoType.Field field) {
        if (owner.fields.put(number, field) != null || owner.fieldsByName.put(field.name(), field) != null) {
            throw invalid("the field " + Wording.quote(field.name()) + " of " + Wording.quote(owner.name)
                    + " has the name or number of another");
        }
        if (field.presence() == Presence.IMPLICIT && field.kind().wireType != ProtoInput.DELIMITED) {
            owner.zeroed.add(field);
        }
    }

    /** From the innermost scope outwards, unless the name begins with a dot. */
    private @Nullable ProtoType find(ProtoType user, String name) {
        boolean isAbsolute = name.startsWith(".");
        String[] steps = name.substring(isAbsolute ? 1 : 0).split("\\.", -1);
        for (ProtoType scope = isAbsolute ? root : user; scope != null; scope = scope.parent) {
            ProtoType found = scope;
            for (int step = 0; step < steps.length && found != null; step++) {
                found = found.members.get(steps[step]);
            }
            if (found != null && found.form != Form.PACKAGE) {
                return found;
            }
        }
        return null;
    }

    static BadSentence invalid(String why) {
        return new BadSentence(Reason.UNDECODABLE, why);
    }
}
