package batchfeed.task;

import static java.util.Objects.requireNonNull;

import batchfeed.config.FeedConfig;
import batchfeed.primitive.Digest;
import batchfeed.primitive.IntList;
import batchfeed.record.Dtype;
import batchfeed.record.Sentence;
import batchfeed.transform.Alignment;
import batchfeed.transform.FeaturedText;
import batchfeed.transform.FeaturedText.Token;
import batchfeed.vocabulary.Vocabulary;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Translation and language modelling in OpenNMT-py's layout. */
final class TranslationTask implements Task {
    private static final Column<int[]> TARGET_IDS = new Column<>();
    private static final Column<int[]> LINKS = new Column<>();
    private static final Column<int[]> COPY_SOURCE = new Column<>();
    private static final Column<int[]> COPY_TARGET = new Column<>();

    private static final Axis SOURCE = new Axis(false);
    private static final Axis COPY_VOCABULARY = new Axis(false);
    private static final Axis LINK_AXIS = new Axis(false);
    private static final int UNKNOWN = 0;
    private static final int BLANK = 1;
    private static final String END = "</s>";

    private final FeedConfig config;
    private final boolean languageModel;
    private final String start;
    private final FeaturedText featured;

    /** The source words' list, then each feature's. */
    private final List<Vocabulary> sourceLists = new ArrayList<>();

    private final Vocabulary targets;
    private final Layout layout;
    private final boolean withLinks;
    private final boolean withCopyKeys;

    TranslationTask(FeedConfig config) {
        this.config = config;
        languageModel = config.translation().objective() == FeedConfig.Objective.LM;
        FeedConfig.Vocabularies files = config.vocabularies();
        sourceLists.add(Vocabulary.ofTranslationTokens(requireNonNull(files.source())));
        files.features().forEach(file -> sourceLists.add(Vocabulary.ofTranslationTokens(file)));
        targets = files.target() == null ? sourceLists.get(0) : Vocabulary.ofTranslationTokens(files.target());
        start = config.translation().decoderStart();
        featured = new FeaturedText(config);
        if (!start.isEmpty() && (languageModel || config.hasTargets())) {
            (languageModel ? sourceLists.get(0) : targets).require(start);
        }
        layout = new Layout.Builder(config)
                .standard(new Output.Padded("src", Column.IDS, SOURCE, sourceLists.size(), BLANK))
                .spelled(sourceLists)
                .standard(Output.PerRow.length("srclen", SOURCE))
                .standard(new Output.Padded("tgt", TARGET_IDS, Axis.TARGET, 1, BLANK))
                .spelled(targets::item)
                .target()
                .standard(Output.PerRow.length("tgtlen", Axis.TARGET))
                .target()
                .optional(new Output.PerRow("indices", Dtype.INT64, Row::offset))
                .optional(new Output.Links("align", LINKS, LINK_AXIS))
                .target()
                .optional(new Output.Strings("src_ex_vocab"))
                .optional(new Output.OneHot("src_map", COPY_SOURCE, SOURCE, COPY_VOCABULARY, Dtype.FLOAT32))
                .optional(new Output.Padded("alignment", COPY_TARGET, Axis.TARGET, 0))
                .target()
                .build();
        withLinks = layout.has("align");
        withCopyKeys = Stream.of("src_ex_vocab", "src_map", "alignment").anyMatch(layout::has);
    }

    @Override
    public Layout layout() {
        return layout;
    }

    @Override
    public Reader reader() {
        return (sentence, random) -> () -> List.of(example(sentence));
    }

    @Override
    public String encoding() {
        Digest digest = new Digest();
        sourceLists.forEach(list -> digest.add(list.items()));
        return digest.add(targets.items()).hex();
    }

    private Example example(Sentence sentence) {
        List<Token> text = featured.parse(Checks.present(sentence.text(), "text"));
        Checks.notEmpty(text.size(), "text");

        List<Token> source = new ArrayList<>(text);
        if (languageModel && !start.isEmpty()) {
            source.add(0, new Token(start, Collections.nCopies(sourceLists.size() - 1, "<blank>")));
        }
        List<String> target = new ArrayList<>();
        int[] links = new int[0];
        if (config.hasTargets()) {
            List<String> words = languageModel && sentence.target() == null
                    ? text.stream().map(Token::word).toList()
                    : FeaturedText.split(Checks.present(sentence.target(), "target"));
            Checks.notEmpty(words.size(), "target");
            target.addAll(languageModel ? List.of() : List.of(start));
            target.addAll(words);
            target.add(END);
            if (withLinks || sentence.alignment() != null) {
                links = Alignment.parse(Checks.present(sentence.alignment(), "alignment"), text.size(), words.size());
            }
        }
        Example example = new Example(SOURCE, source.size(), target.size());
        if (example.length() > config.maxLength()) {
            throw Checks.tooLong(example.length(), config);
        }
        for (int i = 0; i < links.length; i += 2) {
            int sourceWord = links[i];
            links[i] = links[i + 1] + 1;
            links[i + 1] = sourceWord;
        }
        example.with(Column.IDS, sourceIds(source))
                .with(
                        TARGET_IDS,
                        target.stream()
                                .mapToInt(word -> targets.id(word, UNKNOWN))
                                .toArray())
                .with(LINKS, withLinks ? links : new int[0])
                .extent(LINK_AXIS, links.length / 2)
                .targets(Math.max(0, target.size() - (languageModel ? 0 : 1)));
        return withCopyKeys ? withCopyKeys(example, source, target) : example;
    }

    private int[] sourceIds(List<Token> source) {
        IntList ids = new IntList();
        for (Token token : source) {
            ids.add(sourceLists.get(0).id(token.word(), UNKNOWN));
            for (int feature = 0; feature < token.features().size(); feature++) {
                ids.add(sourceLists.get(feature + 1).id(token.features().get(feature), UNKNOWN));
            }
        }
        return ids.toArray();
    }

    private Example withCopyKeys(Example example, List<Token> source, List<String> target) {
        Map<String, Integer> places = new LinkedHashMap<>();
        Stream.concat(Vocabulary.TRANSLATION_SPECIALS.stream(), source.stream().map(Token::word))
                .forEachOrdered(word -> places.putIfAbsent(word, places.size()));
        int[] copied = target.stream()
                .mapToInt(word -> Vocabulary.TRANSLATION_SPECIALS.contains(word) ? 0 : places.getOrDefault(word, 0))
                .toArray();
        if (!languageModel && copied.length > 0) {
            copied[0] = 0; // The start token is never copied, even if it is an ordinary word.
        }
        return example.strings(List.copyOf(places.keySet()))
                .extent(COPY_VOCABULARY, places.size())
                .with(
                        COPY_SOURCE,
                        source.stream()
                                .mapToInt(token -> places.getOrDefault(token.word(), 0))
                                .toArray())
                .with(COPY_TARGET, copied);
    }
}
