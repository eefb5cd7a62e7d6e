package batchfeed.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.web.WebServer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Serves {@link RegistryApi} over HTTP to programs on this machine, and not to web pages open in its browser. */
public final class RegistryServer implements AutoCloseable {
    static final int LARGEST_REQUEST = 1_000_000;

    private static final String OPTION = "--registry-port";
    private static final ObjectMapper JSON = new ObjectMapper();

    private final WebServer server;
    private final SchemaStore store;

    private RegistryServer(WebServer server, SchemaStore store) {
        this.server = server;
        this.store = store;
    }

    /** Keeps its schemas in {@code file}; port 0 takes a free one. */
    public static RegistryServer start(Path file, int port) {
        SchemaStore store = new SchemaStore(file);
        try {
            RegistryServer registry = new RegistryServer(new WebServer(Loopback.address(port, OPTION)), store);
            registry.server.start(registry::serve);
            return registry;
        } catch (IOException e) {
            throw Loopback.unavailable(port, OPTION, e);
        }
    }

    public String url() {
        return server.url();
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            try {
                reply(exchange, 200, answer(exchange));
            } catch (RegistryError e) {
                reply(
                        exchange,
                        e.httpStatus(),
                        Map.of("error_code", e.code(), "message", String.valueOf(e.getMessage())));
            }
        }
    }

    private Object answer(HttpExchange exchange) throws IOException {
        if (server.isForeign(exchange) || exchange.getRequestHeaders().containsKey("Origin")) {
            throw new RegistryError(403, "The local registry answers only programs that call it as localhost.");
        }
        byte[] body = exchange.getRequestBody().readNBytes(LARGEST_REQUEST + 1);
        if (body.length > LARGEST_REQUEST) {
            throw new RegistryError(413, "A request has at most " + Wording.count(LARGEST_REQUEST, "byte") + ".");
        }
        List<String> path = Arrays.stream(exchange.getRequestURI().getRawPath().split("/", -1))
                .filter(segment -> !segment.isEmpty())
                .map(segment -> URLDecoder.decode(segment.replace("+", "%2B"), UTF_8))
                .toList();
        boolean wantsDescriptors = Arrays.asList(
                        String.valueOf(exchange.getRequestURI().getRawQuery()).split("&", -1))
                .contains("format=serialized");
        try {
            return RegistryApi.answer(store, exchange.getRequestMethod(), path, wantsDescriptors, body);
        } catch (IOException e) {
            throw new RegistryError(50001, "The schema could not be stored: " + Failure.describe(e));
        }
    }

    private static void reply(HttpExchange exchange, int status, Object answer) throws IOException {
        byte[] body = JSON.writeValueAsBytes(answer);
        exchange.getResponseHeaders().set("Content-Type", "application/vnd.schemaregistry.v1+json");
        exchange.getResponseHeaders().set("X-Content-Type-Options", "nosniff");
        if (exchange.getRequestMethod().equals("HEAD")) {
            exchange.sendResponseHeaders(status, -1);
            return;
        }
        exchange.sendResponseHeaders(status, body.length);
        exchange.getResponseBody().write(body);
    }

    @Override
    public void close() {
        server.close();
    }
}
