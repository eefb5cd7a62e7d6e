package batchfeed.huggingface;

import java.util.function.ToIntFunction;

/** A number from 1 to 127 for each character, learned when it first occurs. Threads that race learn the same number. */
final class CharacterKinds {
    private final byte[] kinds = new byte[Character.MAX_CODE_POINT + 1];
    private final ToIntFunction<String> learner;

    CharacterKinds(ToIntFunction<String> learner) {
        this.learner = learner;
    }

    /** Both halves of a surrogate pair have the kind of the whole. */
    int at(char[] text, int place) {
        int kind = kinds[text[place]];
        return kind != 0 ? kind : learn(text, place);
    }

    private int learn(char[] text, int place) {
        int point = Character.codePointAt(text, Character.isLowSurrogate(text[place]) ? place - 1 : place);
        int kind = kinds[point];
        if (kind == 0) {
            kind = learner.applyAsInt(Character.toString(point));
            kinds[point] = (byte) kind;
        }
        return kind;
    }
}
