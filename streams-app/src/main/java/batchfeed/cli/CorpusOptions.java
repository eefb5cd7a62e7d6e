package batchfeed.cli;

import batchfeed.config.FeedConfig;
import batchfeed.corpus.ColumnOptions;
import batchfeed.corpus.Corpus;
import batchfeed.corpus.CorpusFile;
import batchfeed.corpus.Format;
import batchfeed.corpus.Order;
import batchfeed.corpus.ReadSettings;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.record.Sentence;
import batchfeed.terminal.Terminal;
import batchfeed.text.TextFile;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The files that {@code post}, {@code preview} and {@code vocab} read, and how they read them. */
final class CorpusOptions {
    @Parameters(
            paramLabel = "FILE",
            description = "Corpus files, maybe compressed, or folders of them; - is standard input.")
    private List<Path> files = new ArrayList<>();

    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            description =
                    "text, jsonl, json, parquet, csv, tsv, conllu, conll or fasttext. Default: by each file's extension, else text.")
    private @Nullable Format format;

    @Option(
            names = "--field",
            paramLabel = "FIELD=NAME",
            description =
                    "Take a sentence's field from the column or key NAME, as in text=sentence1, or join several, as in 'text={title}\\n{body}'.")
    private List<String> fields = new ArrayList<>();

    @Option(
            names = "--columns",
            paramLabel = "NAMES",
            description = "The columns of a table with no header, as in label,text.")
    private @Nullable String columnNames;

    @Option(
            names = "--sentence-column",
            paramLabel = "NAME",
            description = "The table has a word in each row, and a sentence starts where this column changes.")
    private @Nullable String sentenceColumn;

    @Option(names = "--word-column", paramLabel = "N", description = "The column of conll's words. Default: 1.")
    private @Nullable String wordColumn;

    @Option(names = "--comments", description = "In conll, every # line above a sentence is a comment.")
    private boolean comments;

    @Option(
            names = "--tag-column",
            paramLabel = "N",
            description =
                    "The column of the tags, from 1, or its name in conllu. Default: conll's last, conllu's upos.")
    private @Nullable String tagColumn;

    @Option(names = "--no-quotes", description = "Quotation marks in csv and tsv are text like any other.")
    private boolean noQuotes;

    @Option(names = "--target", paramLabel = "FILE", description = "A text file's targets, line by line; one per FILE.")
    private List<Path> targets = new ArrayList<>();

    @Option(names = "--alignment", paramLabel = "FILE", description = "A text file's word links; one per FILE.")
    private List<Path> alignments = new ArrayList<>();

    @Option(
            names = "--source",
            paramLabel = "NAME",
            description = "The corpus name that picks the transforms; one for all, or one per FILE.")
    private List<String> sources = new ArrayList<>();

    @Option(names = "--skip-bad", description = "List malformed lines and continue, rather than stop.")
    private boolean skipBad;

    @Option(names = "--interleave", description = "Take a sentence from each file in turn.")
    private boolean interleave;

    @Option(
            names = "--weights",
            paramLabel = "N",
            split = ",",
            description =
                    "Take this many, or this share, from each file in turn, starting a finished file again, until --count.")
    private List<BigDecimal> weights = new ArrayList<>();

    @Option(names = "--count", paramLabel = "N", description = "End each epoch after this many sentences.")
    private long count = Order.UNLIMITED;

    @Option(names = "--epochs", paramLabel = "N", description = "Read everything N times, or 'forever'. Default: 1.")
    private String epochs = "1";

    @Option(names = "--shuffle", description = "Shuffle, differently in each epoch.")
    private boolean shuffle;

    @Option(names = "--seed", paramLabel = "N", description = "Of --shuffle. Default: 0.")
    private long seed;

    /** Checks the files against the config's task, if there is one, and then reads every epoch. */
    void read(@Nullable FeedConfig config, Consumer<Sentence> sentences, Runnable epochEnd) {
        if (files.isEmpty()) {
            throw new UsageError("name a corpus file, or - for standard input");
        }
        checkedCorpus(config).read(sentences, epochEnd, Terminal::tell);
    }

    boolean isEndless() {
        return order().epochs() == Order.UNLIMITED;
    }

    boolean hasFiles() {
        return !files.isEmpty();
    }

    Corpus checkedCorpus(@Nullable FeedConfig config) {
        ReadSettings.Wanted wanted = config == null ? ReadSettings.Wanted.WITHOUT_FEED : ReadSettings.Wanted.by(config);
        ReadSettings settings = new ReadSettings(fieldNames(wanted.columns()), columnOptions(), skipBad, wanted);
        Order order = order();
        Corpus corpus = new Corpus(corpusFiles(), settings, order);
        List<Format> formats = corpus.files().stream().map(CorpusFile::format).toList();
        require(
                fields.isEmpty()
                        || formats.stream().anyMatch(Format::namesFields)
                        || (formats.contains(Format.TEXT) && settings.fields().equals(Map.of("words", "text"))),
                "--field is for jsonl, json, parquet, csv and tsv; if the file is one of those, add --format");
        require(
                tagColumn == null || formats.stream().anyMatch(Format::hasWordPerLine),
                "--tag-column is for conll and conllu; if the file has a word a line, add --format conll");
        require(
                (wordColumn == null && !comments) || formats.contains(Format.CONLL),
                "--word-column and --comments are for conll; if the file has a word a line, add --format conll");
        require(
                (columnNames == null && sentenceColumn == null)
                        || formats.stream().anyMatch(Format::isTable),
                "--columns and --sentence-column are for csv and tsv; if the file is one of those, add --format");
        require(
                !corpus.isStream() || (order.epochs() == 1 && weights.isEmpty()),
                "--epochs and --weights read the input again, which standard input and pipes do not allow; save it to a file");
        corpus.check();
        if (config != null) {
            noteUnknownSources(config.sources().keySet());
        }
        return corpus;
    }

    private ColumnOptions columnOptions() {
        List<String> names = columnNames == null
                ? List.of()
                : Stream.of(columnNames.split(",", -1)).map(String::strip).toList();
        return new ColumnOptions(names, !noQuotes, sentenceColumn, wordColumn, tagColumn, comments);
    }

    private void noteUnknownSources(Set<String> known) {
        for (String source : new LinkedHashSet<>(sources)) {
            if (!known.isEmpty() && !known.contains(source) && !known.contains("default")) {
                Terminal.tell("the config has no transforms for the source " + Wording.quote(source) + "; "
                        + Wording.suggest(source, known));
            }
        }
    }

    private List<CorpusFile> corpusFiles() {
        requireOnePerFile("--target", targets);
        requireOnePerFile("--alignment", alignments);
        requireOnePerFile("--source", sources.size() == 1 ? List.of() : sources);
        List<CorpusFile> result = new ArrayList<>();
        for (int i = 0; i < files.size(); i++) {
            CorpusFile file = new CorpusFile(
                    files.get(i),
                    format,
                    targets.isEmpty() ? null : targets.get(i),
                    alignments.isEmpty() ? null : alignments.get(i),
                    sources.isEmpty() ? null : sources.get(Math.min(i, sources.size() - 1)));
            require(
                    file.format() == Format.TEXT || file.paths().size() == 1,
                    "--target and --alignment go with text files; if " + file.path() + " is one, add --format text");
            result.add(file);
        }
        List<Path> paths =
                result.stream().flatMap(file -> file.paths().stream()).toList();
        require(
                Collections.frequency(paths, TextFile.STANDARD_INPUT) <= 1,
                "standard input (-) can be named only once");
        return result;
    }

    private Map<String, String> fieldNames(List<String> columns) {
        Map<String, String> names = new LinkedHashMap<>();
        for (String pair : fields) {
            String[] parts = pair.split("=", 2);
            require(
                    parts.length == 2,
                    "--field takes FIELD=NAME, as in text=sentence1, and got " + Wording.quote(pair));
            String field = columns.contains(parts[0].strip())
                    ? parts[0].strip()
                    : parts[0].strip().toLowerCase(Locale.ROOT);
            require(
                    Sentence.FIELDS.contains(field) || columns.contains(field),
                    "--field: a sentence has no field " + Wording.quote(parts[0]) + "; before the = goes one of "
                            + String.join(", ", Sentence.FIELDS));
            require(names.put(field, parts[1]) == null, "--field names " + field + " twice");
        }
        return names;
    }

    private Order order() {
        long epochCount = epochs.equalsIgnoreCase("forever") ? Order.UNLIMITED : NumberUtils.toLong(epochs);
        require(epochCount > 0, "--epochs takes a number from 1, or 'forever', and got " + Wording.quote(epochs));
        require(count > 0, "--count must be at least 1");
        requireOnePerFile("--weights", weights);
        require(
                weights.isEmpty() || count != Order.UNLIMITED,
                "--weights starts finished files again, so add --count N to say when to stop");
        return new Order(interleave || !weights.isEmpty(), Order.turns(weights), count, epochCount, shuffle, seed);
    }

    private void requireOnePerFile(String option, List<?> values) {
        require(
                values.isEmpty() || values.size() == files.size(),
                option + " has " + Wording.count(values.size(), "value") + " for " + Wording.count(files.size(), "file")
                        + "; give one for each file, in the same order");
    }

    private static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new UsageError(otherwise);
        }
    }
}
