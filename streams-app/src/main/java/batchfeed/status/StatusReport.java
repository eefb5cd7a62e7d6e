package batchfeed.status;

import static java.util.Objects.requireNonNullElse;

import batchfeed.error.Wording;
import batchfeed.history.Alarm;
import batchfeed.history.Counts;
import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** What {@code status} prints for people. */
public record StatusReport(FeedStatus status) {
    /** A trainer that is alive reports at least once a minute. */
    private static final int SILENT_SECONDS = 120;

    private static final int MOST_NAMES = 6;
    private static final int MOST_ALARMS = 3;

    public List<String> toLines() {
        List<String> lines = new ArrayList<>();
        lines.add(line("feed", status.feed() + " (" + status.task() + ", fingerprint " + status.fingerprint() + ")"));
        status.problems().forEach(problem -> lines.add(line("PROBLEM", problem)));
        lines.add(line(
                "instances",
                status.copies() == 0
                        ? "none: the feed is not running"
                        : status.copies() + " running, backend " + requireNonNullElse(status.backend(), "unknown")));
        lines.add(line("lag", Wording.count(status.lag(), "record") + " not yet read"));
        if (status.waiting() > 0) {
            lines.add(line("join", Wording.count(status.waiting(), "partial record") + " waiting"));
        }
        lines.add(line("open windows", openWindows()));
        lines.add(line(
                "batches",
                Wording.number(status.batches()) + ", and " + Wording.count(status.ends(), "end marker") + deleted()));
        lines.add(line(
                "last minute",
                Wording.count(status.lastMinute().batches(), "batch") + ", about "
                        + Wording.count(status.lastMinute().sentences(), "sentence")));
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
        status.mix().forEach((name, share) -> lines.add(line("pool", pool(name, share))));
        lines.add(line("rejected", rejected()));
        if (!Set.of(Counts.NO_SOURCE).containsAll(status.sources().keySet())) {
            lines.add(line("sources", commonest(status.sources())));
        }
        if (!status.labels().isEmpty()) {
            lines.add(line("labels", commonest(status.labels())));
        }
        lines.addAll(drift());
        if (status.disk() != null) {
            lines.add(line(
                    "disk", String.format(Locale.ROOT, "%,.1f MB", status.disk().bytes() / 1e6)));
        }
        for (FeedStatus.Trainer trainer : status.trainers()) {
            lines.add(line("trainer", trainer(trainer)));
            trainer.reports().forEach((name, number) -> lines.add(line("", reported(name, number))));
        }
        if (status.trainers().isEmpty()) {
            lines.add(line("trainers", "none has reported"));
        }
        return lines;
    }

    private static String commonest(Map<String, Long> counts) {
        double all = counts.values().stream().mapToLong(Long::longValue).sum();
        return counts.entrySet().stream()
                        .limit(MOST_NAMES)
                        .map(count ->
                                String.format(Locale.ROOT, "%s %.1f%%", count.getKey(), 100 * count.getValue() / all))
                        .collect(Collectors.joining(", "))
                + (counts.size() > MOST_NAMES ? ", and " + Wording.number(counts.size() - MOST_NAMES) + " more" : "");
    }

    private List<String> drift() {
        FeedStatus.Drift drift = status.drift();
        List<String> lines = new ArrayList<>();
        lines.add(line(
                "drift",
                String.format(Locale.ROOT, "score %.2f, where 1 raises an alarm; ", drift.score())
                        + Wording.count(drift.alarmCount(), "alarm") + " so far"));
        List<Alarm> alarms = drift.alarms();
        for (Alarm alarm : alarms.subList(Math.max(0, alarms.size() - MOST_ALARMS), alarms.size())) {
            lines.add(line(
                    "alarm",
                    "at batch " + Wording.number(alarm.batch()) + ", "
                            + Instant.ofEpochMilli(alarm.time()).truncatedTo(ChronoUnit.SECONDS) + ": "
                            + alarm.what()));
        }
        return lines;
    }

    private static String reported(String name, Reported number) {
        List<String> parts = new ArrayList<>();
        if (number.mean() != null) {
            parts.add(rounded(number.mean()));
        }
        if (number.fresh() != null && number.drawn() != null) {
            parts.add("fresh " + rounded(number.fresh()) + ", drawn " + rounded(number.drawn()));
        }
        if (number.sources().size() > 1) {
            parts.add(number.sources().entrySet().stream()
                    .map(source -> source.getKey() + " " + rounded(source.getValue()))
                    .collect(Collectors.joining(", ")));
        }
        if (number.peak() == null) {
            parts.add("NOT FINITE at batch " + Wording.number(number.peakBatch()));
        }
        return name + " " + String.join("; ", parts);
    }

    private static String rounded(double value) {
        return BigDecimal.valueOf(value).round(new MathContext(4)).toString();
    }

    private String deleted() {
        if (status.oldestBatch() == 0) {
            return "";
        }
        return "; trim or retention has deleted "
                + (status.oldestBatch() == status.batches()
                        ? "them all"
                        : "those before batch " + Wording.number(status.oldestBatch()));
    }

    private static String pool(String name, FeedStatus.Share share) {
        return String.format(
                        Locale.ROOT,
                        "%s: %s, %.1f%% asked for",
                        name,
                        Wording.count(share.size(), "sentence"),
                        100 * share.asked())
                + (share.achieved() == null
                        ? ""
                        : String.format(Locale.ROOT, ", %.1f%% achieved", 100 * share.achieved()))
                + (share.fallsShort() ? "; " + shortfall(share.lacksRoom()) : "");
    }

    /** Why a pool falls short. */
    public static String shortfall(boolean lacksRoom) {
        return lacksRoom
                ? "the last window had no room for its share: raise window.max-bytes"
                : "the pool is too small for its share";
    }

    private static String trainer(FeedStatus.Trainer trainer) {
        long silence = requireNonNullElse(trainer.reportedSecondsAgo(), 0L);
        return trainer.name() + ": at batch " + Wording.number(trainer.nextBatch()) + ", "
                + Wording.number(trainer.behind()) + " behind"
                + (trainer.lost() == 0 ? "" : ", of which retention has deleted " + Wording.number(trainer.lost()))
                + (silence < SILENT_SECONDS ? "" : "; silent for " + Wording.count(silence / 60, "minute"));
    }

    private String openWindows() {
        List<FeedStatus.Window> windows = status.openWindows();
        return windows.stream()
                .map(FeedStatus.Window::ageSeconds)
                .max(Comparator.naturalOrder())
                .map(oldest -> String.format(
                        Locale.ROOT,
                        "%d, holding %s%s; the oldest for %.1f s",
                        windows.size(),
                        Wording.count(
                                windows.stream()
                                        .mapToLong(FeedStatus.Window::sentences)
                                        .sum(),
                                "sentence"),
                        windows.stream().anyMatch(FeedStatus.Window::carrying)
                                ? " beside those held back by window.leftover"
                                : "",
                        oldest))
                .orElse("none");
    }

    private String rejected() {
        FeedStatus.Rejects rejects = status.rejected();
        if (rejects.count() == 0) {
            return rejects.complete() ? "none" : "none within the retention";
        }
        return (rejects.complete() ? "" : "of the newest ") + Wording.number(rejects.count()) + ": "
                + rejects.byCode().entrySet().stream()
                        .map(code -> Wording.number(code.getValue()) + " " + code.getKey())
                        .collect(Collectors.joining(", "))
                + " (see 'batchfeed tail --rejected')";
    }

    private static String line(String label, String text) {
        return String.format(Locale.ROOT, "%-14s%s", label, text);
    }
}
