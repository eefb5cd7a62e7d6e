/** Text to token ids: a word cache in front of any {@link batchfeed.tokenize.Engine}. */
@NullMarked
package batchfeed.tokenize;

import org.jspecify.annotations.NullMarked;
