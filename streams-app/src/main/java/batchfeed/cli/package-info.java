/** A class per command. May touch picocli. */
@NullMarked
package batchfeed.cli;

import org.jspecify.annotations.NullMarked;
