package batchfeed.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.config.Stages;
import batchfeed.protobuf.ProtoInput;
import batchfeed.protobuf.ProtoRecord;
import batchfeed.protobuf.ProtoType;
import batchfeed.record.BadSentence;
import batchfeed.record.Body;
import batchfeed.record.Field;
import batchfeed.record.JsonTree;
import batchfeed.record.Reason;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceAvro;
import batchfeed.record.SentenceJson;
import batchfeed.record.SideJson;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/** Turns what a producer posted, in any form that the config's {@code input} allows, into one form. Thread-safe. */
public final class SentenceDecoder {
    private static final char BYTE_ORDER_MARK = '\uFEFF';

    private final FeedConfig.Input input;
    private final Set<String> wanted;
    private final SentenceJson fields;
    private final WriterSchemas writers;
    // The one list that says something by being empty.
    private final @Nullable String labelsName;

    /** For the feed's sentences topic. */
    public SentenceDecoder(FeedConfig config, RegistryClient registry) {
        this(config, config.input(), config.fields(), config.topics().sentences() + "-value", registry);
    }

    /** For one of the config's {@code inputs}. */
    public SentenceDecoder(FeedConfig config, Stages.InputTopic topic, RegistryClient registry) {
        this(
                config,
                topic.input(),
                topic.fields(),
                topic.context() == null ? topic.topic() + "-value" : Contexts.prefix(topic.context()),
                registry);
    }

    private SentenceDecoder(
            FeedConfig config,
            FeedConfig.Input input,
            Map<String, String> names,
            String subject,
            RegistryClient registry) {
        this.input = input;
        Function<String, @Nullable String> nameOf = field -> SentenceJson.nameIn(names, field);
        fields = new SentenceJson(nameOf, config::reads, config.columns(), SideJson.of(nameOf, config::takes));
        wanted = fields.keys();
        writers = new WriterSchemas(id -> registry.schema(id, subject), System::nanoTime);
        labelsName = config.reads(Field.LABELS.name()) ? SentenceJson.nameIn(names, Field.LABELS.name()) : null;
    }

    /**
     * One that was written under our own schema is not validated here.
     *
     * @param headers the record's, which may name its schema
     * @throws BadSentence if the record is no sentence
     * @throws RegistryUnavailable if that cannot be told yet
     */
    public Body canonical(byte[] value, Headers headers) {
        return switch (input) {
            case AVRO, PROTOBUF, JSON_SCHEMA -> registered(value, Frame.of(value, headers));
            // What a JSON Schema serializer wrote is JSON too, after its id.
            case JSON -> fromJson(value, WireFormat.isFramed(value) ? WireFormat.HEADER_BYTES : 0);
            case TEXT ->
                Body.of(Sentence.builder().text(text(value, 0).toString()).build());
        };
    }

    private Body registered(byte[] value, @Nullable Frame frame) {
        int start = frame == null ? 0 : frame.bodyStart();
        SentenceAvro.checkSize(value.length - start);
        if (frame == null) {
            throw new BadSentence(
                    Reason.UNDECODABLE,
                    "the record names no schema, as 'input: " + Settings.nameOf(input)
                            + "' needs it to in Confluent's wire format; to post without a registry, set 'input: json' or 'input: text'");
        }
        WriterSchema writer = writers.get(frame.id());
        // Whatever the input, since posts and retries are written so.
        if (writer instanceof WriterSchema.Avro own && own.version() > 0) {
            return new Body(own.version(), Arrays.copyOfRange(value, start, value.length));
        }
        if (writer.type().input != input) {
            throw new BadSentence(
                    Reason.UNDECODABLE,
                    "schema " + frame.id() + " is " + writer.type().title + ", but the topic has 'input: "
                            + Settings.nameOf(input) + "'; set 'input: " + Settings.nameOf(writer.type().input)
                            + "', or check that the producer uses the same registry and context");
        }
        if (writer instanceof WriterSchema.Avro avro) {
            return Body.of(fields.read(ForeignRecord.read(avro.schema(), value, start, wanted)));
        }
        if (writer instanceof WriterSchema.Protobuf protobuf) {
            ProtoInput indexes = new ProtoInput(frame.bytes(), frame.idEnd());
            ProtoType message = protobuf.schema().message(indexes);
            return Body.of(fields.read(ProtoRecord.read(
                    message, value, frame.isHeader() ? 0 : indexes.position(), wanted::contains, labelsName)));
        }
        return fromJson(value, start);
    }

    private Body fromJson(byte[] value, int start) {
        return Body.of(fields.read(JsonTree.parse(text(value, start))));
    }

    private static CharBuffer text(byte[] value, int start) {
        SentenceAvro.checkSize(value.length - start);
        try {
            CharBuffer text = UTF_8.newDecoder().decode(ByteBuffer.wrap(value, start, value.length - start));
            return text.hasRemaining() && text.get(0) == BYTE_ORDER_MARK ? text.position(1) : text;
        } catch (CharacterCodingException e) {
            throw new BadSentence(Reason.UNDECODABLE, "the record is not UTF-8");
        }
    }
}
