package batchfeed.trace;

import static java.util.Objects.requireNonNull;

import batchfeed.config.FeedConfig;
import batchfeed.record.Sentence;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Puts a joined sentence together again from the records with its id. */
record Halves(FeedConfig config) {
    private static final Comparator<PostedLog.Posted> NEWEST_FIRST = Comparator.comparingLong(PostedLog.Posted::time)
            .thenComparingLong(posted -> posted.origin().offset())
            .reversed();

    boolean isComplete(Sentence sentence) {
        return config.needs().stream().allMatch(choices -> choices.stream().anyMatch(sentence::has));
    }

    /**
     * The record with what the earlier ones add to it. No topic holds the order in which the feed read its partitions, so
     * the records' times stand in for it. A later one counts only while something is missing: a feed that lagged may have
     * read it first.
     */
    Sentence merged(PostedLog.Posted last, Sentence own, List<PostedLog.Posted> sameId) {
        List<PostedLog.Posted> earlier = new ArrayList<>();
        List<PostedLog.Posted> later = new ArrayList<>();
        for (PostedLog.Posted other : sameId) {
            if (mayBeIn(other, last)) {
                (shareLog(other, last) || other.time() <= last.time() ? earlier : later).add(other);
            }
        }
        earlier.sort(NEWEST_FIRST);
        later.sort(NEWEST_FIRST.reversed());
        Sentence merged = own;
        for (PostedLog.Posted other : earlier) {
            merged = under(other.sentence(), merged);
        }
        for (PostedLog.Posted other : later) {
            merged = isComplete(merged) ? merged : under(other.sentence(), merged);
        }
        return isComplete(merged)
                ? merged
                : under(requireNonNull(config.stages().join()).defaults(), merged);
    }

    private static Sentence under(@Nullable Sentence earlier, Sentence later) {
        return earlier == null ? later : earlier.mergedWith(later);
    }

    /** Whether a record can have gone into the sentence that another one completed. */
    boolean mayBeIn(PostedLog.Posted record, PostedLog.Posted last) {
        Sentence own = last.sentence();
        return shareLog(record, last)
                ? record.origin().offset() < last.origin().offset()
                : record.time() <= last.time() || (own != null && !isComplete(own));
    }

    private static boolean shareLog(PostedLog.Posted one, PostedLog.Posted other) {
        return Objects.equals(one.origin().input(), other.origin().input())
                && one.origin().partition() == other.origin().partition();
    }
}
