package batchfeed.monitor;

import static batchfeed.kafka.SharedBroker.admin;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import batchfeed.Feeds;
import batchfeed.admin.FeedReset;
import batchfeed.batching.Pipeline;
import batchfeed.config.FeedConfig;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.SharedBroker;
import batchfeed.status.FeedStatus;
import batchfeed.status.HistoryReader;
import batchfeed.status.StatusReport;
import batchfeed.stream.RunningFeed;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A feed on two partitions whose sentences change while it is stopped. The tests need Prometheus's {@code promtool}. */
@Tag(SharedBroker.TAG)
class MetricsTest {
    private static final Path RULES = Path.of("../monitoring/alerts.yml");
    private static final Path RULE_TESTS = Path.of("../monitoring/alerts.test.yml");
    private static final int EACH = 1200;

    private static FeedStatus status;
    private static String served;
    private static List<String> leftByReset;

    @BeforeAll
    static void runFeed(@TempDir Path folder) {
        FeedConfig config =
                FeedConfig.load(Feeds.write(folder, "feed.yaml", """
                name: measured
                task: classification
                input: json
                labels: [usual, new]
                tokenizer: {path: %s}
                topics: {sentence-partitions: 2}
                mix: {replay: {share: 20%%}}
                window: {sentences: 100}
                """.formatted(Feeds.tokenizer("wordpiece"))));
        Cluster cluster = SharedBroker.cluster(config);
        Pipeline pipeline = Pipeline.load(config);
        try (RunningFeed feed = RunningFeed.start(pipeline, cluster, true, folder);
                HistoryReader stored = new HistoryReader(cluster, config.topics())) {
            feed.running().join();
            post(place -> "{'text': 'the boat', 'label': 'usual', 'source': 'a\\'}\\n\\u001b[2J'}");
            awaitSentences(stored, EACH);
        }
        try (RunningFeed feed = RunningFeed.start(pipeline, cluster, true, folder);
                HistoryReader stored = new HistoryReader(cluster, config.topics())) {
            post(place -> "{'text': 'the piano', 'label': 'new', 'source': 'user-" + place % 100 + "'}");
            awaitSentences(stored, 2 * EACH);
            report(config);
            FeedMetrics metrics = new FeedMetrics(feed, "measured", "cpu");
            served = await().atMost(Duration.ofMinutes(2)).until(metrics::scrape, text -> text.contains("drift"));
            status = FeedStatus.read(cluster, config);
        }
        FeedReset.plan(cluster, config, true).carryOut();
        leftByReset = await().until(
                        () -> admin(admin -> admin.listTopics().names()).stream()
                                .filter(topic -> topic.startsWith("measured."))
                                .toList(),
                        topics -> topics.size() <= 3);
    }

    @Test
    void statusCoversEveryPartitionOnceAndOutlastsARestart() {
        JsonNode json = status.toJson();
        assertThat(json.at("/labels").toString()).isEqualTo("{\"new\":1200,\"usual\":1200}");
        assertThat(json.at("/sources/user-7").asLong()).isEqualTo(12);
        assertThat(json.at("/drift/alarms")).hasSize(1);
        assertThat(json.at("/drift/alarms/0/what").asText()).contains("'piano' (0% to 100%)", "'new' (0% to 100%)");
        assertThat(json.at("/drift/alarms/0/batch").asLong()).isBetween(status.batches() / 2, status.batches() - 1);
        assertThat(json.at("/disk/by_topic/measured.batches").asLong()).isPositive();
        assertThat(json.at("/trainers/0/reports/loss/fresh").asDouble()).isEqualTo(3);
        assertThat(String.join("\n", new StatusReport(status).toLines()))
                .contains(
                        "new 50.0%, usual 50.0%",
                        "1 alarm so far", "loss 2.0; fresh 3.0, drawn 1.0; chat 1.0, mail 3.0; NOT FINITE at batch 4");
    }

    @Test
    void theMetricsGiveTheSameFigures() {
        assertThat(served)
                .contains(
                        "batchfeed_labels_total{feed=\"measured\",label=\"usual\"} 1200.0",
                        "batchfeed_drift_alarms_total{feed=\"measured\"} 1.0",
                        "batchfeed_mix_asked_ratio{feed=\"measured\",pool=\"replay\"} 0.2",
                        "batchfeed_report{feed=\"measured\",name=\"loss\",rows=\"drawn\",trainer=\"bert\"} 1.0",
                        "batchfeed_report_finite{feed=\"measured\",name=\"loss\",trainer=\"bert\"} 0.0");
        assertThat(values("batchfeed_mix_achieved_ratio{"))
                .singleElement()
                .matches(share -> share > 0.17 && share < 0.21);
        assertThat(values("batchfeed_trainer_behind_batches{")).containsExactly(status.batches() - 5.0);
    }

    @Test
    void usersTextStaysTextInBoundedSeries() throws Exception {
        assertThat(served).contains("source=\"a\\\"}<U+000A><U+001B>[2J\"} 1200.0");
        List<Double> bySource = values("batchfeed_source_sentences_total{");
        assertThat(bySource).hasSize(51);
        assertThat(bySource.stream().mapToDouble(Double::doubleValue).sum()).isEqualTo(2 * EACH);
        promtool(
                served.lines().filter(line -> line.contains("batchfeed_")).collect(Collectors.joining("\n", "", "\n")),
                "check",
                "metrics");
    }

    @Test
    void theAlertRulesAreValidAndPassTheirTests() throws Exception {
        promtool("", "check", "rules", RULES.toString());
        promtool("", "test", "rules", RULE_TESTS.toString());
        assertThat(found("alertname=\"(\\w+)", Files.readString(RULE_TESTS)))
                .isEqualTo(found("alert: (\\w+)", Files.readString(RULES)));
    }

    @Test
    void theRulesAreTestedOnSeriesThatAreServed() throws IOException {
        String tests = Files.readString(RULE_TESTS);
        assertThat(found("(batchfeed_\\w+)", tests)).isEqualTo(found("(batchfeed_\\w+)", Files.readString(RULES)));
        assertThat(shapes(served)).containsAll(shapes(tests));
        assertThat(found("reason=\"([^\"]+)", served)).containsAll(found("reason=\"([^\"]+)", tests));
    }

    @Test
    void theDocsListEveryMetric() throws IOException {
        assertThat(found("`(batchfeed_\\w+)", Files.readString(Path.of("../docs/monitoring.md"))))
                .isEqualTo(found("(?m)^(batchfeed_\\w+)", served));
    }

    @Test
    void aResetTakesTheHistoryAndTheReportsWithTheBatches() {
        assertThat(leftByReset).containsExactlyInAnyOrder("measured.sentences", "measured.posts", "measured.meta");
    }

    private static void post(IntFunction<String> json) {
        List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
        for (int place = 0; place < EACH; place++) {
            byte[] value = json.apply(place).replace('\'', '"').getBytes(UTF_8);
            records.add(new ProducerRecord<>("measured.sentences", place % 2, null, value));
        }
        SharedBroker.send(records);
    }

    private static void awaitSentences(HistoryReader stored, long count) {
        await().atMost(Duration.ofMinutes(3))
                .until(() -> stored.history().total().sentences() >= count);
    }

    private static void report(FeedConfig config) {
        String json = """
                {"format": 1, "trainer": "bert", "rank": 0, "world_size": 1, "from": 0, "began": 1, "curves":
                 {"loss": [[4, 4, 4, null, [2, 2], [3, 1], [1, 1], {"mail": [3, 1], "chat": [1, 1]}]]}}""";
        SharedBroker.send(List.of(new ProducerRecord<>(config.topics().reports(), new byte[1], json.getBytes(UTF_8))));
        OffsetAndMetadata position = new OffsetAndMetadata(Instant.now().getEpochSecond(), "5");
        admin(admin -> admin.alterConsumerGroupOffsets(
                        "measured.trainer.bert", Map.of(new TopicPartition("measured.batches", 0), position))
                .all());
    }

    private static List<Double> values(String start) {
        return served.lines()
                .filter(line -> line.startsWith(start))
                .map(line -> Double.valueOf(line.substring(line.lastIndexOf(' ') + 1)))
                .toList();
    }

    /** Each series' name and labels, without their values and without the label that Prometheus adds. */
    private static Set<Set<String>> shapes(String text) {
        return found("(batchfeed_\\w+\\{.*\"})", text).stream()
                .map(series -> found("(^\\w+|\\b(?!instance)\\w+(?==\"))", series))
                .collect(Collectors.toSet());
    }

    private static Set<String> found(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .collect(Collectors.toSet());
    }

    private static void promtool(String input, String... arguments) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(Stream.concat(Stream.of("promtool"), Stream.of(arguments))
                        .toList())
                .redirectErrorStream(true)
                .start();
        try (OutputStream in = process.getOutputStream()) {
            in.write(input.getBytes(UTF_8));
        }
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
    }
}
