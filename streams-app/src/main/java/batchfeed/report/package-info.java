/** Shows batches and rejects, to a person or as JSON. May touch Jackson. */
@NullMarked
package batchfeed.report;

import org.jspecify.annotations.NullMarked;
