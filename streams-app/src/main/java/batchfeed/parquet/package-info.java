/**
 * Reads a Parquet file's rows as JSON objects, a page at a time. Knows nothing of sentences. May touch parquet-java,
 * which no other package does, so that it loads only for such a file.
 */
@NullMarked
package batchfeed.parquet;

import org.jspecify.annotations.NullMarked;
