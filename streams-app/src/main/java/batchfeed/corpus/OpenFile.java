package batchfeed.corpus;

import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.parquet.ParquetRows;
import batchfeed.record.BadSentence;
import batchfeed.record.Body;
import batchfeed.record.Limits;
import batchfeed.record.Sentence;
import batchfeed.record.Utf8List;
import batchfeed.text.BadLine;
import batchfeed.text.LineReader;
import batchfeed.text.Rows;
import batchfeed.text.TextFile;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One pass over a corpus file, in any format. It refuses a file whose first records do not serve the task. */
final class OpenFile implements Sentences {
    private static final int RECORDS_INSPECTED = 1000;
    private static final int CHARACTERS_INSPECTED = 16_000_000;
    // A character takes up to three bytes, and a word up to two more.
    private static final int SURELY_SMALL = Math.min(Limits.SENTENCE_BYTES / 8, Limits.SENTENCE_WORDS);

    /** Hears of a malformed record, and of its place among the file's records. Throws to stop the reading. */
    interface BadLines {
        void found(long place, BadLine bad);
    }

    private final CorpusFile file;
    private final ReadSettings settings;
    private final BadLines badLines;
    private final Consumer<String> notices;
    private final String name;
    private final List<LineReader> sides = new ArrayList<>();
    private final List<Runnable> closers = new ArrayList<>();
    private final SentenceReader reader;
    private final Deque<Supplier<Sentence>> inspected = new ArrayDeque<>();
    private long place;

    OpenFile(CorpusFile file, ReadSettings settings, BadLines badLines, Consumer<String> notices) {
        this.file = file;
        this.settings = settings;
        this.badLines = badLines;
        this.notices = notices;
        this.name = TextFile.nameOf(file.path());
        try {
            Rows rows = openRows();
            reader = rows == null ? openSentences() : new RowReader(file, name, rows, settings, notices);
            if (!(rows instanceof Table table && table.isJudgedByHeader())) {
                inspect();
            }
        } catch (Failure e) {
            close();
            throw e;
        }
    }

    /** Null for a format whose values have no names. */
    private @Nullable Rows openRows() {
        return switch (file.format()) {
            case JSONL -> new JsonLines(openLines());
            case JSON -> JsonArray.open(file.path(), openLines());
            case CSV, TSV -> new Table(openLines(), file.format(), settings, notices);
            case PARQUET -> {
                ParquetRows rows = new ParquetRows(file.path(), settings.keys());
                closers.add(rows::close);
                yield rows;
            }
            case TEXT, CONLLU, CONLL, FASTTEXT -> null;
        };
    }

    private SentenceReader openSentences() {
        LineReader lines = openLines();
        if (file.format() == Format.CONLLU || (file.format() == Format.CONLL && ConlluReader.namesColumns(lines))) {
            return new ConlluReader(lines, settings);
        }
        if (file.format() == Format.CONLL) {
            return new ConllReader(lines, settings, notices);
        }
        return file.format() == Format.FASTTEXT
                ? new FastTextReader(lines, settings)
                : new TextReader(file, sides, settings);
    }

    private LineReader openLines() {
        for (Path path : file.paths()) {
            LineReader side = new LineReader(path);
            sides.add(side);
            closers.add(side::close);
        }
        if (file.namedFormat() == null || file.format().namesFields()) {
            Lookalikes.check(file, sides.get(0).firstAhead(), notices);
        }
        return sides.get(0);
    }

    /** Refuses now, in place of reading the sentences, whatever would otherwise be refused halfway. */
    void checkOnly() {
        if (reader instanceof TextReader parallel && sides.size() > 1) {
            parallel.checkLengths();
        }
    }

    @Override
    public @Nullable Sentence next() {
        while (true) {
            place++;
            try {
                Sentence sentence =
                        inspected.isEmpty() ? read() : inspected.remove().get();
                if (sentence == null && place == 1) {
                    notices.accept(name + " has no sentences");
                }
                return sentence;
            } catch (BadLine bad) {
                badLines.found(place, bad);
            }
        }
    }

    @Override
    public void close() {
        closers.forEach(Runnable::run);
    }

    private @Nullable Sentence read() {
        Sentence sentence = reader.next();
        if (sentence == null) {
            return null;
        }
        if (file.source() != null) {
            sentence = sentence.toBuilder().source(file.source()).build();
        }
        if (roughLength(sentence, true) > SURELY_SMALL) {
            try {
                Body.of(sentence);
            } catch (BadSentence tooLarge) {
                throw reader.bad(tooLarge.getMessage());
            }
        }
        return sentence;
    }

    /** Reads ahead only until every wanted field has been seen, so that a slow stream is not held up. */
    private void inspect() {
        Set<String> seen = new HashSet<>();
        List<String> mapped =
                file.format().namesFields() && !file.format().isTable() ? settings.mappedFields() : List.of();
        long characters = 0;
        int sentences = 0;
        while (inspected.size() < RECORDS_INSPECTED
                && characters < CHARACTERS_INSPECTED
                && !(settings.missingFrom(seen).isEmpty()
                        && (file.isStream()
                                || settings.isHalf(seen)
                                || (seen.containsAll(mapped) && unseenParts().isEmpty())))
                && !(sentences > 0 && file.format() == Format.TEXT)) {
            try {
                Sentence sentence = read();
                if (sentence == null) {
                    break;
                }
                inspected.add(() -> sentence);
                sentences++;
                characters += roughLength(sentence, false);
                settings.names().stream()
                        .filter(field -> settings.isIn(sentence, field))
                        .forEach(seen::add);
            } catch (BadLine bad) {
                if (!settings.skipBad() && !settings.missingFrom(seen).isEmpty()) {
                    // It may be the very cause of the missing fields.
                    badLines.found(inspected.size() + 1L, bad);
                }
                inspected.add(() -> {
                    throw bad;
                });
            }
        }
        if (settings.isHalf(seen)) {
            settings.noteHalves(name, seen, notices);
        } else if (sentences > 0) {
            judge(seen, mapped);
        }
    }

    private Set<String> unseenParts() {
        return reader instanceof RowReader rows ? rows.unseenParts() : Set.of();
    }

    private void judge(Set<String> seen, List<String> mapped) {
        if (!unseenParts().isEmpty()) {
            refuse(seen, FieldAdvice.some(unseenParts()) + " to join; correct the name in braces");
        }
        List<String> missing = Stream.concat(settings.missingFrom(seen).stream(), mapped.stream())
                .filter(field -> !seen.contains(field))
                .distinct()
                .toList();
        if (!missing.isEmpty()) {
            refuse(seen, String.join(" or ", missing) + "; " + reader.adviceOn(missing));
        }
    }

    /** A stream was not read far enough to be sure of more than its first record. */
    private void refuse(Set<String> seen, String lacking) {
        String message = name + ": its first records have no " + lacking;
        if (!file.isStream() || !settings.missingFrom(seen).isEmpty()) {
            throw new UsageError(message);
        }
        notices.accept(message + " if that is a mistake");
    }

    /** In characters; or, if {@code bytesWillDo}, in bytes where those are quicker to count. */
    private static long roughLength(Sentence sentence, boolean bytesWillDo) {
        long length = 0;
        for (Object value : sentence.values()) {
            length += value == null ? 0 : lengthOfValue(value, bytesWillDo);
        }
        return length;
    }

    private static long lengthOfValue(@Nullable Object value, boolean bytesWillDo) {
        if (value instanceof String text) {
            return text.length() + 1L;
        }
        if (value instanceof Sentence.Segment segment) {
            return segment.text().length() + 1L;
        }
        if (bytesWillDo && value instanceof Utf8List items) {
            return items.span() + items.size() + 1L;
        }
        long length = value == null ? 0 : 1;
        if (value instanceof List<?> items) {
            for (Object item : items) {
                length += lengthOfValue(item, bytesWillDo);
            }
        }
        return length;
    }
}
