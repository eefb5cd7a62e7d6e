/** What a feed records about itself in its meta topic. May touch Kafka's clients and Jackson. */
@NullMarked
package batchfeed.meta;

import org.jspecify.annotations.NullMarked;
