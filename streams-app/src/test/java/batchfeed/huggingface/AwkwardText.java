package batchfeed.huggingface;

import java.util.List;
import java.util.Random;

/** Random text in many scripts, rich in what tokenizers treat specially. */
final class AwkwardText {
    private static final List<String> PLAIN = words(
            "the|The|river|boats|waiting|old|a|e|s|don't|I'LL|'s|'re|'Ve|'|1|12345|000|...|,|!|-|``|##s|[|<|>|река|Лодки|你好|世界|，|。");
    private static final List<String> SPACES =
            words(" | | | |  |   |\t|\n|\n\n|\r\n|\r|\u00A0|\u3000|\u0085|\u2028|\u2003|\u180E|▁");
    private static final List<String> MARKS = words(
            "\u0301|\u0323|\u0308|\u0345|\u064E|\u093C|\u094D|\u09BE|\u0E33|\u0E48|\u3099|\uFF9E|\u302E|\u1B44|\u200C|\u200D|\uFE0F|\u1161|\u11A8|\u314F|\uD83C\uDFFD|\uD834\uDD65");
    private static final List<String> ODD = words(
            "\0|\u001F|\u007F|\u00AD|\u200B|\uFEFF|\uFFFD|\uE000|\u0600|\u0D4E|\u0378|¨|é|É|İ|ı|ſ|'ſ|'ß|ΟΣ|ﬁ|™|½|²|٣|Ⅷ|©|Ａ|ｶ|か|가|ᄀ|ㄱ|क|\u0958|ে|ก|ب|\uF900|🙂|🇩|𝐀|𝟘|𠀀|“|’|—|…");
    private static final List<String> TOKENS =
            words("[SEP]|[MASK]|[mask]|<mask>|<s>|</s>|<unk>|<0x41>|<eos>|" + "ab".repeat(50) + "|" + "a".repeat(101));

    private AwkwardText() {}

    /** @param tokens more strings to mix in */
    static String next(Random random, List<String> tokens) {
        StringBuilder text = new StringBuilder();
        int oddness = random.nextInt(4);
        for (int count = random.nextInt(14); count > 0; count--) {
            text.append(random.nextInt(4) < oddness ? fragment(random, tokens) : pick(random, PLAIN));
            text.append(random.nextInt(3) == 0 ? pick(random, SPACES) : "");
        }
        return text.toString();
    }

    static String fragment(Random random, List<String> tokens) {
        return switch (random.nextInt(11)) {
            case 0, 1 -> pick(random, MARKS);
            case 2, 3, 4 -> pick(random, ODD);
            case 5 -> pick(random, SPACES);
            case 6 -> pick(random, tokens.isEmpty() || random.nextBoolean() ? TOKENS : tokens);
            case 7 -> Character.toString(' ' + random.nextInt(95));
            case 8 -> Character.toString(random.nextInt(0x3400));
            case 9 -> pick(random, PLAIN);
            default -> Character.toString(0xE000 + random.nextInt(0x13000));
        };
    }

    private static String pick(Random random, List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private static List<String> words(String joined) {
        return List.of(joined.split("\\|"));
    }
}
