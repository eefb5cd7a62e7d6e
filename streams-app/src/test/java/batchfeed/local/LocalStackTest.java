package batchfeed.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.admin.FeedTopics;
import batchfeed.config.FeedConfig;
import batchfeed.error.Failure;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.Configs;
import batchfeed.meta.FeedDescription;
import batchfeed.record.Schemas;
import batchfeed.registry.SchemaId;
import batchfeed.registry.WriterSchema;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LocalStackTest {
    @TempDir
    Path folder;

    @Test
    void topicsAndSchemasOutliveARestartInAFolderThatOnlyItsOwnerCanRead() throws IOException {
        FeedConfig config = Configs.named(folder, "kept", "");
        FeedDescription made;
        int id;
        try (LocalStack stack = LocalStack.start(folder.resolve("data"), 0, 0)) {
            Cluster cluster = new Cluster(stack.bootstrap(), stack.registryUrl(), config);
            cluster.checkReachable();
            made = FeedTopics.provision(cluster, config, "encoding", List.of("a"), "print");
            id = cluster.registry().register("kept.batches-value", Schemas.BATCH);
            assertThatThrownBy(() -> LocalStack.start(folder.resolve("data"), 0, 0))
                    .isInstanceOf(Failure.class)
                    .hasMessageContaining("in use by another");
        }
        // As the first release made it, and as a power cut after its first start could leave it.
        Files.setPosixFilePermissions(folder.resolve("data"), PosixFilePermissions.fromString("rwxr-xr-x"));
        Files.write(folder.resolve("data/kafka/bootstrap.checkpoint"), new byte[0]);
        try (LocalStack stack = LocalStack.start(folder.resolve("data"), 0, 0)) {
            Cluster cluster = new Cluster(stack.bootstrap(), stack.registryUrl(), config);
            assertThat(FeedDescription.read(cluster, config)).isEqualTo(made);
            assertThat(cluster.registry().schema(SchemaId.of(id), ""))
                    .contains(new WriterSchema.Avro(Schemas.BATCH, 0));
            assertThat(Files.getPosixFilePermissions(folder.resolve("data")))
                    .isEqualTo(PosixFilePermissions.fromString("rwx------"));
        }
    }

    @Test
    void aPortInUseIsNamedWithItsOption() throws IOException {
        try (ServerSocket taken = new ServerSocket()) {
            taken.bind(Loopback.address(0, ""));
            int port = taken.getLocalPort();
            assertThatThrownBy(() -> LocalStack.start(folder, port, 0))
                    .hasMessageContainingAll(port + " is in use", "--port");
            assertThatThrownBy(() -> LocalStack.start(folder, 0, port))
                    .hasMessageContainingAll(port + " is in use", "--registry-port");
        }
    }
}
