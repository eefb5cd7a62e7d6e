package batchfeed.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.config.TaskKind;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs the commands of examples/README.md as they are written, each as a process. */
class ExamplesTest {
    private static final String LAUNCHER = "bin/batchfeed ";

    static List<String> commands() throws IOException {
        return Files.readAllLines(Path.of("../examples/README.md")).stream()
                .filter(line -> line.startsWith(LAUNCHER))
                .toList();
    }

    @Test
    void everyTaskHasAnExample() throws IOException {
        String all = String.join("\n", commands());
        assertThat(TaskKind.values()).allSatisfy(task -> assertThat(all).contains("examples/" + task + "/feed.yaml"));
    }

    @ParameterizedTest
    @MethodSource("commands")
    void anExampleIsBatchedWithoutRejects(String line) throws IOException, InterruptedException {
        Process process = launch(line).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(output).startsWith("batch 0: ").contains("truncated  0\n", "rejected   0\n");
        assertThat(process.waitFor()).isZero();
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aFullDiskIsAFailure() throws IOException, InterruptedException {
        Process process =
                launch(commands().get(0)).redirectOutput(new File("/dev/full")).start();
        assertThat(new String(process.getErrorStream().readAllBytes(), UTF_8))
                .contains("cannot write to standard output");
        assertThat(process.waitFor()).isOne();
    }

    private static ProcessBuilder launch(String line) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName()));
        command.addAll(List.of(line.substring(LAUNCHER.length()).split(" ", -1)));
        return new ProcessBuilder(command).directory(new File(".."));
    }
}
