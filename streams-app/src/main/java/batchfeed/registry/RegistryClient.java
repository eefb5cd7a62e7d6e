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
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** The two calls of Confluent's REST API that a feed needs. Thread-safe; caches and retries nothing. */
public final class RegistryClient {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int CONNECT_MILLIS = 3000;
    private static final int READ_MILLIS = 8000;
    private static final int LARGEST_ANSWER = 8_000_000;
    private static final int SCHEMA_NOT_FOUND = 40403;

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
        String path = "/subjects/" + URLEncoder.encode(subject, UTF_8).replace("+", "%20");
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
     * @throws BadSentence if the id is refused while ours are served, or is no self-contained Avro schema
     */
    public Optional<Schema> schema(int id) {
        Answer answer = call("/schemas/ids/" + id, null);
        if (answer.body().path("error_code").asInt() == SCHEMA_NOT_FOUND) {
            return Optional.empty();
        }
        if (answer.isRefusal() && !ownIds.contains(id) && servesOwnSchema()) {
            // Once more, in case all requests were refused until a moment ago.
            answer = call("/schemas/ids/" + id, null);
            if (answer.isRefusal()) {
                throw new BadSentence(
                        Reason.UNDECODABLE,
                        "the schema registry answers HTTP " + answer.status() + " for schema " + id
                                + "; it has no such schema, or the feed may not read it");
            }
        }
        if (answer.status() != HttpURLConnection.HTTP_OK
                || !answer.body().path("schema").isTextual()) {
            throw answer.unexpected();
        }
        String type = answer.body().path("schemaType").asText("AVRO");
        if (!type.equals("AVRO")) {
            throw new BadSentence(Reason.UNDECODABLE, "schema " + id + " is " + Wording.quote(type) + ", not Avro");
        }
        try {
            return Optional.of(new Schema.Parser(NameValidator.NO_VALIDATION)
                    .setValidateDefaults(false)
                    .parse(answer.body().get("schema").textValue()));
        } catch (RuntimeException | StackOverflowError e) {
            throw new BadSentence(
                    Reason.UNDECODABLE,
                    "schema " + id + " is not valid Avro on its own; schema references are not followed");
        }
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
