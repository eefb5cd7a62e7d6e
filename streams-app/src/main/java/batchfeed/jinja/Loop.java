package batchfeed.jinja;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;

/** The variable {@code loop}. As in Jinja, an item is put to the loop's condition only once it is needed. */
final class Loop {
    private final Iterator<Object> untried;
    private final Predicate<Object> condition;
    private final List<Object> passed = new ArrayList<>();
    private int place = -1;
    private boolean isTrying;

    Loop(List<Object> items, Predicate<Object> condition) {
        this.untried = items.iterator();
        this.condition = condition;
    }

    boolean advance() {
        boolean hasNext = has(place + 1);
        place += hasNext ? 1 : 0;
        return hasNext;
    }

    Object item() {
        return passed.get(place);
    }

    Object attribute(String name) {
        return switch (name) {
            case "index" -> place + 1L;
            case "index0" -> (long) place;
            case "revindex" -> length() - place;
            case "revindex0" -> length() - place - 1;
            case "length" -> length();
            case "first" -> place == 0;
            case "last" -> !has(place + 1);
            case "previtem" -> place > 0 ? passed.get(place - 1) : new Values.Undefined(name);
            case "nextitem" -> has(place + 1) ? passed.get(place + 1) : new Values.Undefined(name);
            default -> throw TemplateError.unsupported("this attribute of a loop");
        };
    }

    private long length() {
        has(Integer.MAX_VALUE);
        return passed.size();
    }

    private boolean has(int index) {
        if (isTrying) {
            throw TemplateError.unsupported("a loop's condition that looks ahead in that loop");
        }
        isTrying = true;
        while (passed.size() <= index && untried.hasNext()) {
            Object item = untried.next();
            if (condition.test(item)) {
                passed.add(item);
            }
        }
        isTrying = false;
        return index < passed.size();
    }
}
