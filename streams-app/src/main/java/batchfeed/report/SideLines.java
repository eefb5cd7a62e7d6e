package batchfeed.report;

import batchfeed.record.Batch;
import batchfeed.record.Tensor;
import batchfeed.report.SpelledRow.Line;
import batchfeed.task.Layout;
import batchfeed.task.Output;
import batchfeed.task.Side;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The lines of a sentence that has several tensor rows. A prompt stands once, so that the answers are not pushed out of sight. */
final class SideLines {
    private SideLines() {}

    static List<Line> of(Layout layout, Batch batch, int sentence) {
        List<Line> lines = new ArrayList<>();
        for (Side side : layout.sides()) {
            Tensor ids = find(layout, batch, side, Output.Padded.class);
            Tensor real = find(layout, batch, side, Output.Mask.class);
            Tensor answer = find(layout, batch, side, Output.Ending.class);
            for (int block = 0; ids != null && block < side.names().size(); block++) {
                IntFunction<String> spelling = layout.spellings()
                        .getOrDefault(ids.name(), List.of(String::valueOf))
                        .get(0);
                int width = ids.shape()[1];
                int start = (block * batch.rows() + sentence) * width;
                int[] own = marked(real, start, width);
                int[] shown = answer == null ? own : marked(answer, start, width);
                if (answer != null && lines.isEmpty()) {
                    lines.add(new Line("prompt", 0, cells(ids, IntStream.range(own[0], shown[0]), spelling), 0));
                }
                lines.add(new Line(
                        side.names().get(block),
                        own[0] - start,
                        cells(ids, IntStream.of(shown), spelling),
                        start + width - own[0] - own.length));
            }
        }
        return lines;
    }

    private static @Nullable Tensor find(Layout layout, Batch batch, Side side, Class<? extends Output> kind) {
        return layout.outputs().stream()
                .filter(output -> output instanceof Output.Sided sided
                        && sided.side().equals(side)
                        && kind.isInstance(sided.each()))
                .findFirst()
                .flatMap(output -> batch.tensor(output.name()))
                .orElse(null);
    }

    private static int[] marked(@Nullable Tensor mask, int start, int width) {
        return IntStream.range(start, start + width)
                .filter(place -> mask == null || mask.integerAt(place) != 0)
                .toArray();
    }

    private static List<@Nullable String> cells(Tensor ids, IntStream places, IntFunction<String> spelling) {
        return places.<@Nullable String>mapToObj(place -> spelling.apply((int) ids.integerAt(place)))
                .toList();
    }
}
