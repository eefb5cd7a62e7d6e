package batchfeed.task;

import static java.util.Objects.requireNonNull;

import batchfeed.chat.ChatTemplate;
import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.config.TokenizerConfig;
import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.hub.ModelHub;
import batchfeed.huggingface.ChatFiles;
import batchfeed.jinja.TemplateError;
import batchfeed.record.BadSentence;
import batchfeed.record.Conversation;
import batchfeed.record.Reason;
import batchfeed.record.Sentence.Segment;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.commons.lang3.Strings;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Renders a feed's conversations with the template that its config or its tokenizer has. Safe on many threads. */
final class Chats {
    private static final Logger LOG = LoggerFactory.getLogger(Chats.class);
    private static final String TEMPLATE = "chat-template";
    private static final String DATE = "chat-date";

    static final List<String> KEYS = List.of(TEMPLATE, DATE);

    private final Map<String, String> tokens;
    private final List<String> unknownTokens;
    private final List<String> sanitizedTokens;
    private final Supplier<ChatTemplate> plain;
    private final Supplier<ChatTemplate> withTools;
    private final @Nullable String givenSource;
    private final boolean isDated;
    private final AtomicBoolean toldOfOpenEnd = new AtomicBoolean();
    private volatile LocalDate date;

    /** @throws UsageError if a key is wrong, or the file that it names */
    Chats(FeedConfig config) {
        Settings file = config.settings().get(TEMPLATE);
        Settings day = config.settings().get(DATE);
        isDated = day.isPresent();
        date = isDated ? date(day) : LocalDate.now(ZoneOffset.UTC);
        Optional<ChatFiles> files = Optional.ofNullable(files(requireNonNull(config.tokenizer()), !file.isPresent()));
        tokens = files.map(ChatFiles::tokens).orElse(Map.of());
        unknownTokens = files.map(ChatFiles::unknownTokens).orElse(List.of());
        sanitizedTokens = files.map(ChatFiles::sanitizedTokens).orElse(List.of());
        givenSource = file.optional(Chats::read);
        if (givenSource != null) {
            ChatTemplate given = parse(givenSource, file);
            plain = () -> given;
            withTools = plain;
        } else {
            plain = files.flatMap(each -> own(each, ChatFiles.DEFAULT))
                    .orElse(refusing("the tokenizer has no chat template"));
            withTools = files.flatMap(each -> own(each, ChatFiles.TOOL_USE)).orElse(plain);
        }
    }

    /** The config's template, or else the tokenizer's own. */
    Map<String, String> sources(ChatFiles files) {
        return givenSource == null ? ownSources(files) : Map.of(ChatFiles.DEFAULT, givenSource);
    }

    static Map<String, String> ownSources(ChatFiles files) {
        Map<String, String> sources = new TreeMap<>();
        try {
            ChatFiles.TEMPLATES
                    .keySet()
                    .forEach(name -> files.template(name).ifPresent(source -> sources.put(name, source)));
            return sources;
        } catch (UsageError unreadable) {
            return Map.of(); // The feed rejects conversations then, and must still batch plain text.
        }
    }

    void dateBy(Supplier<LocalDate> firstDay) {
        LocalDate made = firstDay.get(); // Asked for in any case, as the feed notes it then.
        date = isDated ? date : made;
    }

    /** @throws BadSentence if it cannot be rendered, or its turns cannot be found */
    List<Segment> segments(Conversation conversation) {
        List<Segment> segments = templateFor(conversation).segments(conversation, date);
        if (!toldOfOpenEnd.get() && endsOpen(conversation, segments) && !toldOfOpenEnd.getAndSet(true)) {
            LOG.warn(
                    "the chat template closes the last answer with no token that is learned, so a model will not learn to stop there; set {} to one that does",
                    TEMPLATE);
        }
        return segments;
    }

    /** With the generation prompt, unless the assistant has the last word. */
    String prompt(Conversation conversation) {
        boolean isAnswered = Conversation.role(conversation.last()).equals(Conversation.ASSISTANT);
        return text(conversation, !isAnswered);
    }

    /** @param prompts whether to end with the generation prompt */
    String text(Conversation conversation, boolean prompts) {
        return templateFor(conversation).text(conversation, prompts, date);
    }

    private static boolean endsOpen(Conversation conversation, List<Segment> segments) {
        JsonNode last = conversation.last();
        String answer = last.path("content").asText().strip();
        return Conversation.isLearned(last)
                && answer.length() > 1
                && !answer.endsWith(">")
                && segments.stream()
                        .filter(Segment::train)
                        .reduce((earlier, later) -> later)
                        .filter(learned -> learned.text().strip().endsWith(answer))
                        .isPresent();
    }

    private ChatTemplate templateFor(Conversation conversation) {
        String posted = sanitizedTokens.isEmpty() ? "" : conversation.messages() + " " + conversation.tools();
        for (String token : sanitizedTokens) {
            if (posted.contains(token)) {
                throw new BadSentence(
                        Reason.TEMPLATE_FAILED,
                        "the conversation holds the token " + Wording.quote(token)
                                + ", and the feed cannot treat it as plain text, which sanitize_control_tokens in tokenizer_config.json asks for");
            }
        }
        return (conversation.tools() == null ? plain : withTools).get();
    }

    /** A feed of plain text must start whatever its tokenizer's template is like, so only conversations are refused. */
    private Optional<Supplier<ChatTemplate>> own(ChatFiles files, String name) {
        try {
            return files.template(name)
                    .map(source -> new ChatTemplate(source, tokens, unknownTokens))
                    .map(template -> () -> template);
        } catch (TemplateError | UsageError e) {
            return Optional.of(refusing("the tokenizer's chat template cannot be used (" + e.getMessage() + ")"));
        }
    }

    private static String read(Settings file) {
        try {
            String source = Strings.CS.removeStart(Files.readString(file.path()), "\uFEFF");
            if (!source.contains("messages") || file.path().toString().endsWith(".json")) {
                throw file.error(file.path() + " is no chat template; name a Jinja file that reads 'messages'");
            }
            return source;
        } catch (IOException e) {
            throw file.error(file.path() + ": " + Failure.describe(e) + "; name a UTF-8 file, relative to the config");
        }
    }

    private ChatTemplate parse(String source, Settings file) {
        try {
            return new ChatTemplate(source, tokens, unknownTokens);
        } catch (TemplateError e) {
            throw file.error(file.path() + ": " + e.getMessage());
        }
    }

    private static Supplier<ChatTemplate> refusing(String why) {
        return () -> {
            throw new BadSentence(Reason.TEMPLATE_FAILED, why + "; name one in the config, as " + TEMPLATE + ": FILE");
        };
    }

    private static @Nullable ChatFiles files(TokenizerConfig tokenizer, boolean withTemplates) {
        if (tokenizer.type() != TokenizerConfig.Type.HUGGINGFACE) {
            return null;
        }
        String model = tokenizer.model();
        return new ChatFiles(
                model != null && withTemplates
                        ? new ModelHub(System.getenv()).fetchForChat(model, tokenizer.revision())
                        : Tokenizers.files(tokenizer));
    }

    private static LocalDate date(Settings day) {
        try {
            LocalDate date = LocalDate.parse(day.string());
            if (date.getYear() >= 1000 && date.getYear() <= 9999) {
                return date;
            }
        } catch (DateTimeParseException e) {
            // Told below.
        }
        throw day.error("expected a date such as 2025-01-31");
    }
}
