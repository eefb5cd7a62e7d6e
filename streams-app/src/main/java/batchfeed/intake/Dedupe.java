package batchfeed.intake;

import static java.util.Objects.requireNonNullElse;

import batchfeed.config.FeedConfig;
import batchfeed.config.Stages;
import batchfeed.primitive.Digest;
import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;
import batchfeed.record.Body;
import batchfeed.record.Field;
import batchfeed.record.Forgotten;
import batchfeed.record.Origin;
import batchfeed.record.Sentence;
import batchfeed.store.Space;
import batchfeed.store.Store;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Remembers a digest of each sentence and its epoch, with where and when it was seen, and the names that {@code forget} goes by. */
final class Dedupe {
    private static final int DIGEST_BYTES = 16;

    private final Store store;
    private final Expiry expiry;
    private final long within;
    private final boolean normalized;
    private final Set<Field<?>> compared;
    private final List<String> columns;
    private final MessageDigest sha = Digest.sha256();

    /** With the stage off, it only lets its memory expire. */
    Dedupe(FeedConfig config, Store store) {
        this.store = store;
        Stages.Dedupe settings = config.stages().dedupe();
        expiry = new Expiry(store, Space.SEEN_TIMES);
        within = settings == null ? 0 : settings.within().toMillis();
        normalized = settings != null && settings.match() == Stages.Match.NORMALIZED;
        compared = new LinkedHashSet<>(config.rules().read());
        columns = config.columns();
    }

    /** Where an equal sentence was posted; if nowhere, this one is remembered. */
    @Nullable
    Origin earlierThan(Candidate sentence, long now, Forgotten forgotten) {
        byte[] key = key(sentence);
        byte[] stored = store.get(key);
        if (stored != null) {
            AvroInput in = new AvroInput(stored, 0);
            long seenAt = in.number();
            Origin earlier = Origin.read(in);
            String id = in.atEnd() ? null : in.optionalString();
            String source = in.atEnd() ? null : in.optionalString();
            if (now - seenAt < within
                    && !earlier.equals(sentence.posted().retried())
                    && !forgotten.has(earlier, id, source)) {
                return earlier;
            }
        }
        store.put(
                key,
                sentence.origin()
                        .writeTo(new AvroOutput(64).number(now))
                        .optionalString(sentence.sentence().id())
                        .optionalString(sentence.sentence().source())
                        .toBytes());
        expiry.add(now, key);
        return null;
    }

    /** Or a correction back to this form would be lost. */
    void forget(Candidate sentence) {
        byte[] key = key(sentence);
        byte[] stored = store.get(key);
        if (stored != null) {
            AvroInput in = new AvroInput(stored, 0);
            in.number();
            if (Origin.read(in).equals(sentence.origin())) {
                store.put(key, null);
            }
        }
    }

    long due() {
        return expiry.due(within);
    }

    void expireOldest() {
        expiry.takeOldest((key, time) -> {
            byte[] stored = store.get(key);
            if (stored != null && new AvroInput(stored, 0).number() <= time) {
                store.put(key, null);
            }
        });
    }

    void save() {
        expiry.save();
    }

    private byte[] key(Candidate candidate) {
        Sentence sentence = Candidate.comparable(candidate.sentence(), compared);
        AvroOutput content = new AvroOutput(256).number(candidate.epoch());
        columns.forEach(column ->
                content.decimal(requireNonNullElse(candidate.sentence().number(column), Double.NaN)));
        if (normalized) {
            for (Field<?> field : compared) {
                List<String> texts = sentence.texts(field);
                if (field.type().isJson() || field.type() == Field.Type.TEXTS) { // It matters which one has a word.
                    texts.forEach(text -> addWords(content, List.of(text)));
                } else {
                    addWords(content, texts);
                }
            }
            sentence = sentence.withTexts(text -> "");
        }
        sha.update(content.toBytes());
        return Space.SEEN
                .key()
                .raw(Arrays.copyOf(sha.digest(Body.of(sentence).bytes()), DIGEST_BYTES))
                .toBytes();
    }

    private static void addWords(AvroOutput content, List<String> texts) {
        long[] words = WordHashes.of(texts);
        // Texts without words, such as two different emoji, have only their characters to go by.
        content.longs(words).array(words.length == 0 ? texts : List.of(), content::string);
    }
}
