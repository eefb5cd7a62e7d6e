package batchfeed.protobuf;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import org.nd4j.shade.protobuf.ByteString;
import org.nd4j.shade.protobuf.DescriptorProtos.FileDescriptorProto;
import org.nd4j.shade.protobuf.Descriptors.Descriptor;
import org.nd4j.shade.protobuf.Descriptors.DescriptorValidationException;
import org.nd4j.shade.protobuf.Descriptors.FieldDescriptor;
import org.nd4j.shade.protobuf.Descriptors.FileDescriptor;
import org.nd4j.shade.protobuf.DynamicMessage;
import org.nd4j.shade.protobuf.StructProto;
import org.nd4j.shade.protobuf.TimestampProto;
import org.nd4j.shade.protobuf.WrappersProto;

/** A schema with every kind of field, and random messages of it from Google's library, which ND4J brings along. */
final class Everything {
    static final String TEXT = """
            syntax = "proto3";
            package shop.v1;
            import "google/protobuf/struct.proto";
            import "google/protobuf/timestamp.proto";
            import "google/protobuf/wrappers.proto";
            /* A comment. */
            message All {
              enum Mood { CALM = 0; GLAD = 1; ODD = -3; }
              message Inner { sint32 n = 1; string s = 2; }
              double a = 1; float b = 2; int64 c = 3; uint64 d = 4; int32 e = 5; fixed64 f = 6; fixed32 g = 7;
              bool h = 8; string i = 9; uint32 j = 10; sfixed32 k = 11; sfixed64 l = 12; sint32 m = 13; sint64 n = 14;
              Mood mood = 15;
              optional int32 maybe = 16;
              optional string maybe_text = 17 [deprecated = true];
              repeated uint32 counts = 18;
              repeated double weights = 19;
              repeated string words = 20;
              repeated Mood moods = 21;
              repeated v1.All.Inner inners = 22;
              map<string, Inner> by_name = 23;
              map<sint64, string> by_number = 24;
              oneof choice { string name = 25; int32 code = 26; .shop.v1.All.Inner inner = 27; }
              All child = 28;
              google.protobuf.Struct any = 29;
              google.protobuf.Timestamp at = 30;
              google.protobuf.UInt32Value wrapped = 536870911;
            }
            """;

    static final Descriptor TYPE = compile(TEXT);

    private static final long[] NUMBERS = {0, 1, -1, 300, Integer.MIN_VALUE, Long.MIN_VALUE, Long.MAX_VALUE};

    private Everything() {}

    static DynamicMessage random(Random random) {
        return message(TYPE, random, 0);
    }

    private static DynamicMessage message(Descriptor type, Random random, int depth) {
        DynamicMessage.Builder message = DynamicMessage.newBuilder(type);
        for (FieldDescriptor field : type.getFields()) {
            if (type.getName().equals("Timestamp")) {
                return message.setField(field, (long) random.nextInt()).build();
            }
            int count = random.nextInt(field.isRepeated() ? 3 : 2);
            for (int i = 0; i < count && (depth < 5 || field.getType() != FieldDescriptor.Type.MESSAGE); i++) {
                if (field.isRepeated()) {
                    message.addRepeatedField(field, value(field, random, depth));
                } else {
                    message.setField(field, value(field, random, depth));
                }
            }
        }
        return message.build();
    }

    private static Object value(FieldDescriptor field, Random random, int depth) {
        long number = NUMBERS[random.nextInt(NUMBERS.length)];
        String text = List.of("", "a", "né 😀", "b").get(random.nextInt(4));
        return switch (field.getJavaType()) {
            case INT -> (int) number;
            case LONG -> number;
            case FLOAT -> random.nextInt(100) / 10f;
            case DOUBLE -> random.nextInt(100) / -4.0 + 1;
            case BOOLEAN -> random.nextBoolean();
            case STRING -> text;
            case BYTE_STRING -> ByteString.copyFrom(text, UTF_8);
            case ENUM ->
                field.getEnumType()
                        .getValues()
                        .get(random.nextInt(field.getEnumType().getValues().size()));
            case MESSAGE -> message(field.getMessageType(), random, depth + 1);
        };
    }

    /** The first message of a file. */
    static Descriptor compile(String text) {
        try {
            FileDescriptor[] imports = {
                StructProto.getDescriptor(), TimestampProto.getDescriptor(), WrappersProto.getDescriptor()
            };
            byte[] file = Base64.getDecoder().decode(DescriptorWriter.asDescriptor(text));
            return FileDescriptor.buildFrom(FileDescriptorProto.parseFrom(file), imports)
                    .getMessageTypes()
                    .get(0);
        } catch (IOException | DescriptorValidationException e) {
            throw new AssertionError(e);
        }
    }
}
