package batchfeed.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import batchfeed.kafka.Cluster;
import batchfeed.local.RegistryServer;
import batchfeed.stream.OpenWindows;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.ListTransactionsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;

/** What the campaign does its harm to: brokers, a registry, and under a supervisor a feed's instances and its trainer. */
final class Rig implements AutoCloseable {
    static final int WINDOW_SENTENCES = 2000;
    static final int INPUT_PARTITIONS = 2;
    private static final String MAX_WAIT = "1s";

    /** The longest of the feed's client timeouts here; they are short so that a pause can outlast them all. */
    static final Duration TIMEOUT = Duration.ofSeconds(Integer.getInteger("campaign.timeout", 10));

    private static final String STATE_LOG =
            "-Dorg.slf4j.simpleLogger.log.org.apache.kafka.streams.processor.internals.StreamThread=info";

    /** With less, compacting a changelog of millions of keys takes many passes. */
    private static final String CLEANER = "log.cleaner.dedupe.buffer.size=" + (64 << 20);

    /** After a broker's restart, a rebalance can last this long. The default is five minutes. */
    private static final int REBALANCE_MILLIS = 60_000;

    record Layout(int brokers, int sentencePartitions, int batchPartitions, int instances, boolean staged) {}

    final Brokers brokers;
    final TestFeed feed;
    final List<Child> instances = new ArrayList<>();
    /** What instances said when they exited by themselves. */
    final List<String> exits = new ArrayList<>();

    /** Null until {@link #startTrainer}. */
    Trainer trainer;

    private final String name;
    private final Layout layout;
    private final int registryPort = Workspace.freePort();
    private final Admin admin;
    private RegistryServer registry;
    private String javaOptions = Batchfeed.JAVA_OPTIONS;

    /** @param kafkaSettings more lines for the config's {@code kafka:} */
    Rig(String name, Layout layout, Map<String, String> kafkaSettings) {
        this.name = name;
        this.layout = layout;
        brokers = new Brokers(name, layout.brokers(), "PLAINTEXT", CLEANER).awaitStarted();
        startRegistry();
        Map<String, Object> kafka = new TreeMap<>(Map.of(
                "transaction.timeout.ms",
                TIMEOUT.toMillis(),
                "default.api.timeout.ms",
                TIMEOUT.toMillis(),
                "request.timeout.ms",
                TIMEOUT.toMillis() / 2,
                "session.timeout.ms",
                TIMEOUT.toMillis() / 2,
                "max.poll.interval.ms",
                REBALANCE_MILLIS,
                "client.id",
                "campaign",
                "state.dir",
                stateFolder()));
        kafka.putAll(kafkaSettings);
        feed = new TestFeed(name, keys(WINDOW_SENTENCES, 1024, kafka), endpoints());
        admin = Admin.create(Map.of(
                "bootstrap.servers",
                brokers.bootstrap(),
                "enable.metrics.push",
                false,
                "default.api.timeout.ms",
                120_000));
        if (layout.staged()) {
            get(admin.createTopics(StagedTraffic.inputs(name).stream()
                            .map(topic -> new NewTopic(topic, INPUT_PARTITIONS, (short) layout.brokers()))
                            .toList())
                    .all());
        }
        IntStream.range(0, layout.instances()).forEach(instance -> startInstance());
        awaitReady();
    }

    /** Goes on with one instance that is set up for a long run: the usual sizes, long timeouts, and the optimizing compiler. */
    void restartForSpeed() {
        List.copyOf(instances).forEach(this::stop);
        feed.configure(
                keys(16_384, 4096, Map.of("max.poll.interval.ms", REBALANCE_MILLIS, "state.dir", stateFolder())));
        javaOptions = Batchfeed.JAVA_OPTIONS + " -XX:TieredStopAtLevel=4";
        startInstance();
        awaitReady();
    }

    void startTrainer() {
        trainer = new Trainer(name, endpoints());
    }

    /** The cluster, without the feed's short timeouts. */
    Cluster cluster() {
        return new TestFeed(name + "-observer", TestFeed.PLAIN, endpoints()).cluster();
    }

    Path stateFolder() {
        return Workspace.folder(name + "/state");
    }

    Child startInstance() {
        Child instance = feed.command(
                Map.of("BATCHFEED_JAVA_OPTS", javaOptions + " " + STATE_LOG, "BATCHFEED_LOG", "warn"), "run");
        instances.add(instance);
        return instance;
    }

    void kill(Child instance) {
        instances.remove(instance);
        instance.kill();
    }

    void stop(Child instance) {
        instances.remove(instance);
        assertThat(instance.stop()).as("the status after SIGTERM").isZero();
    }

    void startRegistry() {
        registry = RegistryServer.start(Workspace.folder(name).resolve("schemas.json"), registryPort);
    }

    void stopRegistry() {
        registry.close();
    }

    void awaitReady() {
        awaitSupervised("ready instances", () -> instances.stream().allMatch(Child::isReady));
    }

    /** Waits until new batches are committed. */
    void awaitBatches() {
        long before = batchOffsets(IsolationLevel.READ_UNCOMMITTED);
        awaitSupervised("new batches", () -> batchOffsets(IsolationLevel.READ_COMMITTED) > before);
    }

    /** Returns the moment that batches are written and not yet committed; false if no such moment was caught. */
    boolean awaitUncommittedBatches() {
        Instant end = Instant.now().plusSeconds(5);
        while (Instant.now().isBefore(end)) {
            if (batchOffsets(IsolationLevel.READ_UNCOMMITTED) > batchOffsets(IsolationLevel.READ_COMMITTED)) {
                return true;
            }
            pass(Duration.ofMillis(2));
        }
        return false;
    }

    /** Does what Kafka does to a group that has been empty for a week. */
    void deleteGroup() {
        await("an empty group")
                .atMost(Child.PATIENCE)
                .ignoreExceptions()
                .untilAsserted(() -> get(
                        admin.deleteConsumerGroups(List.of(name + ".batchfeed")).all()));
    }

    boolean hasOpenWindow() {
        return !OpenWindows.read(cluster(), feed.config()).isEmpty();
    }

    List<String> openTransactions() {
        ListTransactionsOptions open = new ListTransactionsOptions()
                .filterStates(List.of(
                        TransactionState.ONGOING, TransactionState.PREPARE_COMMIT, TransactionState.PREPARE_ABORT));
        // A new client, because one that has lost a broker can fail this call with "Unexpected key set".
        try (Admin fresh = cluster().admin()) {
            return get(fresh.listTransactions(open).all()).stream()
                    .map(TransactionListing::transactionalId)
                    .toList();
        }
    }

    boolean replicasInSync() {
        return get(admin.describeTopics(get(admin.listTopics(new ListTopicsOptions().listInternal(true))
                                .names()))
                        .allTopicNames())
                .values()
                .stream()
                .flatMap(topic -> topic.partitions().stream())
                .allMatch(partition -> partition.isr().size() == layout.brokers());
    }

    /** Waits as a supervisor would, starting a new instance for each that exits. */
    void awaitSupervised(String what, BooleanSupplier condition) {
        await(what)
                .atMost(Child.PATIENCE)
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(200))
                .until(() -> {
                    supervise();
                    return condition.getAsBoolean();
                });
    }

    void supervise() {
        if (trainer != null) {
            trainer.supervise();
        }
        for (Child instance : List.copyOf(instances)) {
            if (!instance.isAlive()) {
                assertThat(instance.awaitExit())
                        .as("the status of an instance that gave up")
                        .isEqualTo(1);
                exits.add(instance.err()
                        .lines()
                        .filter(line -> line.startsWith("batchfeed:"))
                        .reduce("", (earlier, later) -> later));
                instances.remove(instance);
                startInstance();
            }
        }
    }

    static void pass(Duration time) {
        long end = System.nanoTime() + time.toNanos();
        for (long left = time.toNanos(); left > 0; left = end - System.nanoTime()) {
            LockSupport.parkNanos(left);
        }
    }

    private Endpoints endpoints() {
        return new Endpoints(brokers.bootstrap(), registry.url());
    }

    private String keys(int windowSentences, int maxTokens, Map<String, Object> kafka) {
        String settings = kafka.entrySet().stream()
                .map(entry -> entry.getKey() + ": '" + entry.getValue() + "'")
                .collect(Collectors.joining(", ", "{", "}"));
        return """
                task: classification
                labels: %s
                overflow: reject
                window: {sentences: %d, max-wait: %s, leftover: carry}
                batch: {max-tokens: %d}
                topics: {sentence-partitions: %d, batch-partitions: %d}
                kafka: %s
                """.formatted(
                                Traffic.LABELS,
                                windowSentences,
                                MAX_WAIT,
                                maxTokens,
                                layout.sentencePartitions(),
                                layout.batchPartitions(),
                                settings)
                + (layout.staged() ? StagedTraffic.keys(name) : "");
    }

    private long batchOffsets(IsolationLevel level) {
        Map<TopicPartition, OffsetSpec> latest = IntStream.range(0, layout.batchPartitions())
                .boxed()
                .collect(Collectors.toMap(
                        partition -> new TopicPartition(name + ".batches", partition),
                        partition -> OffsetSpec.latest()));
        return get(admin.listOffsets(latest, new ListOffsetsOptions(level)).all()).values().stream()
                .mapToLong(end -> end.offset())
                .sum();
    }

    private static <T> T get(KafkaFuture<T> call) {
        return call.toCompletionStage().toCompletableFuture().join();
    }

    void killAll() {
        if (trainer != null) {
            trainer.close();
        }
        instances.forEach(Child::close);
        brokers.close();
    }

    @Override
    public void close() {
        killAll();
        admin.close(Duration.ZERO);
        registry.close();
    }
}
