package batchfeed.protobuf;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.record.BadSentence;
import batchfeed.record.Field;
import batchfeed.record.JsonTree;
import batchfeed.record.SentenceJson;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.CharBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.math.NumberUtils;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.nd4j.shade.protobuf.ByteString;
import org.nd4j.shade.protobuf.Descriptors.FieldDescriptor;
import org.nd4j.shade.protobuf.DynamicMessage;
import org.nd4j.shade.protobuf.UnknownFieldSet;
import org.nd4j.shade.protobuf.util.JsonFormat;

class ProtoRecordTest {
    private static final String PROTO3 = "syntax = \"proto3\"; ";

    @Test
    void recordsAreReadAsGooglesLibraryPrintsThem() throws IOException {
        Set<FieldDescriptor> zeroed = Stream.of(Everything.TYPE, Everything.TYPE.findNestedTypeByName("Inner"))
                .flatMap(type -> type.getFields().stream())
                .filter(field -> field.getContainingOneof() == null && !field.isRepeated())
                .filter(field -> !field.getJavaType().name().matches("STRING|MESSAGE"))
                .collect(Collectors.toSet());
        JsonFormat.Printer printer =
                JsonFormat.printer().preservingProtoFieldNames().includingDefaultValueFields(zeroed);
        // That library quotes 64-bit numbers.
        Comparator<JsonNode> byValue = (one, other) -> NumberUtils.isCreatable(one.asText()) && !other.isContainerNode()
                ? new BigDecimal(one.asText()).compareTo(new BigDecimal(other.asText()))
                : one.equals(other) ? 0 : 1;
        List<ProtoType> forms = Stream.of(Everything.TEXT, DescriptorWriter.asDescriptor(Everything.TEXT))
                .map(schema -> new ProtoSchema(List.of(schema)).first())
                .toList();
        Random random = new Random(1);
        for (int i = 0; i < 300; i++) {
            byte[] bytes = Everything.random(random).toByteArray();
            JsonNode expected =
                    new ObjectMapper().readTree(printer.print(DynamicMessage.parseFrom(Everything.TYPE, bytes)));
            for (ProtoType type : forms) {
                JsonNode read = ProtoRecord.read(type, bytes, 0, name -> true, null);
                assertThat(read.equals(byValue, expected))
                        .as("%s%n%s", read, expected)
                        .isTrue();
            }
        }
    }

    /** Python's tests run the same cases, for what reads records back there. */
    @TestFactory
    Stream<DynamicTest> aRecordGivesTheTreeOfItsJson() throws IOException {
        return json(Files.readString(Path.of("../python-client/tests/protobuf_cases.json")))
                .get("cases")
                .valueStream()
                .map(each -> DynamicTest.dynamicTest(each.toString(), () -> {
                    byte[] record = HexFormat.of().parseHex(each.get("hex").asText());
                    assertThat(read(each.get("fields").asText(), record)).isEqualTo(each.get("row"));
                }));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            string s = 1;           | 0affffffff07           | ends before a value
            string s = 1;           | 0affffffffffffffffff01 | ends before a value
            string s = 1;           | 0a01e9                 | not UTF-8
            string s = 1;           | 0801                   | written with another schema
            string s = 1;           | 0001                   | has the number 0
            string s = 1;           | 1701                   | wire type 7
            int32 n = 1;            | 0880808080808080808080 | never ends
            repeated float f = 1;   | 0a03000000             | ends before a value
            """)
    void brokenBytesAreRejectedWithTheCause(String fields, String hex, String cause) {
        assertRejected(fields, HexFormat.of().parseHex(hex), cause);
    }

    @Test
    void aConversationIsTheSentenceThatItsJsonIs() throws IOException {
        String schema = PROTO3 + """
                import "google/protobuf/struct.proto";
                message Chat { string id = 1; string text = 2; repeated Turn messages = 3; repeated google.protobuf.Struct tools = 4; }
                message Turn { string role = 1; string content = 2; repeated Call tool_calls = 3; optional int32 weight = 4; }
                message Call { string type = 1; Function function = 2; }
                message Function { string name = 1; google.protobuf.Struct arguments = 2; }
                """;
        String chat = """
                {"messages": [
                  {"role": "user", "content": "Add them"},
                  {"role": "assistant", "tool_calls": [{"type": "function", "function":
                    {"name": "add", "arguments": {"b": [2, 0.5], "a": null}}}], "weight": 0},
                  {"role": "tool", "content": "2.5"},
                  {"role": "assistant", "content": "It is 2.5."}],
                 "tools": [{"type": "function", "function": {"name": "add", "parameters": {}}}]}""";
        DynamicMessage.Builder message = DynamicMessage.newBuilder(Everything.compile(schema));
        JsonFormat.parser().merge(chat, message);
        SentenceJson fields = new SentenceJson(name -> name, name -> true, List.of());
        JsonNode read = ProtoRecord.read(
                new ProtoSchema(List.of(schema)).first(),
                message.build().toByteArray(),
                0,
                fields.keys()::contains,
                null);
        assertThat(read).isEqualTo(json(chat));
        assertThat(fields.read(read).get(Field.MESSAGES))
                .contains("\"b\":[2,0.5]")
                .isEqualTo(fields.read(json(chat)).get(Field.MESSAGES));
    }

    @Test
    void endlessNestingAndFloodsOfValuesAreRejected() {
        byte[] nested = {};
        for (int level = 0; level < 3000; level++) {
            nested = inFieldOne(nested);
        }
        assertRejected("M m = 1;", nested, "nests deeper than 64");
        assertRejected("repeated M m = 1;", nested, "nests deeper than 64");
        assertRejected("", HexFormat.of().parseHex("0b".repeat(100_000)), "groups nest deeper");
        assertRejected("repeated bool b = 1;", inFieldOne(new byte[3_000_000]), "too many values");
        String zeros = IntStream.range(2, 1000)
                .mapToObj(number -> "int32 n" + number + " = " + number + ";")
                .collect(Collectors.joining());
        assertRejected("repeated M m = 1;" + zeros, HexFormat.of().parseHex("0a00".repeat(1000)), "too many values");
    }

    @ParameterizedTest
    @CsvSource({"00,A", "0200,A", "0202,B", "040202,D", "06020200,E"})
    void indexesCountOnlyMessages(String indexes, String name) {
        ProtoSchema schema = new ProtoSchema(
                List.of(
                        PROTO3
                                + "enum X { Y = 0; } message A {} message B { enum Z { W = 0; } message C {} message D { message E {} } }"));
        assertThat(schema.message(new ProtoInput(HexFormat.of().parseHex(indexes), 0)).name)
                .isEqualTo(name);
        assertThatThrownBy(() -> schema.message(new ProtoInput(new byte[] {2, 4}, 0)))
                .hasMessageContaining("no message with the index 2");
    }

    @Test
    void aSchemaThatCannotBeUsedIsRejectedWithTheCause() {
        assertInvalid("message M { Other o = 1; }", "define the type 'Other'");
        assertInvalid("message M { int32 a = 1; int32 b = 1; }", "name or number of another");
        assertThatThrownBy(() -> new ProtoSchema(List.of("message M {}", "message M {}")))
                .hasMessageContaining("defines 'M' twice");
        assertInvalid("message M {}".repeat(10_001), "over 10,000 top-level definitions");
        assertInvalid("message M {} /*/", "comment never ends");
        assertInvalid("/* {\n */ option a = '\\'/*'; // it's }\n oops", "schema.proto:3:");
        assertInvalid("message M {", "not valid proto2 or proto3");
        assertInvalid("message M {".repeat(100) + "}".repeat(100), "nest deeper than 64");
        assertInvalid("message M {".repeat(90_000), "nests too deeply");
        assertThatThrownBy(() -> new ProtoSchema(List.of("AAAA"))).hasMessageContaining("neither .proto text nor");
    }

    private static byte[] inFieldOne(byte[] bytes) {
        return UnknownFieldSet.newBuilder()
                .mergeLengthDelimitedField(1, ByteString.copyFrom(bytes))
                .build()
                .toByteArray();
    }

    private static JsonNode read(String fields, byte[] bytes) {
        ProtoType type = new ProtoSchema(List.of(PROTO3 + "message M { " + fields + " }")).first();
        return ProtoRecord.read(type, bytes, 0, name -> !name.equals("unwanted"), "labels");
    }

    private static void assertRejected(String fields, byte[] bytes, String cause) {
        assertThatThrownBy(() -> read(fields, bytes))
                .isInstanceOf(BadSentence.class)
                .hasMessageContaining(cause);
    }

    private static void assertInvalid(String schema, String cause) {
        assertThatThrownBy(() -> new ProtoSchema(List.of(PROTO3 + schema)))
                .isInstanceOf(BadSentence.class)
                .hasMessageContaining(cause);
    }

    private static JsonNode json(String text) {
        return JsonTree.parse(CharBuffer.wrap(text.toCharArray()));
    }
}
