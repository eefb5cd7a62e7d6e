package batchfeed.corpus;

import batchfeed.record.BadSentence;
import batchfeed.record.JsonTree;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceJson;
import batchfeed.text.LineReader;
import com.fasterxml.jackson.databind.JsonNode;
import java.nio.CharBuffer;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A JSON object a line. */
final class JsonlReader implements SentenceReader {
    private static final int KEYS_REMEMBERED = 100;

    private final LineReader lines;
    private final ReadSettings settings;
    private final SentenceJson fields;
    private final Set<String> keysSeen = new LinkedHashSet<>();

    JsonlReader(LineReader lines, ReadSettings settings) {
        this.lines = lines;
        this.settings = settings;
        this.fields = settings.json();
    }

    @Override
    public @Nullable Sentence next() {
        CharBuffer line = lines.nextNotBlankInPlace();
        if (line == null) {
            return null;
        }
        try {
            JsonNode record = JsonTree.parse(line);
            if (lines.number() <= KEYS_REMEMBERED || keysSeen.isEmpty()) {
                remember("", record);
            }
            return fields.read(record);
        } catch (BadSentence e) {
            boolean wholeDocument =
                    line.charAt(0) == '[' || line.toString().strip().equals("{");
            throw lines.bad(e.getMessage() + (wholeDocument ? "; JSON Lines has one whole object on each line" : ""));
        }
    }

    @Override
    public String adviceOn(List<String> missing) {
        return FieldAdvice.on(missing, keysSeen, settings);
    }

    private void remember(String prefix, JsonNode object) {
        for (Map.Entry<String, JsonNode> entry : object.properties()) {
            if (entry.getValue().isObject()) {
                remember(prefix + entry.getKey() + ".", entry.getValue());
            } else if (keysSeen.size() < KEYS_REMEMBERED && !entry.getValue().isNull()) {
                keysSeen.add(prefix + entry.getKey());
            }
        }
    }
}
