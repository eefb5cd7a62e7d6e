/**
 * Turns corpus files into sentences, with a class per format, and puts them in the order asked for. Everything streams
 * in bounded memory. May touch Jackson, and Parquet only through its own package.
 */
@NullMarked
package batchfeed.corpus;

import org.jspecify.annotations.NullMarked;
