package batchfeed.stream;

import batchfeed.config.Topics;
import batchfeed.error.Failure;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.HangingTransactions;
import java.util.HashSet;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Ends the transactions that hang in the topics which a feed reads, and which a reset would not free; or says how to. */
final class BlockedInputs {
    private static final Logger LOG = LoggerFactory.getLogger(BlockedInputs.class);

    private final Cluster cluster;
    private final Set<String> watched = new HashSet<>();
    private final Set<String> ours = new HashSet<>();
    private final Set<HangingTransactions.Hanging> told = new HashSet<>();

    /** @param localStack whether the broker is this process's own, so that no other operator is there to do it */
    BlockedInputs(Cluster cluster, Topics topics, boolean localStack) {
        this.cluster = cluster;
        watched.addAll(topics.posted());
        watched.add(topics.posts());
        ours.add(topics.posts());
        if (topics.ownsSentences()) {
            ours.add(topics.sentences());
        }
        if (localStack) {
            watched.add("__consumer_offsets");
            ours.addAll(watched);
        }
    }

    synchronized void unblock() {
        try (HangingTransactions transactions = new HangingTransactions(cluster)) {
            for (HangingTransactions.Hanging hanging : transactions.in(watched::contains)) {
                TopicPartition log = hanging.partition();
                String what = FeedLogs.name(log) + " has lost the end of a transaction that began at offset "
                        + hanging.offset();
                if (ours.contains(log.topic()) && abort(transactions, hanging)) {
                    LOG.warn("{}; it is aborted now, and what the feed had not read of it is lost", what);
                } else if (told.add(hanging)) {
                    LOG.warn(
                            "{}, and nothing after it can be read; end it with 'kafka-transactions.sh abort --topic {} --partition {} --start-offset {}'",
                            what,
                            log.topic(),
                            log.partition(),
                            hanging.offset());
                }
            }
        }
    }

    private static boolean abort(HangingTransactions transactions, HangingTransactions.Hanging hanging) {
        try {
            transactions.abort(hanging);
            return true;
        } catch (Failure e) {
            LOG.debug("the transaction is left to the operator", e);
            return false;
        }
    }
}
