package batchfeed.task;

import batchfeed.primitive.IntList;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToIntFunction;

/**
 * Tensor rows that are padded together, where a sentence gives several: the two answers of a preference, or the anchors
 * of an embedding batch. The sentence is still one {@link Example}, which is sorted, budgeted and forgotten as a whole.
 */
public interface Side {
    /** A sentence's own tensor rows, each an example on the token axis. */
    Column<List<Example>> ROWS = new Column<>();

    /** What people call each of a sentence's rows on this side. */
    List<String> names();

    /** Every sentence's first row, then every sentence's second. None if these sentences lack the side. */
    List<Example> rows(List<Example> sentences);

    /** No row is longer than this, given the sentences' greatest extent on each axis. */
    int longest(ToIntFunction<Axis> extents);

    /** The most tokens that a sentence adds to these rows. */
    int tokens(Example sentence);

    /** Some of each sentence's {@link #ROWS}, from {@code first} on. */
    record Own(Axis axis, int first, List<String> names) implements Side {
        Own(int first, String... names) {
            this(new Axis(false), first, List.of(names));
        }

        /** A sentence that has a row for each name of these sides. Its ids, which drift is watched in, are all the rows'. */
        static Example sentence(List<Own> sides, List<Example> rows) {
            IntList ids = new IntList();
            rows.forEach(row -> ids.addAll(row.column(Column.IDS)));
            Example sentence = new Example(Axis.TOKENS, ids.size())
                    .with(Column.IDS, ids.toArray())
                    .with(ROWS, rows)
                    .targets(1)
                    .truncated(rows.stream().anyMatch(Example::truncated));
            for (Own side : sides) {
                sentence.extent(
                        side.axis,
                        side.of(sentence).stream()
                                .mapToInt(Example::length)
                                .max()
                                .orElseThrow());
            }
            return sentence;
        }

        @Override
        public List<Example> rows(List<Example> sentences) {
            List<Example> rows = new ArrayList<>();
            for (int block = 0; block < of(sentences.get(0)).size(); block++) {
                for (Example sentence : sentences) {
                    rows.add(of(sentence).get(block));
                }
            }
            return rows;
        }

        @Override
        public int longest(ToIntFunction<Axis> extents) {
            return extents.applyAsInt(axis);
        }

        @Override
        public int tokens(Example sentence) {
            int tokens = 0;
            for (Example row : of(sentence)) {
                tokens += row.length();
            }
            return tokens;
        }

        private List<Example> of(Example sentence) {
            List<Example> all = sentence.column(ROWS);
            return first < all.size() ? all.subList(first, first + names.size()) : List.of();
        }
    }
}
