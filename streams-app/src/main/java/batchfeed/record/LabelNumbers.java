package batchfeed.record;

import java.util.List;
import java.util.function.Predicate;
import org.apache.commons.lang3.math.NumberUtils;

/** Labels that come as numbers: pandas writes 1.0 for 1, and Hugging Face's datasets writes a label's place in a list. */
public final class LabelNumbers {
    /** How data sets mark an example that has no label. */
    public static final String NONE = "-1";

    /** For a user whose labels are names and who posts numbers. */
    public static final String ADVICE = "if a number is a label's place in 'labels', set 'numbered-labels: true'";

    private static final String FRACTION = ".0";

    private LabelNumbers() {}

    /** 1 for 1.0, and any other name as it is. */
    public static String plain(String name) {
        String whole = name.endsWith(FRACTION) ? name.substring(0, name.length() - FRACTION.length()) : name;
        return isWhole(whole) ? whole : name;
    }

    public static boolean isNumber(String name) {
        return isWhole(plain(name));
    }

    /**
     * The label that a posted one stands for; itself, if it is in the list or stands for none.
     *
     * @param numbered whether a number is a place in the list
     */
    public static String meant(String posted, List<String> labels, Predicate<String> isLabel, boolean numbered) {
        if (isLabel.test(posted) || !isNumber(posted)) {
            return posted;
        }
        String number = plain(posted);
        int place = Integer.parseInt(number);
        if (isLabel.test(number)) {
            return number;
        }
        if (numbered && place >= 0 && place < labels.size()) {
            return labels.get(place);
        }
        return isLabel.test(number + FRACTION) ? number + FRACTION : posted;
    }

    /** Only in its usual spelling, since a code such as 007 is a name. */
    private static boolean isWhole(String name) {
        return NumberUtils.isDigits(name.startsWith("-") ? name.substring(1) : name)
                && Integer.toString(NumberUtils.toInt(name)).equals(name);
    }
}
