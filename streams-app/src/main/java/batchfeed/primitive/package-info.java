/** Small tools that several packages need. Touches nothing else. */
@NullMarked
package batchfeed.primitive;

import org.jspecify.annotations.NullMarked;
