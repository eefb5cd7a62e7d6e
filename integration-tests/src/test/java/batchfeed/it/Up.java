package batchfeed.it;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A feed on a local stack of its own, which starts on the same ports each time. */
final class Up {
    final TestFeed feed;

    final int port = Workspace.freePort();
    private final int registryPort = Workspace.freePort();

    Up(String name, String keys) {
        feed = new TestFeed(
                name,
                keys,
                new Endpoints(Workspace.HOST + ":" + port, "http://" + Workspace.HOST + ":" + registryPort));
    }

    Child start(Path data) {
        return start(Batchfeed.HOME.resolve("bin/batchfeed"), data);
    }

    /** Starts the same command with another build's launcher. */
    Child start(Path launcher, Path data) {
        return Batchfeed.start(
                launcher,
                Map.of(),
                List.of(
                        "up",
                        "--config",
                        feed.file(),
                        "--data",
                        data,
                        "--port",
                        port,
                        "--registry-port",
                        registryPort));
    }
}
