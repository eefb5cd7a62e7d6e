package batchfeed.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.error.Failure;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HexFormat;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.rocksdb.NativeLibraryLoader;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Where this instance keeps the stores that are on disk. They are copies of changelogs, so losing them costs only time.
 * Instances on one machine each take the first numbered folder that is free, and find it again after a restart.
 */
final class StateFolder implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(StateFolder.class);

    /** Those that this process has locked. To close a second channel to a lock file would give up the lock. */
    private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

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

    /**
     * Also deletes the feed's stores for other topic ids, unless they are in use.
     *
     * @param batchesTopicId changes at a reset, after which the old stores must not be used
     */
    static StateFolder claim(Path root, String feed, String batchesTopicId) {
        Path all = root.resolve(feed)
                .resolve(HexFormat.of()
                        .formatHex(batchesTopicId.getBytes(UTF_8), 0, Math.min(12, batchesTopicId.length())));
        try {
            Files.createDirectories(all);
            deleteOthers(all);
            for (int slot = 0; ; slot++) {
                StateFolder folder = tryLock(all, slot);
                if (folder != null) {
                    Files.createDirectories(folder.path);
                    // RocksDB would unpack its library under a new temporary name at each start, and leave it there at
                    // a crash.
                    NativeLibraryLoader.getInstance()
                            .loadLibrary(folder.path.toAbsolutePath().toString());
                    return folder;
                }
            }
        } catch (IOException e) {
            throw new Failure(
                    "cannot keep the feed's state in " + root + ": " + Failure.describe(e)
                            + "; name another folder in BATCHFEED_STATE",
                    e);
        }
    }

    /**
     * They may be those of a feed with this name on another cluster, which can start at any moment. So the empty lock
     * files stay: two processes could otherwise each lock a file of the same name.
     */
    private static void deleteOthers(Path own) {
        try (DirectoryStream<Path> siblings = Files.newDirectoryStream(own.resolve(".."), "[0-9a-f]*")) {
            for (Path other : siblings) {
                for (int slot = 0;
                        Files.exists(other.resolve(slot + ".lock")) && !Files.isSameFile(other, own);
                        slot++) {
                    try (StateFolder unused = tryLock(other, slot)) {
                        if (unused != null) {
                            unused.delete();
                        }
                    }
                }
            }
        } catch (IOException e) {
            LOG.warn("cannot delete the feed's earlier state beside {}: {}", own, Failure.describe(e));
        }
    }

    private static @Nullable StateFolder tryLock(Path all, int slot) throws IOException {
        Path path = all.toRealPath().resolve(String.valueOf(slot));
        if (!HELD.add(path)) {
            return null;
        }
        FileChannel channel = null;
        boolean locked = false;
        try {
            channel =
                    FileChannel.open(all.resolve(slot + ".lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
            locked = channel.tryLock() != null;
            return locked ? new StateFolder(path, channel) : null;
        } finally {
            if (!locked) {
                IOUtils.closeQuietly(channel);
                HELD.remove(path);
            }
        }
    }

    /** It is renamed first, so that a store which is half deleted is never opened. */
    private void delete() throws IOException {
        Path doomed = path.resolveSibling(path.getFileName() + ".deleted");
        Utils.delete(doomed.toFile());
        if (Files.exists(path)) {
            Utils.delete(Files.move(path, doomed).toFile());
        }
    }

    Path path() {
        return path;
    }

    @Override
    public void close() {
        if (lock.isOpen()) {
            IOUtils.closeQuietly(lock);
            HELD.remove(path);
        }
    }
}
