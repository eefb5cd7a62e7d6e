package batchfeed.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.terminal.StopSignal;
import batchfeed.terminal.Terminal;
import java.io.PrintWriter;
import java.util.List;
import org.apache.commons.lang3.StringUtils;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The {@code batchfeed} command. */
@Command(
        name = "batchfeed",
        description = "Sentences into Kafka; sorted, padded, masked batches out.",
        mixinStandardHelpOptions = true,
        scope = CommandLine.ScopeType.INHERIT,
        versionProvider = Main.Version.class)
public final class Main {
    private static final List<String> COMMANDS = List.of(
            "demo", "up", "run", "post", "tail", "preview", "vocab", "status", "mix", "labels", "trace", "forget",
            "trim", "reset");

    private Main() {}

    public static void main(String[] arguments) {
        String logLevel = System.getenv("BATCHFEED_LOG");
        if (logLevel != null) {
            System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", logLevel);
        }
        System.setErr(Terminal.ERR);
        int status;
        try {
            status = execute(arguments);
        } catch (Error e) {
            // Without this, Kafka's threads would keep the process alive.
            status = report(e);
        }
        StopSignal.exit(status);
    }

    static int execute(String... arguments) {
        return withCommands(arguments)
                .setOut(new PrintWriter(Terminal.OUT, true, UTF_8))
                .setErr(new PrintWriter(Terminal.ERR, true, UTF_8))
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((error, unused) -> refuse(error))
                .setExecutionExceptionHandler((error, command, parsed) -> report(error))
                .execute(arguments);
    }

    /** Loads only the command that is called, because picocli inspects each one and that slows every start. */
    private static CommandLine withCommands(String[] arguments) {
        CommandLine main = new CommandLine(new Main());
        boolean known = arguments.length > 0 && COMMANDS.contains(arguments[0]);
        for (String name : known ? List.of(arguments[0]) : COMMANDS) {
            try {
                String type = "batchfeed.cli." + StringUtils.capitalize(name) + "Command";
                main.addSubcommand(name, new CommandLine(Class.forName(type)));
            } catch (ClassNotFoundException e) {
                throw new IllegalStateException(e);
            }
        }
        return main;
    }

    /** Says what went wrong in one line, and gives the exit status. */
    static int report(Throwable error) {
        Terminal.OUT.flush();
        if (StopSignal.caused(error)) {
            return 0;
        }
        Terminal.tell(Failure.explain(error));
        if (System.getenv("BATCHFEED_LOG") != null) {
            error.printStackTrace(Terminal.ERR);
        }
        return Failure.in(error) instanceof UsageError ? 2 : 1;
    }

    private static int refuse(CommandLine.ParameterException error) {
        if (error.getCommandLine().getParent() == null
                && error.getCommandLine().getParseResult().originalArgs().isEmpty()) {
            error.getCommandLine().usage(error.getCommandLine().getErr());
            return 2;
        }
        // It repeats what was typed, which may be a URL with a password.
        Terminal.tell(String.valueOf(error.getMessage()).replaceAll("://\\S*@", "://***@") + "; see '"
                + error.getCommandLine().getCommandSpec().qualifiedName() + " --help'");
        CommandLine.UnmatchedArgumentException.printSuggestions(
                error, error.getCommandLine().getErr());
        return 2;
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"batchfeed " + Main.class.getPackage().getImplementationVersion()};
        }
    }
}
