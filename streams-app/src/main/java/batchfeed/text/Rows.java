package batchfeed.text;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A file's records, each as the object that a line of JSON would give. */
public interface Rows {
    /**
     * The next record, or null at the end.
     *
     * @throws BadLine if it is malformed; calling again goes on after it
     */
    @Nullable
    ObjectNode next();

    /** Blames the record last read. */
    BadLine bad(String cause);

    /** The columns that the file declares, including those that were not asked for. */
    default List<String> columns() {
        return List.of();
    }

    /** The columns that hold text and that the record last read leaves out. */
    default List<String> otherTextColumns() {
        return List.of();
    }
}
