package batchfeed.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.config.FeedConfig;
import batchfeed.error.Failure;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceJson;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Python's tests run the same cases, which holds the two ways of posting together. */
class RowCasesTest {
    private static final Path CASES = Path.of("../python-client/tests/row_cases.json");

    @TempDir
    Path folder;

    @TestFactory
    Stream<DynamicTest> aRowIsReadAsPythonReadsIt() throws IOException {
        JsonNode file = new ObjectMapper().readTree(CASES.toFile());
        return file.get("cases")
                .valueStream()
                .map(each -> DynamicTest.dynamicTest(each.get("row").asText(), () -> {
                    JsonNode feed = file.get("feeds").get(each.get("feed").asText());
                    String row = each.get("row").asText();
                    if (each.get("sentence").isNull()) {
                        assertThatThrownBy(() -> read(feed, row, each.path("fields")))
                                .isInstanceOf(Failure.class)
                                .hasMessageContaining("row.jsonl:1:");
                    } else {
                        assertThat(read(feed, row, each.path("fields"))).containsExactly(each.get("sentence"));
                    }
                }));
    }

    private List<JsonNode> read(JsonNode feed, String row, JsonNode fields) {
        Reading reading = new Reading(folder)
                .file("row.jsonl", row)
                .file(
                        "feed.yaml",
                        "name: test\ntokenizer: {path: t.json}\n"
                                + feed.get("keys").asText()
                                + (feed.has("fields") ? "\nfields: " + feed.get("fields") : ""));
        FeedConfig config = FeedConfig.load(folder.resolve("feed.yaml"));
        assertThat(Stream.concat(Sentence.FIELDS.stream(), config.rules().otherNames().stream())
                        .filter(field ->
                                config.reads(field) && !config.columns().contains(field))
                        .filter(field -> !field.matches("columns|.*messages|tools")))
                .containsExactlyInAnyOrderElementsOf(
                        feed.get("reads").valueStream().map(JsonNode::asText).toList());
        List<JsonNode> sentences = new ArrayList<>();
        StringBuilder call = new StringBuilder("row.jsonl");
        fields.forEachEntry((field, name) -> call.append(" --field " + field + "=" + name.asText("")));
        reading.options(call.toString())
                .read(config, sentence -> sentences.add(SentenceJson.write(sentence)), () -> {});
        return sentences;
    }
}
