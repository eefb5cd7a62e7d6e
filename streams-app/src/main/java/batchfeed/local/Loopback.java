package batchfeed.local;

import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;

/** Ports on the one address that the local stack listens on. */
final class Loopback {
    static final String HOST = "127.0.0.1";
    private static final int FIRST_UNPRIVILEGED_PORT = 1024;

    private Loopback() {}

    /** The port if it is free, or for 0 some free port. */
    static int claim(int port, String option) {
        try (ServerSocket socket = new ServerSocket()) {
            socket.bind(address(port, option));
            return socket.getLocalPort();
        } catch (IOException e) {
            throw unavailable(port, option, e);
        }
    }

    @SuppressWarnings("AddressSelection") // HOST is a literal address
    static InetSocketAddress address(int port, String option) {
        if (port < 0 || port > 65_535) {
            throw new UsageError(option + " must be from 0 to 65535");
        }
        return new InetSocketAddress(HOST, port);
    }

    static Failure unavailable(int port, String option, IOException cause) {
        // On loopback a bind fails only for a port that is taken, or for a privileged one.
        boolean taken = cause instanceof BindException && port >= FIRST_UNPRIVILEGED_PORT;
        return new Failure(
                "port " + port
                        + (taken
                                ? " is in use; stop what listens there, or choose"
                                : " cannot be used (" + Failure.describe(cause) + "); choose")
                        + " another with " + option,
                cause);
    }
}
