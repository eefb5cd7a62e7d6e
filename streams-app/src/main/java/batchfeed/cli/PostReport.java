package batchfeed.cli;

import batchfeed.config.Settings;
import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.post.Post;
import batchfeed.post.Poster;
import batchfeed.protocol.Marker;
import batchfeed.terminal.Terminal;
import java.util.Locale;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Runs a post, shows its progress, and says how much was posted however it ends. */
final class PostReport {
    @SuppressWarnings("SystemConsoleNull") // Console.isTerminal() needs Java 22. A wrong guess only redraws a line.
    private static final boolean ON_TERMINAL = System.console() != null;

    private static final long PROGRESS_MILLIS = ON_TERMINAL ? 250 : 5000;
    private static final int LINE_WIDTH = 70;

    private final Post post;
    private final Poster poster;
    private final @Nullable Marker marker;
    private final long start = System.nanoTime();
    private long shown;
    private boolean lineOpen;
    private boolean over;

    PostReport(Post post, @Nullable Marker marker) {
        this.post = post;
        this.poster = post.poster();
        this.marker = marker;
    }

    void run() {
        Runtime.getRuntime().addShutdownHook(new Thread(this::stop, "post-stop"));
        ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
        var unused = clock.scheduleAtFixedRate(this::show, PROGRESS_MILLIS, PROGRESS_MILLIS, TimeUnit.MILLISECONDS);
        try (poster) {
            post.run(marker, this::tell);
        } catch (Failure e) {
            if (claimLastWord()) {
                String message = e.getMessage() + "; " + soFar();
                throw e instanceof UsageError ? new UsageError(message, e) : new Failure(message, e);
            }
        } finally {
            clock.shutdown();
        }
        if (claimLastWord()) {
            String markers = marker == null
                    ? ""
                    : " and " + Wording.count(poster.markers(), Settings.nameOf(marker) + " marker");
            tell(String.format(
                    Locale.ROOT, "posted %s%s to %s in %.1f s", sentences(), markers, poster.topic(), seconds()));
        }
    }

    /** On Ctrl-C or SIGTERM. Committing frees the feed at once from the open transaction. */
    private void stop() {
        if (claimLastWord()) {
            try {
                poster.close();
            } catch (Failure e) {
                tell(String.valueOf(e.getMessage()));
            }
            tell("stopped; " + soFar());
        }
    }

    private String soFar() {
        String remedy = poster.sentences() == 0 ? "" : post.remedy();
        return "posted " + sentences() + (remedy.isEmpty() ? "" : ", and " + remedy);
    }

    private String sentences() {
        return Wording.count(poster.sentences(), "sentence");
    }

    private double seconds() {
        return (System.nanoTime() - start) / 1e9;
    }

    private synchronized boolean claimLastWord() {
        clearLine();
        boolean first = !over;
        over = true;
        return first;
    }

    private synchronized void show() {
        if (over || poster.sentences() == shown) {
            return;
        }
        shown = poster.sentences();
        String progress =
                "posting: " + sentences() + ", " + Wording.number(Math.round(shown / seconds())) + " a second";
        if (ON_TERMINAL) {
            Terminal.ERR.print("\r" + StringUtils.rightPad(progress, LINE_WIDTH));
            lineOpen = true;
        } else {
            Terminal.tell(progress);
        }
    }

    synchronized void tell(String message) {
        clearLine();
        Terminal.tell(message);
    }

    private void clearLine() {
        if (lineOpen) {
            Terminal.ERR.print("\r" + " ".repeat(LINE_WIDTH) + "\r");
            lineOpen = false;
        }
    }
}
