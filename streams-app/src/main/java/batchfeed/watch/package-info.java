/**
 * How a feed watches itself: each window tallies what it puts out, and one recorder turns the tallies into the history
 * and the drift alarms. Touches no Kafka client.
 */
@NullMarked
package batchfeed.watch;

import org.jspecify.annotations.NullMarked;
