package batchfeed.corpus;

import batchfeed.config.Settings;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the user has said of the columns of tables and of files that have a word a line.
 *
 * @param names those of a table that has no header; else empty
 * @param quotes whether quotation marks in a table quote, rather than being text
 * @param sentenceColumn the name of the column that tells the sentence, in a table that has a word in each row
 * @param wordColumn a column's number from 1
 * @param tagColumn a column's number from 1, or its name in CoNLL-U
 * @param comments whether every {@code #} line above a column file's sentence is a comment
 */
public record ColumnOptions(
        List<String> names,
        boolean quotes,
        @Nullable String sentenceColumn,
        @Nullable String wordColumn,
        @Nullable String tagColumn,
        boolean comments) {
    public static final ColumnOptions USUAL = new ColumnOptions(List.of(), true, null, null, null, false);

    /** From a file's entry in the config, whose keys are named after the options. */
    public static ColumnOptions read(Settings file) {
        return new ColumnOptions(
                file.get("columns").strings(),
                !file.get("no-quotes").bool(false),
                file.get("sentence-column").optional(Settings::string),
                file.get("word-column").optional(Settings::string),
                null,
                file.get("comments").bool(false));
    }
}
