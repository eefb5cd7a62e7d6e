package batchfeed.protobuf;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.squareup.wire.Syntax;
import com.squareup.wire.schema.Field.Label;
import com.squareup.wire.schema.internal.parser.EnumElement;
import com.squareup.wire.schema.internal.parser.FieldElement;
import com.squareup.wire.schema.internal.parser.MessageElement;
import com.squareup.wire.schema.internal.parser.OneOfElement;
import com.squareup.wire.schema.internal.parser.ProtoFileElement;
import com.squareup.wire.schema.internal.parser.TypeElement;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * The reverse of {@link Descriptors}, for clients that cannot parse .proto text. The numbers are those of the parts
 * that are listed there. Types keep the names that the text gives them, which a client's library looks up.
 */
public final class DescriptorWriter {
    private static final int LABEL_OPTIONAL = 1;

    private final ByteArrayOutputStream out = new ByteArrayOutputStream();

    private DescriptorWriter() {}

    /** A descriptor stays as it is. */
    public static String asDescriptor(String schema) {
        if (Descriptors.isDescriptor(schema)) {
            return schema;
        }
        ProtoFileElement file = ProtoText.parse(schema);
        boolean isProto3 = file.getSyntax() == Syntax.PROTO_3;
        DescriptorWriter writer = named("default");
        if (file.getPackageName() != null) {
            writer.text(2, file.getPackageName());
        }
        file.getImports().forEach(path -> writer.text(3, path));
        file.getPublicImports().forEach(path -> writer.text(3, path));
        writer.types(4, 5, file.getTypes(), isProto3).text(12, isProto3 ? "proto3" : "proto2");
        return Base64.getEncoder().encodeToString(writer.out.toByteArray());
    }

    private DescriptorWriter types(int messages, int enums, List<TypeElement> types, boolean isProto3) {
        for (TypeElement type : types) {
            if (type instanceof EnumElement symbols) {
                DescriptorWriter writer = named(type.getName());
                symbols.getConstants()
                        .forEach(
                                symbol -> writer.part(2, named(symbol.getName()).number(2, symbol.getTag())));
                part(enums, writer);
            } else {
                part(messages, message((MessageElement) type, isProto3));
            }
        }
        return this;
    }

    private static DescriptorWriter message(MessageElement message, boolean isProto3) {
        DescriptorWriter writer = named(message.getName()).types(3, 4, message.getNestedTypes(), isProto3);
        List<String> oneOfs = new ArrayList<>(
                message.getOneOfs().stream().map(OneOfElement::getName).toList());
        for (FieldElement field : message.getFields()) {
            List<String> keyAndValue = ProtoText.mapTypes(field);
            if (!keyAndValue.isEmpty()) {
                String entry = Arrays.stream(field.getName().split("_", -1))
                        .map(StringUtils::capitalize)
                        .collect(Collectors.joining("", "", "Entry"));
                writer.part(2, field(field.getName(), field.getTag(), entry, Label.REPEATED));
                writer.part(
                        3,
                        named(entry)
                                .part(2, field("key", 1, keyAndValue.get(0), null))
                                .part(2, field("value", 2, keyAndValue.get(1), null))
                                .asMapEntry());
            } else if (isProto3 && field.getLabel() == Label.OPTIONAL) {
                // A descriptor has it as a oneof of its own.
                writer.part(2, field(field).number(9, oneOfs.size()).number(17, 1));
                oneOfs.add("_" + field.getName());
            } else {
                writer.part(2, field(field));
            }
        }
        for (int index = 0; index < message.getOneOfs().size(); index++) {
            for (FieldElement field : message.getOneOfs().get(index).getFields()) {
                writer.part(2, field(field).number(9, index));
            }
        }
        oneOfs.forEach(name -> writer.part(8, named(name)));
        return ProtoText.isMapEntry(message) ? writer.asMapEntry() : writer;
    }

    private static DescriptorWriter field(FieldElement field) {
        return field(field.getName(), field.getTag(), field.getType(), field.getLabel());
    }

    private static DescriptorWriter field(String name, int number, String type, @Nullable Label label) {
        int code = label == Label.REQUIRED ? Descriptors.LABEL_REQUIRED : LABEL_OPTIONAL;
        DescriptorWriter writer =
                named(name).number(3, number).number(4, label == Label.REPEATED ? Descriptors.LABEL_REPEATED : code);
        Kind.scalarNamed(type).ifPresentOrElse(kind -> writer.number(5, kind.code), () -> writer.text(6, type));
        return writer;
    }

    private static DescriptorWriter named(String name) {
        return new DescriptorWriter().text(1, name);
    }

    private DescriptorWriter asMapEntry() {
        return part(7, new DescriptorWriter().number(7, 1));
    }

    private DescriptorWriter part(int field, DescriptorWriter part) {
        return delimited(field, part.out.toByteArray());
    }

    private DescriptorWriter text(int field, String text) {
        return delimited(field, text.getBytes(UTF_8));
    }

    private DescriptorWriter delimited(int field, byte[] bytes) {
        varint(field * 8L + ProtoInput.DELIMITED).varint(bytes.length).out.writeBytes(bytes);
        return this;
    }

    private DescriptorWriter number(int field, int number) {
        return varint(field * 8L + ProtoInput.VARINT).varint(number);
    }

    private DescriptorWriter varint(long value) {
        long rest = value;
        for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
            out.write((int) (rest & 0x7F) | 0x80);
        }
        out.write((int) rest);
        return this;
    }
}
