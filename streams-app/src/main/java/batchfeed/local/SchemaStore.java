package batchfeed.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.registry.Contexts;
import batchfeed.registry.Registered;
import batchfeed.registry.SchemaType;
import batchfeed.registry.WriterSchema;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.avro.SchemaCompatibility;

/**
 * The local registry's schemas and subjects. A change is on disk before its id is given out. All contexts share one
 * count of ids, so an id is never ambiguous. Thread-safe.
 */
final class SchemaStore {
    private static final int FORMAT = 2;
    private static final ObjectMapper JSON = new ObjectMapper();

    /** The file. A schema's id is its place in {@code schemas}, and a version its place in its subject, both from 1. */
    record Contents(int format, List<Registered> schemas, Map<String, List<Integer>> subjects) {}

    private final Path file;
    private Contents contents = new Contents(FORMAT, List.of(), Map.of());

    SchemaStore(Path file) {
        this.file = file;
        if (Files.exists(file)) {
            try {
                JsonNode json = JSON.readTree(file.toFile());
                if (json.required("format").asInt() > FORMAT) {
                    throw new Failure(
                            file + " was written by a newer batchfeed; upgrade, or use another --data folder");
                }
                // Format 1 has only the text of each Avro schema.
                if (json.get("format").asInt() == 1 && json.get("schemas") instanceof ArrayNode texts) {
                    for (int i = 0; i < texts.size(); i++) {
                        texts.set(
                                i,
                                JSON.<JsonNode>valueToTree(new Registered(
                                        SchemaType.AVRO, texts.get(i).asText(), List.of())));
                    }
                }
                contents = JSON.treeToValue(json, Contents.class);
            } catch (IOException | IllegalArgumentException e) {
                throw new Failure(
                        file + " cannot be read as the registry's schemas; restore it, or use another --data folder",
                        e);
            }
        }
    }

    synchronized Set<String> subjects() {
        return contents.subjects().keySet();
    }

    /** The ids of the subject's versions. */
    synchronized List<Integer> versions(String subject) {
        List<Integer> ids = contents.subjects().get(Contexts.plain(subject));
        if (ids == null) {
            throw new RegistryError(40401, "Subject " + Wording.quote(subject) + " not found.");
        }
        return ids;
    }

    synchronized Registered schema(int id) {
        if (id < 1 || id > contents.schemas().size()) {
            throw new RegistryError(40403, "Schema not found.");
        }
        return contents.schemas().get(id - 1);
    }

    /** It follows from the schema, so it is not stored, and the way to compute it must stay. */
    UUID guid(int id) {
        Registered schema = schema(id);
        StringBuilder all = new StringBuilder(schema.schemaType() + "\n" + schema.schema());
        schema.references()
                .forEach(each -> all.append("\n" + each.name() + "\n" + each.subject() + "\n" + each.version()));
        return UUID.nameUUIDFromBytes(all.toString().getBytes(UTF_8));
    }

    /** 0 if no schema has that GUID. */
    synchronized int idOf(String guid) {
        return IntStream.rangeClosed(1, contents.schemas().size())
                .filter(id -> guid(id).toString().equals(guid))
                .findFirst()
                .orElse(0);
    }

    synchronized int versionOf(String subject, Registered schema) {
        int version = versions(subject).indexOf(contents.schemas().indexOf(normal(schema)) + 1) + 1;
        if (version == 0) {
            throw new RegistryError(40403, "Schema not found.");
        }
        return version;
    }

    synchronized int register(String subject, Registered schema) throws IOException {
        Registered normal = normal(schema);
        List<Registered> schemas = new ArrayList<>(contents.schemas());
        if (!schemas.contains(normal)) {
            schemas.add(normal);
        }
        int id = schemas.indexOf(normal) + 1;
        List<Integer> versions = new ArrayList<>(contents.subjects().getOrDefault(Contexts.plain(subject), List.of()));
        if (!versions.contains(id)) {
            List<String> clashes = versions.isEmpty() ? List.of() : clashes(normal, versions.get(versions.size() - 1));
            if (!clashes.isEmpty()) {
                throw new RegistryError(
                        409,
                        "The schema cannot read what the subject's latest version wrote: "
                                + String.join("; ", clashes));
            }
            versions.add(id);
            Map<String, List<Integer>> subjects = new TreeMap<>(contents.subjects());
            subjects.put(Contexts.plain(subject), versions);
            save(new Contents(FORMAT, schemas, subjects));
        }
        return id;
    }

    /** Why a reader with this schema could not read records of the schema {@code writerId}. Only Avro is looked into. */
    List<String> clashes(Registered reader, int writerId) {
        Registered writer = schema(writerId);
        if (parse(reader) instanceof WriterSchema.Avro newer && parse(writer) instanceof WriterSchema.Avro older) {
            return SchemaCompatibility.checkReaderWriterCompatibility(newer.schema(), older.schema())
                    .getResult()
                    .getIncompatibilities()
                    .stream()
                    .map(clash -> clash.getType() + " at " + clash.getLocation() + ": " + clash.getMessage())
                    .toList();
        }
        return reader.schemaType() == writer.schemaType()
                ? List.of()
                : List.of("that is " + writer.schemaType() + ", and this is " + reader.schemaType());
    }

    /** So that the same schema has one id however it is indented. */
    private Registered normal(Registered given) {
        String text = given.schema();
        if (parse(given) instanceof WriterSchema.Avro avro && given.references().isEmpty()) {
            text = avro.schema().toString();
        } else if (given.schemaType() != SchemaType.PROTOBUF) {
            try {
                text = JSON.readTree(text).toString();
            } catch (JsonProcessingException e) {
                throw new RegistryError(42201, "Invalid schema: it is not valid JSON");
            }
        }
        return new Registered(given.schemaType(), text, given.references());
    }

    private WriterSchema parse(Registered schema) {
        try {
            return schema.parse(this::referenced);
        } catch (BadSentence e) {
            throw RegistryError.invalid(e);
        }
    }

    private synchronized Registered referenced(Registered.Reference reference) {
        List<Integer> ids = contents.subjects().getOrDefault(Contexts.plain(reference.subject()), List.of());
        if (reference.version() < 1 || reference.version() > ids.size()) {
            throw new RegistryError(42201, "Invalid schema: it refers to " + reference + ", which is not registered");
        }
        return schema(ids.get(reference.version() - 1));
    }

    private void save(Contents changed) throws IOException {
        Path next = file.resolveSibling(file.getFileName() + ".next");
        Files.write(next, JSON.writeValueAsBytes(changed));
        DataFolder.sync(next);
        Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
        DataFolder.sync(requireNonNull(file.toAbsolutePath().getParent()));
        contents = changed;
    }
}
