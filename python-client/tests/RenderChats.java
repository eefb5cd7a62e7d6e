import batchfeed.chat.ChatTemplate;
import batchfeed.jinja.TemplateError;
import batchfeed.record.BadSentence;
import batchfeed.record.Conversation;
import batchfeed.record.SentenceJson;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Renders many templates in one JVM, for test_chat_templates.py. What is refused comes back as {"refused": why}. */
final class RenderChats {
    private RenderChats() {}

    public static void main(String[] arguments) throws IOException {
        ObjectMapper json = new ObjectMapper();
        JsonNode job = json.readTree(System.in);
        LocalDate date = LocalDate.parse(job.get("date").asText());
        Map<String, String> tokens = new HashMap<>();
        job.get("tokens").forEachEntry((name, token) -> tokens.put(name, token.asText()));
        SentenceJson reader = new SentenceJson(field -> field, field -> true, List.of());
        List<Object> results = new ArrayList<>();
        for (JsonNode each : job.get("templates")) {
            Object parsed = attempt(() -> new ChatTemplate(each.get("source").asText(), tokens, List.of()));
            for (JsonNode row : each.get("rows")) {
                Conversation chat = Conversation.of(reader.read(row));
                results.add(
                        parsed instanceof ChatTemplate template
                                ? List.of(
                                        attempt(() -> template.text(chat, false, date)),
                                        attempt(() -> template.text(chat, true, date)),
                                        attempt(() -> template.segments(chat, date)))
                                : List.of(parsed, parsed, parsed));
            }
        }
        json.writeValue(System.out, results);
    }

    private static Object attempt(Supplier<Object> work) {
        try {
            return work.get();
        } catch (TemplateError | BadSentence e) {
            return Map.of("refused", e.getMessage());
        }
    }
}
