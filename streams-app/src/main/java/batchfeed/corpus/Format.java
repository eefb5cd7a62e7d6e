package batchfeed.corpus;

import batchfeed.text.Packing;
import java.nio.file.Path;
import java.util.Locale;
import org.apache.commons.io.FilenameUtils;
import org.apache.commons.lang3.Strings;

/** The kinds of corpus file. */
public enum Format {
    TEXT,
    JSONL,
    JSON,
    PARQUET,
    CSV,
    TSV,
    CONLLU,
    CONLL,
    FASTTEXT;

    /** The format that a file's extension stands for, looking past {@code .gz} and the {@code .txt} of {@code .conll.txt}. */
    public static Format of(Path file) {
        String name = Packing.plainName(file).toLowerCase(Locale.ROOT);
        return switch (FilenameUtils.getExtension(Strings.CS.removeEnd(name, ".txt"))) {
            case "jsonl", "ndjson" -> JSONL;
            case "json" -> JSON;
            case "parquet" -> PARQUET;
            case "csv" -> CSV;
            case "tsv" -> TSV;
            case "conllu", "conllup" -> CONLLU;
            case "conll", "bio", "iob", "iob2" -> CONLL;
            default -> TEXT;
        };
    }

    /** Whether a file of this format has names of its own for the fields. */
    public boolean namesFields() {
        return this == JSONL || this == JSON || this == PARQUET || isTable();
    }

    public boolean isTable() {
        return this == CSV || this == TSV;
    }

    public boolean hasWordPerLine() {
        return this == CONLLU || this == CONLL;
    }
}
