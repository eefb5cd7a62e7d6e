package batchfeed.corpus;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.record.JsonTree;
import batchfeed.record.Limits;
import batchfeed.text.BadLine;
import batchfeed.text.LineReader;
import batchfeed.text.Packing;
import batchfeed.text.Rows;
import batchfeed.text.TextFile;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * JSON objects in an array, or one after another, on any number of lines. It finds an object's end before parsing it, so
 * that a record is bounded and judged just as a line of JSON Lines is, and a bad one spoils no other.
 */
final class JsonArray implements Rows {
    private static final String SPACE_OR_BYTE_ORDER_MARK = " \t\r\n\u00EF\u00BB\u00BF";

    private final LineReader input;
    private byte[] record = new byte[1 << 12];
    private boolean inArray;
    private boolean afterItem;
    private long bytesRead;
    private long line;
    private long number;

    private JsonArray(LineReader input) {
        this.input = input;
    }

    /** A {@code .json} file, which may as well be JSON Lines. */
    static Rows open(Path file, LineReader input) {
        String first = input.firstAhead();
        boolean isArray = first.stripLeading().startsWith("[");
        if (!isArray && !JsonLines.DOCUMENT_START.matcher(first).lookingAt()) {
            return new JsonLines(input);
        }
        JsonArray array = new JsonArray(input);
        boolean showsItsEnd = !TextFile.isStream(file) && Packing.of(file).isEmpty();
        String tail = isArray && showsItsEnd ? TextFile.tail(file).strip() : "";
        if (!tail.isEmpty() && !tail.endsWith("]")) {
            throw array.cutShort();
        }
        return array;
    }

    @Override
    public @Nullable ObjectNode next() {
        bytesRead = 0;
        for (int next = read(); next >= 0; next = read()) {
            if (next == '{' && !afterItem) {
                afterItem = inArray;
                return object();
            } else if (next == (inArray ? ']' : '[')) {
                inArray = !inArray;
                afterItem = false;
            } else if (next == ',' && afterItem) {
                afterItem = false;
            } else if (SPACE_OR_BYTE_ORDER_MARK.indexOf(next) < 0) {
                throw lost("expected "
                        + (afterItem ? "a comma or ] after the record" : "an object such as {\"text\": \"...\"}")
                        + ", and found " + Wording.quote(Character.toString(next)));
            }
        }
        if (inArray) {
            throw cutShort();
        }
        return null;
    }

    @Override
    public BadLine bad(String cause) {
        return new BadLine(input.name() + ":" + line + ": record " + number, cause);
    }

    private ObjectNode object() {
        line = input.number() + 1;
        number++;
        int length = readObject();
        if (length > Limits.SENTENCE_BYTES) {
            throw bad("it has more than " + Wording.count(Limits.SENTENCE_BYTES, "byte") + ", which is the limit");
        }
        try {
            return (ObjectNode) JsonTree.parse(UTF_8.newDecoder().decode(ByteBuffer.wrap(record, 0, length)));
        } catch (CharacterCodingException e) {
            throw bad("not UTF-8; save the file as UTF-8");
        } catch (BadSentence e) {
            throw bad(e.getMessage());
        }
    }

    /** Reads on to the brace that closes the one just read, and gives the object's length. */
    private int readObject() {
        record[0] = '{';
        int length = 1;
        boolean inString = false;
        boolean escaped = false;
        for (int depth = 1; depth > 0; length++) {
            int next = read();
            if (next < 0) {
                throw cutShort();
            }
            if (length < Limits.SENTENCE_BYTES) {
                record = length < record.length ? record : Arrays.copyOf(record, 2 * length);
                record[length] = (byte) next;
            }
            if (!inString) {
                inString = next == '"';
                depth += next == '{' ? 1 : next == '}' ? -1 : 0;
            } else if (next == '\n') {
                throw new Failure(input.name() + ":" + input.number() + ": not valid JSON: a string is still open at"
                        + " the end of the line; inside one, write \\\" for \" and \\n for a line break");
            } else {
                inString = escaped || next != '"';
                escaped = !escaped && next == '\\';
            }
        }
        return length;
    }

    private int read() {
        if (++bytesRead > LineReader.LONGEST_SKIPPED) {
            throw lost("no record ends within " + Wording.count(LineReader.LONGEST_SKIPPED, "byte")
                    + "; the file must be an array of small objects, or JSON Lines");
        }
        return input.nextByte();
    }

    /** Nothing tells where the next record starts, so this cannot be skipped. */
    private Failure lost(String cause) {
        return new Failure(input.name() + ":" + (input.number() + 1) + ": " + cause);
    }

    private Failure cutShort() {
        return new Failure(input.name() + ": the JSON stops short of its closing bracket, or has other text after it;"
                + " copy or download the file again");
    }
}
