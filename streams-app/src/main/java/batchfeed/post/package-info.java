/** Sends sentences and markers to a feed, in transactions that a later post can resume. May touch Kafka's clients. */
@NullMarked
package batchfeed.post;

import org.jspecify.annotations.NullMarked;
