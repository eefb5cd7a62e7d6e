package batchfeed.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.config.FeedConfig;
import batchfeed.record.BadSentence;
import batchfeed.record.Body;
import batchfeed.record.JsonTree;
import batchfeed.record.Reason;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceAvro;
import batchfeed.record.SentenceJson;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;

/** Turns what a producer posted, in any form that the config's {@code input} allows, into one form. Thread-safe. */
public final class SentenceDecoder {
    private static final char BYTE_ORDER_MARK = '\uFEFF';

    private final FeedConfig.Input input;
    private final Set<String> wanted;
    private final SentenceJson fields;
    private final WriterSchemas writers;

    /** For the feed's sentences topic. */
    public SentenceDecoder(FeedConfig config, RegistryClient registry) {
        this(config, config.input(), config.fields(), registry);
    }

    /** @param names the topic's own names for the fields */
    public SentenceDecoder(
            FeedConfig config, FeedConfig.Input input, Map<String, String> names, RegistryClient registry) {
        this.input = input;
        fields = new SentenceJson(field -> SentenceJson.nameIn(names, field), config::reads, config.columns());
        wanted = fields.keys();
        writers = new WriterSchemas(registry::schema, System::nanoTime);
    }

    /**
     * One that was written under our own schema is not validated here.
     *
     * @throws BadSentence if the record is no sentence
     * @throws RegistryUnavailable if that cannot be told yet
     */
    public Body canonical(byte[] recordValue) {
        // Confluent's JSON Schema serializer frames its JSON too.
        int start = input != FeedConfig.Input.TEXT && WireFormat.isFramed(recordValue) ? WireFormat.HEADER_BYTES : 0;
        SentenceAvro.checkSize(recordValue.length - start);
        return switch (input) {
            case AVRO -> fromAvro(recordValue);
            case JSON -> Body.of(fields.read(JsonTree.parse(text(recordValue, start))));
            case TEXT ->
                Body.of(Sentence.builder()
                        .text(text(recordValue, start).toString())
                        .build());
        };
    }

    private Body fromAvro(byte[] value) {
        if (!WireFormat.isFramed(value)) {
            throw new BadSentence(
                    Reason.UNDECODABLE,
                    "the record is not Avro in Confluent's wire format; to post without Avro, set 'input: json' or 'input: text'");
        }
        WriterSchemas.Writer writer = writers.get(WireFormat.schemaId(value));
        return writer.version() > 0
                ? new Body(writer.version(), Arrays.copyOfRange(value, WireFormat.HEADER_BYTES, value.length))
                : Body.of(fields.read(ForeignRecord.read(writer.schema(), value, wanted)));
    }

    private static CharBuffer text(byte[] value, int start) {
        try {
            CharBuffer text = UTF_8.newDecoder().decode(ByteBuffer.wrap(value, start, value.length - start));
            return text.hasRemaining() && text.get(0) == BYTE_ORDER_MARK ? text.position(1) : text;
        } catch (CharacterCodingException e) {
            throw new BadSentence(Reason.UNDECODABLE, "the record is not UTF-8");
        }
    }
}
