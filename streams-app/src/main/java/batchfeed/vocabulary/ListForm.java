package batchfeed.vocabulary;

import batchfeed.config.FeedConfig;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.lang3.StringUtils;

/** The forms of list that {@link Vocabulary} reads. */
public enum ListForm {
    LABELS(List.of()),
    WORDS(List.of("<pad>", "<unk>")),
    RELATIONS(List.of("<pad>")),
    TRANSLATION(List.of()),
    MODEL(List.of("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"));

    @SuppressWarnings("ImmutableEnumChecker") // List.of
    private final List<String> specials;

    ListForm(List<String> specials) {
        this.specials = specials;
    }

    /** The items that the file must hold. */
    public List<String> specials() {
        return specials;
    }

    /** The items that have ids without being in the file. */
    public List<String> implied() {
        return this == TRANSLATION ? Vocabulary.TRANSLATION_SPECIALS : List.of();
    }

    public List<String> read(Path file, FeedConfig config) {
        Vocabulary list = switch (this) {
            case LABELS -> Vocabulary.ofLabels(config);
            case WORDS, RELATIONS -> Vocabulary.ofItems(file);
            case TRANSLATION -> Vocabulary.ofTranslationTokens(file);
            case MODEL -> Vocabulary.ofModelTokens(file);
        };
        return list.items();
    }

    /** Whether the item, written on a line, would be read back as itself. */
    public boolean canHold(String item) {
        if (item.isEmpty() || item.startsWith("\uFEFF") || StringUtils.containsAny(item, '\n', '\r')) {
            return false;
        }
        return switch (this) {
            case LABELS -> item.equals(item.trim()) && !item.contains("\t");
            case WORDS, RELATIONS -> true;
            case TRANSLATION, MODEL -> !item.contains("\t");
        };
    }
}
