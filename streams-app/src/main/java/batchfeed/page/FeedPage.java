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

    private record Browsing(Tracer tracer, String fingerprint) {
        void close() {
            tracer.close();
        }
    }

    private final Pipeline pipeline;
    private final FeedConfig config;
    private final Cluster cluster;
    private final BooleanSupplier isReady;
    private final Access access;
    private final Opened<HistoryReader> past;
    private final Opened<Browsing> batches;
    /** Finding an id, or the other halves of a join, reads the whole feed. Other batches must not wait for that. */
    private final Opened<Browsing> searches;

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
        batches = new Opened<>(this::browse, Browsing::close);
        searches = new Opened<>(this::browse, Browsing::close);
        rejects = new Opened<>(() -> new RejectExamples(cluster, config.topics()), RejectExamples::close);
        // The history's reader is safe on many threads, and the plots must not wait for the rest of a status.
        status = new Sampled<>(
                Duration.ofSeconds(5),
                () -> Figures.of(FeedStatus.readBriefly(cluster, config, past.use(reader -> reader))));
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
            case "tokens" -> batch(batches, parameters.get("number"), false);
            case "batch" -> batch(config.stages().join() == null ? batches : searches, parameters.get("number"), true);
            case "trace" ->
                Reply.of(Outcomes.of(searches.use(open -> open.tracer().id(parameters.getOrDefault("id", "")))));
            case "rejects" ->
                Reply.of(Outcomes.of(
                        rejects.use(examples -> examples.newest(parameters.getOrDefault("code", ""), EXAMPLES))));
            default -> Reply.error(Reply.NOT_FOUND, "there is no such question");
        };
    }

    /** @param asked null for the newest */
    private Reply batch(Opened<Browsing> reader, @Nullable String asked, boolean withPosted) {
        Long number = asked == null ? null : NumberUtils.toLong(asked, -1);
        if (number != null && number < 0) {
            return Reply.error(Reply.BAD_REQUEST, "a batch's number is a whole number, from 0");
        }
        return Reply.of(reader.use(
                open -> ShownBatch.read(open.tracer(), number, withPosted, pipeline.task(), open.fingerprint())));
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
