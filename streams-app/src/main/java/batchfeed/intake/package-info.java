/** The stages in front of the window: join, holdout and dedupe. Knows nothing of Kafka or of clocks, so {@code preview} and the topology cannot differ. */
@NullMarked
package batchfeed.intake;

import org.jspecify.annotations.NullMarked;
