package batchfeed.local;

import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.slf4j.LoggerFactory;

/** The folder that the local stack keeps its data in: locked while in use, and open to its owner only. */
final class DataFolder implements AutoCloseable {
    /** With less than this left, a write that failed is put down to the disk. */
    private static final long NEARLY_FULL_BYTES = 32_000_000;

    private static final List<String> OWN_ENTRIES =
            List.of("lock", "kafka", "kafka.new", "state", "schemas.json", "schemas.json.next", "lost+found");

    private final Path path;
    private final FileChannel lock;

    private DataFolder(Path path, FileChannel lock) {
        this.path = path;
        this.lock = lock;
    }

    /** @throws Failure if the folder is in use, or cannot be written */
    static DataFolder open(Path data) {
        Path folder = data.toAbsolutePath().normalize();
        if (folder.toString().contains(",")) {
            throw new UsageError("Kafka cannot keep its data under a path with a comma, as " + folder
                    + " has; choose another with --data");
        }
        FileChannel channel = null;
        try {
            Files.createDirectories(folder);
            channel = FileChannel.open(folder.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
            if (channel.tryLock() == null) {
                throw new OverlappingFileLockException();
            }
            DataFolder opened = new DataFolder(folder, channel);
            Files.createDirectories(opened.kafka());
            Files.createDirectories(opened.state());
            opened.closeToOthers();
            return opened;
        } catch (OverlappingFileLockException e) {
            IOUtils.closeQuietly(channel);
            throw new Failure(
                    "the data folder " + folder
                            + " is in use by another 'batchfeed up'; stop that, add a feed to it with 'batchfeed run', or choose another folder with --data",
                    e);
        } catch (IOException e) {
            IOUtils.closeQuietly(channel);
            String why = e instanceof FileAlreadyExistsException ? "it is a file" : Failure.describe(e);
            throw new Failure(
                    fullDisk(folder)
                            .orElse("cannot keep data in " + folder + ": " + why
                                    + "; choose another folder with --data"),
                    e);
        }
    }

    Path kafka() {
        return path.resolve("kafka");
    }

    Path state() {
        return path.resolve("state");
    }

    Path schemas() {
        return path.resolve("schemas.json");
    }

    /** What to tell the user, if the folder's disk is full. */
    static Optional<String> fullDisk(Path folder) {
        for (Path known = folder.toAbsolutePath(); known != null; known = known.getParent()) {
            try {
                FileStore disk = Files.getFileStore(known);
                long free = disk.getUsableSpace();
                return free >= NEARLY_FULL_BYTES
                        ? Optional.empty()
                        : Optional.of(
                                "the disk that holds " + folder + " is full: " + disk + " has "
                                        + Wording.count(free, "byte")
                                        + " free; make room or move the folder, and start again; topics.retention bounds what a feed keeps");
            } catch (IOException notMadeYet) {
                // Its parent is on the same disk.
            }
        }
        return Optional.empty();
    }

    /** Waits until a file, or a folder's list of entries, is on the disk. */
    static void sync(Path path) throws IOException {
        try (FileChannel channel = FileChannel.open(path)) {
            channel.force(true);
        }
    }

    /** A folder that holds other things too keeps its permissions; the data in it is closed all the same. */
    private void closeToOthers() throws IOException {
        boolean ours;
        try (Stream<Path> entries = Files.list(path)) {
            ours = entries.allMatch(entry -> OWN_ENTRIES.contains(String.valueOf(entry.getFileName())));
        }
        try {
            for (Path folder : ours ? List.of(kafka(), state(), path) : List.of(kafka(), state())) {
                Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx------"));
            }
        } catch (IOException | UnsupportedOperationException e) {
            LoggerFactory.getLogger(DataFolder.class)
                    .warn("cannot close {} to other users; check its permissions", path);
        }
    }

    @Override
    public void close() {
        IOUtils.closeQuietly(lock);
    }
}
