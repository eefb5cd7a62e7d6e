/** The key-value store that the stages keep their state in, and a queue on top of it. Knows nothing of Kafka. */
@NullMarked
package batchfeed.store;

import org.jspecify.annotations.NullMarked;
