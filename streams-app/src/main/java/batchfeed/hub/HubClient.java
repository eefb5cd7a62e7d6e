package batchfeed.hub;

import java.io.IOException;
import java.io.InputStream;
import java.net.Authenticator;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.PasswordAuthentication;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Set;
import org.apache.commons.io.input.BoundedInputStream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Gets files from a hub. It follows redirects itself, so that the token goes to the hub and to no other server. */
final class HubClient {
    private static final int CONNECT_MILLIS = 10_000;
    private static final int READ_MILLIS = 120_000;
    private static final int MOST_REDIRECTS = 10;
    private static final long LARGEST_FILE = 256L << 20;
    private static final Set<Integer> REDIRECTS = Set.of(301, 302, 303, 307, 308);

    /** @param commit the one that the hub took the file from, if it says */
    record Answer(int status, @Nullable String commit) {}

    private final HubSettings settings;
    private final URI endpoint;
    private final @Nullable String token;

    HubClient(HubSettings settings) {
        this.settings = settings;
        this.endpoint = settings.endpoint();
        this.token = settings.token();
    }

    static boolean isHttp(URI url) {
        return url.getHost() != null && String.valueOf(url.getScheme()).matches("(?i)https?");
    }

    /** Writes the file if the status is 200. */
    Answer get(String path, Path file) throws IOException {
        URI url = URI.create(endpoint + path);
        String commit = null;
        for (int hop = 0; hop <= MOST_REDIRECTS; hop++) {
            HttpURLConnection connection = open(url);
            try {
                int status = connection.getResponseCode();
                commit = commit != null ? commit : connection.getHeaderField("X-Repo-Commit");
                if (!REDIRECTS.contains(status)) {
                    if (status == HttpURLConnection.HTTP_OK) {
                        save(connection, file);
                    }
                    return new Answer(status, commit);
                }
                url = redirected(url, connection.getHeaderField("Location"));
            } finally {
                connection.disconnect();
            }
        }
        throw new IOException("too many redirects");
    }

    private HttpURLConnection open(URI url) throws IOException {
        URI proxy = settings.proxyFor(url).orElse(null);
        HttpURLConnection connection =
                proxy == null ? (HttpURLConnection) url.toURL().openConnection() : openThrough(proxy, url);
        connection.setConnectTimeout(CONNECT_MILLIS);
        connection.setReadTimeout(READ_MILLIS);
        connection.setInstanceFollowRedirects(false);
        connection.setRequestProperty("Accept", "*/*");
        boolean atHub = url.getScheme().equalsIgnoreCase(endpoint.getScheme())
                && url.getHost().equalsIgnoreCase(endpoint.getHost())
                && port(url) == port(endpoint);
        if (token != null && atHub) {
            connection.setRequestProperty("Authorization", "Bearer " + token);
        }
        return connection;
    }

    private static HttpURLConnection openThrough(URI proxy, URI url) throws IOException {
        if (isSecure(proxy)) {
            throw new IOException("Java cannot speak TLS to a proxy, so its URL must begin with http://");
        }
        String login = proxy.getUserInfo();
        if (login != null) { // By default the JDK withholds a proxy's password from tunnels.
            System.getProperties().putIfAbsent("jdk.http.auth.tunneling.disabledSchemes", "");
        }
        HttpURLConnection connection = (HttpURLConnection) url.toURL()
                .openConnection(new Proxy(Proxy.Type.HTTP, new InetSocketAddress(proxy.getHost(), port(proxy))));
        connection.setAuthenticator(new Authenticator() {
            @Override
            protected @Nullable PasswordAuthentication getPasswordAuthentication() {
                return login == null || getRequestorType() != RequestorType.PROXY
                        ? null
                        : new PasswordAuthentication(
                                StringUtils.substringBefore(login, ':'),
                                StringUtils.substringAfter(login, ':').toCharArray());
            }
        });
        return connection;
    }

    private static URI redirected(URI from, @Nullable String location) throws IOException {
        try {
            URI to = location == null ? null : from.resolve(location);
            if (to == null || !isHttp(to) || (isSecure(from) && !isSecure(to))) {
                throw new IOException("a redirect leads to no address, or to an insecure one");
            }
            return to;
        } catch (IllegalArgumentException e) {
            throw new IOException("a redirect leads to a malformed address", e);
        }
    }

    private static void save(HttpURLConnection connection, Path file) throws IOException {
        try (InputStream body = BoundedInputStream.builder()
                .setInputStream(connection.getInputStream())
                .setMaxCount(LARGEST_FILE)
                .get()) {
            long size = Files.copy(body, file, StandardCopyOption.REPLACE_EXISTING);
            if (size == LARGEST_FILE) {
                throw new IOException(file.getFileName() + " is larger than any tokenizer");
            }
            if (size < connection.getContentLengthLong()) {
                throw new IOException(file.getFileName() + " broke off after " + size + " bytes");
            }
        }
    }

    private static boolean isSecure(URI url) {
        return url.getScheme().equalsIgnoreCase("https");
    }

    private static int port(URI url) {
        return url.getPort() >= 0 ? url.getPort() : isSecure(url) ? 443 : 80;
    }
}
