/** Reads a feed's batches and rejects in order. May touch Kafka's clients. */
@NullMarked
package batchfeed.read;

import org.jspecify.annotations.NullMarked;
