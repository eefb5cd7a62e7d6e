package batchfeed.post;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import batchfeed.error.Failure;
import batchfeed.kafka.Cluster;
import batchfeed.meta.FeedDescription;
import batchfeed.record.Body;
import batchfeed.record.Field;
import batchfeed.record.Schemas;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceJson;
import batchfeed.registry.PostSubject;
import batchfeed.registry.WireFormat;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;

/** Writes a sentence in the form that the running feed reads. */
interface SentenceWriter {
    byte[] write(Sentence sentence);

    static SentenceWriter of(Cluster cluster, FeedDescription feed) {
        return switch (feed.input()) {
            case "json" ->
                sentence ->
                        SentenceJson.write(sentence, feed.fields()).toString().getBytes(UTF_8);
            case "text" -> SentenceWriter::text;
            default -> {
                String subject = PostSubject.of(feed.name(), feed.input()).orElseThrow();
                Map<Integer, Integer> ids = new ConcurrentHashMap<>();
                IntFunction<Integer> idOf = version -> ids.computeIfAbsent(
                        version,
                        unused -> cluster.registry()
                                .register(subject, Schemas.of(version).sentence()));
                // Now, so that a registry that refuses does so before anything is sent.
                var unusedId = idOf.apply(1);
                yield sentence -> {
                    Body body = Body.of(sentence);
                    return WireFormat.frame(idOf.apply(body.version()), body.bytes());
                };
            }
        };
    }

    private static byte[] text(Sentence sentence) {
        if (sentence.source() != null
                || sentence.textPair() != null
                || sentence.target() != null
                || sentence.segments() != null
                || sentence.get(Field.MESSAGES) != null) {
            throw new Failure("the feed has 'input: text', which cannot carry a sentence's source, text_pair, target"
                    + " or conversation; use 'input: json', or leave the field out as in --field target=");
        }
        return requireNonNullElse(sentence.text(), "").getBytes(UTF_8);
    }
}
