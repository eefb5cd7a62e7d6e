package batchfeed.jinja;

import batchfeed.error.Wording;
import batchfeed.primitive.IntList;
import java.time.LocalDate;
import java.util.Map;

/** One rendering: its output, and its limits. Whatever takes time or memory is paid for in steps, before it is done. */
final class Run {
    private static final int MOST_STEPS = 10_000_000;
    private static final int DEEPEST = 400;
    private static final int LONGEST_OUTPUT = 8_000_000;
    private static final int CHARACTERS_PER_STEP = 8;
    private static final int STEPS_PER_ITEM = 4;

    final Map<String, Object> arguments;
    final LocalDate today;

    /** That of the statement which began last. */
    int line = 1;

    private final StringBuilder text = new StringBuilder();
    private final IntList generated = new IntList();
    private StringBuilder out = text;
    private long steps;
    private int depth;

    Run(Map<String, Object> arguments, LocalDate today) {
        this.arguments = arguments;
        this.today = today;
    }

    void enter() {
        spend(1);
        if (++depth > DEEPEST) {
            throw new TemplateError("it nests or recurses deeper than " + DEEPEST + " levels");
        }
    }

    void leave() {
        depth--;
    }

    void payForText(long characters) {
        spend(1 + characters / CHARACTERS_PER_STEP);
    }

    /** At worst, a search compares all of the part at every place. */
    void payForSearch(String whole, String part) {
        payForText(whole.length() * (1L + part.length() / 32));
    }

    void payForItems(long count) {
        spend(count * STEPS_PER_ITEM);
    }

    void write(String piece) {
        payForText(piece.length());
        if (out.length() + piece.length() > LONGEST_OUTPUT) {
            throw new TemplateError("it writes more than " + Wording.count(LONGEST_OUTPUT, "character"));
        }
        out.append(piece);
    }

    /** What the action writes, in place of writing it. */
    String capture(Runnable action) {
        StringBuilder outer = out;
        out = new StringBuilder();
        action.run();
        String captured = out.toString();
        out = outer;
        return captured;
    }

    void generate(Runnable action) {
        if (out != text) { // There, transformers itself notes a wrong place.
            throw TemplateError.unsupported("a generation block inside a macro or another block");
        }
        generated.add(text.length());
        write(capture(action));
        generated.add(text.length());
    }

    Template.Rendering result() {
        return new Template.Rendering(text.toString(), generated.toArray(), steps);
    }

    private void spend(long more) {
        steps += more;
        if (steps > MOST_STEPS) {
            throw new TemplateError("it takes more than " + Wording.count(MOST_STEPS, "step"));
        }
    }
}
