/**
 * Finds what became of sentences, and withdraws them. It reads a feed's topics from outside, and needs no running feed.
 */
@NullMarked
package batchfeed.trace;

import org.jspecify.annotations.NullMarked;
