package batchfeed.kafka;

import batchfeed.admin.FeedTopics;
import batchfeed.config.FeedConfig;
import batchfeed.local.LocalStack;
import batchfeed.meta.FeedDescription;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.apache.commons.io.FileUtils;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** One real broker for all unit tests; each test uses a feed name of its own. */
public final class SharedBroker {
    /** Marks the tests that use it, which {@code bin/test --quick} leaves out. */
    public static final String TAG = "broker";

    private static final Path FOLDER = folder();
    private static final LocalStack STACK = LocalStack.start(FOLDER.resolve("data"), 0, 0);

    private SharedBroker() {}

    public static FeedConfig config(String name, String keys) {
        return Configs.named(FOLDER, name, keys);
    }

    public static Cluster cluster(FeedConfig config) {
        return new Cluster(STACK.bootstrap(), STACK.registryUrl(), config);
    }

    public static FeedDescription provision(FeedConfig config) {
        return FeedTopics.provision(cluster(config), config, "encoding", List.of("a"), "print");
    }

    public static <T> T admin(Function<Admin, Future<T>> call) {
        Cluster cluster = cluster(config("admin", ""));
        try (Admin admin = cluster.admin()) {
            return cluster.await(call.apply(admin), "prepare the test");
        }
    }

    public static void send(List<ProducerRecord<byte[], byte[]>> records) {
        Cluster cluster = cluster(config("producer", ""));
        try (KafkaProducer<byte[], byte[]> producer =
                new KafkaProducer<>(cluster.clientSettings(), new ByteArraySerializer(), new ByteArraySerializer())) {
            records.stream().map(producer::send).toList().forEach(sent -> cluster.await(sent, "prepare the test"));
        }
    }

    private static Path folder() {
        try {
            Path folder = Path.of("target", "shared-broker");
            FileUtils.deleteDirectory(folder.toFile());
            return Files.createDirectories(folder);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
