package batchfeed.config;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;

/** The {@code window:} section: when a window closes, and whether its unfilled last batch waits for the next. */
public record WindowConfig(int sentences, int maxBytes, Duration maxWait, boolean carry, int minSentences) {
    private enum Leftover {
        EMIT,
        CARRY
    }

    static WindowConfig read(Settings section) {
        section.allow("sentences", "max-bytes", "min-sentences", "max-wait", "leftover");
        int sentences = section.get("sentences").integer(16_384, 1, 1_000_000);
        return new WindowConfig(
                sentences,
                section.get("max-bytes").bytes(16_000_000, 1000, 1_000_000_000),
                requireNonNullElse(section.get("max-wait").optional(Settings::duration), Duration.ofSeconds(5)),
                section.get("leftover").choice(Leftover.EMIT) == Leftover.CARRY,
                section.get("min-sentences").integer(1, 1, sentences));
    }
}
