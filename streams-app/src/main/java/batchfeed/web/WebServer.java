package batchfeed.web;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An HTTP server that slow clients cannot block. */
public final class WebServer implements AutoCloseable {
    private static final Pattern HOST = Pattern.compile("(\\[.+]|[^:]+)(?::\\d+)?");
    private static final List<String> LOOPBACK_NAMES = List.of("localhost", "127.0.0.1", "[::1]");

    static {
        // The JDK sends headers and body apart, which otherwise costs each answer 40 ms.
        System.setProperty("sun.net.httpserver.nodelay", "true");
        // A request holds a thread until it is whole, so these bound the threads.
        System.setProperty("sun.net.httpserver.maxReqTime", "30");
        System.setProperty("jdk.httpserver.maxConnections", "1000");
    }

    private final InetSocketAddress address;
    private final HttpServer server;
    private final ExecutorService threads = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "batchfeed-http");
        thread.setDaemon(true);
        return thread;
    });

    /** Takes the port, and answers from {@link #start} on. */
    public WebServer(InetSocketAddress address) throws IOException {
        this.address = address;
        server = HttpServer.create(address, 0);
    }

    public void start(HttpHandler handler) {
        server.createContext("/", handler);
        server.setExecutor(threads);
        server.start();
    }

    public String url() {
        return "http://" + host() + ":" + server.getAddress().getPort();
    }

    public boolean isOnLoopback() {
        return address.getAddress().isLoopbackAddress();
    }

    private String host() {
        String host = address.getHostString();
        return host.contains(":") ? "[" + host + "]" : host;
    }

    /** Whether a server on loopback is called by another name, as by a web page whose domain was made to point here. */
    public boolean isForeign(HttpExchange request) {
        String header = request.getRequestHeaders().getFirst("Host");
        if (header == null || !isOnLoopback()) {
            return false;
        }
        Matcher parts = HOST.matcher(header.toLowerCase(Locale.ROOT));
        return !parts.matches()
                || !(LOOPBACK_NAMES.contains(parts.group(1)) || parts.group(1).equalsIgnoreCase(host()));
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdown();
    }
}
