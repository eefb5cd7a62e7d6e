package batchfeed.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.io.IOUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MonitorServerTest {
    @Test
    void unfinishedRequestsDoNotHoldUpTheHealthCheck() throws IOException {
        List<Socket> slow = new ArrayList<>();
        try (MonitorServer server = new MonitorServer("127.0.0.1", 0)) {
            for (int i = 0; i < 16; i++) {
                slow.add(send(server, "GET /metrics HTTP/1.1\r\nHo"));
            }
            assertThat(statusLine(server, "localhost")).contains("200");
        } finally {
            slow.forEach(IOUtils::closeQuietly);
        }
    }

    @ParameterizedTest
    @CsvSource({"localhost:9400,200", "127.0.0.1,200", "[::1]:9400,200", "feed.example,403", "localhost.example:80,403"
    })
    void onLoopbackOnlyCallsToLocalhostAreAnswered(String host, String status) throws IOException {
        try (MonitorServer server = new MonitorServer("127.0.0.1", 0)) {
            assertThat(statusLine(server, host)).contains(status);
        }
    }

    private static String statusLine(MonitorServer server, String host) throws IOException {
        try (Socket socket = send(server, "GET /health/live HTTP/1.1\r\nHost: " + host + "\r\n\r\n")) {
            socket.setSoTimeout(20_000);
            return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
        }
    }

    private static Socket send(MonitorServer server, String text) throws IOException {
        Socket socket = new Socket(
                InetAddress.getLoopbackAddress(), URI.create(server.url()).getPort());
        socket.getOutputStream().write(text.getBytes(UTF_8));
        return socket;
    }
}
