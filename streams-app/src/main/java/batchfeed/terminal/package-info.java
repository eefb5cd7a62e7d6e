/** The process's standard streams, and its signals and exit status. */
@NullMarked
package batchfeed.terminal;

import org.jspecify.annotations.NullMarked;
