/**
 * The web page: its files, and the JSON that they ask for. It only reads, and does nothing until a browser asks. The
 * browser's side is in the resources of this package.
 */
@NullMarked
package batchfeed.page;

import org.jspecify.annotations.NullMarked;
