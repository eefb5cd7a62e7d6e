package batchfeed.protobuf;

import batchfeed.protobuf.ProtoType.Form;
import com.squareup.wire.schema.internal.parser.ProtoFileElement;
import org.apache.commons.lang3.Strings;

/** The types of the package google.protobuf that stand for plain JSON values. Schemas import them with no reference. */
final class WellKnown {
    static final ProtoFileElement FILE = ProtoText.parse("""
            syntax = "proto3";
            package google.protobuf;
            message Struct { map<string, Value> fields = 1; }
            message ListValue { repeated Value values = 1; }
            enum NullValue { NULL_VALUE = 0; }
            message Value {
              oneof kind {
                NullValue null_value = 1;
                double number_value = 2;
                string string_value = 3;
                bool bool_value = 4;
                Struct struct_value = 5;
                ListValue list_value = 6;
              }
            }
            message DoubleValue { double value = 1; }
            message FloatValue { float value = 1; }
            message Int64Value { int64 value = 1; }
            message UInt64Value { uint64 value = 1; }
            message Int32Value { int32 value = 1; }
            message UInt32Value { uint32 value = 1; }
            message BoolValue { bool value = 1; }
            message StringValue { string value = 1; }
            message BytesValue { bytes value = 1; }
            message Timestamp { int64 seconds = 1; int32 nanos = 2; }
            message Duration { int64 seconds = 1; int32 nanos = 2; }
            message Empty {}
            """);

    private WellKnown() {}

    static boolean isPackage(ProtoType scope) {
        ProtoType outer = scope.parent;
        return scope.name.equals("protobuf")
                && outer != null
                && outer.name.equals("google")
                && outer.parent != null
                && outer.parent.parent == null;
    }

    /** For a message of that package. */
    static Form formOf(String name) {
        return switch (name) {
            case "Value" -> Form.VALUE;
            case "Timestamp" -> Form.TIMESTAMP;
            case "Duration" -> Form.DURATION;
            case "Empty" -> Form.OBJECT;
            default ->
                FILE.getTypes().stream().anyMatch(type -> type.getName().equals(name)) ? Form.UNWRAPPED : Form.OBJECT;
        };
    }

    static boolean isBuiltIntoRegistries(String typeName) {
        return Strings.CS.startsWithAny(
                Strings.CS.removeStart(typeName, "."), "google.protobuf.", "google.type.", "confluent.");
    }
}
