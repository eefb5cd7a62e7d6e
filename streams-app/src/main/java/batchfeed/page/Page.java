package batchfeed.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.batching.Pipeline;
import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Answers a browser for all the feeds of a process: {@code /}, the page's files, and {@code /api/FEED/WHAT}. */
public final class Page implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Page.class);
    private static final String API = "/api/";
    /** Trusted types make it an error to hand any string to the HTML parser. */
    private static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
            + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
            + " require-trusted-types-for 'script'; trusted-types 'none'";

    private final boolean onLoopback;
    private final List<FeedPage> feeds = new CopyOnWriteArrayList<>();

    public Page(boolean onLoopback) {
        this.onLoopback = onLoopback;
    }

    /** @param isReady whether this process's instance of the feed is working */
    public void add(Pipeline pipeline, Cluster cluster, BooleanSupplier isReady) {
        feeds.add(new FeedPage(
                pipeline, cluster, isReady, new Access(pipeline.config().pageToken(), onLoopback)));
    }

    public void answer(HttpExchange exchange) throws IOException {
        Reply reply = replyTo(exchange);
        Headers headers = exchange.getResponseHeaders();
        headers.set("Content-Type", reply.type());
        headers.set("Content-Security-Policy", POLICY);
        headers.set("Cache-Control", "no-store");
        headers.set("Cross-Origin-Resource-Policy", "same-origin");
        headers.set("Referrer-Policy", "no-referrer");
        headers.set("X-Content-Type-Options", "nosniff");
        headers.set("Allow", "GET, HEAD");
        boolean hasBody = !exchange.getRequestMethod().equals("HEAD");
        exchange.sendResponseHeaders(reply.status(), hasBody ? reply.body().length : -1);
        if (hasBody) {
            exchange.getResponseBody().write(reply.body());
        }
    }

    private Reply replyTo(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getPath();
        if (!List.of("GET", "HEAD").contains(exchange.getRequestMethod())) {
            return Reply.error(Reply.NOT_ALLOWED, "the page only reads");
        }
        if (!path.startsWith(API)) {
            return Assets.at(path);
        }
        Headers headers = exchange.getRequestHeaders();
        // Another site cannot read an answer, but it could keep the feed busy with searches.
        if (StringUtils.defaultString(headers.getFirst("Sec-Fetch-Site")).endsWith("-site")) {
            return Reply.error(Reply.FORBIDDEN, "only the page itself may ask");
        }
        try {
            return ask(
                    path.substring(API.length()),
                    parameters(exchange.getRequestURI().getRawQuery()),
                    headers.getFirst("Authorization"));
        } catch (Failure e) {
            return Reply.error(Reply.UNAVAILABLE, Reply.explain(e));
        } catch (RuntimeException e) {
            LOG.debug("the page cannot answer", e);
            return Reply.error(Reply.INTERNAL_ERROR, Reply.explain(e));
        }
    }

    private Reply ask(String path, Map<String, String> parameters, @Nullable String authorization) {
        if (path.isEmpty()) {
            return Reply.of(feeds.stream().map(FeedPage::name).toList());
        }
        String name = StringUtils.substringBefore(path, '/');
        return feeds.stream()
                .filter(feed -> feed.name().equals(name))
                .findFirst()
                .map(feed -> feed.answer(StringUtils.substringAfter(path, '/'), parameters, authorization))
                .orElseGet(() -> Reply.error(Reply.NOT_FOUND, "this process runs no feed " + Wording.quote(name)));
    }

    private static Map<String, String> parameters(@Nullable String query) {
        Map<String, String> parameters = new HashMap<>();
        for (String pair : StringUtils.split(StringUtils.defaultString(query), '&')) {
            parameters.put(
                    StringUtils.substringBefore(pair, '='),
                    URLDecoder.decode(StringUtils.substringAfter(pair, '='), UTF_8));
        }
        return parameters;
    }

    @Override
    public void close() {
        feeds.forEach(FeedPage::close);
    }
}
