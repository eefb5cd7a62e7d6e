package batchfeed.ernie;

import static java.util.Objects.requireNonNull;

import batchfeed.config.Settings;
import batchfeed.config.TokenizerConfig;
import batchfeed.primitive.Digest;
import batchfeed.primitive.IntList;
import batchfeed.text.Lowercase;
import batchfeed.tokenize.Engine;
import batchfeed.tokenize.SpecialTokens;
import batchfeed.tokenize.Tokenizer;
import batchfeed.tokenize.WhiteSpace;
import batchfeed.tokenize.WordPiece;
import batchfeed.vocabulary.Vocabulary;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** ERNIE's {@code space} and {@code char} tokenizers. */
public final class ErnieEngine implements Engine {
    private static final int LONGEST_WORD = 100;

    private interface Words {
        void add(int from, int to);
    }

    private final Vocabulary vocabulary;
    private final boolean lowercase;
    private final int unknown;
    private final @Nullable WordPiece wordPiece;

    private ErnieEngine(TokenizerConfig config, Vocabulary vocabulary) {
        this.vocabulary = vocabulary;
        this.lowercase = config.lowercase();
        this.unknown = vocabulary.require("[UNK]");
        boolean marksFirst = config.sentencePieceSpelling();
        this.wordPiece = config.type() == TokenizerConfig.Type.CHAR
                ? new WordPiece(
                        vocabulary.items(), marksFirst ? "▁" : "", marksFirst ? "" : "##", unknown, LONGEST_WORD)
                : null;
    }

    public static Tokenizer tokenizer(TokenizerConfig config) {
        Vocabulary vocabulary = Vocabulary.ofModelTokens(requireNonNull(config.vocabulary()));
        String digest = new Digest()
                .add(Settings.nameOf(config.type()) + " " + config.lowercase() + " " + config.sentencePieceSpelling())
                .add(vocabulary.items())
                .hex();
        return new Tokenizer(new ErnieEngine(config, vocabulary), SpecialTokens.ernie(vocabulary), vocabulary, digest);
    }

    /** The words that this tokenizer would look up in its vocabulary. */
    public static List<String> words(TokenizerConfig config, String text) {
        String cased = config.lowercase() ? Lowercase.of(text) : text;
        List<String> words = new ArrayList<>();
        split(cased, config.type() == TokenizerConfig.Type.CHAR, (from, to) -> words.add(cased.substring(from, to)));
        return words;
    }

    @Override
    public int[] ids(String text) {
        IntList ids = new IntList();
        cut(text, ids, new IntList(), new IntList());
        return ids.toArray();
    }

    @Override
    public Located locate(String text) {
        int[] origins = Lowercase.origins(text, lowercase);
        IntList ids = new IntList();
        IntList wordStarts = new IntList();
        IntList pieceEnds = new IntList();
        cut(text, ids, wordStarts, pieceEnds);
        int[] starts = wordStarts.toArray();
        int[] ends = pieceEnds.toArray();
        int[] offsets = new int[2 * ends.length];
        for (int i = 0; i < ends.length; i++) {
            offsets[2 * i] = origins[i == 0 ? starts[i] : Math.max(starts[i], ends[i - 1])];
            offsets[2 * i + 1] = origins[ends[i] - 1] + 1;
        }
        return new Located(ids.toArray(), offsets);
    }

    @Override
    public boolean splitsAtSpaces() {
        return true;
    }

    /** Gives each token's id, the start of its word, and its own end. */
    private void cut(String text, IntList ids, IntList wordStarts, IntList ends) {
        String cased = lowercase ? Lowercase.of(text) : text;
        char[] chars = cased.toCharArray();
        split(cased, wordPiece != null, (from, to) -> {
            if (wordPiece != null) {
                wordPiece.cut(chars, from, to, ids, ends);
            } else {
                ids.add(vocabulary.id(cased.substring(from, to), unknown));
                ends.add(to);
            }
            while (wordStarts.size() < ids.size()) {
                wordStarts.add(from);
            }
        });
    }

    private static void split(String text, boolean byCharacter, Words words) {
        for (int start = 0; start < text.length(); ) {
            int point = text.codePointAt(start);
            int end = start + Character.charCount(point);
            if (byCharacter ? !WhiteSpace.is(point) : point != ' ') {
                boolean run = !byCharacter || isAsciiAlphanumeric(text.charAt(start));
                while (run
                        && end < text.length()
                        && (byCharacter ? isAsciiAlphanumeric(text.charAt(end)) : text.charAt(end) != ' ')) {
                    end++;
                }
                words.add(start, end);
            }
            start = end;
        }
    }

    private static boolean isAsciiAlphanumeric(char character) {
        return character < 0x80 && Character.isLetterOrDigit(character);
    }
}
