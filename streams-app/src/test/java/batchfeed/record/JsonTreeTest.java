package batchfeed.record;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.nio.CharBuffer;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class JsonTreeTest {
    private static final ObjectMapper JACKSON = JsonMapper.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS, DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .build();
    private static final List<String> STRINGS = List.of(
            "\"\"", "\"a\"", "\"да🙂\"", "\"\\u00e9\\n\\\"\"", "\"\\ud83d\\ude42\"", "\"" + "long ".repeat(60) + "\"");
    private static final List<String> OTHERS =
            List.of("\"\\ud83d\"", "7", "-3000000000", "1.5", "null", "true", "[\"a\"]", "[]", "{\"a\": [\"b\"]}");

    @Test
    void itReadsAndRefusesWhatJacksonDoes() {
        Random random = new Random(1);
        int refused = 0;
        for (int round = 0; round < 4000; round++) {
            StringBuilder json = new StringBuilder("{\"a\": " + value(random) + ", \"b\": " + value(random) + "}");
            if (round % 2 == 0) {
                int place = random.nextInt(json.length() + 1);
                json.replace(
                        place,
                        place + random.nextInt(3),
                        List.of("", ",", "]", "}", "\"").get(random.nextInt(5)));
            }
            CharBuffer inside = CharBuffer.wrap(("]]" + json + "[").toCharArray(), 2, json.length());
            try {
                JsonNode expected = JACKSON.readTree(json.toString());
                assertThat(JsonTree.parse(inside)).isEqualTo(expected).hasToString(expected.toString());
            } catch (JsonProcessingException e) {
                refused++;
                assertThatThrownBy(() -> JsonTree.parse(inside)).isInstanceOf(BadSentence.class);
            }
        }
        assertThat(refused).isBetween(200, 2000);
    }

    private static String value(Random random) {
        return random.nextInt(4) == 0
                ? item(random)
                : Stream.generate(() -> item(random))
                        .limit(random.nextInt(random.nextBoolean() ? 4 : 50))
                        .collect(Collectors.joining(", ", "[", "]"));
    }

    private static String item(Random random) {
        List<String> kind = random.nextInt(12) == 0 ? OTHERS : STRINGS;
        return kind.get(random.nextInt(kind.size()));
    }
}
