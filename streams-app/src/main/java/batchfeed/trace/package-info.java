/** Accounts for sentences: finds what became of them, withdraws them, and frees the disk of old ones. It reads a feed's
 * topics from outside, and needs no running feed. */
@NullMarked
package batchfeed.trace;

import org.jspecify.annotations.NullMarked;
