package batchfeed.huggingface;

import batchfeed.error.UsageError;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Builds the definition of a model that has only vocab.txt, or vocab.json and merges.txt, as transformers does. */
final class BareVocabulary {
    private static final String WORD_PIECES = """
            {"version": "1.0", "added_tokens": [],
             "normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true,
                            "strip_accents": null, "lowercase": true},
             "pre_tokenizer": {"type": "BertPreTokenizer"},
             "model": {"type": "WordPiece", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}}""";

    private static final String BYTE_PAIRS = """
            {"version": "1.0", "added_tokens": [],
             "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true, "use_regex": true},
             "model": {"type": "BPE", "continuing_subword_prefix": "", "end_of_word_suffix": ""}}""";

    private final Path folder;
    private final TokenizerSettings settings;
    private final ObjectNode definition;

    private BareVocabulary(Path folder, TokenizerSettings settings, String steps) {
        this.folder = folder;
        this.settings = settings;
        this.definition = ModelFolder.object(folder, steps);
    }

    /** Also gives the settings their family's special tokens, where they name none. */
    static ObjectNode definition(Path folder, TokenizerSettings settings) {
        Family family = settings.family();
        boolean bert = family.isOneOf(Family.BERT, Family.DISTILBERT)
                || (family == Family.UNNAMED && settings.flag("do_lower_case").isPresent());
        if (bert && Files.exists(folder.resolve(ModelFolder.WORD_PIECES))) {
            return new BareVocabulary(folder, settings, WORD_PIECES).bert();
        }
        if (family.isOneOf(Family.GPT2, Family.ROBERTA) && Files.exists(folder.resolve(ModelFolder.MERGES))) {
            BareVocabulary pairs = new BareVocabulary(folder, settings, BYTE_PAIRS).withMerges();
            return family == Family.GPT2 ? pairs.gpt2() : pairs.roberta();
        }
        throw new UsageError(folder + ": the model has " + ModelFolder.NO_DEFINITION);
    }

    private ObjectNode bert() {
        assume("unk [UNK]", "sep [SEP]", "pad [PAD]", "cls [CLS]", "mask [MASK]");
        ObjectNode vocabulary = definition.withObject("/model/vocab");
        int id = 0;
        for (String line : lines(ModelFolder.WORD_PIECES)) {
            vocabulary.put(line.replaceFirst("\\p{IsWhite_Space}+$", ""), id++);
        }
        definition.withObject("/model").put("unk_token", token("unk_token"));
        enclose("BertProcessing");
        return definition;
    }

    private BareVocabulary withMerges() {
        Path file = folder.resolve(ModelFolder.BYTE_PAIRS);
        definition.withObject("/model").set("vocab", ModelFolder.object(file, ModelFolder.text(file)));
        ArrayNode merges = definition.withArray("/model/merges");
        lines(ModelFolder.MERGES).stream()
                .filter(line -> !line.isEmpty() && !line.startsWith("#version"))
                .forEach(merges::add);
        return this;
    }

    private ObjectNode roberta() {
        assume("bos <s>", "eos </s>", "unk <unk>", "sep </s>", "pad <pad>", "cls <s>", "mask <mask>");
        enclose("RobertaProcessing").put("trim_offsets", true).put("add_prefix_space", false);
        return definition;
    }

    private ObjectNode gpt2() {
        assume("bos <|endoftext|>", "eos <|endoftext|>", "unk <|endoftext|>");
        ObjectNode template = definition.putObject("post_processor").put("type", "TemplateProcessing");
        template.putObject("special_tokens");
        segment(template, template.putArray("single"), "A", 0);
        segment(template, template.putArray("pair"), "A", 0);
        segment(template, template.withArray("/pair"), "B", 1);
        return definition;
    }

    /** One text, with the beginning and end tokens that the settings ask for. */
    private void segment(ObjectNode template, ArrayNode pieces, String name, int type) {
        for (String role : List.of("bos_token", name, "eos_token")) {
            if (role.equals(name)) {
                pieces.addObject().putObject("Sequence").put("id", name).put("type_id", type);
            } else if (settings.flag("add_" + role).orElse(false)) {
                pieces.addObject().putObject("SpecialToken").put("id", role).put("type_id", type);
                ObjectNode special =
                        template.withObject("/special_tokens").putObject(role).put("id", role);
                special.putArray("ids").add(id(role));
                special.putArray("tokens").add(token(role));
            }
        }
    }

    private ObjectNode enclose(String type) {
        ObjectNode processor = definition.putObject("post_processor").put("type", type);
        for (String role : List.of("cls", "sep")) {
            processor.putArray(role).add(token(role + "_token")).add(id(role + "_token"));
        }
        return processor;
    }

    private void assume(String... rolesAndTokens) {
        for (String pair : rolesAndTokens) {
            String[] parts = pair.split(" ", 2);
            settings.assume(parts[0] + "_token", parts[1]);
        }
    }

    private String token(String role) {
        return settings.token(role)
                .filter(definition.at("/model/vocab")::has)
                .orElseThrow(() -> new UsageError(folder + ": the vocabulary lacks the " + role
                        + "; write a tokenizer.json with AutoTokenizer's save_pretrained"));
    }

    private int id(String role) {
        return definition.at("/model/vocab").path(token(role)).asInt();
    }

    private List<String> lines(String name) {
        List<String> lines =
                new ArrayList<>(List.of(ModelFolder.text(folder.resolve(name)).split("\r?\n", -1)));
        if (lines.get(lines.size() - 1).isEmpty()) {
            lines.remove(lines.size() - 1);
        }
        return lines;
    }
}
