package batchfeed.drift;

import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;

/**
 * What the {@link Detector} needs of some sentences, in their order.
 *
 * @param bytes for each, in Avro's numbers: its length, then a count and that many tokens, and the same for labels
 */
public record Sample(int sentences, byte[] bytes) {
    /** Of a sentence's tokens, and of its labels. */
    public static final int MOST_IDS = 32;

    public void writeTo(AvroOutput out) {
        out.number(sentences).bytes(bytes);
    }

    public static Sample read(AvroInput in) {
        return new Sample(in.integer(), in.bytes());
    }

    public static final class Builder {
        private final AvroOutput out = new AvroOutput(1024);
        private int sentences;

        /**
         * @param ids {@code depth} for each token, of which the first is watched
         * @param labels the first {@code labelCount} are the sentence's, at most {@link #MOST_IDS}
         */
        public void add(int length, int[] ids, int depth, int[] labels, int labelCount) {
            sentences++;
            int tokens = ids.length / depth;
            out.number(length).number(Math.min(tokens, MOST_IDS));
            if (tokens <= MOST_IDS) {
                for (int place = 0; place < tokens; place++) {
                    out.number(ids[place * depth]);
                }
            } else {
                // Spread evenly, since long texts often begin alike. With both ends, which are special tokens.
                for (long taken = 0; taken < MOST_IDS; taken++) {
                    out.number(ids[(int) (taken * (tokens - 1) / (MOST_IDS - 1)) * depth]);
                }
            }
            out.number(labelCount);
            for (int i = 0; i < labelCount; i++) {
                out.number(labels[i]);
            }
        }

        public int sentences() {
            return sentences;
        }

        /** Leaves this empty. */
        public Sample take() {
            Sample sample = new Sample(sentences, out.toBytes());
            sentences = 0;
            out.clear();
            return sample;
        }
    }
}
