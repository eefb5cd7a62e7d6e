package batchfeed.stream;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StateFolderTest {
    @TempDir
    Path root;

    @Test
    void onlyTheFeedsUnusedStoresOfOtherTopicIdsAreDeleted() throws IOException {
        Path ofAnotherFeed = leave("other", "old");
        try (StateFolder running = StateFolder.claim(root, "feed", "old")) {
            Path inUse = Files.createFile(running.path().resolve("store"));
            Path unused = leave("feed", "old");
            Path present = leave("feed", "new");

            StateFolder.claim(root, "feed", "new").close();

            assertThat(unused.getParent()).doesNotExist();
            assertThat(unused.getParent().resolveSibling("1.deleted")).doesNotExist();
            assertThat(inUse).exists();
            assertThat(present).exists();
            assertThat(ofAnotherFeed).exists();
        }
    }

    private Path leave(String feed, String topicId) throws IOException {
        try (StateFolder folder = StateFolder.claim(root, feed, topicId)) {
            return Files.createFile(folder.path().resolve("store"));
        }
    }
}
