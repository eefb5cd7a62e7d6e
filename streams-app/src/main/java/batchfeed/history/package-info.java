/**
 * What a feed has put out over its life, and what its trainers have reported, in a size that does not grow. Touches no
 * Kafka client.
 */
@NullMarked
package batchfeed.history;

import org.jspecify.annotations.NullMarked;
