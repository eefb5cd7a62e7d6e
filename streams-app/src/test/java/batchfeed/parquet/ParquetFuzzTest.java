package batchfeed.parquet;

import batchfeed.ByteFuzzer;
import batchfeed.error.Failure;
import batchfeed.record.BadSentence;
import batchfeed.record.Reason;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ParquetFuzzTest {
    // A damaged count can stand for any number of rows of nulls.
    private static final int ROWS_READ = 200;

    @TempDir
    Path folder;

    private final List<byte[]> files = new ArrayList<>();

    @BeforeEach
    void readSamples() throws IOException {
        for (String name : List.of("none", "delta", "snappy", "zstd", "gzip", "lz4", "labels")) {
            files.add(Files.readAllBytes(Path.of("src/test/resources/parquet", name + ".parquet")));
        }
    }

    @Test
    void aDamagedFileIsReadOrRefused() {
        ByteFuzzer.run("Parquet", 500, files, this::read);
    }

    /** Damage that moves no byte gets past the offsets, to the decoders. A case is a file, a place and what is put there. */
    @Test
    void anOverwrittenFileIsReadOrRefused() {
        List<byte[]> harmless = new ArrayList<>();
        for (int file = 0; file < files.size(); file++) {
            for (int at = 0; at < files.get(file).length - 4; at += file < 2 ? 61 : 301) {
                harmless.add(ByteBuffer.allocate(7)
                        .put((byte) file)
                        .putChar((char) at)
                        .put(files.get(file), at, 4)
                        .array());
            }
        }
        ByteFuzzer.run("Parquet in place", 1000, harmless, bytes -> {
            ByteBuffer patch = ByteBuffer.wrap(Arrays.copyOf(bytes, Math.max(3, bytes.length)));
            byte[] file = files.get(Math.floorMod(patch.get(), files.size())).clone();
            int at = patch.getChar() % file.length;
            patch.get(file, at, Math.min(patch.remaining(), file.length - at));
            read(file);
        });
    }

    private void read(byte[] bytes) {
        try (ParquetRows rows = new ParquetRows(Files.write(folder.resolve("a.parquet"), bytes), column -> true)) {
            int count = 0;
            while (count < ROWS_READ && rows.next() != null) {
                count++;
            }
        } catch (Failure e) {
            throw new BadSentence(Reason.UNDECODABLE, e.getMessage());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
