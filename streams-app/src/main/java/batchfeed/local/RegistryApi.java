package batchfeed.local;

import batchfeed.protobuf.DescriptorWriter;
import batchfeed.protobuf.Descriptors;
import batchfeed.record.BadSentence;
import batchfeed.registry.Contexts;
import batchfeed.registry.Registered;
import batchfeed.registry.SchemaType;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.math.NumberUtils;

/** One request to the part of Confluent's REST API that serializers and deserializers call. */
final class RegistryApi {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final SchemaStore store;
    // The prefix of the context that the path begins with, if any.
    private final String context;
    private final boolean wantsDescriptors;

    private RegistryApi(SchemaStore store, String context, boolean wantsDescriptors) {
        this.store = store;
        this.context = context;
        this.wantsDescriptors = wantsDescriptors;
    }

    /**
     * The answer, as something that Jackson can write.
     *
     * @param wantsDescriptors whether a Protobuf schema is given compiled, rather than as text
     */
    static Object answer(SchemaStore store, String method, List<String> path, boolean wantsDescriptors, byte[] body)
            throws IOException {
        boolean isInContext = path.size() > 1 && path.get(0).equals("contexts");
        RegistryApi api = new RegistryApi(
                store, isInContext ? Contexts.plain(Contexts.prefix(path.get(1))) : "", wantsDescriptors);
        List<String> rest = path.subList(isInContext ? 2 : 0, path.size());
        return switch (method) {
            case "GET" -> api.get(rest);
            case "POST" -> api.post(rest, body);
            default -> throw new RegistryError(405, "The local registry takes only GET and POST.");
        };
    }

    private Object post(List<String> path, byte[] body) throws IOException {
        if (matches(path, "subjects/*/versions")) {
            String subject = subject(path.get(1));
            int id = store.register(subject, schemaIn(body, subject));
            return version(subject, store.versions(subject).indexOf(id) + 1);
        }
        if (matches(path, "subjects/*")) {
            String subject = subject(path.get(1));
            return version(subject, store.versionOf(subject, schemaIn(body, subject)));
        }
        if (matches(path, "compatibility/subjects/*/versions/*")) {
            String subject = subject(path.get(2));
            Registered reader = schemaIn(body, subject);
            if (reader.schemaType() != SchemaType.AVRO) {
                throw new RegistryError(42201, "The local registry checks the compatibility of Avro schemas only.");
            }
            List<String> clashes =
                    store.clashes(reader, store.versions(subject).get(versionNumber(subject, path.get(4)) - 1));
            return Map.of("is_compatible", clashes.isEmpty(), "messages", clashes);
        }
        throw notFound();
    }

    private Object get(List<String> path) {
        if (matches(path, "schemas/ids/*")) {
            return schema(number(path.get(2)));
        }
        if (matches(path, "schemas/ids/*/subjects")) {
            return store.subjects().stream()
                    .filter(subject -> store.versions(subject).contains(number(path.get(2))))
                    .toList();
        }
        if (matches(path, "schemas/guids/*")) {
            return schema(store.idOf(path.get(2)));
        }
        if (matches(path, "subjects/*/versions/*")) {
            return version(subject(path.get(1)), versionNumber(subject(path.get(1)), path.get(3)));
        }
        if (matches(path, "subjects/*/versions")) {
            return IntStream.rangeClosed(1, store.versions(subject(path.get(1))).size())
                    .toArray();
        }
        if (matches(path, "subjects")) {
            return store.subjects().stream()
                    .filter(subject -> subject.startsWith(context))
                    .toList();
        }
        if (matches(path, "contexts")) {
            return Stream.concat(Stream.of(""), store.subjects().stream().map(Contexts::prefixOf))
                    .map(prefix -> prefix.isEmpty() ? "." : prefix.replace(":", ""))
                    .distinct()
                    .toList();
        }
        if (matches(path, "schemas/types")) {
            return SchemaType.values();
        }
        if (matches(path, "config") || matches(path, "config/*")) {
            return Map.of("compatibilityLevel", "BACKWARD");
        }
        if (path.isEmpty()) {
            return Map.of();
        }
        throw notFound();
    }

    private String subject(String inPath) {
        return Contexts.plain(Contexts.qualify(context, inPath));
    }

    private ObjectNode version(String subject, int version) {
        int id = store.versions(subject).get(version - 1);
        return schema(id).put("subject", subject).put("version", version).put("id", id);
    }

    private ObjectNode schema(int id) {
        Registered schema = store.schema(id);
        String text = schema.schema();
        if (schema.schemaType() == SchemaType.PROTOBUF) {
            text = wantsDescriptors ? DescriptorWriter.asDescriptor(text) : Descriptors.asText(text);
        }
        ObjectNode answer = JSON.createObjectNode()
                .put("schema", text)
                .put("schemaType", schema.schemaType().name())
                .put("guid", store.guid(id).toString());
        return schema.references().isEmpty() ? answer : answer.putPOJO("references", schema.references());
    }

    private int versionNumber(String subject, String text) {
        int count = store.versions(subject).size();
        int version = text.equals("latest") || text.equals("-1") ? count : number(text);
        if (version < 1) {
            throw new RegistryError(42202, "A version is a number from 1, or 'latest'.");
        }
        if (version > count) {
            throw new RegistryError(40402, "Version " + version + " not found.");
        }
        return version;
    }

    private static Registered schemaIn(byte[] body, String subject) throws IOException {
        JsonNode request;
        try {
            request = JSON.readTree(body);
        } catch (JsonProcessingException e) {
            throw new RegistryError(400, "The request is not JSON.");
        }
        if (!request.path("schema").isTextual()) {
            throw new RegistryError(42201, "The request needs a 'schema', as a string.");
        }
        try {
            return Registered.of(request, Contexts.prefixOf(subject));
        } catch (BadSentence e) {
            throw RegistryError.invalid(e);
        }
    }

    private static boolean matches(List<String> path, String pattern) {
        List<String> wanted = List.of(pattern.split("/", -1));
        return wanted.size() == path.size()
                && IntStream.range(0, path.size())
                        .allMatch(
                                i -> wanted.get(i).equals("*") || wanted.get(i).equals(path.get(i)));
    }

    private static int number(String text) {
        return NumberUtils.toInt(text, 0);
    }

    private static RegistryError notFound() {
        return new RegistryError(404, "HTTP 404 Not Found");
    }
}
