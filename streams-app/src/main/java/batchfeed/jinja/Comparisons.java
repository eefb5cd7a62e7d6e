package batchfeed.jinja;

import batchfeed.jinja.Values.Tuple;
import batchfeed.jinja.Values.Undefined;
import batchfeed.jinja.Values.View;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;

/** Equality, order and {@code in}. */
final class Comparisons {
    private Comparisons() {}

    static boolean holds(Run run, String sign, Object left, Object right) {
        return switch (sign) {
            case "==" -> equal(run, left, right);
            case "!=" -> !equal(run, left, right);
            case "<" -> order(run, left, right) < 0;
            case "<=" -> order(run, left, right) <= 0;
            case ">" -> order(run, left, right) > 0;
            case ">=" -> order(run, left, right) >= 0;
            case "in" -> contains(run, right, left);
            default -> !contains(run, right, left);
        };
    }

    static int order(Run run, Object left, Object right) {
        if (left instanceof Long first && right instanceof Long second) {
            return first.compareTo(second);
        }
        if (!(left instanceof String first)) {
            run.payForItems(16); // A double's exact value can have a thousand digits.
            return exact(left).compareTo(exact(right));
        }
        String second = Values.string(right);
        int shared = Math.min(first.length(), second.length());
        run.payForText(shared);
        int place = 0;
        while (place < shared && first.charAt(place) == second.charAt(place)) {
            place++;
        }
        return place == shared
                ? first.length() - second.length()
                : first.codePointAt(place) - second.codePointAt(place);
    }

    private static boolean equal(Run run, Object left, Object right) {
        String text = Values.textOf(left);
        if (text != null) {
            String other = Values.textOf(right);
            run.payForText(other != null && other.length() == text.length() ? text.length() : 0);
            return text.equals(other);
        }
        if (left instanceof Boolean && right instanceof Boolean) {
            return left.equals(right);
        }
        if (isNumber(left)) {
            return isNumber(right) && order(run, left, right) == 0;
        }
        if (left instanceof Undefined) {
            return right instanceof Undefined;
        }
        if (left instanceof View || left instanceof Values.Callable) {
            if (right instanceof View || right instanceof Values.Callable) {
                throw Values.wrong(left, "one that can be compared");
            }
            return false;
        }
        run.enter();
        boolean equal = left instanceof Map<?, ?> dict ? equalDicts(run, dict, right) : equalOthers(run, left, right);
        run.leave();
        return equal;
    }

    private static boolean equalDicts(Run run, Map<?, ?> dict, Object right) {
        if (!(right instanceof Map<?, ?> other) || other.size() != dict.size()) {
            return false;
        }
        for (Map.Entry<?, ?> entry : dict.entrySet()) {
            run.payForItems(1);
            Object value = Values.find(run, other, entry.getKey());
            if (value == null || !equal(run, entry.getValue(), value)) {
                return false;
            }
        }
        return true;
    }

    private static boolean equalOthers(Run run, Object left, Object right) {
        if (!(left instanceof List && right instanceof List) && !(left instanceof Tuple && right instanceof Tuple)) {
            return Values.listOf(left) == null && left.equals(right);
        }
        List<Object> first = Values.items(run, left);
        List<Object> second = Values.items(run, right);
        boolean equal = first.size() == second.size();
        for (int i = 0; equal && i < first.size(); i++) {
            equal = equal(run, first.get(i), second.get(i));
        }
        return equal;
    }

    private static boolean contains(Run run, Object whole, Object part) {
        String text = Values.textOf(whole);
        if (text != null) {
            run.payForSearch(text, Values.string(part));
            return text.contains(Values.string(part));
        }
        if (whole instanceof Map<?, ?> dict) {
            return Values.find(run, dict, part) != null;
        }
        for (Object item : Values.items(run, whole)) {
            if (equal(run, item, part)) {
                return true;
            }
        }
        return false;
    }

    static boolean isNumber(Object value) {
        return value instanceof Number || value instanceof Boolean;
    }

    private static BigDecimal exact(Object number) {
        return number instanceof Double decimal ? new BigDecimal(decimal) : BigDecimal.valueOf(Values.integer(number));
    }
}
