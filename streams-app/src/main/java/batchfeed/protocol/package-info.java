/** The headers on a feed's topics, which docs/topics.md describes. May touch Kafka's header types. */
@NullMarked
package batchfeed.protocol;

import org.jspecify.annotations.NullMarked;
