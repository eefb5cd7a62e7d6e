package batchfeed.config;

import batchfeed.primitive.Api;
import batchfeed.record.Field;

/** The values of the config's {@code task}. Each names the class in {@code batchfeed.task} that knows all else about it. */
@Api
public enum TaskKind {
    CLASSIFICATION("ClassificationTask$Type"),
    TAGGING("TaggingTask$Type"),
    SYNTAX("SyntaxTask$Type"),
    TRANSLATION("TranslationType"),
    SEQ2SEQ("Seq2SeqTask$Type"),
    CAUSAL_LM("CausalLmTask$Type"),
    MASKED_LM("MaskedLmTask$Type"),
    PREFERENCE("PreferenceTask$Type"),
    FEEDBACK("FeedbackTask$Type"),
    EMBEDDING("EmbeddingTask$Type");

    private final String typeName;

    TaskKind(String typeName) {
        this.typeName = typeName;
    }

    /** Found by name, because the tasks are built on the config. */
    public TaskOptions options() {
        try {
            return Class.forName("batchfeed.task." + typeName)
                    .asSubclass(TaskOptions.class)
                    .getConstructor()
                    .newInstance();
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(typeName, e);
        }
    }

    /** Whether its input is {@code words} rather than {@code text}. */
    public boolean readsWords() {
        return options().input().equals(Field.WORDS);
    }

    /** Whether it looks whole words up in {@code vocabularies} rather than use a tokenizer. */
    public boolean usesVocabularies() {
        return options().keys().contains("vocabularies");
    }

    @Override
    public String toString() {
        return Settings.nameOf(this);
    }
}
