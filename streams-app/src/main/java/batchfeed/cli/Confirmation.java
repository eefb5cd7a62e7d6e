package batchfeed.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.terminal.Terminal;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.function.Predicate;

/** Asks before a step that cannot be undone. */
final class Confirmation {
    private Confirmation() {}

    /** @throws Failure with the message {@code otherwise}, unless the answer agrees */
    static void require(String question, Predicate<String> agrees, String otherwise) {
        Terminal.ERR.print(question);
        Terminal.ERR.flush();
        String answer;
        try {
            answer = new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine();
        } catch (IOException e) {
            throw new Failure(otherwise + "; cannot read the answer: " + Failure.describe(e), e);
        }
        if (answer == null) {
            Terminal.ERR.println();
            throw new UsageError(otherwise + "; in a script, pass --yes");
        }
        if (!agrees.test(answer.strip())) {
            throw new Failure(otherwise);
        }
    }
}
