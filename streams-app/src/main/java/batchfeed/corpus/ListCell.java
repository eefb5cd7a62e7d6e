package batchfeed.corpus;

import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.record.PrintedValue;
import batchfeed.record.Reason;
import batchfeed.text.TextFile;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A list in a table's cell: as JSON, Python or NumPy writes it, or else as items between spaces. */
final class ListCell {
    // Brackets with spaces inside them are mostly words, but NumPy pads numbers to one width, as in [ 0 10].
    private static final Pattern LIST_START = Pattern.compile("\\[(['\"{]|-?\\d+\\.?[,\\s]|(-?\\d+)?]$|np\\.\\w+\\("
            + "|\\s+(\\{\\s*\"|-?\\d+,|-?\\d+\\.?\\s[-\\d\\s.]*+(?<!\\s)]$|(?<quote>['\"])\\S.*\\k<quote>\\s*(,|]$)))");
    private static final Pattern TUPLE = Pattern.compile("(?s)\\((['\"].*['\"]|\\d+(?:, \\d+)*+),?\\)");
    private static final ObjectMapper JSON = JsonMapper.builder()
            .enable(JsonReadFeature.ALLOW_SINGLE_QUOTES)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .build();

    private ListCell() {}

    /** @throws BadSentence if it begins as a written list and is none */
    static JsonNode read(String column, String cell) {
        Matcher tuple = TUPLE.matcher(cell);
        boolean isTuple = cell.contains(",") && tuple.matches();
        if (!isTuple && !(cell.endsWith("]") && LIST_START.matcher(cell).lookingAt())) {
            ArrayNode items = JSON.createArrayNode();
            TextFile.splitAtSpaces(cell).forEach(items::add);
            return items;
        }
        String list = isTuple ? "[" + tuple.group(1) + "]" : cell;
        try {
            return JSON.readTree(list);
        } catch (JsonProcessingException notJson) {
            return printed(column, list);
        }
    }

    private static JsonNode printed(String column, String list) {
        try {
            return PrintedValue.parse(list);
        } catch (BadSentence e) {
            throw new BadSentence(
                    Reason.UNDECODABLE,
                    Wording.quote(column) + " holds " + Wording.quote(list) + ", but " + e.getMessage()
                            + "; write a list as [\"a\", \"b\"], or save the data as Parquet or JSON");
        }
    }
}
