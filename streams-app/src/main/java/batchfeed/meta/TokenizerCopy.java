package batchfeed.meta;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.config.Topics;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import batchfeed.record.Limits;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.zip.GZIPOutputStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** Keeps the feed's tokenizer in a topic, from which a trainer on any machine gets exactly that one. */
public record TokenizerCopy(Cluster cluster, Topics topics) {
    private static final String DIGEST_KEY = "digest";

    /** Writes it, unless the topic ends with this digest. */
    public void publish(String digest, Supplier<JsonNode> tokenizer) {
        byte[] wanted = digest.getBytes(UTF_8);
        AtomicBoolean isThere = new AtomicBoolean();
        try (TopicScan scan = new TopicScan(cluster)) {
            scan.last(
                    new TopicPartition(topics.tokenizer(), 0),
                    1,
                    record -> isThere.set(Arrays.equals(record.value(), wanted)));
        }
        if (isThere.get()) {
            return;
        }
        byte[] packed = gzipped(tokenizer.get());
        try (KafkaProducer<byte[], byte[]> producer = MetaTopic.producer(cluster)) {
            for (int start = 0; start < packed.length; start += Limits.PACK_BYTES) {
                byte[] part = Arrays.copyOfRange(packed, start, Math.min(packed.length, start + Limits.PACK_BYTES));
                write(producer, String.valueOf(start / Limits.PACK_BYTES), part);
            }
            write(producer, DIGEST_KEY, wanted);
        }
    }

    private void write(KafkaProducer<byte[], byte[]> producer, String key, byte[] value) {
        cluster.await(
                producer.send(new ProducerRecord<>(topics.tokenizer(), 0, key.getBytes(UTF_8), value)),
                "write " + topics.tokenizer());
    }

    private static byte[] gzipped(JsonNode json) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (GZIPOutputStream out = new GZIPOutputStream(bytes)) {
            new ObjectMapper().writeValue(out, json);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }
}
