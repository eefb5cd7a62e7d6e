/** Samples of sentences in a store, for windows to draw from. Knows nothing of Kafka or of tokens. */
@NullMarked
package batchfeed.pool;

import org.jspecify.annotations.NullMarked;
