package batchfeed.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import batchfeed.error.Failure;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Properties;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.commons.io.FileUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.MetadataVersion;

/** One KRaft node, broker and controller at once, set up to start quickly and to idle cheaply. */
final class LocalBroker implements AutoCloseable {
    private static final int NODE = 1;
    private static final List<String> FORMAT_FILES = List.of("bootstrap.checkpoint", "meta.properties");
    private static final String FIXED_SETTINGS = """
            process.roles=broker,controller
            controller.listener.names=CONTROLLER
            listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
            auto.create.topics.enable=false

            # One node, so one replica; and few partitions to create and to recover.
            offsets.topic.replication.factor=1
            offsets.topic.num.partitions=1
            offsets.topic.segment.bytes=16777216
            transaction.state.log.replication.factor=1
            transaction.state.log.min.isr=1
            transaction.state.log.num.partitions=1
            transaction.state.log.segment.bytes=16777216
            share.coordinator.state.topic.replication.factor=1
            share.coordinator.state.topic.min.isr=1

            # No replica stands in for the disk, so a write is synced before it is acknowledged.
            log.flush.interval.messages=1
            # Nothing expires unless a topic asks for it.
            log.retention.ms=-1
            offsets.retention.minutes=52560000
            log.retention.check.interval.ms=2000
            log.initial.task.delay.ms=5000
            log.segment.delete.delay.ms=1000

            # After a crash: forget the dead broker, members and transactions soon, and re-read little.
            broker.session.timeout.ms=2000
            broker.heartbeat.interval.ms=500
            group.initial.rebalance.delay.ms=0
            group.min.session.timeout.ms=1000
            transaction.abort.timed.out.transaction.cleanup.interval.ms=1000

            # A pass of the cleaner copies a whole changelog, and takes in only as many new keys as fit here.
            log.cleaner.dedupe.buffer.size=33554432

            # Few threads, no idle writes, small buffers of its own and the system's socket buffers.
            num.network.threads=1
            num.io.threads=2
            background.threads=2
            group.coordinator.threads=1
            group.coordinator.append.linger.ms=0
            metadata.max.idle.interval.ms=0
            socket.send.buffer.bytes=-1
            socket.receive.buffer.bytes=-1
            metric.reporters=
            """;

    private final KafkaRaftServer server;
    private final SegmentSize segments;

    private LocalBroker(KafkaRaftServer server, SegmentSize segments) {
        this.server = server;
        this.segments = segments;
    }

    static LocalBroker start(Path folder, int port) {
        KafkaRaftServer server = null;
        try {
            if (FORMAT_FILES.stream().map(folder::resolve).anyMatch(LocalBroker::isMissing)) {
                format(folder);
            }
            server = new KafkaRaftServer(KafkaConfig.fromProps(settings(folder, port), false), Time.SYSTEM);
            server.startup();
            return new LocalBroker(server, new SegmentSize(folder, Loopback.HOST + ":" + port));
        } catch (Exception e) {
            if (server != null) {
                server.shutdown();
            }
            throw new Failure(
                    "the broker in " + folder + " did not start: "
                            + ExceptionUtils.getRootCause(e).getMessage(),
                    e);
        }
    }

    /** Kafka's formatter does not sync all that it writes, so a power cut may have left a file empty. */
    private static boolean isMissing(Path file) {
        return file.toFile().length() == 0;
    }

    /** Formats another folder, and moves in what is missing, so that each file is whole or absent. */
    private static void format(Path data) throws Exception {
        Path folder = data.resolveSibling("kafka.new");
        FileUtils.deleteDirectory(folder.toFile());
        new Formatter()
                .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
                .setNodeId(NODE)
                .setClusterId(Uuid.randomUuid().toString())
                .setReleaseVersion(MetadataVersion.latestProduction())
                .setControllerListenerName("CONTROLLER")
                .setMetadataLogDirectory(folder.toString())
                .addDirectory(folder.toString())
                .run();
        for (String name : FORMAT_FILES) {
            if (isMissing(data.resolve(name))) {
                DataFolder.sync(folder.resolve(name));
                Files.move(folder.resolve(name), data.resolve(name), StandardCopyOption.ATOMIC_MOVE);
            }
        }
        FileUtils.deleteDirectory(folder.toFile());
        DataFolder.sync(data);
        DataFolder.sync(requireNonNull(data.getParent()));
    }

    private static Properties settings(Path folder, int port) throws IOException {
        int controllerPort;
        do {
            controllerPort = Loopback.claim(0, "--port");
        } while (controllerPort == port);
        String broker = "PLAINTEXT://" + Loopback.HOST + ":" + port;
        String controller = Loopback.HOST + ":" + controllerPort;
        Properties settings = new Properties();
        settings.load(new StringReader(FIXED_SETTINGS));
        settings.setProperty("node.id", String.valueOf(NODE));
        settings.setProperty(SegmentSize.KEY, String.valueOf(SegmentSize.LEAST));
        settings.setProperty("log.dirs", folder.toString());
        settings.setProperty("listeners", broker + ",CONTROLLER://" + controller);
        settings.setProperty("advertised.listeners", broker);
        settings.setProperty("controller.quorum.voters", NODE + "@" + controller);
        return settings;
    }

    @Override
    public void close() {
        segments.close();
        server.shutdown();
        server.awaitShutdown();
    }
}
