package batchfeed.ernie;

import static java.util.Objects.requireNonNull;

import batchfeed.config.TokenizerConfig;
import batchfeed.error.UsageError;
import batchfeed.primitive.Digest;
import batchfeed.text.Lowercase;
import batchfeed.tokenize.Engine;
import batchfeed.tokenize.NativeCalls;
import batchfeed.tokenize.SpecialTokens;
import batchfeed.tokenize.Tokenizer;
import batchfeed.tokenize.UnigramBreaks;
import batchfeed.vocabulary.Vocabulary;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** ERNIE's {@code sentencepiece} tokenizer: optional dictionary words, lowercasing, then the model. */
public final class SentencePieceEngine implements Engine {
    private static final int LONGEST_DICTIONARY_WORD = 5;

    private final SentencePieceModel model;
    private final @Nullable Set<String> dictionary;
    private final @Nullable Vocabulary vocabulary;
    private final boolean lowercase;
    private final Vocabulary tokens;
    private final UnigramBreaks breaks;

    private SentencePieceEngine(TokenizerConfig config) {
        model = SentencePieceModel.load(requireNonNull(config.path()));
        dictionary = config.dictionary() == null
                ? null
                : Vocabulary.lines(config.dictionary()).stream()
                        .map(Vocabulary::beforeTab)
                        .filter(word -> !word.isEmpty())
                        .collect(Collectors.toSet());
        vocabulary = config.vocabulary() == null ? null : Vocabulary.ofModelTokens(config.vocabulary());
        lowercase = config.lowercase();
        List<String> pieces = model.allPieces();
        tokens = vocabulary != null ? vocabulary : new Vocabulary(String.valueOf(config.path()), pieces);
        breaks = new UnigramBreaks(pieces, tokens);
    }

    public static Tokenizer tokenizer(TokenizerConfig config) {
        SentencePieceEngine engine = new SentencePieceEngine(config);
        Vocabulary own = engine.vocabulary;
        Vocabulary tokens = engine.tokens;
        String digest = new Digest()
                .add("sentencepiece " + engine.lowercase)
                .add(engine.model.file())
                .add(
                        engine.dictionary == null
                                ? List.of()
                                : engine.dictionary.stream().sorted().toList())
                .add(tokens.items())
                .hex();
        return new Tokenizer(
                engine, own != null ? SpecialTokens.ernie(own) : specialsOf(tokens, config), tokens, digest);
    }

    /** A bare model may know ERNIE's special tokens only under SentencePiece's names. */
    private static SpecialTokens specialsOf(Vocabulary pieces, TokenizerConfig config) {
        int unknown = pieces.id("[UNK]", pieces.id("<unk>"));
        int cls = pieces.id("[CLS]", pieces.id("<s>"));
        int sep = pieces.id("[SEP]", pieces.id("</s>"));
        if (unknown < 0 || cls < 0 || sep < 0) {
            throw new UsageError(
                    config.path() + ": the model has neither [UNK], [CLS] and [SEP] nor <unk>, <s> and </s>;"
                            + " give tokenizer.vocabulary");
        }
        return SpecialTokens.ernie(
                pieces.id("[PAD]", pieces.id("<pad>", sep)),
                unknown,
                cls,
                sep,
                pieces.id("[MASK]", pieces.id("<mask>")));
    }

    @Override
    public int[] ids(String text) {
        String prepared = dictionary == null ? cased(text) : dictionaryWords(text, dictionary);
        int bytes = NativeCalls.bytes(prepared);
        Vocabulary own = vocabulary;
        if (own == null) {
            return NativeCalls.run(bytes, () -> model.ids(prepared), ids -> ids);
        }
        int unknown = own.id("[UNK]");
        return NativeCalls.run(
                bytes,
                () -> model.pieces(prepared),
                pieces -> Arrays.stream(pieces)
                        .mapToInt(piece -> own.id(piece, unknown))
                        .toArray());
    }

    @Override
    public Located locate(String text) {
        throw new IllegalStateException("SentencePiece gives no offsets");
    }

    @Override
    public boolean locates() {
        return false;
    }

    @Override
    public boolean splitsAtSpaces() {
        return false;
    }

    /** This library takes about a quarter of the memory that Hugging Face's does. */
    @Override
    public int mostBytes() {
        return 4 * NativeCalls.MOST_BYTES;
    }

    /** It sums scores as floats, so the rounding late in a long text depends on all that came before. */
    @Override
    public boolean resumes() {
        return false;
    }

    @Override
    public boolean breaksBetween(int left, int right) {
        return breaks.between(left, right);
    }

    private String dictionaryWords(String text, Set<String> known) {
        int[] points = text.codePoints().toArray();
        StringJoiner words = new StringJoiner(" ");
        for (int start = 0; start < points.length; ) {
            int length = Math.min(LONGEST_DICTIONARY_WORD, points.length - start);
            while (length > 1 && !known.contains(new String(points, start, length))) {
                length--;
            }
            String word = new String(points, start, length);
            if (!word.equals(" ")) {
                words.add(cased(word));
            }
            start += length;
        }
        return words.toString();
    }

    private String cased(String text) {
        return lowercase ? Lowercase.of(text) : text;
    }
}
