package batchfeed.it;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.MetadataVersion;

/** A cluster of stock Kafka brokers, each a process of its own that a test can kill or pause. It opens the data that its folders hold. */
final class Brokers implements AutoCloseable {
    private final List<Path> settingsFiles = new ArrayList<>();
    private final List<Path> dataFolders = new ArrayList<>();
    private final List<Integer> ports;
    private final List<Child> nodes = new ArrayList<>();

    Brokers(String name, int count) {
        this(name, count, "PLAINTEXT", "");
    }

    /** @param protocol what clients must speak; {@code more} holds the broker settings that it needs */
    Brokers(String name, int count, String protocol, String more) {
        ports = Stream.generate(Workspace::freePort).limit(count).toList();
        List<Integer> controllers =
                Stream.generate(Workspace::freePort).limit(count).toList();
        String voters = IntStream.range(0, count)
                .mapToObj(node -> node + "@127.0.0.1:" + controllers.get(node))
                .collect(Collectors.joining(","));
        String clusterId = Uuid.randomUuid().toString();
        for (int node = 0; node < count; node++) {
            Path data = Workspace.folder(name + "/broker-" + node);
            if (!Files.exists(data.resolve("meta.properties"))) {
                format(data, clusterId, node);
            }
            dataFolders.add(data);
            settingsFiles.add(Workspace.write(data.resolveSibling("broker-" + node + ".properties"), """
                    process.roles=broker,controller
                    node.id=%1$d
                    log.dirs=%2$s
                    controller.quorum.voters=%3$s
                    listeners=CLIENTS://127.0.0.1:%4$d,CONTROLLER://127.0.0.1:%5$d
                    listener.security.protocol.map=CLIENTS:%6$s,CONTROLLER:PLAINTEXT
                    controller.listener.names=CONTROLLER
                    inter.broker.listener.name=CLIENTS
                    auto.create.topics.enable=false
                    default.replication.factor=%7$d
                    min.insync.replicas=%8$d
                    offsets.topic.replication.factor=%7$d
                    offsets.topic.num.partitions=2
                    transaction.state.log.replication.factor=%7$d
                    transaction.state.log.min.isr=%8$d
                    transaction.state.log.num.partitions=2
                    transaction.abort.timed.out.transaction.cleanup.interval.ms=1000
                    group.initial.rebalance.delay.ms=0
                    group.min.session.timeout.ms=1000
                    broker.session.timeout.ms=4000
                    controller.quorum.fetch.timeout.ms=4000
                    metadata.max.idle.interval.ms=0
                    broker.heartbeat.interval.ms=500
                    log.cleaner.dedupe.buffer.size=8388608
                    %9$s
                    """.formatted(
                    node, data, voters, ports.get(node), controllers.get(node), protocol, count, count / 2 + 1, more)));
            nodes.add(launch(node));
        }
    }

    String bootstrap() {
        return ports.stream().map(port -> Workspace.HOST + ":" + port).collect(Collectors.joining(","));
    }

    List<Child> nodes() {
        return nodes;
    }

    void restart(int node) {
        nodes.get(node).kill();
        nodes.set(node, launch(node));
    }

    /** Kills every broker, cuts the same tail off each replica of partition 0, and starts them. Gives the log's new end. */
    long restartWithout(String topic, int records) throws IOException {
        nodes.forEach(Child::kill);
        long end = new LogFiles(dataFolders.get(0), topic, 0).cut(records);
        for (Path data : dataFolders.subList(1, dataFolders.size())) {
            new LogFiles(data, topic, 0).cutTo(end);
        }
        restartAll();
        return end;
    }

    void restartAll() {
        nodes.forEach(Child::kill);
        IntStream.range(0, nodes.size()).forEach(this::restart);
        awaitStarted();
    }

    Brokers awaitStarted() {
        nodes.forEach(node -> node.awaitWhileAlive(() -> node.err().contains("Kafka Server started")));
        return this;
    }

    private Child launch(int node) {
        return new Child(
                "broker" + node,
                new ProcessBuilder(
                        Workspace.JAVA,
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-Xmx512m",
                        "-XX:SharedArchiveFile=" + Batchfeed.HOME.resolve("lib/batchfeed.jsa"),
                        "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
                        "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
                        "-cp",
                        Batchfeed.HOME.resolve("lib/batchfeed.jar") + ":"
                                + ManagedPolicy.class
                                        .getProtectionDomain()
                                        .getCodeSource()
                                        .getLocation()
                                        .getPath(),
                        "kafka.Kafka",
                        settingsFiles.get(node).toString()));
    }

    private static void format(Path data, String clusterId, int node) {
        try {
            new Formatter()
                    .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
                    .setNodeId(node)
                    .setClusterId(clusterId)
                    .setReleaseVersion(MetadataVersion.latestProduction())
                    .setControllerListenerName("CONTROLLER")
                    .setMetadataLogDirectory(data.toString())
                    .addDirectory(data.toString())
                    .run();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() {
        nodes.forEach(Child::close);
    }
}
