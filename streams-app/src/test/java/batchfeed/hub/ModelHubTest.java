package batchfeed.hub;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.Feeds;
import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.huggingface.ChatFiles;
import batchfeed.huggingface.HuggingFaceFiles;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Against servers on loopback. */
class ModelHubTest {
    private static final String FILES = "/org/model/resolve/main/";
    private static final String PAGE = "<!DOCTYPE html>\n<html><body>Sign in</body></html>";
    private static final String VOCABULARY = "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nriver\n";

    @TempDir
    Path home;

    private final List<HttpServer> servers = new ArrayList<>();
    private final Map<String, String> environment = new HashMap<>();
    private final Map<String, String> files = new ConcurrentHashMap<>();
    private final List<String> authorizations = new CopyOnWriteArrayList<>();
    private String definition;

    @BeforeEach
    void startHub() throws IOException {
        definition = Files.readString(Feeds.tokenizer("wordpiece").resolve("tokenizer.json"));
        files.put(FILES + "tokenizer.json", definition);
        files.put(FILES + "config.json", "{\"model_type\": \"bert\"}");
        environment.put("XDG_CACHE_HOME", home.toString());
        environment.put("HF_ENDPOINT", serve(this::serveFiles));
    }

    @AfterEach
    void stopServers() {
        servers.forEach(server -> server.stop(0));
    }

    @Test
    void aModelIsDownloadedOnceWithItsToken() {
        environment.put("HF_TOKEN", "key");
        assertThat(fetch().resolve("config.json")).exists();
        assertThat(authorizations).containsOnly("Bearer key");
        files.clear();
        assertThat(fetch()).isEqualTo(home.resolve("batchfeed/tokenizers/org--model"));
    }

    @Test
    void theTokenFollowsARedirectOnlyWithinTheHub() throws IOException {
        String storage = environment.get("HF_ENDPOINT");
        List<String> atHub = new CopyOnWriteArrayList<>();
        environment.put("HF_TOKEN", "key");
        environment.put("HF_ENDPOINT", serve(exchange -> {
            String path = exchange.getRequestURI().getPath();
            atHub.add(String.valueOf(exchange.getRequestHeaders().getFirst("Authorization")));
            exchange.getResponseHeaders()
                    .add("Location", path.startsWith("/moved") ? path.replace("/moved", storage) : "/moved" + path);
            answer(exchange, 307, "moved");
        }));
        assertThat(fetch().resolve("tokenizer.json")).hasContent(definition);
        assertThat(atHub).containsOnly("Bearer key");
        assertThat(authorizations).containsOnly("null");
    }

    @Test
    void hfHomeHoldsTheSavedLoginAndTheDownloads() throws IOException {
        Path hubHome = Files.createDirectory(home.resolve("elsewhere"));
        Feeds.write(hubHome, "token", "saved\n");
        environment.put("HF_HOME", hubHome.toString());
        assertThat(fetch()).startsWith(hubHome);
        assertThat(authorizations).containsOnly("Bearer saved");
    }

    @Test
    void whatTheReleaseCachedComesFirst() throws IOException {
        Path released = Files.createDirectories(home.resolve("batchfeed/tokenizers/org--model"));
        Feeds.write(released, "tokenizer.json", definition);
        environment.put("HF_HOME", home.resolve("elsewhere").toString());
        assertThat(fetch()).isEqualTo(released);
        assertThat(authorizations).isEmpty();
    }

    @Test
    void aPageThatTheReleaseCachedIsReplaced() throws IOException {
        Feeds.write(Files.createDirectories(home.resolve("batchfeed/tokenizers/org--model")), "tokenizer.json", PAGE);
        assertThat(fetch().resolve("tokenizer.json")).hasContent(definition);
    }

    @ParameterizedTest
    @ValueSource(strings = {"tokenizer.json", "tokenizer_config.json", "vocab.txt"})
    void aWebPageIsNeverCached(String name) {
        files.remove(FILES + "tokenizer.json");
        files.put(FILES + name, PAGE);
        assertThatThrownBy(this::fetch).isInstanceOf(Failure.class).hasMessageContaining("a web page");
        assertThat(home.resolve("batchfeed/tokenizers")).isEmptyDirectory();
    }

    @Test
    void aFileThatBreaksOffIsNeverCached() throws IOException {
        environment.put("HF_ENDPOINT", serve(exchange -> {
            if (!exchange.getRequestURI().getPath().endsWith("vocab.txt")) {
                answer(exchange, 404, "no");
                return;
            }
            exchange.sendResponseHeaders(200, 1000);
            exchange.getResponseBody().write(VOCABULARY.getBytes(UTF_8));
            exchange.getResponseBody().flush();
            throw new IOException("drops the connection");
        }));
        assertThatThrownBy(this::fetch).hasMessageContaining("cannot download");
        assertThat(home.resolve("batchfeed/tokenizers")).isEmptyDirectory();
    }

    @Test
    void offlineOnlyTheCachesAreUsedPythonsToo() throws IOException {
        environment.put("HF_HUB_OFFLINE", "1");
        assertThatThrownBy(this::fetch).isInstanceOf(UsageError.class).hasMessageContaining("HF_HUB_OFFLINE is set");
        Path repository = home.resolve("huggingface/hub/models--org--model");
        Feeds.write(Files.createDirectories(repository.resolve("refs")), "main", "abc123");
        Path snapshot = Files.createDirectories(repository.resolve("snapshots/abc123"));
        Feeds.write(snapshot, "tokenizer.json", definition);
        assertThat(fetch()).isEqualTo(snapshot);
        assertThat(authorizations).isEmpty();
    }

    @Test
    void aProxyIsUsedWithItsLoginUnlessTheHubIsExempt() throws IOException {
        String login = "Basic " + Base64.getEncoder().encodeToString("me:p@ss".getBytes(UTF_8));
        List<String> proxied = new CopyOnWriteArrayList<>();
        String proxy = serve(exchange -> {
            if (login.equals(exchange.getRequestHeaders().getFirst("Proxy-Authorization"))) {
                proxied.add(exchange.getRequestURI().toString());
                serveFiles(exchange);
            } else {
                exchange.getResponseHeaders().add("Proxy-Authenticate", "Basic realm=\"office\"");
                answer(exchange, 407, "who?");
            }
        });
        environment.put("HTTP_PROXY", proxy.replace("://", "://me:p%40ss@"));
        fetch();
        assertThat(proxied).contains(environment.get("HF_ENDPOINT") + FILES + "tokenizer.json");

        proxied.clear();
        environment.put("XDG_CACHE_HOME", home.resolve("fresh").toString());
        environment.put("NO_PROXY", "example.org, 127.0.0.1");
        fetch();
        assertThat(proxied).isEmpty();
    }

    @Test
    void aSecureHubIsReachedThroughATunnelOfHttpsProxy() throws Exception {
        environment.put("HF_ENDPOINT", environment.get("HF_ENDPOINT").replace("http:", "https:"));
        try (ServerSocket proxy = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            environment.put("HTTPS_PROXY", "127.0.0.1:" + proxy.getLocalPort());
            proxy.setSoTimeout(20_000);
            CompletableFuture<Path> fetched = CompletableFuture.supplyAsync(this::fetch);
            try (Socket tunnel = proxy.accept()) {
                assertThat(new BufferedReader(new InputStreamReader(tunnel.getInputStream(), UTF_8)).readLine())
                        .startsWith(environment.get("HF_ENDPOINT").replace("https://", "CONNECT "));
                tunnel.getOutputStream().write("HTTP/1.1 403 Forbidden\r\n\r\n".getBytes(UTF_8));
                assertThatThrownBy(fetched::join).hasMessageContainingAll("cannot download", "403");
            }
        }
    }

    @Test
    void eachRevisionHasItsOwnFiles() {
        files.put("/org/model/resolve/refs%2Fpr%2F1/tokenizer.json", definition);
        assertThat(fetch().resolve("config.json")).exists();
        ModelHub hub = new ModelHub(environment);
        assertThat(hub.fetch("org/model", "refs/pr/1").resolve("config.json")).doesNotExist();
        assertThatThrownBy(() -> hub.fetch("org/model", "v9"))
                .isInstanceOf(UsageError.class)
                .hasMessageContaining("(HTTP 404); check the name and tokenizer.revision");
    }

    @Test
    void filesOfTwoCommitsAreNotMixed() throws IOException {
        environment.put("HF_ENDPOINT", serve(exchange -> {
            exchange.getResponseHeaders().add("X-Repo-Commit", "commit" + authorizations.size());
            serveFiles(exchange);
        }));
        assertThatThrownBy(this::fetch).hasMessageContaining("the model changed meanwhile");
    }

    @Test
    void aModelWithoutADefinitionNeedsAKnownVocabulary() {
        files.remove(FILES + "tokenizer.json");
        assertThatThrownBy(this::fetch).isInstanceOf(UsageError.class).hasMessageContaining("save_pretrained");
        files.put(FILES + "vocab.txt", VOCABULARY);
        assertThat(HuggingFaceFiles.read(fetch()).tokenizer().token(5)).isEqualTo("river");
    }

    @Test
    void chatTemplatesAreAddedOnceAlsoToWhatAnEarlierReleaseCached() {
        files.put(FILES + "chat_template.jinja", "{{ messages }}");
        files.put(FILES + "additional_chat_templates/tool_use.jinja", PAGE);
        ModelHub hub = new ModelHub(environment);
        assertThat(fetch().resolve("chat_template.jinja")).doesNotExist();
        assertThat(hub.fetchForChat("org/model", ModelHub.MAIN).resolve("chat_template.jinja"))
                .doesNotExist();

        files.put(FILES + "additional_chat_templates/tool_use.jinja", "{{ tools }}");
        ChatFiles chat = new ChatFiles(hub.fetchForChat("org/model", ModelHub.MAIN));
        assertThat(chat.template(ChatFiles.DEFAULT)).hasValue("{{ messages }}");
        assertThat(chat.template(ChatFiles.TOOL_USE)).hasValue("{{ tools }}");

        authorizations.clear();
        hub.fetchForChat("org/model", ModelHub.MAIN);
        assertThat(authorizations).isEmpty();
    }

    private Path fetch() {
        return new ModelHub(environment).fetch("org/model", ModelHub.MAIN);
    }

    private String serve(HttpHandler handler) throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", handler);
        server.start();
        servers.add(server);
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    private void serveFiles(HttpExchange exchange) throws IOException {
        authorizations.add(String.valueOf(exchange.getRequestHeaders().getFirst("Authorization")));
        String body = files.get(exchange.getRequestURI().getRawPath());
        answer(exchange, body == null ? 404 : 200, body == null ? "no" : body);
    }

    private static void answer(HttpExchange exchange, int status, String body) throws IOException {
        byte[] bytes = body.getBytes(UTF_8);
        exchange.sendResponseHeaders(status, bytes.length);
        exchange.getResponseBody().write(bytes);
        exchange.close();
    }
}
