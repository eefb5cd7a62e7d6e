package batchfeed.jinja;

import batchfeed.text.Lowercase;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;

/** Operations on strings, as Python does them. */
final class Texts {
    private Texts() {}

    static boolean isSpace(int point) {
        return Character.isWhitespace(point) || Character.isSpaceChar(point) || point == 0x85;
    }

    /** @param chars None for white space */
    static String strip(Run run, String text, Object chars, boolean left, boolean right) {
        String listed = chars == Values.NONE ? "" : Values.string(chars);
        run.payForSearch(text, listed);
        IntPredicate strips = chars == Values.NONE ? Texts::isSpace : point -> listed.indexOf(point) >= 0;
        int start = 0;
        int end = text.length();
        while (left && start < end && strips.test(text.codePointAt(start))) {
            start += Character.charCount(text.codePointAt(start));
        }
        while (right && start < end && strips.test(text.codePointBefore(end))) {
            end -= Character.charCount(text.codePointBefore(end));
        }
        return text.substring(start, end);
    }

    /**
     * @param separator None for runs of white space
     * @param most the most cuts; any number if negative
     */
    static List<Object> split(Run run, String text, Object separator, long most) {
        if (separator == Values.NONE) {
            return words(run, text, most);
        }
        String cut = Values.string(separator);
        if (cut.isEmpty()) {
            throw TemplateError.unsupported("splitting at or replacing an empty string");
        }
        run.payForSearch(text, cut);
        List<Object> parts = new ArrayList<>();
        int start = 0;
        for (int end = text.indexOf(cut); end >= 0 && parts.size() != most; end = text.indexOf(cut, start)) {
            run.payForItems(1);
            parts.add(text.substring(start, end));
            start = end + cut.length();
        }
        parts.add(text.substring(start));
        return parts;
    }

    static String replace(Run run, String text, String old, String replacement, long most) {
        return join(run, replacement, split(run, text, old, most));
    }

    static String join(Run run, String separator, List<Object> items) {
        StringJoiner joined = new StringJoiner(separator);
        for (Object item : items) {
            String text = Printer.text(run, item);
            run.payForText((long) separator.length() + text.length());
            joined.add(text);
        }
        return joined.toString();
    }

    /** @param how upper, lower, capitalize or title */
    static String inCase(Run run, String how, String text, Arguments none) {
        none.naming();
        run.payForText(4L * text.length());
        if (how.equals("upper")) { // All at once, Java takes quadratic time on letters that grow, such as ß.
            run.payForItems(text.length());
            return text.codePoints()
                    .mapToObj(point -> Character.toString(point).toUpperCase(Locale.ROOT))
                    .collect(Collectors.joining());
        }
        String lower = Lowercase.of(text);
        if (how.equals("lower") || text.isEmpty()) {
            return lower;
        }
        // The filter and the method find words differently, and a first letter has a case of its own.
        if (how.equals("title") ? !text.chars().allMatch(Texts::isAsciiLetter) : text.charAt(0) > 0x7F) {
            throw TemplateError.unsupported(how + " on such a text");
        }
        return Character.toUpperCase(text.charAt(0)) + lower.substring(1);
    }

    private static boolean isAsciiLetter(int point) {
        return point < 0x80 && Character.isLetter(point);
    }

    private static List<Object> words(Run run, String text, long most) {
        List<Object> words = new ArrayList<>();
        for (int start = 0; start < text.length(); start++) {
            int end = start;
            while (end < text.length() && !isSpace(text.charAt(end))) {
                end++;
            }
            if (end > start) {
                end = words.size() == most ? text.length() : end;
                run.payForItems(1);
                words.add(text.substring(start, end));
                start = end;
            }
        }
        return words;
    }
}
