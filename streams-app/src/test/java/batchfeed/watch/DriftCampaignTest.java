package batchfeed.watch;

import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.Feeds;
import batchfeed.batching.Pipeline;
import batchfeed.config.FeedConfig;
import batchfeed.history.Alarm;
import batchfeed.record.JsonTree;
import batchfeed.record.Sentence;
import java.io.IOException;
import java.nio.CharBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/**
 * Measures the detector on real text. {@code -Ddrift=DIR} holds a folder for each trial, with {@code feed.yaml},
 * {@code before.jsonl} and, if a shift is planted, {@code after.jsonl}.
 */
@EnabledIfSystemProperty(named = "drift", matches = ".+")
class DriftCampaignTest {
    @Test
    void nineShiftsInTenAreFoundAndAMillionLikeSentencesRaiseAtMostOneAlarm() throws IOException {
        int planted = 0;
        int found = 0;
        long alike = 0;
        int falseAlarms = 0;
        try (Stream<Path> trials = Files.list(Path.of(System.getProperty("drift")))) {
            for (Path trial : trials.sorted().toList()) {
                List<Sentence> before = read(trial.resolve("before.jsonl"));
                List<Sentence> after = read(trial.resolve("after.jsonl"));
                WatchedFeed feed = new WatchedFeed(Pipeline.load(FeedConfig.load(trial.resolve("feed.yaml"))));
                List<Alarm> alarms = new ArrayList<>(
                        feed.post(before.stream()).post(after.stream()).finish().alarms());
                Optional<Alarm> first = alarms.stream()
                        .filter(alarm -> feed.sentencesAt(alarm) > before.size())
                        .findFirst();
                first.ifPresent(alarms::remove);
                long delay = first.map(alarm -> feed.sentencesAt(alarm) - before.size())
                        .orElse(-1L);
                planted += after.isEmpty() ? 0 : 1;
                found += delay > 0 && delay <= 5000 ? 1 : 0;
                alike += before.size() + after.size();
                falseAlarms += alarms.size();
                System.out.printf(
                        "%s: %d other alarms; %s%n",
                        trial.getFileName(),
                        alarms.size(),
                        first.map(alarm -> "after " + delay + ": " + alarm.what())
                                .orElse(after.isEmpty() ? "no shift" : "MISSED"));
            }
        }
        System.out.printf("found %d of %d; %d other alarms in %d sentences%n", found, planted, falseAlarms, alike);
        assertThat(found).isGreaterThanOrEqualTo((int) Math.ceil(0.9 * planted));
        assertThat(falseAlarms).isLessThanOrEqualTo((int) (alike / 1_000_000));
    }

    private static List<Sentence> read(Path file) throws IOException {
        return !Files.exists(file)
                ? List.of()
                : Files.readAllLines(file).stream()
                        .map(line -> Feeds.sentence(JsonTree.parse(CharBuffer.wrap(line.toCharArray()))))
                        .toList();
    }
}
