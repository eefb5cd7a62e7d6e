/** Files by the line or record, their compression, and lowercasing. Knows nothing of sentences. */
@NullMarked
package batchfeed.text;

import org.jspecify.annotations.NullMarked;
