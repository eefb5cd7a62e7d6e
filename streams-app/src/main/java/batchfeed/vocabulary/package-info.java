/** Lists of tokens or labels with their ids, and the files that hold them. */
@NullMarked
package batchfeed.vocabulary;

import org.jspecify.annotations.NullMarked;
