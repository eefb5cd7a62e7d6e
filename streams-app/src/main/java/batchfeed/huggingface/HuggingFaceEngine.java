package batchfeed.huggingface;

import batchfeed.primitive.IntList;
import batchfeed.tokenize.Engine;
import batchfeed.tokenize.NativeCalls;
import batchfeed.tokenize.Step;
import batchfeed.tokenize.UnigramBreaks;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A Hugging Face tokenizer. The native library gives the offsets, and the ids that the steps in Java decline to. */
final class HuggingFaceEngine implements Engine {
    private final NativeTokenizer tokenizer;
    private final PipelineTraits traits;
    private final Step inJava;
    private final @Nullable UnigramBreaks breaks;

    HuggingFaceEngine(NativeTokenizer tokenizer, PipelineTraits traits, Step inJava, @Nullable UnigramBreaks breaks) {
        this.tokenizer = tokenizer;
        this.traits = traits;
        this.inJava = inJava;
        this.breaks = breaks;
    }

    @Override
    public int[] ids(String text) {
        int[] ids = idsInJava(text);
        return ids != null ? ids : tokenizer.ids(text);
    }

    @Override
    public Step inJava() {
        return inJava;
    }

    @Override
    public int[][] idsOfEach(List<String> texts) {
        int[][] ids = new int[texts.size()][];
        IntList places = new IntList();
        List<String> others = new ArrayList<>();
        for (int i = 0; i < ids.length; i++) {
            int[] found = idsInJava(texts.get(i));
            if (found != null) {
                ids[i] = found;
            } else {
                places.add(i);
                others.add(texts.get(i));
            }
        }
        int[][] rest = tokenizer.idsOfEach(others);
        int next = 0;
        for (int place : places.toArray()) {
            ids[place] = rest[next++];
        }
        return ids;
    }

    @Override
    public Located locate(String text) {
        return tokenizer.locate(text);
    }

    @Override
    public boolean repeatable() {
        return traits.repeatable();
    }

    @Override
    public boolean splitsAtSpaces() {
        return traits.splitsAtSpaces();
    }

    @Override
    public int mostBytes() {
        return NativeCalls.MOST_BYTES;
    }

    @Override
    public boolean breaksBetween(int left, int right) {
        return breaks == null || breaks.between(left, right);
    }

    @Override
    public String asWord(String word) {
        boolean bare = !traits.byteLevel()
                || word.isEmpty()
                || word.startsWith(" ")
                || traits.addedTokens().contains(word);
        return bare ? word : " " + word;
    }

    private int @Nullable [] idsInJava(String text) {
        return inJava.ids(text.toCharArray(), 0, text.length());
    }
}
