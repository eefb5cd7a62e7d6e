package batchfeed.it;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;

/** The file in which trainer.py saves its weights, the feed's state, and a checksum of each step behind those weights. */
record Checkpoint(Path file) {
    private static final ObjectMapper JSON = new ObjectMapper();

    static Checkpoint of(String campaign) {
        return new Checkpoint(Workspace.folder(campaign).resolve("checkpoint.zip"));
    }

    /** Empty before the first checkpoint. */
    int[] checksums() {
        ByteBuffer bytes = ByteBuffer.wrap(read("checksums"));
        return IntStream.range(0, bytes.limit() / 4)
                .map(step -> bytes.getInt(step * 4))
                .toArray();
    }

    long nextBatch() {
        return feedState().path("number").asLong();
    }

    int steps() {
        return checksums().length;
    }

    /** Spoils the checkpoint, as a trainer does that saves the feed's state at another step than its weights. */
    void moveFeedState(int batches) throws IOException {
        String moved =
                ((ObjectNode) feedState()).put("number", nextBatch() + batches).toString();
        try (FileSystem zip = FileSystems.newFileSystem(file)) {
            Files.writeString(zip.getPath("feed.json"), moved);
        }
    }

    private JsonNode feedState() {
        try {
            return JSON.readTree(read("feed.json"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private byte[] read(String entry) {
        if (!Files.exists(file)) {
            return new byte[0];
        }
        try (FileSystem zip = FileSystems.newFileSystem(file)) {
            return Files.readAllBytes(zip.getPath(entry));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
