package batchfeed.hub;

import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.huggingface.HuggingFaceFiles;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.apache.commons.io.FileUtils;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * Downloads a model's tokenizer files once. The copy is never refreshed, so a change on the hub cannot change a feed's
 * ids. DJL's own download would fetch only tokenizer.json, and not the names of the special tokens.
 */
public final class ModelHub {
    private static final int FOUND = 200;
    private static final int NOT_FOUND = 404;

    private final String endpoint;
    private final @Nullable String token;
    private final Path cache;

    public ModelHub(String endpoint, @Nullable String token, Path cache) {
        this.endpoint = StringUtils.stripEnd(endpoint, "/");
        this.token = token;
        this.cache = cache;
    }

    public static ModelHub fromEnvironment() {
        String home = Path.of(System.getProperty("user.home"), ".cache").toString();
        return new ModelHub(
                StringUtils.defaultIfEmpty(System.getenv("HF_ENDPOINT"), "https://huggingface.co"),
                StringUtils.stripToNull(System.getenv("HF_TOKEN")),
                Path.of(StringUtils.defaultIfEmpty(System.getenv("XDG_CACHE_HOME"), home), "batchfeed", "tokenizers"));
    }

    /** The folder that holds the model's files. */
    public Path fetch(String model) {
        Path folder = cache.resolve(model.replace("/", "--"));
        if (Files.isDirectory(folder)) {
            return folder;
        }
        Path partial = cache.resolve("partial-" + UUID.randomUUID());
        try {
            Files.createDirectories(partial);
            HttpClient http = HttpClient.newBuilder()
                    .followRedirects(HttpClient.Redirect.NORMAL)
                    .connectTimeout(Duration.ofSeconds(10))
                    .build();
            for (String name : List.of(
                    HuggingFaceFiles.DEFINITION,
                    HuggingFaceFiles.TOKENIZER_CONFIG,
                    HuggingFaceFiles.SPECIAL_TOKENS,
                    HuggingFaceFiles.MODEL_CONFIG)) {
                download(http, model, partial.resolve(name));
            }
            return Files.move(partial, folder, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            if (Files.isDirectory(folder)) {
                return folder; // Another process was quicker.
            }
            throw new Failure(
                    "cannot download the tokenizer of " + model + " from " + endpoint + " into " + cache + ": "
                            + Failure.describe(e) + "; without a network, use tokenizer.path",
                    e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new Failure("the download of " + model + " was interrupted", e);
        } finally {
            FileUtils.deleteQuietly(partial.toFile());
        }
    }

    private void download(HttpClient http, String model, Path file) throws IOException, InterruptedException {
        String name = file.getFileName().toString();
        HttpRequest.Builder request = HttpRequest.newBuilder(
                        URI.create(endpoint + "/" + model + "/resolve/main/" + name))
                .timeout(Duration.ofMinutes(2));
        if (token != null) {
            request.header("Authorization", "Bearer " + token);
        }
        HttpResponse<byte[]> response = http.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
        int status = response.statusCode();
        if (status == FOUND) {
            Files.write(file, response.body());
        } else if (status >= 500 || status == 429) {
            throw new IOException("HTTP " + status);
        } else if (status != NOT_FOUND || name.equals(HuggingFaceFiles.DEFINITION)) {
            throw new UsageError("tokenizer.model: " + endpoint + " gives no " + name + " for " + model + " (HTTP "
                    + status + "); check the name, and set HF_TOKEN if the model is private or gated");
        }
    }
}
