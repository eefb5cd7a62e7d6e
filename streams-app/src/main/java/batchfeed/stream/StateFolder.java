package batchfeed.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.error.Failure;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HexFormat;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.StringUtils;
import org.rocksdb.NativeLibraryLoader;

/**
 * Where this instance keeps the stores that are on disk. They are copies of changelogs, so losing them costs only time.
 * Instances on one machine each take the first numbered folder that is free, and find it again after a restart.
 */
final class StateFolder implements AutoCloseable {
    private final Path path;
    private final FileChannel lock;

    private StateFolder(Path path, FileChannel lock) {
        this.path = path;
        this.lock = lock;
    }

    /** BATCHFEED_STATE, or else the user's usual place for state. */
    static Path usualRoot() {
        String named = System.getenv("BATCHFEED_STATE");
        String home = StringUtils.defaultIfEmpty(
                System.getenv("XDG_STATE_HOME"),
                Path.of(System.getProperty("user.home"), ".local", "state").toString());
        return StringUtils.isEmpty(named) ? Path.of(home, "batchfeed") : Path.of(named);
    }

    /** @param batchesTopicId changes at a reset, after which the old stores must not be used */
    static StateFolder claim(Path root, String feed, String batchesTopicId) {
        Path all = root.resolve(feed)
                .resolve(HexFormat.of()
                        .formatHex(batchesTopicId.getBytes(UTF_8), 0, Math.min(12, batchesTopicId.length())));
        try {
            Files.createDirectories(all);
            for (int slot = 0; ; slot++) {
                FileChannel channel = FileChannel.open(
                        all.resolve(slot + ".lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
                if (isOurs(channel)) {
                    Path path = Files.createDirectories(all.resolve(String.valueOf(slot)));
                    // RocksDB would unpack its library under a new temporary name at each start, and leave it there at
                    // a crash.
                    NativeLibraryLoader.getInstance()
                            .loadLibrary(path.toAbsolutePath().toString());
                    return new StateFolder(path, channel);
                }
                channel.close();
            }
        } catch (IOException e) {
            throw new Failure(
                    "cannot keep the feed's state in " + root + ": " + Failure.describe(e)
                            + "; name another folder in BATCHFEED_STATE",
                    e);
        }
    }

    private static boolean isOurs(FileChannel channel) throws IOException {
        try {
            return channel.tryLock() != null;
        } catch (OverlappingFileLockException heldInThisProcess) {
            return false;
        }
    }

    Path path() {
        return path;
    }

    @Override
    public void close() {
        IOUtils.closeQuietly(lock);
    }
}
