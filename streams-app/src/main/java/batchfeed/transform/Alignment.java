package batchfeed.transform;

import batchfeed.error.Wording;
import batchfeed.primitive.IntList;
import batchfeed.record.BadSentence;
import batchfeed.record.Reason;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Word links in Pharaoh form: {@code 0-0 1-2}, the source word first. */
public final class Alignment {
    private static final Pattern LINK = Pattern.compile("([0-9]{1,9})-([0-9]{1,9})");

    private Alignment() {}

    /**
     * The links as source, target, source, target and so on.
     *
     * @throws BadSentence if one is malformed or past the words
     */
    public static int[] parse(String alignment, int sourceWords, int targetWords) {
        IntList links = new IntList();
        for (String link : FeaturedText.split(alignment.trim().replace('\t', ' '))) {
            Matcher pair = LINK.matcher(link);
            if (!pair.matches()) {
                throw new BadSentence(Reason.BAD_ALIGNMENT, Wording.quote(link) + " is not a word link such as 0-1");
            }
            int source = Integer.parseInt(pair.group(1));
            int target = Integer.parseInt(pair.group(2));
            if (source >= sourceWords || target >= targetWords) {
                throw new BadSentence(
                        Reason.BAD_ALIGNMENT,
                        "the link " + link + " is past the " + sourceWords + " source or " + targetWords
                                + " target words, which count from 0");
            }
            links.add(source);
            links.add(target);
        }
        return links.toArray();
    }
}
