package batchfeed.stream;

import batchfeed.kafka.Cluster;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListTransactionsOptions;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.admin.TransactionState;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Cleans up after copies that were killed. With only in-memory stores every start has a new process id, so nothing
 * else would end a dead copy's transaction before it times out, and until then nobody could read past it. Fencing is
 * always safe: a copy that turns out to be alive aborts, and rejoins.
 */
final class DeadCopies implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(DeadCopies.class);
    private static final String PROCESS_ID = "(\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12})";

    private final Cluster cluster;
    private final Admin admin;
    private final String group;
    private final Pattern ownId;

    DeadCopies(Cluster cluster, String applicationId) {
        this.cluster = cluster;
        this.admin = cluster.admin();
        this.group = applicationId;
        this.ownId = Pattern.compile(Pattern.quote(applicationId) + "-" + PROCESS_ID + "-.*");
    }

    /** Spares the wait for old members' sessions to end. Any that are alive join again. */
    void evictAll() {
        try {
            cluster.await(
                    admin.removeMembersFromConsumerGroup(group, new RemoveMembersFromConsumerGroupOptions())
                            .all(),
                    "evict old members");
        } catch (RuntimeException e) {
            LOG.debug("no members were evicted", e);
        }
    }

    /** Aborts the open transactions of processes that are no longer in the group. */
    void fence() {
        try {
            ListTransactionsOptions open =
                    new ListTransactionsOptions().filterStates(List.of(TransactionState.ONGOING));
            List<String> transactions = cluster
                    .await(admin.listTransactions(open).all(), "list transactions")
                    .stream()
                    .map(TransactionListing::transactionalId)
                    .filter(ownId.asMatchPredicate())
                    .toList();
            if (transactions.isEmpty()) {
                return;
            }
            Set<String> members =
                    cluster
                            .await(admin.describeConsumerGroups(List.of(group)).all(), "describe the group")
                            .values()
                            .stream()
                            .flatMap(description -> description.members().stream())
                            .map(MemberDescription::clientId)
                            .map(this::processOf)
                            .collect(Collectors.toSet());
            List<String> dead = transactions.stream()
                    .filter(id -> !members.contains(processOf(id)))
                    .toList();
            // A member whose client id names no process cannot be told from the dead.
            if (!dead.isEmpty() && !members.contains("")) {
                cluster.await(admin.fenceProducers(dead).all(), "fence dead instances");
            }
        } catch (RuntimeException e) {
            LOG.debug("dead instances' transactions are left to time out", e);
        }
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
    }

    private String processOf(String id) {
        Matcher parts = ownId.matcher(id);
        return parts.find() ? parts.group(1) : "";
    }
}
