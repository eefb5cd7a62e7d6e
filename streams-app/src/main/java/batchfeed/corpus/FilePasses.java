package batchfeed.corpus;

import batchfeed.error.Failure;
import batchfeed.text.BadLine;
import java.util.function.Consumer;

/** Opens a file as often as it is needed, and reports each of its faults only the first time. */
final class FilePasses {
    private final CorpusFile file;
    private final ReadSettings settings;
    private final Consumer<String> notices;
    private boolean opened;
    private long lastReported;
    private long skipped;

    FilePasses(CorpusFile file, ReadSettings settings, Consumer<String> notices) {
        this.file = file;
        this.settings = settings;
        this.notices = notices;
    }

    OpenFile open() {
        Consumer<String> audience = opened ? notice -> {} : notices;
        opened = true;
        return new OpenFile(file, settings, this::skipOrStop, audience);
    }

    long skipped() {
        return skipped;
    }

    private void skipOrStop(long place, BadLine bad) {
        if (!settings.skipBad()) {
            throw new Failure(bad.getMessage() + " (--skip-bad skips such lines)");
        }
        if (place > lastReported) {
            lastReported = place;
            skipped++;
            notices.accept("skipped " + bad.getMessage());
        }
    }
}
