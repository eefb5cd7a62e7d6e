/** The life cycle of a feed's process, from start to stop. */
@NullMarked
package batchfeed.service;

import org.jspecify.annotations.NullMarked;
