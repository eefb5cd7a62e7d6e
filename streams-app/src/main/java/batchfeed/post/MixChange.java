package batchfeed.post;

import batchfeed.config.FeedConfig;
import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import batchfeed.meta.FeedDescription;
import batchfeed.meta.LiveShares;
import batchfeed.protocol.Marker;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.math.BigDecimal;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Changes the shares of a feed's pools, for what is posted from then on. */
public final class MixChange {
    private static final Pattern SHARE = Pattern.compile("(\\d{1,12}(?:\\.\\d{0,20})?|\\.\\d{1,20}) *(%?)");

    private final Cluster cluster;
    private final FeedConfig config;
    private final FeedDescription feed;
    private final LiveShares store;
    private final Map<String, Double> shares;

    /** @throws Failure if the feed has never run, or has no pools */
    public MixChange(Cluster cluster, FeedConfig config) {
        this.cluster = cluster;
        this.config = config;
        feed = FeedDescription.read(cluster, config);
        if (feed.mix().isEmpty()) {
            throw new UsageError(
                    "the feed " + Wording.quote(feed.name()) + " has no pools; name one in its config, as in"
                            + " 'mix: {replay: {share: 30%}}', and restart it");
        }
        store = new LiveShares(cluster, config.topics());
        shares = new LinkedHashMap<>(store.asked(feed.mix()));
    }

    /** Each pool's share in the config that the feed last started with. */
    public Map<String, Double> configured() {
        return feed.mix();
    }

    public Map<String, Double> shares() {
        return Collections.unmodifiableMap(shares);
    }

    /** @param assignments such as {@code replay=50%} */
    public void apply(List<String> assignments) {
        Map<String, Double> changes = new LinkedHashMap<>();
        for (String assignment : assignments) {
            int equals = assignment.lastIndexOf('=');
            if (equals < 0) {
                throw new UsageError(Wording.quote(assignment) + " must be POOL=SHARE, as in replay=50%");
            }
            String pool = assignment.substring(0, equals);
            if (!feed.mix().containsKey(pool)) {
                throw new UsageError("the feed has no pool " + Wording.quote(pool) + "; "
                        + Wording.suggest(pool, feed.mix().keySet())
                        + " A new pool needs a line under 'mix:', and a restart");
            }
            if (changes.put(pool, share(pool, assignment.substring(equals + 1))) != null) {
                throw new UsageError("the pool " + Wording.quote(pool) + " is named twice; give it one share");
            }
        }
        Map<String, Double> after = new LinkedHashMap<>(shares);
        after.putAll(changes);
        checkSum(after);
        try (Poster poster = new Poster(cluster, config)) {
            poster.mark(
                    Marker.MIX,
                    Map.of(
                            Marker.FEED_HEADER,
                            feed.name(),
                            Marker.SHARES_HEADER,
                            new ObjectMapper().valueToTree(changes).toString(),
                            Marker.CONFIGURED_HEADER,
                            new ObjectMapper().valueToTree(feed.mix()).toString()));
        }
        store.change(feed.mix(), changes);
        shares.putAll(changes);
    }

    /** As it would be typed: 12.5%. */
    public static String percent(double share) {
        return BigDecimal.valueOf(share).movePointRight(2).stripTrailingZeros().toPlainString() + "%";
    }

    private static double share(String pool, String text) {
        Matcher parts = SHARE.matcher(text.strip());
        if (!parts.matches()) {
            throw new UsageError(
                    Wording.quote(text) + " is no share; write it as " + pool + "=30% or " + pool + "=0.3");
        }
        BigDecimal number = new BigDecimal(parts.group(1));
        if (parts.group(2).isEmpty() && number.doubleValue() > 1 && number.doubleValue() < 100) {
            throw new UsageError(pool + "=" + number + " is more than the whole; write " + pool + "=" + number + "%");
        }
        return number.movePointLeft(parts.group(2).isEmpty() ? 0 : 2).doubleValue();
    }

    private static void checkSum(Map<String, Double> shares) {
        if (shares.values().stream()
                        .map(BigDecimal::valueOf)
                        .reduce(BigDecimal.ZERO, BigDecimal::add)
                        .compareTo(BigDecimal.ONE)
                >= 0) {
            String listed = shares.entrySet().stream()
                    .map(each -> each.getKey() + " " + percent(each.getValue()))
                    .collect(Collectors.joining(", "));
            throw new UsageError(
                    "the shares (" + listed + ") leave nothing for fresh sentences; keep their sum under 100%");
        }
    }
}
