/** Builds the vocabularies and label list that a config names, from a corpus as the feed's task would see it. May write files. */
@NullMarked
package batchfeed.census;

import org.jspecify.annotations.NullMarked;
