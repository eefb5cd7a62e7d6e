package batchfeed.stream;

import batchfeed.error.Wording;
import batchfeed.protocol.Marker;
import batchfeed.record.BadSentence;
import batchfeed.record.Reason;
import batchfeed.registry.RegistryUnavailable;
import batchfeed.registry.SentenceDecoder;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decodes a posted record. While the registry is down it waits, because an outage says nothing about the record. */
final class PatientInput {
    private static final Logger LOG = LoggerFactory.getLogger(PatientInput.class);
    private static final long RETRY_MILLIS = 500;

    private final SentenceDecoder decoder;
    private final CountDownLatch stopped = new CountDownLatch(1);
    private final AtomicInteger waiting = new AtomicInteger();

    PatientInput(SentenceDecoder decoder) {
        this.decoder = decoder;
    }

    /** @throws BadSentence if the record is no sentence */
    byte[] canonical(byte @Nullable [] value) {
        if (value == null) {
            throw new BadSentence(
                    Reason.UNDECODABLE, "the record has no value, and no " + Marker.HEADER + " header of flush or end");
        }
        try {
            return decoder.canonical(value);
        } catch (RegistryUnavailable outage) {
            LOG.warn(
                    "sentences wait until the registry answers: {}",
                    Wording.printable(String.valueOf(outage.getMessage())));
            waiting.incrementAndGet();
            try {
                return retry(value, outage);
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

    private byte[] retry(byte[] value, RegistryUnavailable outage) {
        try {
            while (!stopped.await(RETRY_MILLIS, TimeUnit.MILLISECONDS)) {
                try {
                    byte[] body = decoder.canonical(value);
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
