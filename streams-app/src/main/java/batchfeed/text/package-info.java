/** Text files by the line, and lowercasing. Knows nothing of sentences. */
@NullMarked
package batchfeed.text;

import org.jspecify.annotations.NullMarked;
