package batchfeed.hub;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.huggingface.ChatFiles;
import batchfeed.huggingface.ModelFolder;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLEncoder;
import java.net.UnknownHostException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.apache.commons.io.FileUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Downloads a model's tokenizer files once. They are never refreshed, so a change on the hub cannot change a feed's
 * ids. DJL's own download would fetch only tokenizer.json, and not the settings beside it.
 */
public final class ModelHub {
    public static final String MAIN = "main";

    private static final String CHAT_FETCHED = "chat-templates-fetched";
    private static final Logger LOG = LoggerFactory.getLogger(ModelHub.class);
    private static final JsonFactory JSON = JsonFactory.builder()
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .build();

    private final HubSettings settings;

    /** @param environment the variables that huggingface_hub reads */
    public ModelHub(Map<String, String> environment) {
        this.settings = new HubSettings(environment);
    }

    /** The folder that holds the model's files at a branch, tag or commit. */
    public Path fetch(String model, String revision) {
        String name = model.replace("/", "--") + (revision.equals(MAIN) ? "" : "@" + encoded(revision));
        List<Path> folders =
                settings.caches().stream().map(cache -> cache.resolve(name)).toList();
        Optional<Path> cached = folders.stream().filter(ModelHub::isUsable).findFirst();
        if (cached.isPresent()) {
            return cached.get();
        }
        Path folder = folders.get(folders.size() - 1);
        if (settings.offline()) {
            return pythonSnapshot(model, revision)
                    .orElseThrow(() -> new UsageError("tokenizer.model: HF_HUB_OFFLINE is set, and " + model
                            + " is in neither " + folder.getParent() + " nor " + settings.pythonCache()
                            + "; unset it for one start, or use tokenizer.path"));
        }
        try {
            return new Download(model, revision, folder).run();
        } catch (IOException e) {
            if (isUsable(folder)) {
                return folder; // Another process was quicker.
            }
            String problem = "cannot download the tokenizer of " + model + " from " + hub() + " into "
                    + folder.getParent() + ": " + (e instanceof UnknownHostException ? "unknown host " : "")
                    + Failure.describe(e);
            Path snapshot = pythonSnapshot(model, revision)
                    .orElseThrow(() -> new Failure(problem + "; without a network, use tokenizer.path", e));
            LOG.warn("{}; using {}", problem, snapshot);
            return snapshot;
        }
    }

    /** As {@link #fetch}, with the chat templates that have files of their own. Earlier releases cached none. */
    public Path fetchForChat(String model, String revision) {
        Path folder = fetch(model, revision);
        if (!settings.offline()
                && settings.caches().contains(folder.getParent())
                && !Files.exists(folder.resolve(CHAT_FETCHED))) {
            try {
                new Download(model, revision, folder).addChatTemplates();
            } catch (IOException | UsageError e) {
                LOG.warn(
                        "cannot ask {} for the chat template of {} ({}); conversations get the one in its tokenizer_config.json, if there is one",
                        hub(),
                        model,
                        e instanceof IOException fault ? Failure.describe(fault) : e.getMessage());
            }
        }
        return folder;
    }

    /** What huggingface_hub has downloaded of this revision. */
    private Optional<Path> pythonSnapshot(String model, String revision) {
        Path repository = settings.pythonCache().resolve("models--" + model.replace("/", "--"));
        Path ref = repository.resolve("refs").resolve(revision);
        try {
            String commit = Files.exists(ref) ? Files.readString(ref).strip() : revision;
            return Optional.of(repository.resolve("snapshots").resolve(commit)).filter(ModelHub::isUsable);
        } catch (IOException e) {
            throw new Failure(ref + ": " + Failure.describe(e), e);
        }
    }

    /** The endpoint without any password in it. */
    private String hub() {
        URI endpoint = settings.endpoint();
        return endpoint.toString().replace(endpoint.getRawUserInfo() + "@", "");
    }

    private static String encoded(String revision) {
        return URLEncoder.encode(revision, UTF_8);
    }

    /** Version 0.1.0 cached whatever came with status 200, a proxy's login page too. */
    private static boolean isUsable(Path folder) {
        try {
            for (String name : ModelFolder.FILES) {
                if (Files.exists(folder.resolve(name)) && !isWellFormed(folder.resolve(name))) {
                    return false;
                }
            }
            return ModelFolder.holdsTokens(folder);
        } catch (IOException e) {
            throw new Failure(folder + ": " + Failure.describe(e), e);
        }
    }

    private static boolean isWellFormed(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            if (!file.toString().endsWith(".json")) {
                String head = new String(in.readNBytes(1024), UTF_8);
                return !head.isBlank()
                        && !head.matches("(?is)\\W*<(!doctype|!--|\\?xml|html|head|body|meta|script)[\\s>].*");
            }
            try (JsonParser parser = JSON.createParser(in)) {
                return parser.nextToken() == JsonToken.START_OBJECT
                        && parser.skipChildren().nextToken() == null;
            }
        } catch (JsonProcessingException e) {
            return false;
        }
    }

    /** Gathers the files beside their folder, which then appears whole or not at all. */
    private final class Download {
        private final HubClient client = new HubClient(settings);
        private final Set<String> commits = new HashSet<>();
        private final String model;
        private final String revision;
        private final Path folder;
        private final Path partial;

        Download(String model, String revision, Path folder) {
            this.model = model;
            this.revision = revision;
            this.folder = folder;
            this.partial = folder.resolveSibling("partial-" + UUID.randomUUID());
        }

        Path run() throws IOException {
            try {
                Files.createDirectories(partial);
                boolean defined = get(ModelFolder.DEFINITION);
                boolean exists = defined;
                for (String name : ModelFolder.SETTINGS) {
                    exists |= get(name);
                }
                for (String name : defined ? List.<String>of() : ModelFolder.VOCABULARIES) {
                    exists |= get(name);
                }
                if (!ModelFolder.holdsTokens(partial)) {
                    throw exists
                            ? new UsageError("tokenizer.model: " + model + " has " + ModelFolder.NO_DEFINITION)
                            : refused(ModelFolder.DEFINITION, HttpURLConnection.HTTP_NOT_FOUND);
                }
                if (commits.size() > 1) {
                    throw new IOException("the model changed meanwhile, so try again");
                }
                if (Files.exists(folder) && !isUsable(folder)) {
                    FileUtils.deleteDirectory(folder.toFile());
                }
                return Files.move(partial, folder, StandardCopyOption.ATOMIC_MOVE);
            } finally {
                FileUtils.deleteQuietly(partial.toFile());
            }
        }

        void addChatTemplates() throws IOException {
            try {
                List<String> found = new ArrayList<>();
                for (String name : ChatFiles.TEMPLATES.values()) {
                    Files.createDirectories(partial.resolve(name).getParent());
                    if (get(name)) {
                        found.add(name);
                    }
                }
                for (String name : found) {
                    Files.createDirectories(folder.resolve(name).getParent());
                    Files.move(partial.resolve(name), folder.resolve(name), StandardCopyOption.ATOMIC_MOVE);
                }
                Files.writeString(folder.resolve(CHAT_FETCHED), "");
            } finally {
                FileUtils.deleteQuietly(partial.toFile());
            }
        }

        /** Whether the model has this file. */
        private boolean get(String name) throws IOException {
            Path file = partial.resolve(name);
            HubClient.Answer answer = client.get("/" + model + "/resolve/" + encoded(revision) + "/" + name, file);
            Optional.ofNullable(answer.commit()).ifPresent(commits::add);
            switch (answer.status()) {
                case HttpURLConnection.HTTP_OK -> {}
                case HttpURLConnection.HTTP_NOT_FOUND -> {
                    return false;
                }
                case HttpURLConnection.HTTP_UNAUTHORIZED, HttpURLConnection.HTTP_FORBIDDEN ->
                    throw refused(name, answer.status());
                default -> throw new IOException("HTTP " + answer.status());
            }
            if (!isWellFormed(file)) {
                throw new IOException(
                        "a web page or other text came in place of " + name + ", as from a proxy that wants a login");
            }
            try (FileChannel written = FileChannel.open(file, StandardOpenOption.WRITE)) {
                written.force(true); // A vocabulary that a power cut has shortened would still load.
            }
            return true;
        }

        private UsageError refused(String name, int status) {
            return new UsageError("tokenizer.model: " + hub() + " gives no " + name + " for " + model + " (HTTP "
                    + status + "); check the name" + (revision.equals(MAIN) ? "" : " and tokenizer.revision")
                    + ", and set HF_TOKEN if the model is private or gated");
        }
    }
}
