package batchfeed.ernie;

import ai.djl.sentencepiece.SpProcessor;
import ai.djl.sentencepiece.SpTokenizer;
import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.tokenize.Djl;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/** A SentencePiece model, run by the real library. Safe on many threads. */
public final class SentencePieceModel {
    static {
        Djl.keepOffline();
    }

    private final byte[] file;
    private final SpProcessor processor;

    private SentencePieceModel(byte[] file) {
        this.file = file;
        this.processor = new SpTokenizer(file).getProcessor();
    }

    /** @throws UsageError if the file is missing or no model */
    public static SentencePieceModel load(Path path) {
        try {
            return new SentencePieceModel(Files.readAllBytes(path));
        } catch (IOException e) {
            throw new UsageError(path + ": " + Failure.describe(e), e);
        } catch (RuntimeException e) {
            throw new UsageError(path + ": not a SentencePiece model; give the .model file that spm_train wrote", e);
        }
    }

    /** The text's pieces; an unknown one is written as it stood in the text. */
    public String[] pieces(String text) {
        return processor.tokenize(text);
    }

    int[] ids(String text) {
        return processor.encode(text);
    }

    /** Every piece, in the order of its id. */
    List<String> allPieces() {
        return IntStream.range(0, countPieces()).mapToObj(processor::getToken).toList();
    }

    byte[] file() {
        return file;
    }

    /** DJL does not tell the size, and an id past it crashes. The pieces are the protobuf's leading field 1. */
    private int countPieces() {
        int count = 0;
        int at = 0;
        while (at < file.length && file[at++] == 0x0A) {
            int length = 0;
            int shift = 0;
            do {
                length |= (file[at] & 0x7F) << shift;
                shift += 7;
            } while (file[at++] < 0);
            at += length;
            count++;
        }
        return count;
    }
}
