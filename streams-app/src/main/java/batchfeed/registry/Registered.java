package batchfeed.registry;

import batchfeed.error.Wording;
import batchfeed.protobuf.ProtoSchema;
import batchfeed.record.BadSentence;
import batchfeed.record.Limits;
import batchfeed.record.Reason;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.apache.commons.lang3.EnumUtils;

/** A schema as a registry holds it, under the names of its API. Methods throw {@link BadSentence} with the cause. */
public record Registered(SchemaType schemaType, String schema, List<Reference> references) {
    static final int MOST_REFERENCES = 1000;
    static final int MOST_CHARACTERS = 8_000_000;

    private static final ObjectMapper JSON = new ObjectMapper().enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

    /** @param name what the schema calls the other: a type's name, a file's path or a URL */
    public record Reference(String name, String subject, int version) {
        @Override
        public String toString() {
            return "version " + version + " of " + Wording.quote(subject);
        }
    }

    /** @param context the prefix of the schema's own context, where its references lead unless they name another */
    public static Registered of(JsonNode json, String context) {
        String name = json.path("schemaType").asText("AVRO");
        SchemaType type = EnumUtils.getEnum(SchemaType.class, name);
        if (type == null) {
            throw invalid("its type is " + Wording.quote(name) + ", and not AVRO, PROTOBUF or JSON");
        }
        List<Reference> references = new ArrayList<>();
        for (JsonNode each : json.path("references")) {
            references.add(new Reference(
                    each.path("name").asText(),
                    Contexts.qualify(context, each.path("subject").asText()),
                    each.path("version").asInt()));
        }
        return new Registered(type, json.path("schema").asText(), List.copyOf(references));
    }

    /** With all that it refers to, directly or not. */
    public WriterSchema parse(Function<Reference, Registered> registry) {
        Walk walk = new Walk(registry);
        walk.visit(this);
        return switch (schemaType) {
            case AVRO -> WriterSchema.Avro.of(avro(walk.texts));
            case PROTOBUF -> new WriterSchema.Protobuf(new ProtoSchema(walk.texts));
            case JSON -> {
                walk.texts.forEach(Registered::checkJson);
                yield new WriterSchema.Json();
            }
        };
    }

    private static Schema avro(List<String> texts) {
        Schema.Parser parser = new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false);
        try {
            texts.subList(0, texts.size() - 1).forEach(parser::parse);
            return parser.parse(texts.get(texts.size() - 1));
        } catch (RuntimeException | StackOverflowError e) {
            throw invalid(
                    "it is not valid Avro: " + Wording.printable(Wording.shorten(String.valueOf(e.getMessage()), 200)));
        }
    }

    private static void checkJson(String text) {
        try {
            JsonNode schema = JSON.readTree(text);
            if (!schema.isObject() && !schema.isBoolean()) {
                throw invalid("a JSON Schema is an object");
            }
        } catch (JsonProcessingException e) {
            throw invalid("it is not valid JSON");
        }
    }

    private static BadSentence invalid(String why) {
        return new BadSentence(Reason.UNDECODABLE, why);
    }

    /** Collects texts so that each follows those that it refers to. Of references with one name, the first counts. */
    private static final class Walk {
        private final Function<Reference, Registered> registry;
        private final List<String> texts = new ArrayList<>();
        private final Set<String> names = new HashSet<>();
        private final Set<Reference> open = new HashSet<>();
        private long characters;

        Walk(Function<Reference, Registered> registry) {
            this.registry = registry;
        }

        void visit(Registered registered) {
            characters += registered.schema().length();
            if (characters > MOST_CHARACTERS) {
                throw invalid("with its references it has over " + Wording.count(MOST_CHARACTERS, "character"));
            }
            for (Reference reference : registered.references()) {
                if (!open.add(reference)) {
                    throw invalid("its references go in a circle, through " + reference);
                }
                if (names.add(reference.name())) {
                    if (names.size() > MOST_REFERENCES || open.size() > Limits.NESTING) {
                        throw invalid("it has over " + Wording.count(MOST_REFERENCES, "reference")
                                + ", or they nest deeper than " + Limits.NESTING + " levels");
                    }
                    visit(registry.apply(reference));
                }
                open.remove(reference);
            }
            texts.add(registered.schema());
        }
    }
}
