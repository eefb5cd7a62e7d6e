package batchfeed.cli;

import batchfeed.corpus.Corpus;
import batchfeed.error.Wording;
import batchfeed.record.Field;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceJson;
import batchfeed.terminal.Terminal;
import java.util.List;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Prints a corpus as JSON Lines, and then what it holds. */
final class DryRun {
    private static final int SENTENCES_PER_FLUSH = 512;

    /** Ends the reading when nobody reads the output any more. */
    private static final class OutputClosed extends RuntimeException {}

    private final Corpus corpus;
    private final int sentencesPerFlush;
    private long sentences;
    private long words;
    private long targetWords;
    private long links;

    DryRun(Corpus corpus) {
        this.corpus = corpus;
        this.sentencesPerFlush = corpus.isStream() ? 1 : SENTENCES_PER_FLUSH;
    }

    void run() {
        try {
            corpus.read(this::print, () -> {}, Terminal::tell);
        } catch (OutputClosed e) {
            return;
        }
        if (Terminal.outputClosed()) {
            return;
        }
        Terminal.tell(Wording.count(sentences, "sentence") + ", " + Wording.count(words, "word")
                + (targetWords == 0 ? "" : ", " + Wording.count(targetWords, "target word"))
                + (links == 0 ? "" : ", " + Wording.count(links, "link")) + "; nothing was posted");
    }

    private void print(Sentence sentence) {
        Terminal.printJson(SentenceJson.write(sentence));
        List<String> split = sentence.words();
        words += split != null ? split.size() : wordsIn(sentence.text()) + wordsIn(sentence.textPair());
        if (sentence.segments() != null) {
            sentence.segments().forEach(segment -> words += wordsIn(segment.text()));
        }
        sentence.texts(Field.MESSAGES).forEach(text -> words += wordsIn(text));
        targetWords += wordsIn(sentence.target());
        links += wordsIn(sentence.alignment());
        if (++sentences % sentencesPerFlush == 0 && Terminal.outputClosed()) {
            throw new OutputClosed();
        }
    }

    private static int wordsIn(@Nullable String text) {
        return text == null ? 0 : StringUtils.split(text, ' ').length;
    }
}
