package batchfeed.corpus;

import batchfeed.record.Utf8List;
import batchfeed.text.TextFile;
import java.nio.CharBuffer;
import java.util.Arrays;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.Validate;

/**
 * One line at a time of a file that has a word a line, cut into its columns where it lies. With {@code String.split},
 * previewing a million CoNLL-U sentences takes 20% more CPU.
 */
final class Cells {
    private char[] text = {};
    private int[] starts = new int[16];
    private int[] ends = new int[16];
    private int count;

    /** Takes the whole line as one cell. */
    void of(CharBuffer line) {
        text = line.array();
        count = 0;
        add(line.position(), line.limit());
    }

    /** Cuts the one cell at a separator. */
    void split(char separator, boolean keepEmpty) {
        char[] line = text;
        int start = starts[0];
        int end = ends[0];
        count = 0;
        while (start <= end) {
            int stop = start;
            while (stop < end && line[stop] != separator) {
                stop++;
            }
            if (keepEmpty || stop > start) {
                add(start, stop);
            }
            start = stop + 1;
        }
    }

    /** Puts a stretch of the line before the cells. */
    void addFirst(int start, int end) {
        add(start, end);
        ArrayUtils.shift(starts, 0, count, 1);
        ArrayUtils.shift(ends, 0, count, 1);
    }

    int count() {
        return count;
    }

    int length(int cell) {
        return ends[cell] - starts[cell];
    }

    boolean contains(int cell, char wanted) {
        for (int i = starts[cell]; i < ends[cell]; i++) {
            if (text[i] == wanted) {
                return true;
            }
        }
        return false;
    }

    boolean isBlank(int cell) {
        return firstNotBlank(cell) == ends[cell];
    }

    void strip(int cell) {
        starts[cell] = firstNotBlank(cell);
        stripEnd(cell);
    }

    void stripEnd(int cell) {
        while (ends[cell] > starts[cell] && TextFile.isBlank(text[ends[cell] - 1])) {
            ends[cell]--;
        }
    }

    String string(int cell) {
        return new String(text, starts[cell], length(cell));
    }

    void addTo(Utf8List.Builder list, int cell) {
        Validate.isTrue(list.add(text, starts[cell], length(cell)), "a decoded line is Unicode");
    }

    private int firstNotBlank(int cell) {
        int at = starts[cell];
        while (at < ends[cell] && TextFile.isBlank(text[at])) {
            at++;
        }
        return at;
    }

    private void add(int start, int end) {
        if (count == starts.length) {
            starts = Arrays.copyOf(starts, 2 * count);
            ends = Arrays.copyOf(ends, 2 * count);
        }
        starts[count] = start;
        ends[count++] = end;
    }
}
