package batchfeed.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.error.Failure;
import batchfeed.stream.RunningFeed;
import batchfeed.web.WebServer;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** Serves {@code /metrics}, {@code /health/live} and {@code /health/ready}. It listens before the feed starts. */
public final class MonitorServer implements AutoCloseable {
    private static final int OK = 200;
    private static final int FORBIDDEN = 403;
    private static final int NOT_FOUND = 404;
    private static final int UNAVAILABLE = 503;

    private record Watched(RunningFeed feed, String name, String backend) {}

    private final WebServer server;
    private volatile @Nullable Watched watched;
    private @Nullable FeedMetrics metrics;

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
        server.start(this::answer);
    }

    public void watch(RunningFeed feed, String name, String backend) {
        watched = new Watched(feed, name, backend);
    }

    public String url() {
        return server.url();
    }

    @Override
    public void close() {
        server.close();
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
            Watched now = watched;
            switch (exchange.getRequestURI().getPath()) {
                case "/health/live" ->
                    sendHealth(exchange, now == null || !now.feed().failure().isDone());
                case "/health/ready" ->
                    sendHealth(exchange, now != null && now.feed().isReady());
                case "/metrics" ->
                    send(exchange, now == null ? UNAVAILABLE : OK, now == null ? "starting\n" : scrape(now));
                default -> send(exchange, NOT_FOUND, "try /metrics, /health/live or /health/ready\n");
            }
        }
    }

    /** Micrometer loads at the first scrape, so that nobody waits for it at start. */
    private synchronized String scrape(Watched now) {
        if (metrics == null) {
            metrics = new FeedMetrics(now.feed(), now.name(), now.backend());
        }
        return metrics.scrape();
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
