package batchfeed.protobuf;

import batchfeed.error.Wording;
import com.squareup.wire.schema.Field.Label;
import com.squareup.wire.schema.Location;
import com.squareup.wire.schema.internal.parser.FieldElement;
import com.squareup.wire.schema.internal.parser.MessageElement;
import com.squareup.wire.schema.internal.parser.ProtoFileElement;
import com.squareup.wire.schema.internal.parser.ProtoParser;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The syntax of .proto files, by Wire's parser. */
final class ProtoText {
    private static final Pattern MAP = Pattern.compile("map<(\\w+), (.+)>");

    private ProtoText() {}

    static ProtoFileElement parse(String text) {
        try {
            return new ProtoParser(Location.get("schema.proto"), text.toCharArray()).readProtoFile();
        } catch (RuntimeException e) {
            throw ProtoSchema.invalid("it is not valid proto2 or proto3: "
                    + Wording.printable(Wording.shorten(String.valueOf(e.getMessage()), 200)));
        } catch (StackOverflowError e) {
            throw ProtoSchema.invalid("it nests too deeply");
        }
    }

    /** The types of a map's keys and values; empty for any other field. */
    static List<String> mapTypes(FieldElement field) {
        Matcher map = MAP.matcher(field.getType());
        return map.matches() ? List.of(map.group(1), map.group(2)) : List.of();
    }

    /** A descriptor has a map as a list of such messages, and so has the text that a registry makes of it. */
    static boolean isMapEntry(MessageElement message) {
        return message.getOptions().stream()
                        .anyMatch(option -> option.getName().equals("map_entry")
                                && option.getValue().equals("true"))
                && message.getFields().stream()
                        .filter(field -> field.getLabel() != Label.REPEATED)
                        .map(FieldElement::getTag)
                        .toList()
                        .equals(List.of(1, 2));
    }
}
