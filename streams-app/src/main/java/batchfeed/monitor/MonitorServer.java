package batchfeed.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.batching.Pipeline;
import batchfeed.error.Failure;
import batchfeed.kafka.Cluster;
import batchfeed.page.Page;
import batchfeed.stream.RunningFeed;
import batchfeed.web.WebServer;
import com.google.common.base.Suppliers;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * Serves the page, {@code /metrics}, {@code /health/live} and {@code /health/ready} for the feeds of a process. It listens
 * before they start.
 */
public final class MonitorServer implements AutoCloseable {
    private static final int OK = 200;
    private static final int FORBIDDEN = 403;
    private static final int UNAVAILABLE = 503;

    /** @param feed null if it could not start */
    private record Watched(String name, @Nullable RunningFeed feed, Supplier<String> scrape) {
        boolean isLive() {
            return feed != null && !feed.failure().isDone();
        }

        boolean isReady() {
            return feed != null && feed.isReady();
        }
    }

    private final WebServer server;
    private final Page page;
    private final List<Watched> watched = new CopyOnWriteArrayList<>();

    /** @throws Failure if the address is in use */
    public MonitorServer(String host, int port) {
        try {
            server = new WebServer(new InetSocketAddress(host, port));
        } catch (IOException e) {
            throw new Failure(
                    "cannot serve metrics on " + host + ":" + port + ": " + Failure.describe(e)
                            + "; choose another with --metrics-port, or 'metrics:' in the config",
                    e);
        }
        page = new Page(server.isOnLoopback());
        server.start(this::answer);
    }

    /** @param feed null if it could not start */
    public void watch(@Nullable RunningFeed feed, Pipeline pipeline, Cluster cluster) {
        String name = pipeline.config().name();
        Supplier<String> scrape = () -> FeedMetrics.ofUnstarted(name);
        if (feed != null) {
            // Micrometer loads at the first scrape, so that nobody waits for it at start.
            Supplier<FeedMetrics> metrics = Suppliers.memoize(() ->
                    new FeedMetrics(feed, name, pipeline.backend().backend().toString()));
            scrape = () -> metrics.get().scrape();
        }
        Watched added = new Watched(name, feed, scrape);
        page.add(pipeline, cluster, added::isReady);
        watched.add(added);
    }

    public String url() {
        return server.url();
    }

    @Override
    public void close() {
        server.close();
        page.close();
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            if (server.isForeign(exchange)) {
                send(
                        exchange,
                        FORBIDDEN,
                        "on loopback, this port answers only calls to localhost; see 'metrics:' in the config\n");
                return;
            }
            String query = StringUtils.defaultString(exchange.getRequestURI().getQuery());
            boolean asksForOne = query.startsWith("feed=");
            List<Watched> now = watched.stream()
                    .filter(each -> !asksForOne || query.equals("feed=" + each.name()))
                    .toList();
            switch (exchange.getRequestURI().getPath()) {
                case "/health/live" ->
                    sendHealth(exchange, now.isEmpty() || now.stream().anyMatch(Watched::isLive));
                case "/health/ready" ->
                    sendHealth(exchange, !now.isEmpty() && now.stream().allMatch(Watched::isReady));
                case "/metrics" ->
                    send(exchange, now.isEmpty() ? UNAVAILABLE : OK, now.isEmpty() ? "starting\n" : scrape(now));
                default -> page.answer(exchange);
            }
        }
    }

    private synchronized String scrape(List<Watched> feeds) {
        return Scrapes.join(feeds.stream().map(feed -> feed.scrape().get()).toList());
    }

    private static void sendHealth(HttpExchange exchange, boolean healthy) throws IOException {
        send(exchange, healthy ? OK : UNAVAILABLE, healthy ? "ok\n" : "unavailable\n");
    }

    private static void send(HttpExchange exchange, int status, String text) throws IOException {
        byte[] body = exchange.getRequestMethod().equals("HEAD") ? new byte[0] : text.getBytes(UTF_8);
        exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
        exchange.sendResponseHeaders(status, body.length == 0 ? -1 : body.length);
        exchange.getResponseBody().write(body);
    }
}
