package batchfeed.status;

import static java.util.Objects.requireNonNullElse;

import batchfeed.error.Wording;
import batchfeed.meta.FeedDescription;
import batchfeed.stream.OpenWindows.OpenWindow;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;

/** What {@code status} prints, for people and as JSON. */
public record StatusReport(FeedDescription feed, FeedStatus status, List<OpenWindow> windows, Instant now) {
    public ObjectNode toJson() {
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put("feed", feed.name())
                .put("task", feed.task())
                .put("fingerprint", feed.fingerprint())
                .put("copies", status.copies())
                .put("backend", status.backend())
                .put("lag", sum(status.lag()));
        status.lag().forEach(json.putArray("lag_by_partition")::add);
        ArrayNode open = json.putArray("open_windows");
        windows.forEach(window -> open.addObject()
                .put("partition", window.partition())
                .put("sentences", window.sentences())
                .put("carrying", window.carrying())
                .put("age_seconds", secondsSince(window.since())));
        json.put("batches", status.sequence().number())
                .put("ends", status.sequence().ends());
        json.putObject("last_minute")
                .put("batches", status.batchesInLastMinute())
                .put("sentences", status.sentencesInLastMinute());
        RecentBatches recent = status.recent();
        json.putObject("recent")
                .put("batches", recent.batches())
                .put("sentences", recent.sentences())
                .put("real_tokens", recent.realTokens())
                .put("padding", recent.padding())
                .put("truncated", recent.truncated())
                .put("newest", Objects.toString(recent.newest(), null));
        ObjectNode rejected = json.putObject("rejected")
                .put("count", sum(status.rejected().values()))
                .put("complete", status.allRejectedCounted());
        status.rejected().forEach(rejected.putObject("by_code")::put);
        ArrayNode trainers = json.putArray("trainers");
        status.trainers()
                .forEach((name, next) -> trainers.addObject()
                        .put("name", name)
                        .put("next_batch", next)
                        .put("behind", behind(next)));
        return json;
    }

    public List<String> toLines() {
        List<String> lines = new ArrayList<>();
        lines.add(line("feed", feed.name() + " (" + feed.task() + ", fingerprint " + feed.fingerprint() + ")"));
        lines.add(line(
                "copies",
                status.copies() == 0
                        ? "none: the feed is not running"
                        : status.copies() + " running, backend " + requireNonNullElse(status.backend(), "unknown")));
        lines.add(line("lag", Wording.count(sum(status.lag()), "record") + " not yet taken"));
        lines.add(line("open windows", openWindows()));
        lines.add(line(
                "batches",
                Wording.number(status.sequence().number()) + ", and "
                        + Wording.count(status.sequence().ends(), "end")));
        lines.add(line(
                "last minute",
                Wording.count(status.batchesInLastMinute(), "batch") + ", about "
                        + Wording.count(status.sentencesInLastMinute(), "sentence")));
        RecentBatches recent = status.recent();
        if (recent.batches() > 0) {
            lines.add(line(
                    "padding",
                    String.format(
                            Locale.ROOT,
                            "%.1f%% of %s, with %s truncated",
                            100.0 * recent.padding() / (recent.padding() + recent.realTokens()),
                            Wording.count(recent.batches(), "recent batch"),
                            Wording.count(recent.truncated(), "row"))));
        }
        lines.add(line("rejected", rejected()));
        status.trainers()
                .forEach((name, next) -> lines.add(line(
                        "trainer",
                        name + ": at batch " + Wording.number(next) + ", " + Wording.number(behind(next))
                                + " behind")));
        if (status.trainers().isEmpty()) {
            lines.add(line("trainers", "none has reported"));
        }
        return lines;
    }

    private String openWindows() {
        return windows.stream()
                .map(OpenWindow::since)
                .min(Comparator.naturalOrder())
                .map(oldest -> String.format(
                        Locale.ROOT,
                        "%d, holding %s%s; the oldest for %.1f s",
                        windows.size(),
                        Wording.count(
                                windows.stream()
                                        .mapToLong(OpenWindow::sentences)
                                        .sum(),
                                "sentence"),
                        windows.stream().anyMatch(OpenWindow::carrying) ? " beside carried ones" : "",
                        secondsSince(oldest)))
                .orElse("none");
    }

    private String rejected() {
        if (status.rejected().isEmpty()) {
            return "none";
        }
        return (status.allRejectedCounted() ? "" : "of the newest ")
                + Wording.number(sum(status.rejected().values())) + ": "
                + status.rejected().entrySet().stream()
                        .map(code -> Wording.number(code.getValue()) + " " + code.getKey())
                        .collect(Collectors.joining(", "))
                + " (see 'batchfeed tail --rejected')";
    }

    private long behind(long nextBatch) {
        return Math.max(0, status.sequence().number() - nextBatch);
    }

    private double secondsSince(Instant time) {
        return Math.max(0, Duration.between(time, now).toMillis()) / 1000.0;
    }

    private static long sum(Collection<Long> counts) {
        return counts.stream().mapToLong(Long::longValue).sum();
    }

    private static String line(String label, String text) {
        return String.format(Locale.ROOT, "%-14s%s", label, text);
    }
}
