/** Tells when a stream of sentences has changed, from their token ids, label ids and lengths. Knows no clock. */
@NullMarked
package batchfeed.drift;

import org.jspecify.annotations.NullMarked;
