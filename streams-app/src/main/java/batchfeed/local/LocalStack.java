package batchfeed.local;

import batchfeed.error.Failure;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.kafka.common.utils.Exit;

/** A broker and a schema registry in this process, which keep their data in one folder and carry on from it. */
public final class LocalStack implements AutoCloseable {
    private final DataFolder folder;
    private final RegistryServer registry;
    private final LocalBroker broker;
    private final int port;

    private LocalStack(DataFolder folder, RegistryServer registry, LocalBroker broker, int port) {
        this.folder = folder;
        this.registry = registry;
        this.broker = broker;
        this.port = port;
    }

    /**
     * Returns when both take requests. A port of 0 means any free one.
     *
     * @throws Failure if a port or the folder is in use
     */
    public static LocalStack start(Path data, int port, int registryPort) {
        DataFolder folder = DataFolder.open(data);
        RegistryServer registry = null;
        try {
            // When both ports are taken, as by another 'up', the broker's is the one to name.
            Loopback.claim(port, "--port");
            registry = RegistryServer.start(folder.schemas(), registryPort);
            int brokerPort = Loopback.claim(port, "--port");
            return new LocalStack(folder, registry, LocalBroker.start(folder.kafka(), brokerPort), brokerPort);
        } catch (RuntimeException e) {
            if (registry != null) {
                registry.close();
            }
            folder.close();
            throw e;
        }
    }

    public String bootstrap() {
        return Loopback.HOST + ":" + port;
    }

    /** Where a feed in this process keeps the stores that it holds on disk. */
    public Path stateFolder() {
        return folder.state();
    }

    public String registryUrl() {
        return registry.url();
    }

    /** What to tell the user, if the disk that holds this data folder is full. */
    public static Optional<String> fullDisk(Path data) {
        return DataFolder.fullDisk(data.toAbsolutePath().normalize());
    }

    /** A broker that cannot write ends the whole process, and says why only in its own log. This says it first. */
    public static void tellBeforeBrokerHalts(Path data, Consumer<String> tell) {
        Object firstThread = new Object();
        Exit.Procedure halt = (status, message) -> {
            synchronized (firstThread) {
                tell.accept(fullDisk(data)
                        .orElse("the broker stopped, as it does when it cannot read or write "
                                + data.toAbsolutePath().normalize()
                                + "; check that disk, and run with BATCHFEED_LOG=warn for details"));
                Runtime.getRuntime().halt(1);
            }
        };
        Exit.setHaltProcedure(halt);
        Exit.setExitProcedure(halt);
    }

    @Override
    public void close() {
        registry.close();
        broker.close();
        folder.close();
    }
}
