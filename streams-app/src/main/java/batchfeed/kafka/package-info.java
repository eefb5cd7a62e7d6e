/** Connects to Kafka: the clients' settings, their failures in plain words, and scans of topics. May touch Kafka's clients. */
@NullMarked
package batchfeed.kafka;

import org.jspecify.annotations.NullMarked;
