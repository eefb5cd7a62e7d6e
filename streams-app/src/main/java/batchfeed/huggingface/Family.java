package batchfeed.huggingface;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** The tokenizer classes of transformers, grouped by which settings they heed and what they give a model. */
enum Family {
    BERT(
            "bert align bark blip bros chineseclip convbert dpr dprcontextencoder dprquestionencoder dprreader electra ernie"
                    + " flava git groundingdino layoutlm lxmert megatronbert mmgroundingdino mobilebert nezha nomicbert qdqbert"
                    + " realm retribert squeezebert tvp vilt visualbert"),
    /** BERT's tokenizer, for a model without token types. */
    DISTILBERT("distilbert"),
    GPT2("gpt2 blip2 dbrx gptneo gptj instructblip opt phi starcoder2"),
    ROBERTA("roberta bart bridgetower clap data2vectext ibert led lilt longformer mega mra mvp robertaprelayernorm"),
    LLAMA("llama codellama idefics idefics2"),
    /** SentencePiece models whose lowercasing is a setting. */
    ALBERT("albert yoso rembert"),
    XLNET("xlnet"),
    FNET("fnet"),
    DEBERTA_V2("debertav2"),
    /** SentencePiece models of which only the leading space is a setting. */
    XLM_ROBERTA("xlmroberta barthez bigbird camembert gte layoutxlm xglm xmod"),
    OTHER_WITH_TYPES("deberta canine layoutlmv2 markuplm tapas"),
    /** Classes that take tokenizer.json as it is. */
    GENERIC("pretrained tokenizersbackend bloom"),
    UNNAMED(""),
    OTHER("?");

    @SuppressWarnings("ImmutableEnumChecker") // List.of makes it immutable.
    private final List<String> names;

    Family(String names) {
        this.names = List.of(names.split(" ", -1));
    }

    /** @param name a tokenizer class, or a model type */
    static Family of(String name) {
        String plain = name.toLowerCase(Locale.ROOT).replaceAll("[-_]|tokenizer(fast)?$", "");
        return Arrays.stream(values())
                .filter(family -> family.names.contains(plain))
                .findFirst()
                .orElse(OTHER);
    }

    boolean givesTypes() {
        return isOneOf(BERT, FNET, DEBERTA_V2, OTHER_WITH_TYPES);
    }

    boolean isOneOf(Family... families) {
        return Arrays.asList(families).contains(this);
    }
}
