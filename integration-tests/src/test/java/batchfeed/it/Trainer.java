package batchfeed.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;

/** trainer.py as a process under a supervisor. Each start resumes from its checkpoint. */
final class Trainer implements AutoCloseable {
    /** Names a Python that has PyTorch and the client's libraries. */
    static final String PYTHON_PROPERTY = "campaign.python";

    final Checkpoint checkpoint;
    /** What it said when it exited by itself. */
    final List<String> exits = new ArrayList<>();

    private final ProcessBuilder command;
    private Child process;
    private int resumedAt;

    Trainer(String feed, Endpoints endpoints) {
        checkpoint = Checkpoint.of(feed);
        command = new ProcessBuilder(
                Workspace.ROOT.resolve(System.getProperty(PYTHON_PROPERTY)).toString(),
                Workspace.ROOT
                        .resolve("integration-tests/src/test/python/trainer.py")
                        .toString(),
                feed,
                endpoints.bootstrap(),
                endpoints.registry(),
                checkpoint.file().toString());
        command.environment()
                .put("PYTHONPATH", Workspace.ROOT.resolve("python-client/src").toString());
        command.environment().remove("PYTHONDONTWRITEBYTECODE");
        start();
    }

    void start() {
        resumedAt = checkpoint.steps();
        process = new Child("trainer", command);
    }

    /** Whether this process has saved a checkpoint and trained on, so that a kill would lose steps. */
    boolean isPastACheckpoint() {
        int steps = steps();
        int saved = checkpoint.steps();
        return saved > resumedAt && steps > saved;
    }

    /** Gives the steps that it had trained and not saved. */
    int kill() {
        process.kill();
        return steps() - checkpoint.steps();
    }

    void supervise() {
        if (!process.isAlive()) {
            exits.add(lastWords());
            System.out.println("the trainer gave up: " + lastWords());
            start();
        }
    }

    /**
     * After a reset the same numbers name other batches. So the running trainer must stop, and its checkpoint must be
     * refused, both without another step. Then the training begins anew.
     */
    void startOver(int stepsBefore) throws IOException {
        process.exitsWith(1);
        assertThat(steps()).as("steps after the reset").isEqualTo(stepsBefore);
        assertThat(lastWords()).containsAnyOf("PositionLost", "Unreachable");
        start();
        assertThat(process.exitsWith(1).out()).isEmpty();
        assertThat(lastWords()).contains("PositionLost", "since this state was saved");
        Files.delete(checkpoint.file());
        start();
    }

    /** It prints a line for each step. */
    private int steps() {
        return resumedAt + (int) process.out().lines().count();
    }

    private String lastWords() {
        return process.err().lines().reduce("", (earlier, later) -> later);
    }

    @Override
    public void close() {
        process.close();
    }
}
