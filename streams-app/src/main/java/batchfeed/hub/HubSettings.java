package batchfeed.hub;

import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** The environment variables of Python's huggingface_hub, read as it reads them. */
final class HubSettings {
    private final Map<String, String> environment;

    HubSettings(Map<String, String> environment) {
        this.environment = environment;
    }

    URI endpoint() {
        return url("HF_ENDPOINT", StringUtils.stripEnd(first("HF_ENDPOINT").orElse("https://huggingface.co"), "/"));
    }

    boolean offline() {
        return isOn("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE");
    }

    /** HF_TOKEN, or else the login that {@code hf auth login} saved. */
    @Nullable
    String token() {
        if (isOn("HF_HUB_DISABLE_IMPLICIT_TOKEN")) {
            return null;
        }
        String token = first("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN").orElseGet(this::savedLogin);
        if (!token.matches("\\p{Graph}*")) { // The JDK's own complaint would print it.
            throw new UsageError("HF_TOKEN, or the saved login, holds a character that no token has; set it again");
        }
        return token.isEmpty() ? null : token;
    }

    /** Where downloads are looked for, in this order. New ones go to the last. */
    List<Path> caches() {
        return Stream.concat(Stream.of(userCache()), path("HF_HOME").stream())
                .map(root -> root.resolve("batchfeed").resolve("tokenizers"))
                .toList();
    }

    /** The cache that huggingface_hub fills. */
    Path pythonCache() {
        return path("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE").orElse(hubHome().resolve("hub"));
    }

    Optional<URI> proxyFor(URI url) {
        String name = url.getScheme().toLowerCase(Locale.ROOT) + "_proxy";
        String host = url.getHost().toLowerCase(Locale.ROOT);
        boolean exempt = Arrays.stream(first("no_proxy", "NO_PROXY").orElse("").split(",", -1))
                .map(entry -> StringUtils.stripStart(entry.strip().toLowerCase(Locale.ROOT), "."))
                .anyMatch(entry -> entry.equals("*")
                        || ("." + host).endsWith("." + entry)
                        || entry.equals(host + ":" + url.getPort()));
        String upper = name.toUpperCase(Locale.ROOT);
        return first(name, upper, "all_proxy", "ALL_PROXY")
                .filter(proxy -> !exempt)
                .map(proxy -> url(upper + " or ALL_PROXY", proxy.contains("://") ? proxy : "http://" + proxy));
    }

    private String savedLogin() {
        Path file = path("HF_TOKEN_PATH").orElse(hubHome().resolve("token"));
        try {
            return Files.exists(file) ? Files.readString(file).strip() : "";
        } catch (IOException e) {
            throw new UsageError(file + ": " + Failure.describe(e) + "; log in again, or set HF_TOKEN", e);
        }
    }

    private Path hubHome() {
        return path("HF_HOME").orElse(userCache().resolve("huggingface"));
    }

    private Path userCache() {
        return path("XDG_CACHE_HOME").orElse(Path.of(System.getProperty("user.home"), ".cache"));
    }

    private Optional<Path> path(String... names) {
        return first(names)
                .map(path -> path.startsWith("~/")
                        ? Path.of(System.getProperty("user.home"), path.substring(2))
                        : Path.of(path));
    }

    private boolean isOn(String... names) {
        return first(names).orElse("").matches("(?i)1|on|yes|true");
    }

    private Optional<String> first(String... names) {
        return Arrays.stream(names)
                .map(name -> StringUtils.stripToNull(environment.get(name)))
                .filter(Objects::nonNull)
                .findFirst();
    }

    /** The value stays out of the message, since it may hold a password. */
    private static URI url(String variable, String value) {
        String message = variable + ": expected a URL such as http://HOST:PORT or https://HOST";
        try {
            URI url = new URI(value);
            if (!HubClient.isHttp(url)) {
                throw new UsageError(message);
            }
            return url;
        } catch (URISyntaxException e) {
            throw new UsageError(message, e);
        }
    }
}
