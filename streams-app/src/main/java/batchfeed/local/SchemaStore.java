package batchfeed.local;

import static java.util.Objects.requireNonNull;

import batchfeed.error.Failure;
import batchfeed.error.Wording;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;

/** The local registry's schemas and subjects. A change is on disk before its id is given out. Thread-safe. */
final class SchemaStore {
    private static final int FORMAT = 1;
    private static final ObjectMapper JSON = new ObjectMapper();

    /** The file. A schema's id is its place in {@code schemas}, and a version its place in its subject, both from 1. */
    record Contents(int format, List<String> schemas, Map<String, List<Integer>> subjects) {}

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
        List<Integer> ids = contents.subjects().get(subject);
        if (ids == null) {
            throw new RegistryError(40401, "Subject " + Wording.quote(subject) + " not found.");
        }
        return ids;
    }

    synchronized String schema(int id) {
        if (id < 1 || id > contents.schemas().size()) {
            throw new RegistryError(40403, "Schema not found.");
        }
        return contents.schemas().get(id - 1);
    }

    synchronized int versionOf(String subject, String text) {
        int version =
                versions(subject).indexOf(contents.schemas().indexOf(parse(text).toString()) + 1) + 1;
        if (version == 0) {
            throw new RegistryError(40403, "Schema not found.");
        }
        return version;
    }

    synchronized int register(String subject, String text) throws IOException {
        String normal = parse(text).toString();
        List<String> schemas = new ArrayList<>(contents.schemas());
        if (!schemas.contains(normal)) {
            schemas.add(normal);
        }
        int id = schemas.indexOf(normal) + 1;
        List<Integer> versions = new ArrayList<>(contents.subjects().getOrDefault(subject, List.of()));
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
            subjects.put(subject, versions);
            save(new Contents(FORMAT, schemas, subjects));
        }
        return id;
    }

    /** Why a reader with this schema could not read records of the schema {@code writerId}. */
    List<String> clashes(String reader, int writerId) {
        return SchemaCompatibility.checkReaderWriterCompatibility(parse(reader), parse(schema(writerId)))
                .getResult()
                .getIncompatibilities()
                .stream()
                .map(clash -> clash.getType() + " at " + clash.getLocation() + ": " + clash.getMessage())
                .toList();
    }

    private static Schema parse(String text) {
        try {
            return new Schema.Parser().setValidateDefaults(false).parse(text);
        } catch (RuntimeException | StackOverflowError e) {
            throw new RegistryError(42201, "Invalid schema: " + Wording.shorten(String.valueOf(e.getMessage()), 300));
        }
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
