package batchfeed.protobuf;

import batchfeed.record.BadSentence;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Turns a compiled schema, a FileDescriptorProto in base64, into .proto text. Confluent's serializers for Python, Go and
 * .NET register that form. The text has all that decides how a record is read, and no options or services.
 */
public final class Descriptors {
    static final int LABEL_REQUIRED = 2;
    static final int LABEL_REPEATED = 3;

    private static final int TYPE_GROUP = 10;
    private static final Pattern BASE64 = Pattern.compile("[A-Za-z0-9+/]+=*");
    private static final String NEEDED_PARTS = """
            message File {
              optional string package = 2;
              repeated string imports = 3;
              repeated Message messages = 4;
              repeated Enum enums = 5;
              optional string syntax = 12;
            }
            message Message {
              optional string name = 1;
              repeated Field fields = 2;
              repeated Message messages = 3;
              repeated Enum enums = 4;
              optional Options options = 7;
              repeated OneOf oneofs = 8;
            }
            message Options { optional bool map_entry = 7; }
            message OneOf { optional string name = 1; }
            message Field {
              optional string name = 1;
              optional int32 number = 3;
              optional int32 label = 4;
              optional int32 type = 5;
              optional string type_name = 6;
              optional int32 oneof_index = 9;
              optional bool proto3_optional = 17;
            }
            message Enum { optional string name = 1; repeated Symbol symbols = 2; }
            message Symbol { optional string name = 1; optional int32 number = 2; }
            """;
    private static final ProtoType FILE = new ProtoSchema(List.of(NEEDED_PARTS)).first();

    private final StringBuilder text = new StringBuilder();
    private final boolean isProto3;

    private Descriptors(JsonNode file) {
        String syntax = file.path("syntax").asText().isEmpty()
                ? "proto2"
                : file.get("syntax").asText();
        if (syntax.equals("editions")) {
            throw ProtoSchema.invalid("it uses Protobuf editions, and only proto2 and proto3 are read");
        }
        isProto3 = syntax.equals("proto3");
        line("", "syntax = " + TextNode.valueOf(syntax) + ";");
        if (!file.path("package").asText().isEmpty()) {
            line("", "package " + file.get("package").asText() + ";");
        }
        file.path("imports").forEach(path -> line("", "import " + path + ";"));
        types("", file);
    }

    static boolean isDescriptor(String schema) {
        return BASE64.matcher(schema).matches();
    }

    /**
     * Text stays as it is.
     *
     * @throws BadSentence if it is base64, but no descriptor
     */
    public static String asText(String schema) {
        if (!isDescriptor(schema)) {
            return schema;
        }
        JsonNode file;
        try {
            file = ProtoRecord.read(FILE, Base64.getDecoder().decode(schema), 0, name -> true, null);
        } catch (IllegalArgumentException | BadSentence e) {
            throw ProtoSchema.invalid("it is neither .proto text nor a file's descriptor in base64");
        }
        return new Descriptors(file).text.toString();
    }

    private void types(String indent, JsonNode scope) {
        scope.path("messages").forEach(message -> message(indent, message));
        for (JsonNode type : scope.path("enums")) {
            line(indent, "enum " + nameOf(type) + " {");
            type.path("symbols")
                    .forEach(symbol -> line(
                            indent + "  ",
                            nameOf(symbol) + " = " + symbol.path("number").asInt() + ";"));
            line(indent, "}");
        }
    }

    private void message(String indent, JsonNode message) {
        String inner = indent + "  ";
        line(indent, "message " + nameOf(message) + " {");
        if (message.path("options").path("map_entry").asBoolean()) {
            line(inner, "option map_entry = true;");
        }
        Map<Integer, StringBuilder> oneOfs = new HashMap<>();
        for (JsonNode field : message.path("fields")) {
            if (field.path("type").asInt() == TYPE_GROUP) {
                continue;
            }
            if (field.has("oneof_index") && !field.path("proto3_optional").asBoolean()) {
                oneOfs.computeIfAbsent(field.get("oneof_index").asInt(), unused -> new StringBuilder())
                        .append(' ')
                        .append(declaration(field));
            } else {
                line(inner, label(field) + declaration(field));
            }
        }
        oneOfs.forEach((index, fields) ->
                line(inner, "oneof " + nameOf(message.path("oneofs").path(index)) + " {" + fields + " }"));
        types(inner, message);
        line(indent, "}");
    }

    private String label(JsonNode field) {
        return switch (field.path("label").asInt()) {
            case LABEL_REPEATED -> "repeated ";
            case LABEL_REQUIRED -> "required ";
            default -> !isProto3 || field.path("proto3_optional").asBoolean() ? "optional " : "";
        };
    }

    private static String declaration(JsonNode field) {
        String type = Kind.scalarWithCode(field.path("type").asInt())
                .map(kind -> kind.keyword)
                .orElse(field.path("type_name").asText());
        return type + " " + nameOf(field) + " = " + field.path("number").asInt() + ";";
    }

    private static String nameOf(JsonNode part) {
        return part.path("name").asText();
    }

    private void line(String indent, String line) {
        text.append(indent).append(line).append('\n');
    }
}
