package batchfeed.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.error.Failure;
import batchfeed.error.Wording;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.output.ProxyOutputStream;
import org.apache.commons.text.StringEscapeUtils;
import org.jspecify.annotations.Nullable;

/** Standard output for results and standard error for everything else, in UTF-8 whatever the locale. */
public final class Terminal {
    public static final PrintStream OUT =
            new PrintStream(new BufferedOutputStream(new Watched(), 1 << 16), false, UTF_8);
    public static final PrintStream ERR = new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8);

    private static final int FILE_TYPE_BITS = 0xF000;
    private static final int PIPE = 0x1000;
    private static final int SOCKET = 0xC000;

    private static volatile @Nullable String writeError;

    private Terminal() {}

    /** One line on standard error. Control characters in it are spelled out. */
    public static void tell(String message) {
        ERR.println("batchfeed: " + Wording.printable(message));
    }

    /** One line of JSON on standard output. Characters that could steer a terminal or split the line are escaped. */
    public static void printJson(JsonNode json) {
        String line = Wording.spellInvisible(
                json.toString(), point -> StringEscapeUtils.escapeJson(Character.toString(point)));
        OUT.writeBytes((line + "\n").getBytes(UTF_8));
    }

    /** Flushes standard output, and tells whether its reader has gone, as {@code head} does. */
    public static boolean outputClosed() {
        return OUT.checkError();
    }

    /** Flushes standard output, and tells whether results were lost, as on a full disk. A closed pipe is no loss. */
    static boolean reportLostOutput() {
        OUT.flush();
        String error = writeError;
        boolean lost = error != null && !writesToPipe();
        if (lost) {
            tell("cannot write to standard output: " + error);
        }
        return lost;
    }

    /** Java gives no error number, and its message is in the locale's language; so this asks what the output is. */
    private static boolean writesToPipe() {
        try {
            int type = (Integer) Files.getAttribute(Path.of("/dev/stdout"), "unix:mode") & FILE_TYPE_BITS;
            return type == PIPE || type == SOCKET;
        } catch (IOException | UnsupportedOperationException e) {
            return false;
        }
    }

    /** PrintStream keeps only the fact of an error; this keeps the error. */
    private static final class Watched extends ProxyOutputStream {
        Watched() {
            super(new FileOutputStream(FileDescriptor.out));
        }

        @Override
        protected void handleIOException(IOException error) throws IOException {
            writeError = Failure.describe(error);
            throw error;
        }
    }
}
