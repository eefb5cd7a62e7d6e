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

    private static final int MOST_DEFINITIONS = 10_000;

    private ProtoText() {}

    static ProtoFileElement parse(String text) {
        char[] screened = screen(text);
        try {
            return new ProtoParser(Location.get("schema.proto"), screened).readProtoFile();
        } catch (RuntimeException e) {
            throw ProtoSchema.invalid("it is not valid proto2 or proto3: "
                    + Wording.printable(Wording.shorten(String.valueOf(e.getMessage()), 200)));
        } catch (StackOverflowError e) {
            throw ProtoSchema.invalid("it nests too deeply");
        }
    }

    static void checkDefinitions(int count) {
        if (count > MOST_DEFINITIONS) {
            throw ProtoSchema.invalid("it has over " + Wording.count(MOST_DEFINITIONS, "top-level definition"));
        }
    }

    /** Wire's time grows with the square of comments and of top-level definitions, so this blanks and counts them. */
    private static char[] screen(String text) {
        char[] chars = text.toCharArray();
        int depth = 0;
        int definitions = 0;
        for (int at = 0; at < chars.length; at++) {
            char next = chars[at];
            if (next == '"' || next == '\'') {
                for (at++; at < chars.length && chars[at] != next; at++) {
                    at += chars[at] == '\\' ? 1 : 0;
                }
            } else if (text.startsWith("//", at) || text.startsWith("/*", at)) {
                String closer = chars[at + 1] == '/' ? "\n" : "*/";
                int found = text.indexOf(closer, at + 2);
                if (found < 0 && closer.equals("*/")) {
                    throw ProtoSchema.invalid("a comment never ends");
                }
                for (int i = at; i < (found < 0 ? chars.length : found + closer.length()); i++) {
                    chars[i] = chars[i] == '\n' ? '\n' : ' ';
                    at = i;
                }
            } else if (next == '{' && depth++ == 0) {
                checkDefinitions(++definitions);
            } else if (next == '}') {
                depth--;
            }
        }
        return chars;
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
