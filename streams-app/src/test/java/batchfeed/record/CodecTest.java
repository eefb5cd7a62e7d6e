package batchfeed.record;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.Feeds;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CodecTest {
    private static final Sentence PLAIN = Feeds.sentence("""
            {'id': 'a', 'source': 'b', 'text': 'é🙂\\uFFFD', 'text_pair': '', 'words': ['x', 'y'], 'label': 1.50, 'tags': [], 'heads': [2, 0],
             'relations': ['r', 's'], 'target': 't', 'alignment': '0-0', 'segments': [{'text': 'u', 'train': true}], 'template_applied': true, 'weight': 0.25, 'labels': ['a', 'b'], 'score': -1.5}""");
    private static final Sentence CHAT =
            Feeds.sentence("{'messages': [{'role': 'user', 'content': 'é'}], 'tools': [{'name': 'f'}]}");
    private static final Sentence FULL = PLAIN.mergedWith(CHAT).toBuilder()
            .set(Field.CHOSEN, "c")
            .set(Field.REJECTED, "r")
            .set(Field.NEGATIVES, List.of("n", "m"))
            .set(Field.TARGET_MESSAGES, "[{\"role\":\"assistant\",\"content\":\"t\"}]")
            .set(Field.CHOSEN_MESSAGES, "[{\"role\":\"assistant\",\"content\":\"c\"}]")
            .set(Field.REJECTED_MESSAGES, "[{\"role\":\"assistant\",\"content\":\"r\"}]")
            .build();

    @Test
    void aSentenceIsWhatAvroItselfWrites() throws IOException {
        byte[] body = SentenceAvro.encode(FULL);
        GenericRecord record = roundTrip(Schemas.SENTENCE, body);
        assertThat(record.get("label").toString()).isEqualTo("1.50");
        assertThat(record.get("heads")).isEqualTo(List.of(2, 0));
        assertThat(SentenceAvro.decode(body)).isEqualTo(FULL);
        assertThat(Feeds.sentence(SentenceJson.write(PLAIN))).isEqualTo(PLAIN);
        assertThat(Feeds.sentence(SentenceJson.write(CHAT))).isEqualTo(CHAT);
    }

    @Test
    void theTableOfFieldsIsEachVersionsSchema() {
        for (int version = 1; version <= Schemas.VERSION; version++) {
            int known = version;
            assertThat(Schemas.of(version).sentence().getFields())
                    .map(Schema.Field::name)
                    .isEqualTo(Field.ALL.stream()
                            .filter(field -> field.since() <= known)
                            .map(Field::name)
                            .toList());
        }
        assertThat(FULL.values()).doesNotContainNull();
    }

    @Test
    void aSentenceWithNoLaterFieldHasTheBytesOfTheFirstRelease() throws IOException {
        Sentence early = FULL.only(Field::isAlwaysTaken);
        Body body = Body.of(early);

        assertThat(body.version()).isOne();
        roundTrip(Schemas.of(1).sentence(), body.bytes());
        assertThat(body.sentence()).isEqualTo(early);
        assertThatThrownBy(() -> new Body(1, SentenceAvro.encode(FULL)).sentence())
                .hasMessageContaining("bytes follow");
    }

    @Test
    void aBatchIsWhatAvroItselfWrites() throws IOException {
        Batch batch = new Batch(
                "f",
                List.of(new Tensor("t", Dtype.INT8, new int[] {2, 1}, new byte[] {1, 0})),
                Map.of("words", List.of(List.of("a"), List.of())),
                Arrays.asList("a", null),
                new int[] {1, 2},
                new long[] {3, 1L << 40},
                new int[] {0, 4},
                new int[] {5, 6},
                7,
                8,
                9,
                Arrays.asList(null, "news"),
                List.of(false, true),
                Arrays.asList("topic", null),
                10);
        byte[] body = new AvroOutput(1)
                .number(300)
                .raw(BatchAvro.encodeUnnumbered(batch))
                .toBytes();
        assertThat(roundTrip(Schemas.BATCH, body).toString())
                .startsWith("{\"number\": 300, \"fingerprint\": \"f\"")
                .contains(
                        "\"ids\": [\"a\", null], \"partitions\": [1, 2], \"offsets\": [3, 1099511627776], \"parts\": [0, 4], \"lengths\": [5, 6], \"padding\": 7, \"truncated\": 8, \"target_count\": 9, ");
        assertThat(BatchAvro.decode(body, 0, Schemas.VERSION).batch())
                .usingRecursiveComparison()
                .isEqualTo(batch);
    }

    @Test
    void aRejectIsWhatAvroItselfWrites() throws IOException {
        BadSentence fault = new BadSentence(Reason.BAD_HEAD, "why");
        byte[] body = Rejected.of(fault, new Origin(null, 1, 2), FULL).encode();
        assertThat(roundTrip(Schemas.REJECTED, body).get("code").toString()).isEqualTo("bad-head");
        assertThat(Rejected.decode(body, 0, Schemas.VERSION).sentence()).isEqualTo(FULL);
        assertThat(Rejected.decode(
                                Rejected.unreadable(fault, new Origin(null, 1, 2), new byte[100_000])
                                        .encode(),
                                0,
                                Schemas.VERSION)
                        .raw())
                .hasSize(Limits.RAW_COPY_BYTES);
    }

    @Test
    void damagedBytesAreRejectedAndNeverCrash() {
        Random random = new Random(1);
        int rejected = 0;
        for (int i = 0; i < 20_000; i++) {
            byte[] body = SentenceAvro.encode(FULL);
            body[random.nextInt(body.length)] = (byte) random.nextInt();
            try {
                SentenceAvro.decode(body);
            } catch (BadSentence e) {
                rejected++;
            }
        }
        assertThat(rejected).isGreaterThan(10_000);
    }

    @Test
    void wordsInSeveralBlocksAreOneList() {
        AvroOutput body = new AvroOutput(1).raw(new byte[4]).number(1);
        body.number(1)
                .string("é".repeat(70))
                .number(-2)
                .number(3)
                .string("")
                .string("b")
                .number(1)
                .string("c")
                .number(0)
                .raw(new byte[7]);
        Sentence sentence = new Body(1, body.toBytes()).sentence();
        assertThat(sentence.words()).containsExactly("é".repeat(70), "", "b", "c");
        assertThat(SentenceAvro.encode(sentence))
                .isEqualTo(SentenceAvro.encode(
                        Sentence.builder().words(List.copyOf(sentence.words())).build()));
    }

    @Test
    void aCharacterSplitOverTwoWordsIsNotUtf8() {
        byte[] body = new AvroOutput(1)
                .raw(new byte[4])
                .number(1)
                .number(2)
                .bytes(new byte[] {(byte) 0xC3})
                .bytes(new byte[] {(byte) 0xA9})
                .number(0)
                .raw(new byte[7])
                .toBytes();
        assertThatThrownBy(() -> SentenceAvro.decode(body)).hasMessageContaining("not UTF-8");
    }

    @Test
    void aClaimedLengthIsNotAllocated() {
        byte[] hugeText =
                new AvroOutput(1).number(1).number(Integer.MAX_VALUE - 9).toBytes();
        byte[] hugeList = new AvroOutput(1)
                .raw(new byte[4])
                .number(1)
                .number(Long.MIN_VALUE)
                .number(1)
                .toBytes();
        assertThatThrownBy(() -> SentenceAvro.decode(hugeText)).hasMessageContaining("ends before");
        assertThatThrownBy(() -> SentenceAvro.decode(hugeList)).hasMessageContaining("claims more items");
    }

    @Test
    void notANumberIsAnAbsentField() {
        assertThat(Feeds.sentence("{'text': 'a', 'label': NaN, 'other': Infinity}"))
                .isEqualTo(Feeds.text("a"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'text': 'a\\ud83d b'} | half of a surrogate pair
            {'words': ['a', '\\ude42']} | half of a surrogate pair
            {'words': ['a', null]} | in place of text
            {'text': 'a'} {'text': 'b'} | more follows
            {'text': 'a', 'x': 1e9999999999} | exponent is out of range
            {'text': 'a', 'x': {'y': [1e-9999999999]}} | exponent is out of range
            {'text': ['a']} | in place of text
            {'words': 'a b'} | must be a list
            {'heads': [1.5]} | whole number
            {'segments': [{'text': 'a'}]} | must be like
            {'text': 'a', 'text': 'b'} | Duplicate field
            ['a'] | expected a JSON object
            """)
    void wrongJsonIsNamed(String json, String message) {
        assertThatThrownBy(() -> Feeds.sentence(json))
                .isInstanceOf(BadSentence.class)
                .hasMessageContaining(message);
    }

    @Test
    void sentencesPastTheLimitsAreRefused() {
        assertThatThrownBy(() -> SentenceAvro.encode(Feeds.text("a".repeat(Limits.SENTENCE_BYTES))))
                .hasMessageContaining("4,000,000");
        assertThatThrownBy(() -> SentenceAvro.encode(Sentence.builder()
                        .words(Collections.nCopies(Limits.SENTENCE_WORDS + 1, "a"))
                        .build()))
                .hasMessageContaining("500,000");
        assertThatThrownBy(() -> Feeds.sentence("[".repeat(100_000))).hasMessageContaining("deeper than 64");
    }

    @Test
    void theDocsListEveryReason() throws IOException {
        String docs = Files.readString(Path.of("../docs/topics.md"));
        assertThat(Reason.values()).allSatisfy(reason -> assertThat(docs).contains("| `" + reason.code() + "` |"));
    }

    private static GenericRecord roundTrip(Schema schema, byte[] body) throws IOException {
        GenericRecord record = new GenericDatumReader<GenericRecord>(schema)
                .read(null, DecoderFactory.get().binaryDecoder(body, null));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        BinaryEncoder encoder = EncoderFactory.get().directBinaryEncoder(bytes, null);
        new GenericDatumWriter<GenericRecord>(schema).write(record, encoder);
        assertThat(bytes.toByteArray()).isEqualTo(body);
        return record;
    }
}
