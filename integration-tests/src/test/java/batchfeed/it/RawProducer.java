package batchfeed.it;

import batchfeed.kafka.Cluster;
import batchfeed.protocol.Marker;
import batchfeed.record.Schemas;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceAvro;
import batchfeed.registry.WireFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;

/** Posts to a feed as any Kafka producer might, without the post command. */
final class RawProducer implements AutoCloseable {
    private final Cluster cluster;
    private final String topic;
    private final KafkaProducer<byte[], byte[]> producer;
    private final List<Future<RecordMetadata>> sent = new ArrayList<>();
    private final boolean transactional;
    private int schemaId;

    RawProducer(TestFeed feed) {
        this(feed, false);
    }

    /** @param transactional whether all up to the first {@link #flush} is one transaction */
    RawProducer(TestFeed feed, boolean transactional) {
        this.transactional = transactional;
        cluster = feed.cluster();
        topic = feed.config().topics().sentences();
        producer = cluster.producer(
                Map.of("max.request.size", 8_000_000), transactional ? Map.of("transactional.id", topic) : Map.of());
        if (transactional) {
            producer.initTransactions();
            producer.beginTransaction();
        }
    }

    /** Posts a short sentence under each id. */
    RawProducer sentences(List<String> ids) {
        ids.forEach(id -> sentence(
                Sentence.builder().id(id).text("this is sentence " + id).build(), null));
        return this;
    }

    RawProducer sentence(Sentence sentence, Long timestamp) {
        if (schemaId == 0) {
            schemaId = cluster.registry().register(topic + "-value", Schemas.SENTENCE);
        }
        return send(new ProducerRecord<>(
                topic, null, timestamp, null, WireFormat.frame(schemaId, SentenceAvro.encode(sentence))));
    }

    RawProducer value(byte[] value) {
        return send(new ProducerRecord<>(topic, value));
    }

    RawProducer marker(Marker marker) {
        for (int partition = 0; partition < producer.partitionsFor(topic).size(); partition++) {
            ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(topic, partition, null, null);
            marker.addTo(record.headers());
            send(record);
        }
        return this;
    }

    /** Returns when the broker has everything. */
    RawProducer flush() {
        producer.flush();
        sent.forEach(one -> cluster.await(one, "post"));
        sent.clear();
        if (transactional) {
            producer.commitTransaction();
        }
        return this;
    }

    static List<String> ids(String prefix, int count) {
        return IntStream.range(0, count).mapToObj(i -> prefix + i).toList();
    }

    private RawProducer send(ProducerRecord<byte[], byte[]> record) {
        sent.add(producer.send(record));
        return this;
    }

    @Override
    public void close() {
        producer.close();
    }
}
