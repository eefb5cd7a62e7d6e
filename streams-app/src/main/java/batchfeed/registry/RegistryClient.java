package batchfeed.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.record.Reason;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import javax.net.ssl.SSLException;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** The calls of Confluent's REST API that a feed needs. Thread-safe; caches and retries nothing. */
public final class RegistryClient {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int CONNECT_MILLIS = 3000;
    private static final int READ_MILLIS = 8000;
    private static final int LARGEST_ANSWER = 8_000_000;
    // No such subject, version or schema.
    private static final Set<Integer> NOT_FOUND = Set.of(40401, 40402, 40403);

    private record Server(String url, RegistrySecurity security) {}

    private record Answer(String url, int status, JsonNode body) {
        String message() {
            return Wording.printable(Wording.shorten(body.path("message").asText("no reason given"), 300));
        }

        /** Whether the registry turned down this request, rather than the caller or the moment. */
        boolean isRefusal() {
            return status / 100 == 4 && status != HttpURLConnection.HTTP_CLIENT_TIMEOUT;
        }

        RegistryUnavailable unexpected() {
            if (status == HttpURLConnection.HTTP_UNAUTHORIZED || status == HttpURLConnection.HTTP_FORBIDDEN) {
                return new RegistryUnavailable("the schema registry at " + url + " refuses the credentials (HTTP "
                        + status + "); check basic.auth.user.info or bearer.auth.token under 'registry:'");
            }
            return new RegistryUnavailable(
                    url + " does not answer as a schema registry does (HTTP " + status + "); check --registry");
        }
    }

    private final List<Server> servers;
    private final Set<Integer> ownIds = ConcurrentHashMap.newKeySet();

    /**
     * @param url one URL, or several with commas between them, which are tried in turn
     * @throws UsageError if the URL or a setting is wrong
     */
    public RegistryClient(String url, Map<String, String> settings) {
        servers = Arrays.stream(url.split(",", -1))
                .map(one -> server(one.strip(), settings))
                .toList();
    }

    /** The URL without its credentials. */
    public String url() {
        return servers.stream().map(Server::url).collect(Collectors.joining(","));
    }

    /** Gives the schema's id, adding it to the subject if it is new there. */
    public int register(String subject, Schema schema) {
        String path = "/subjects/" + encode(subject);
        String request =
                JSON.createObjectNode().put("schema", schema.toString()).toString();
        // Looking up first lets an account that may only read use schemas that were registered for it.
        Answer answer = call(path, request);
        if (answer.status() != HttpURLConnection.HTTP_OK) {
            answer = call(path + "/versions", request);
        }
        if (answer.status() == HttpURLConnection.HTTP_OK
                && answer.body().path("id").isInt()) {
            int id = answer.body().get("id").intValue();
            ownIds.add(id);
            return id;
        }
        if (answer.status() == HttpURLConnection.HTTP_CONFLICT || answer.status() == 422) {
            throw new Failure("the schema registry at " + answer.url() + " refuses the schema " + schema.getName()
                    + " for the subject " + Wording.quote(subject) + ": " + answer.message());
        }
        throw answer.unexpected();
    }

    /**
     * Empty only if the registry says that it has no such schema.
     *
     * @param subject where a number is sought first, since each context has numbers of its own. A registry seeks a plain
     *     subject in all contexts. A context's prefix alone allows no other context.
     * @throws BadSentence if the id is refused while ours are served, or its schema cannot be used
     */
    public Optional<WriterSchema> schema(SchemaId id, String subject) {
        String path = (id.guid() == null ? "/schemas/ids/" : "/schemas/guids/") + id;
        String query = id.guid() == null ? "?subject=" + encode(subject) : "";
        Answer answer = call(path + query, null);
        if (answer.isRefusal() && !query.isEmpty() && Contexts.prefixOf(subject).isEmpty()) {
            // The producer may name its subjects otherwise than by the topic.
            query = "";
            answer = call(path, null);
        }
        Optional<JsonNode> found = schemaIn(answer, path + query, "schema " + id, ownIds.contains(id.number()));
        if (found.isEmpty()) {
            return Optional.empty();
        }
        try {
            String context = contextOf(found.get(), subject, path + "/subjects" + query);
            return Optional.of(Registered.of(found.get(), context).parse(this::referenced));
        } catch (BadSentence fault) {
            throw new BadSentence(fault.reason(), "schema " + id + " cannot be used: " + fault.getMessage());
        }
    }

    /** The prefix of the context in which a schema was found. Older registries tell only when they are asked. */
    private String contextOf(JsonNode schema, String sought, String pathOfSubjects) {
        String named = Contexts.prefixOf(sought);
        if (!named.isEmpty() || schema.path("references").isEmpty()) {
            return named;
        }
        JsonNode subject = schema.hasNonNull("subject")
                ? schema.get("subject")
                : call(pathOfSubjects, null).body().path(0);
        return Contexts.prefixOf(subject.asText());
    }

    private Registered referenced(Registered.Reference reference) {
        String path = "/subjects/" + encode(reference.subject()) + "/versions/" + reference.version() + "?deleted=true";
        JsonNode found = schemaIn(call(path, null), path, reference.toString(), false)
                .orElseThrow(() -> new BadSentence(
                        Reason.UNDECODABLE, "it refers to " + reference + ", which the schema registry lacks"));
        return Registered.of(found, Contexts.prefixOf(reference.subject()));
    }

    private Optional<JsonNode> schemaIn(Answer first, String path, String what, boolean isOwn) {
        Answer answer = first;
        if (NOT_FOUND.contains(answer.body().path("error_code").asInt())) {
            return Optional.empty();
        }
        if (answer.isRefusal() && !isOwn && servesOwnSchema()) {
            // Once more, in case all requests were refused until a moment ago.
            answer = call(path, null);
            if (answer.isRefusal()) {
                throw new BadSentence(
                        Reason.UNDECODABLE,
                        "the schema registry answers HTTP " + answer.status() + " for " + what
                                + "; it has no such schema, or the feed may not read it");
            }
        }
        if (answer.status() != HttpURLConnection.HTTP_OK
                || !answer.body().path("schema").isTextual()) {
            throw answer.unexpected();
        }
        return Optional.of(answer.body());
    }

    private static String encode(String subject) {
        return URLEncoder.encode(subject, UTF_8).replace("+", "%20");
    }

    /** Tells a registry that refuses one id, as some do for an unknown one, from one that refuses us. */
    private boolean servesOwnSchema() {
        return ownIds.stream()
                .limit(1)
                .anyMatch(id -> call("/schemas/ids/" + id, null).status() == HttpURLConnection.HTTP_OK);
    }

    private static Server server(String url, Map<String, String> settings) {
        try {
            URI parsed = new URI(url);
            String authority = parsed.getRawAuthority();
            if (authority != null && url.matches("(?i)https?://[^?#]+")) {
                String base = parsed.getScheme() + "://" + authority.substring(authority.lastIndexOf('@') + 1)
                        + parsed.getRawPath().replaceFirst("/+$", "");
                int at = parsed.getAuthority().lastIndexOf('@');
                if (base.indexOf('@') < 0 && parsed.getPort() <= 65_535) {
                    return new Server(
                            base,
                            new RegistrySecurity(
                                    settings,
                                    at < 0 ? null : parsed.getAuthority().substring(0, at)));
                }
            }
            throw notAUrl();
        } catch (URISyntaxException e) {
            throw notAUrl();
        }
    }

    // The text is not quoted, because it may hold a password.
    private static UsageError notAUrl() {
        return new UsageError("the schema registry's address must be a URL such as http://localhost:8081");
    }

    private Answer call(String path, @Nullable String request) {
        RegistryUnavailable last = null;
        for (Server server : servers) {
            try {
                return call(server, path, request);
            } catch (RegistryUnavailable e) {
                last = e;
            }
        }
        throw requireNonNull(last);
    }

    private static Answer call(Server server, String path, @Nullable String request) {
        Answer answer;
        try {
            answer = exchange(server, path, request);
        } catch (SSLException e) {
            throw new RegistryUnavailable("TLS with the schema registry at " + server.url() + " failed: "
                    + e.getMessage() + "; check the URL, and the ssl settings under 'registry:'");
        } catch (IOException e) {
            throw new RegistryUnavailable("no schema registry answers at " + server.url() + " ("
                    + (e instanceof UnknownHostException ? "unknown host" : Failure.describe(e))
                    + "); start one with 'batchfeed up', or give --registry");
        }
        if (answer.status() == HttpURLConnection.HTTP_UNAUTHORIZED) {
            throw answer.unexpected();
        }
        if (answer.status() >= HttpURLConnection.HTTP_INTERNAL_ERROR || answer.status() == 429) {
            throw new RegistryUnavailable(
                    "the schema registry at " + server.url() + " is out of order (HTTP " + answer.status() + ")");
        }
        return answer;
    }

    private static Answer exchange(Server server, String path, @Nullable String request) throws IOException {
        HttpURLConnection connection =
                (HttpURLConnection) URI.create(server.url() + path).toURL().openConnection();
        connection.setConnectTimeout(CONNECT_MILLIS);
        connection.setReadTimeout(READ_MILLIS);
        // A redirect could carry the credentials to a host that the user never named.
        connection.setInstanceFollowRedirects(false);
        connection.setRequestProperty("Accept", "application/vnd.schemaregistry.v1+json, application/json");
        server.security().applyTo(connection);
        if (request != null) {
            connection.setDoOutput(true);
            connection.setRequestProperty("Content-Type", "application/vnd.schemaregistry.v1+json");
            try (OutputStream out = connection.getOutputStream()) {
                out.write(request.getBytes(UTF_8));
            }
        }
        int status = connection.getResponseCode();
        try (InputStream in = status < HttpURLConnection.HTTP_BAD_REQUEST
                ? connection.getInputStream()
                : connection.getErrorStream()) {
            return new Answer(
                    server.url(), status, JSON.readTree(in == null ? new byte[0] : in.readNBytes(LARGEST_ANSWER)));
        } catch (JsonProcessingException e) {
            return new Answer(server.url(), status, MissingNode.getInstance());
        }
    }
}
