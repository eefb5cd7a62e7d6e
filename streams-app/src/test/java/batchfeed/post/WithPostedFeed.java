package batchfeed.post;

import static org.awaitility.Awaitility.await;

import batchfeed.admin.FeedTopics;
import batchfeed.config.FeedConfig;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.Configs;
import batchfeed.kafka.SharedBroker;
import batchfeed.kafka.TopicScan;
import batchfeed.protocol.Marker;
import batchfeed.protocol.Written;
import batchfeed.record.BadSentence;
import batchfeed.record.Origin;
import batchfeed.record.Reason;
import batchfeed.record.Rejected;
import batchfeed.record.Sentence;
import batchfeed.registry.SentenceDecoder;
import batchfeed.registry.WireFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** A feed's topics on a real broker, with no feed running: tests post to them, and read back what was committed. */
@Tag(SharedBroker.TAG)
abstract class WithPostedFeed {
    private static final AtomicInteger FEEDS = new AtomicInteger();

    @TempDir
    static Path folder;

    FeedConfig config;
    Cluster cluster;

    void feed(String yaml) {
        config = Configs.named(folder, "post" + FEEDS.incrementAndGet(), yaml);
        cluster = SharedBroker.cluster(config);
        FeedTopics.provision(cluster, config, "encoding", List.of(), "fingerprint");
    }

    void labelledFeed(String yaml) throws IOException {
        provision(yaml + "\nlabels: [a]", List.of("a"));
    }

    void provision(String yaml, List<String> labels) throws IOException {
        String name = "post" + FEEDS.incrementAndGet();
        config = FeedConfig.load(Files.writeString(
                folder.resolve(name + ".yaml"), "name: " + name + "\ntokenizer: {path: t.json}\n" + yaml));
        cluster = SharedBroker.cluster(config);
        FeedTopics.provision(cluster, config, "encoding", labels, "fingerprint");
    }

    static Sentence tagged(String text, String... tags) {
        return text(text).toBuilder().words(List.of(tags)).tags(List.of(tags)).build();
    }

    void reject(Reason reason, Sentence sentence) {
        reject(Rejected.of(new BadSentence(reason, "why"), new Origin(null, 0, 0), sentence));
    }

    static Sentence text(String text) {
        return Sentence.builder().text(text).build();
    }

    List<String> retryRejected() {
        List<String> notices = new ArrayList<>();
        Post post = new RejectedPost(cluster, config);
        post.run(null, notices::add);
        post.poster().close();
        return notices;
    }

    void reject(Rejected rejected) {
        try (KafkaProducer<byte[], byte[]> producer =
                new KafkaProducer<>(cluster.clientSettings(), new ByteArraySerializer(), new ByteArraySerializer())) {
            byte[] value = WireFormat.frame(1, rejected.encode());
            ProducerRecord<byte[], byte[]> record =
                    new ProducerRecord<>(config.topics().rejected(), value);
            Written.addVersion(record.headers());
            cluster.await(producer.send(record), "reject");
        }
    }

    /** The committed records, once no transaction is undecided. */
    List<ConsumerRecord<byte[], byte[]>> records() {
        List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
        try (Admin admin = cluster.admin();
                TopicScan scan = new TopicScan(cluster)) {
            await().until(() -> admin.listTransactions().all().get().stream()
                    .noneMatch(transaction -> transaction.state().name().startsWith("PREPARE")));
            scan.all(config.topics().sentences(), records::add);
        }
        return records;
    }

    List<String> texts() {
        return records().stream().map(this::textOf).toList();
    }

    String textOf(ConsumerRecord<byte[], byte[]> record) {
        return record.value() == null
                ? Marker.of(record.headers()).name()
                : new SentenceDecoder(config, cluster.registry())
                        .canonical(record.value(), record.headers())
                        .sentence()
                        .text();
    }
}
