package batchfeed.it;

import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.util.stream.Stream;

/** A small file system that a test has mounted, which takes root. */
record Disk(Path folder) implements AutoCloseable {
    private static final String ROOMY = "size=12g";

    /** Whether this process may mount; if not, it says what is left out. */
    static boolean canMount(String test) {
        Path folder = Workspace.folder("mount-trial");
        boolean can = System.getProperty("user.name").equals("root")
                && start("mount", "-t", "tmpfs", "trial", folder).awaitExit() == 0;
        if (can) {
            new Disk(folder).close();
        } else {
            System.out.println("LEFT OUT, because mounting needs root: " + test);
        }
        return can;
    }

    static Disk inMemory(Path folder) {
        start("mount", "-t", "tmpfs", "-o", ROOMY, "batchfeed-test", folder).succeeds();
        return new Disk(folder);
    }

    static void format(Path image) {
        start("mkfs.ext4", "-q", "-F", "-E", "lazy_itable_init=0,lazy_journal_init=0", image, "1G")
                .succeeds();
    }

    /** The journal is not written by the clock, so that the image holds little that nobody has synced. */
    static Disk ofImage(Path image, Path folder) {
        start("mount", "-o", "loop,commit=600", image, folder).succeeds();
        return new Disk(folder);
    }

    static void copy(Path image, Path copy) {
        start("cp", "--sparse=always", image, copy).succeeds();
    }

    /** Shrinks a disk in memory to what it holds. */
    void fill() {
        await().atMost(Child.PATIENCE).until(() -> {
            long used = folder.toFile().getTotalSpace() - folder.toFile().getFreeSpace();
            return start("mount", "-o", "remount,size=" + (used + 32_768), folder)
                            .awaitExit()
                    == 0;
        });
    }

    void makeRoom() {
        start("mount", "-o", "remount," + ROOMY, folder).succeeds();
    }

    @Override
    public void close() {
        start("umount", "--lazy", folder).succeeds();
    }

    private static Child start(Object... command) {
        return new Child(
                String.valueOf(command[0]),
                new ProcessBuilder(Stream.of(command).map(String::valueOf).toList()));
    }
}
