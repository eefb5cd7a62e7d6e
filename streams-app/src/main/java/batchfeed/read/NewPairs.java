package batchfeed.read;

import batchfeed.meta.RowLayout.Mismatch;
import batchfeed.record.Batch;
import batchfeed.record.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Pairs the prompts and answers of the rows that stay anew, so that no {@code KL_} row keeps a forgotten answer. */
final class NewPairs {
    /** A batch's ids, the mask of their tokens, and that of their answers. */
    private record Rows(Tensor ids, Tensor real, Tensor answer) {
        static Rows of(Batch batch, List<String> names) {
            List<Tensor> three =
                    names.stream().map(name -> batch.tensor(name).orElseThrow()).toList();
            return new Rows(three.get(0), three.get(1), three.get(2));
        }

        /** @param marks how many of the two masks mark the places: 0 for padding, 1 for the prompt, 2 for the answer */
        int[] part(int row, int marks) {
            int width = ids.shape()[1];
            return IntStream.range(row * width, (row + 1) * width)
                    .filter(place -> real.integerAt(place) + answer.integerAt(place) == marks)
                    .map(place -> (int) ids.integerAt(place))
                    .toArray();
        }
    }

    private NewPairs() {}

    /** The mismatched tensors of the kept rows; none if the batch has none. */
    static List<Tensor> of(Batch batch, int[] kept, Mismatch mismatch) {
        if (batch.tensor(mismatch.made().get(0)).isEmpty()) {
            return List.of();
        }
        Rows own = Rows.of(batch, mismatch.own());
        Rows old = Rows.of(batch, mismatch.made());
        int[][] prompts = new int[kept.length][];
        int[][] rows = new int[kept.length][];
        for (int row = 0; row < kept.length; row++) {
            int before = kept[Math.floorMod(row - 1, kept.length)];
            // Either copy of an answer may have been cut.
            int[] answer = own.part(before, 2);
            int[] lent = old.part((before + 1) % batch.rows(), 2);
            prompts[row] = own.part(kept[row], 1);
            rows[row] = IntStream.concat(
                            IntStream.of(prompts[row]), IntStream.of(lent.length > answer.length ? lent : answer))
                    .limit(Math.max(mismatch.longest(), prompts[row].length + 1))
                    .toArray();
        }
        int longest = Arrays.stream(rows).mapToInt(row -> row.length).max().orElseThrow();
        int width = (longest + mismatch.multiple() - 1) / mismatch.multiple() * mismatch.multiple();
        int[] ids = new int[kept.length * width];
        byte[] real = new byte[ids.length];
        byte[] answer = new byte[ids.length];
        Arrays.fill(ids, pad(batch, own, old));
        for (int row = 0; row < kept.length; row++) {
            int start = row * width;
            System.arraycopy(rows[row], 0, ids, start, rows[row].length);
            Arrays.fill(real, start, start + rows[row].length, (byte) 1);
            Arrays.fill(answer, start + prompts[row].length, start + rows[row].length, (byte) 1);
        }
        return List.of(
                Cuts.int32(old.ids().name(), shape(old.ids(), kept.length, width), IntStream.of(ids)),
                new Tensor(old.real().name(), old.real().dtype(), shape(old.real(), kept.length, width), real),
                new Tensor(old.answer().name(), old.answer().dtype(), shape(old.answer(), kept.length, width), answer));
    }

    /** A reader has no tokenizer. Where the batch shows no padding, any id will do under the mask. */
    private static int pad(Batch batch, Rows own, Rows old) {
        return IntStream.range(0, batch.rows())
                .flatMap(row -> IntStream.concat(IntStream.of(own.part(row, 0)), IntStream.of(old.part(row, 0))))
                .findFirst()
                .orElse(0);
    }

    private static int[] shape(Tensor like, int rows, int width) {
        int[] shape = like.shape().clone();
        shape[0] = rows;
        shape[1] = width;
        return shape;
    }
}
