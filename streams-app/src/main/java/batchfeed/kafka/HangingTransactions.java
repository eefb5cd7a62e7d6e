package batchfeed.kafka;

import batchfeed.error.Failure;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.AbortTransactionSpec;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.ListTransactionsOptions;
import org.apache.kafka.clients.admin.ProducerState;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.errors.SecurityDisabledException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds transactions that are open in a log and that no coordinator will ever end, because the log lost their marker
 * or the coordinator lost them. Readers of committed records wait behind such a transaction for ever.
 */
public final class HangingTransactions implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HangingTransactions.class);
    /** A coordinator that has only just been elected knows of no transaction yet. */
    private static final Duration SECOND_LOOK_AFTER = Duration.ofSeconds(2);

    private static final Set<TransactionState> ENDED =
            Set.of(TransactionState.EMPTY, TransactionState.COMPLETE_COMMIT, TransactionState.COMPLETE_ABORT);

    /** @param offset where the transaction begins */
    public record Hanging(
            TopicPartition partition, long offset, long producerId, int producerEpoch, int coordinatorEpoch) {}

    private final Cluster cluster;
    private final Admin admin;

    public HangingTransactions(Cluster cluster) {
        this.cluster = cluster;
        admin = cluster.admin();
    }

    /** Only those that surely hang; so none where the brokers do not tell. */
    public List<Hanging> in(Predicate<String> topics) {
        try {
            List<TopicPartition> partitions = partitions(topics);
            List<Hanging> suspects = abandoned(open(partitions));
            if (!suspects.isEmpty()) {
                Thread.sleep(SECOND_LOOK_AFTER.toMillis());
                suspects = abandoned(suspects);
                // Markers are written before the coordinator calls a transaction ended.
                suspects.retainAll(open(partitions));
            }
            return suspects;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (Failure e) {
            LOG.debug("cannot look for hanging transactions", e);
        }
        return List.of();
    }

    public void abort(Hanging hanging) {
        AbortTransactionSpec abort = new AbortTransactionSpec(
                hanging.partition(), hanging.producerId(), (short) hanging.producerEpoch(), hanging.coordinatorEpoch());
        cluster.await(admin.abortTransaction(abort).all(), "abort a transaction in " + hanging.partition());
    }

    private List<TopicPartition> partitions(Predicate<String> wanted) {
        List<String> names =
                cluster
                        .await(
                                admin.listTopics(new ListTopicsOptions().listInternal(true))
                                        .names(),
                                "list the topics")
                        .stream()
                        .filter(wanted)
                        .toList();
        return describe(names).stream()
                .flatMap(topic -> topic.partitions().stream()
                        .map(partition -> new TopicPartition(topic.name(), partition.partition())))
                .toList();
    }

    private List<Hanging> open(List<TopicPartition> partitions) {
        List<Hanging> open = new ArrayList<>();
        if (!partitions.isEmpty()) {
            cluster.await(admin.describeProducers(partitions).all(), "describe the producers")
                    .forEach((partition, state) -> {
                        for (ProducerState producer : state.activeProducers()) {
                            producer.currentTransactionStartOffset()
                                    .ifPresent(offset -> open.add(new Hanging(
                                            partition,
                                            offset,
                                            producer.producerId(),
                                            producer.producerEpoch(),
                                            producer.coordinatorEpoch().orElse(0))));
                        }
                    });
        }
        return open;
    }

    private List<Hanging> abandoned(List<Hanging> open) {
        if (open.isEmpty()) {
            return new ArrayList<>();
        }
        ListTransactionsOptions theirs = new ListTransactionsOptions()
                .filterProducerIds(open.stream().map(Hanging::producerId).toList());
        Map<Long, TransactionState> states = new HashMap<>();
        cluster.await(admin.listTransactions(theirs).all(), "list transactions")
                .forEach(known -> states.put(known.producerId(), known.state()));
        boolean unlistedIsUnknown =
                open.stream().anyMatch(one -> !states.containsKey(one.producerId())) && listsAreComplete();
        return open.stream()
                .filter(one -> states.containsKey(one.producerId())
                        ? ENDED.contains(states.get(one.producerId()))
                        : unlistedIsUnknown)
                .collect(Collectors.toCollection(ArrayList::new));
    }

    /** A list leaves out what an authorizer hides from us, and what a coordinator that is away holds. */
    private boolean listsAreComplete() {
        try {
            cluster.await(admin.describeAcls(AclBindingFilter.ANY).values(), "look for an authorizer");
            return false;
        } catch (Failure e) {
            return e.getCause() instanceof SecurityDisabledException
                    && describe(List.of("__transaction_state")).stream()
                            .flatMap(topic -> topic.partitions().stream())
                            .allMatch(partition -> partition.leader() != null
                                    && !partition.leader().isEmpty());
        }
    }

    private Collection<TopicDescription> describe(List<String> topics) {
        return cluster.await(admin.describeTopics(topics).allTopicNames(), "describe the topics")
                .values();
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
    }
}
