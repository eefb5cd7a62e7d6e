package batchfeed.drift;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.Arrays;

/**
 * What the {@link Detector} needs of some sentences, in their order. For each it lists the length, the counts of its
 * tokens and of its labels, and then those. They stay plain ints, since encoding them as Avro's numbers took a fifth of the watching.
 */
public final class Sample {
    public static final int MOST_LABELS = 16;

    private static final int MOST_TOKENS = 32;

    static final int HEAD = 3;
    static final int LONGEST_SENTENCE = HEAD + MOST_TOKENS + MOST_LABELS;

    private int[] values;
    private int size;
    private int sentences;

    public Sample() {
        values = new int[LONGEST_SENTENCE];
    }

    /** Takes all that is left of the bytes. */
    public Sample(ByteBuffer bytes) {
        IntBuffer ints = bytes.order(ByteOrder.LITTLE_ENDIAN).asIntBuffer();
        sentences = ints.get();
        size = ints.remaining();
        values = new int[size];
        ints.get(values);
    }

    /**
     * @param ids {@code depth} for each token, of which the first is watched
     * @param labels the first {@code labelCount} are the sentence's, at most {@link #MOST_LABELS}
     */
    public void add(int length, int[] ids, int depth, int[] labels, int labelCount) {
        if (size + LONGEST_SENTENCE > values.length) {
            values = Arrays.copyOf(values, 2 * size + LONGEST_SENTENCE);
        }
        int tokens = ids.length / depth;
        int taken = Math.min(tokens, MOST_TOKENS);
        int start = size + HEAD;
        values[size] = length;
        values[size + 1] = taken;
        values[size + 2] = labelCount;
        if (taken == ids.length) {
            System.arraycopy(ids, 0, values, start, taken);
        } else {
            // Spread evenly, since long texts often begin alike. With both ends, which are special tokens.
            long gaps = Math.max(tokens, MOST_TOKENS) - 1L;
            for (int i = 0; i < taken; i++) {
                values[start + i] = ids[(int) (i * gaps / (MOST_TOKENS - 1)) * depth];
            }
        }
        System.arraycopy(labels, 0, values, start + taken, labelCount);
        size = start + taken + labelCount;
        sentences++;
    }

    public int sentences() {
        return sentences;
    }

    public int bytes() {
        return (1 + size) * Integer.BYTES;
    }

    public void writeTo(ByteBuffer out) {
        out.order(ByteOrder.LITTLE_ENDIAN).asIntBuffer().put(sentences).put(values, 0, size);
    }

    public void clear() {
        size = 0;
        sentences = 0;
    }

    int[] values() {
        return values;
    }
}
