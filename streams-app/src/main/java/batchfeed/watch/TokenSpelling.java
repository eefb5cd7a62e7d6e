package batchfeed.watch;

import batchfeed.task.Task;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/** Finds what the ids of a task's input stand for. */
final class TokenSpelling {
    private TokenSpelling() {}

    /** One for each id that a token has. */
    static List<IntFunction<String>> of(Task task) {
        return task.layout().spellings().entrySet().stream()
                .filter(tensor -> tensor.getKey().matches(".*input_ids|word_id|src"))
                .min(Map.Entry.comparingByKey())
                .map(Map.Entry::getValue)
                .orElse(List.of(id -> "#" + id));
    }
}
