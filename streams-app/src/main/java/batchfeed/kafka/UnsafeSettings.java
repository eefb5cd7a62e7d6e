package batchfeed.kafka;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Names the settings under {@code kafka:} that void a promise of docs/guarantees.md. They are obeyed all the same. */
public final class UnsafeSettings {
    private static final Pattern CLIENT_PREFIX =
            Pattern.compile("^((main\\.|restore\\.|global\\.)?consumer|producer|default)\\.");

    private static final String DROPS = "records that fail can be dropped without a rejection";
    private static final String EXPIRES =
            "Kafka can delete open windows, the batch counter, and batches that wait for a number";

    /** @param safeValues a regular expression */
    private record Rule(String safeValues, String risk) {}

    private static final Map<String, Rule> RULES = Map.ofEntries(
            rule(
                    "processing.guarantee",
                    "exactly_once_v2",
                    "a crash can lose or repeat sentences and batch numbers, or leave a feed that starts only after a reset"),
            rule(
                    "auto.offset.reset",
                    "earliest|none",
                    "sentences are skipped at a first start, and whenever the feed's position is lost"),
            rule("isolation.level", "read_committed", "records of aborted transactions can be batched"),
            rule("enable.auto.commit", "false", "sentences can count as taken before they are stored"),
            rule("enable.idempotence", "true", "a send that is retried can repeat a batch"),
            rule("acks", "all|-1", "the loss of a broker can lose batches"),
            rule("max.block.ms", "\\d{10,}", "a commit that times out can make the feed skip sentences"),
            rule("delivery.timeout.ms", "\\d{10,}", "a send that times out can stop the feed during an outage"),
            rule("retries", "\\d{10,}", "a send that fails can stop the feed during an outage"),
            rule("production.exception.handler", "", DROPS),
            rule("deserialization.exception.handler", ".*\\.LogAndFailExceptionHandler", DROPS),
            rule("processing.exception.handler", ".*\\.LogAndFailProcessingExceptionHandler", DROPS),
            rule("processor.wrapper.class", "", "a wrapper can change or drop what the feed processes"),
            rule("interceptor.classes", "", "an interceptor can change or drop records"),
            rule("topic.cleanup.policy", "", EXPIRES),
            rule("topic.retention.ms", "-1", EXPIRES),
            rule("topic.retention.bytes", "-1", EXPIRES),
            rule(
                    "topic.unclean.leader.election.enable",
                    "false",
                    "an election can lose open windows and the batch counter"));

    private UnsafeSettings() {}

    /** A line for each, without its value. */
    public static List<String> in(KafkaSettings settings) {
        List<String> warnings = new ArrayList<>();
        new TreeMap<>(settings.configured()).forEach((key, value) -> {
            Rule rule = RULES.get(CLIENT_PREFIX.matcher(key).replaceFirst(""));
            if (rule != null && !value.strip().matches("(?i)" + rule.safeValues())) {
                warnings.add(key + " under 'kafka:' voids a guarantee: " + rule.risk());
            }
        });
        return warnings;
    }

    private static Map.Entry<String, Rule> rule(String key, String safeValues, String risk) {
        return Map.entry(key, new Rule(safeValues, risk));
    }
}
