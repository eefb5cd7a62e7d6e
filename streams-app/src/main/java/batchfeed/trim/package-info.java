/** Deletes a feed's oldest batches, and the sentences and rejects behind them. Touches only the feed's own topics. */
@NullMarked
package batchfeed.trim;

import org.jspecify.annotations.NullMarked;
