/** Creates, checks and deletes a feed's topics and groups. May touch Kafka's admin client. */
@NullMarked
package batchfeed.admin;

import org.jspecify.annotations.NullMarked;
