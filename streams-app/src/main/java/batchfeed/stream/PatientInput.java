package batchfeed.stream;

import batchfeed.config.FeedConfig;
import batchfeed.error.Wording;
import batchfeed.protocol.HeaderText;
import batchfeed.protocol.Item;
import batchfeed.protocol.Marker;
import batchfeed.protocol.Retry;
import batchfeed.record.BadSentence;
import batchfeed.record.Body;
import batchfeed.record.Origin;
import batchfeed.record.Reason;
import batchfeed.record.Rejected;
import batchfeed.registry.RegistryClient;
import batchfeed.registry.RegistryUnavailable;
import batchfeed.registry.SentenceDecoder;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decodes a posted record. While the registry is down it waits, because an outage says nothing about the record. */
final class PatientInput {
    private static final Logger LOG = LoggerFactory.getLogger(PatientInput.class);
    private static final long RETRY_MILLIS = 500;

    private static final ObjectMapper JSON = new ObjectMapper();

    private record Input(SentenceDecoder decoder, @Nullable String source) {}

    private final String feed;
    private final String batchesTopicId;
    private final SentenceDecoder ownDecoder;
    private final Map<String, Input> inputs = new HashMap<>();
    private final CountDownLatch stopped = new CountDownLatch(1);
    private final AtomicInteger waiting = new AtomicInteger();

    PatientInput(FeedConfig config, RegistryClient registry, String batchesTopicId) {
        this.feed = config.name();
        this.batchesTopicId = batchesTopicId;
        this.ownDecoder = new SentenceDecoder(config, registry);
        config.stages()
                .inputs()
                .forEach(input -> inputs.put(
                        input.topic(), new Input(new SentenceDecoder(config, input, registry), input.source())));
    }

    Item read(ConsumerRecord<byte[], byte[]> record) {
        Input input = inputs.get(record.topic());
        Origin origin = new Origin(input == null ? null : record.topic(), record.partition(), record.offset());
        byte[] value = record.value();
        try {
            Marker marker = value == null || value.length == 0 ? Marker.of(record.headers()) : null;
            if (marker != null) {
                // An input may be another feed's sentences, and its markers are that feed's.
                return input == null ? marked(marker, record) : new Item.Skipped();
            }
            Retry retry = Retry.of(record.headers());
            if (retry != null && !retry.batchesTopicId().equals(batchesTopicId)) {
                return new Item.Skipped();
            }
            Body body = canonical(input == null ? ownDecoder : input.decoder(), value, record.headers());
            if (input != null && input.source() != null) {
                body = Body.of(
                        body.sentence().toBuilder().source(input.source()).build());
            }
            return new Item.Posted(origin, body, retry == null ? null : retry.rejected());
        } catch (BadSentence fault) {
            return new Item.Refused(Rejected.unreadable(fault, origin, value == null ? new byte[0] : value));
        }
    }

    private Item marked(Marker marker, ConsumerRecord<byte[], byte[]> record) {
        if (marker == Marker.FLUSH || marker == Marker.END) {
            return new Item.Marked(marker, record.partition());
        }
        if (!HeaderText.of(record.headers(), Marker.FEED_HEADER).equals(feed)) {
            return new Item.Skipped();
        }
        return marker == Marker.MIX
                ? new Item.Marked(
                        marker,
                        record.partition(),
                        shares(record, Marker.SHARES_HEADER),
                        shares(record, Marker.CONFIGURED_HEADER))
                : new Item.Marked(marker, record.partition());
    }

    private static Map<String, Double> shares(ConsumerRecord<byte[], byte[]> record, String header) {
        Map<String, Double> shares = new TreeMap<>();
        try {
            JSON.readTree(HeaderText.of(record.headers(), header))
                    .properties()
                    .forEach(
                            share -> shares.put(share.getKey(), share.getValue().asDouble(Double.NaN)));
        } catch (JsonProcessingException e) {
            throw new BadSentence(Reason.UNDECODABLE, "the marker's " + header + " header is not JSON");
        }
        return shares;
    }

    private Body canonical(SentenceDecoder decoder, byte @Nullable [] value, Headers headers) {
        if (value == null) {
            throw new BadSentence(
                    Reason.UNDECODABLE, "the record has no value, and no " + Marker.HEADER + " header of flush or end");
        }
        try {
            return decoder.canonical(value, headers);
        } catch (RegistryUnavailable outage) {
            LOG.warn(
                    "sentences wait until the registry answers: {}",
                    Wording.printable(String.valueOf(outage.getMessage())));
            waiting.incrementAndGet();
            try {
                return retry(decoder, value, headers, outage);
            } finally {
                waiting.decrementAndGet();
            }
        }
    }

    boolean isWaiting() {
        return waiting.get() > 0;
    }

    /** Ends any wait with the outage's exception, so that the feed can stop. */
    void stop() {
        stopped.countDown();
    }

    private Body retry(SentenceDecoder decoder, byte[] value, Headers headers, RegistryUnavailable outage) {
        try {
            while (!stopped.await(RETRY_MILLIS, TimeUnit.MILLISECONDS)) {
                try {
                    Body body = decoder.canonical(value, headers);
                    LOG.info("the registry answers again");
                    return body;
                } catch (RegistryUnavailable still) {
                    LOG.debug("still no registry", still);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        throw outage;
    }
}
