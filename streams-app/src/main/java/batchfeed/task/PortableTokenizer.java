package batchfeed.task;

import static java.util.Objects.requireNonNull;

import batchfeed.config.TokenizerConfig;
import batchfeed.huggingface.ChatFiles;
import batchfeed.huggingface.HuggingFaceFiles;
import batchfeed.primitive.Digest;
import batchfeed.tokenize.SpecialTokens;
import batchfeed.tokenize.Tokenizer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** A feed's tokenizer as transformers' generic class takes it: the steps that the feed runs, and the arguments. */
public final class PortableTokenizer {
    private final Path path;
    private final String encoding;
    private final ObjectNode settings = JsonNodeFactory.instance.objectNode();

    private PortableTokenizer(TokenizedTask task, Path path) {
        this.path = path;
        encoding = task.encoding();
        Tokenizer tokenizer = task.tokenizer;
        SpecialTokens special = tokenizer.special();
        ChatFiles files = new ChatFiles(path);
        Map<String, String> tokens = new TreeMap<>(files.tokens());
        tokens.put("pad_token", tokenizer.token(special.pad()));
        // Older models leave these to their class.
        special.all().stream().mapToObj(tokenizer::token).forEach(token -> {
            if (token.matches("\\[(CLS|SEP|UNK|MASK)]|<(unk|mask)>")) {
                tokens.putIfAbsent(token.substring(1, token.length() - 1).toLowerCase(Locale.ROOT) + "_token", token);
            }
        });
        if (special.end() >= 0 && !tokenizer.token(special.end()).equals("[SEP]")) {
            tokens.putIfAbsent("eos_token", tokenizer.token(special.end()));
        }
        tokens.forEach(settings::put);
        settings.put("padding_side", task.layout().padsLeft() ? "left" : "right");
        settings.put("truncation_side", task.keepsEnd ? "left" : "right");
        settings.put("model_max_length", task.maxLength);
        ArrayNode inputs = settings.putArray("model_input_names").add("input_ids");
        if (special.typesByDefault()) {
            inputs.add("token_type_ids");
        }
        inputs.add("attention_mask");
        Map<String, String> templates = task.chatTemplates(files);
        if (!templates.isEmpty()) {
            settings.set(
                    "chat_template",
                    templates.keySet().equals(Set.of(ChatFiles.DEFAULT))
                            ? settings.textNode(templates.get(ChatFiles.DEFAULT))
                            : new ObjectMapper().valueToTree(templates));
        }
    }

    /** Empty unless the task has a Hugging Face tokenizer. */
    public static Optional<PortableTokenizer> of(Task task) {
        if (!(task instanceof TokenizedTask tokenized)) {
            return Optional.empty();
        }
        TokenizerConfig config = requireNonNull(tokenized.config.tokenizer());
        return config.type() == TokenizerConfig.Type.HUGGINGFACE
                ? Optional.of(new PortableTokenizer(tokenized, Tokenizers.files(config)))
                : Optional.empty();
    }

    public String digest() {
        return new Digest().add(encoding).add(settings.toString()).hex();
    }

    /** Reads the tokenizer's files again, since they are too large to hold on to. */
    public JsonNode toJson() {
        HuggingFaceFiles files = HuggingFaceFiles.read(path);
        ObjectNode json = settings.objectNode().put("encoding", encoding);
        json.set("definition", files.definition());
        json.set("settings", settings.deepCopy().put("split_special_tokens", files.splitsSpecial()));
        return json;
    }
}
