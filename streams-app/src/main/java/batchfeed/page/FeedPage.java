package batchfeed.page;

import batchfeed.batching.Pipeline;
import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.history.History;
import batchfeed.history.Reports;
import batchfeed.kafka.Cluster;
import batchfeed.meta.FeedDescription;
import batchfeed.status.FeedStatus;
import batchfeed.status.HistoryReader;
import batchfeed.trace.RejectExamples;
import batchfeed.trace.Tracer;
import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;

/** What the page can ask about one feed. All of it comes from the feed's topics, so it covers every instance. */
final class FeedPage implements AutoCloseable {
    private static final int EXAMPLES = 20;

    private record Browsing(Tracer tracer, String fingerprint) {}

    private final Pipeline pipeline;
    private final FeedConfig config;
    private final Cluster cluster;
    private final BooleanSupplier isReady;
    private final Access access;
    private final Opened<HistoryReader> past;
    private final Opened<Browsing> batches;
    /** A search reads the whole feed, and the batches must not wait for it. */
    private final Opened<Tracer> searches;

    private final Opened<RejectExamples> rejects;
    private final Sampled<JsonNode> status;
    private final Sampled<History> history;
    private final Sampled<Map<String, Reports>> reports;

    FeedPage(Pipeline pipeline, Cluster cluster, BooleanSupplier isReady, Access access) {
        this.pipeline = pipeline;
        this.cluster = cluster;
        this.isReady = isReady;
        this.access = access;
        config = pipeline.config();
        past = new Opened<>(() -> new HistoryReader(cluster, config.topics()), HistoryReader::close);
        batches = new Opened<>(this::browse, browsing -> browsing.tracer().close());
        searches = new Opened<>(() -> new Tracer(cluster, config), Tracer::close);
        rejects = new Opened<>(() -> new RejectExamples(cluster, config.topics()), RejectExamples::close);
        status = new Sampled<>(Duration.ofSeconds(5), () -> Figures.of(FeedStatus.read(cluster, config)));
        history = new Sampled<>(Duration.ofSeconds(2), () -> past.use(HistoryReader::history));
        reports = new Sampled<>(Duration.ofSeconds(2), () -> past.use(HistoryReader::reports));
    }

    String name() {
        return config.name();
    }

    Reply answer(String what, Map<String, String> parameters, @Nullable String authorization) {
        Access.Level level = access.of(authorization);
        boolean texts = level == Access.Level.OPEN;
        return switch (what) {
            case "about" -> Reply.of(About.of(config, isReady.getAsBoolean(), Settings.nameOf(level)));
            case "status" -> Reply.of(status.get());
            case "history" -> Reply.of(history.get().map(all -> Figures.of(all, texts)));
            case "reports" -> Reply.of(reports.get().map(all -> Figures.of(all, texts)));
            default ->
                texts
                        ? texts(what, parameters)
                        : Reply.error(Reply.FORBIDDEN, "texts need the token under 'metrics:' in the config");
        };
    }

    private Reply texts(String what, Map<String, String> parameters) {
        return switch (what) {
            case "batch" -> batch(parameters.get("number"));
            case "trace" -> Reply.of(Outcomes.of(searches.use(tracer -> tracer.id(parameters.getOrDefault("id", "")))));
            case "rejects" ->
                Reply.of(Outcomes.of(
                        rejects.use(examples -> examples.newest(parameters.getOrDefault("code", ""), EXAMPLES))));
            default -> Reply.error(Reply.NOT_FOUND, "there is no such question");
        };
    }

    /** @param asked null for the newest */
    private Reply batch(@Nullable String asked) {
        Long number = asked == null ? null : NumberUtils.toLong(asked, -1);
        if (number != null && number < 0) {
            return Reply.error(Reply.BAD_REQUEST, "a batch's number is a whole number, from 0");
        }
        return Reply.of(
                batches.use(open -> ShownBatch.read(open.tracer(), number, pipeline.task(), open.fingerprint())));
    }

    private Browsing browse() {
        String fingerprint = FeedDescription.read(cluster, config).fingerprint();
        return new Browsing(new Tracer(cluster, config), fingerprint);
    }

    @Override
    public void close() {
        past.close();
        batches.close();
        searches.close();
        rejects.close();
    }
}
