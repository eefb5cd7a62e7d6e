/** Finds out how a feed is doing from its topics, and words it. May touch Kafka's clients. */
@NullMarked
package batchfeed.status;

import org.jspecify.annotations.NullMarked;
