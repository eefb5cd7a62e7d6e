package batchfeed.admin;

import static batchfeed.kafka.SharedBroker.admin;
import static batchfeed.kafka.SharedBroker.cluster;
import static batchfeed.kafka.SharedBroker.config;
import static batchfeed.kafka.SharedBroker.provision;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import batchfeed.config.FeedConfig;
import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.kafka.SharedBroker;
import batchfeed.meta.FeedDescription;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag(SharedBroker.TAG)
class FeedTopicsTest {
    @Test
    void copiesThatStartAtOnceAgree() {
        FeedConfig config = config("together", "topics: {sentence-partitions: 3, batch-partitions: 2}");
        List<CompletableFuture<FeedDescription>> copies = IntStream.range(0, 4)
                .mapToObj(copy ->
                        CompletableFuture.supplyAsync(() -> provision(config), task -> new Thread(task).start()))
                .toList();
        assertThat(copies.stream().map(CompletableFuture::join).toList())
                .containsOnly(FeedDescription.read(cluster(config), config));
        assertThat(setting("together.sentences", "message.timestamp.type")).isEqualTo("LogAppendTime");
        assertThat(setting("together.batches", "retention.ms")).isEqualTo("-1");
    }

    @Test
    void aChangedRetentionAndARaisedLimitReachExistingTopics() {
        provision(config("adjusted", ""));
        String changelog = "adjusted.batchfeed-windows-changelog";
        admin(admin -> admin.createTopics(List.of(new NewTopic(changelog, 1, (short) 1)))
                .all());
        provision(config("adjusted", "topics: {retention: 2h}\nbatch: {max-bytes: 20000000}"));
        await().untilAsserted(() -> {
            assertThat(setting("adjusted.sentences", "retention.ms")).isEqualTo("7200000");
            assertThat(setting("adjusted.batches", "segment.ms")).isEqualTo("1800000");
            assertThat(Long.parseLong(setting("adjusted.batches", "max.message.bytes")))
                    .isGreaterThan(20_000_000);
            assertThat(Long.parseLong(setting(changelog, "max.message.bytes"))).isGreaterThan(20_000_000);
        });
    }

    @Test
    void someoneElsesTopicIsNeitherMadeNorAlteredNorDeleted() {
        FeedConfig config = config("guest", "topics: {sentences: reviews, retention: 1h}");
        assertThatThrownBy(() -> provision(config))
                .isInstanceOf(UsageError.class)
                .hasMessageContaining("no topic 'reviews'");
        admin(admin -> admin.createTopics(
                        List.of(new NewTopic("reviews", 2, (short) 1).configs(Map.of("retention.ms", "99999999"))))
                .all());
        assertThat(provision(config).sentencePartitions()).isEqualTo(2);
        provision(config);
        assertThat(setting("reviews", "retention.ms")).isEqualTo("99999999");

        FeedReset.plan(cluster(config), config, false).carryOut();
        await().untilAsserted(() -> assertThat(topicNames())
                .contains("reviews")
                .filteredOn(topic -> topic.startsWith("guest."))
                .containsExactly("guest.posts"));
    }

    @Test
    void aTopicThatTheConfigNamesIsNotTheFeedsEvenWithAFittingName() {
        FeedConfig config = config("lodger", "topics: {sentences: lodger.sentences}");
        admin(admin -> admin.createTopics(List.of(new NewTopic("lodger.sentences", 1, (short) 1)))
                .all());
        await().ignoreExceptions().until(() -> provision(config) != null);
        assertThat(FeedReset.plan(cluster(config), config, false).topics())
                .contains("lodger.batches")
                .doesNotContain("lodger.sentences");
    }

    @Test
    void sentencesThatOneResetKeptAreDeletedByTheNext() {
        FeedConfig config = config("twice", "");
        provision(config);
        FeedReset.plan(cluster(config), config, true).carryOut();
        assertThat(FeedDescription.find(cluster(config), config)).isEmpty();
        assertThat(FeedReset.plan(cluster(config), config, false).topics())
                .contains("twice.sentences", "twice.posts", "twice.meta");
    }

    @Test
    void resetLeavesTopicsWithFittingNamesWhereNoFeedRan() {
        admin(admin -> admin.createTopics(List.of(new NewTopic("blog.posts", 1, (short) 1)))
                .all());
        FeedConfig config = config("blog", "");
        assertThat(FeedReset.plan(cluster(config), config, false).topics()).isEmpty();
    }

    @Test
    void changedPartitionCountsAreRefused() {
        provision(config("counted", ""));
        assertThatThrownBy(() -> provision(config("counted", "topics: {batch-partitions: 2}")))
                .isInstanceOf(UsageError.class)
                .hasMessageContaining("topics.batch-partitions is 2");
        assertThatThrownBy(() -> provision(config("counted", "topics: {sentence-partitions: 2}")))
                .isInstanceOf(UsageError.class)
                .hasMessageContaining("topics.sentence-partitions is 2");
        admin(admin -> admin.createPartitions(Map.of("counted.sentences", NewPartitions.increaseTo(2)))
                .all());
        await().untilAsserted(() -> assertThatThrownBy(() -> provision(config("counted", "")))
                .hasMessageContaining("had 1 partition when the feed began"));
    }

    @Test
    void aTopicThatIsGoneOrMadeAnewIsRefused() {
        FeedConfig config = config("remade", "");
        provision(config);
        admin(admin -> admin.deleteTopics(List.of("remade.batches")).all());
        await().untilAsserted(
                        () -> assertThatThrownBy(() -> provision(config)).hasMessageContaining("has been deleted"));
        admin(admin -> admin.createTopics(List.of(new NewTopic("remade.batches", 1, (short) 1)))
                .all());
        await().untilAsserted(() -> assertThatThrownBy(() -> provision(config)).hasMessageContaining("recreated"));
    }

    @Test
    void aNewerDescriptionIsRefused() {
        FeedConfig config = config("newer", "");
        byte[] json = provision(config).toJson().put("format", 2).toString().getBytes(UTF_8);
        SharedBroker.send(List.of(new ProducerRecord<>("newer.meta", "feed".getBytes(UTF_8), json)));
        assertThatThrownBy(() -> provision(config)).hasMessageContaining("a newer batchfeed");
    }

    @Test
    void aFeedThatNeverRanIsSaidSo() {
        FeedConfig config = config("unheard", "");
        assertThatThrownBy(() -> FeedDescription.read(cluster(config), config))
                .isInstanceOf(Failure.class)
                .hasMessageContaining("has never run");
    }

    private static Set<String> topicNames() {
        return admin(admin -> admin.listTopics().names());
    }

    private static String setting(String topic, String key) {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        return admin(admin -> admin.describeConfigs(List.of(resource)).all())
                .get(resource)
                .get(key)
                .value();
    }
}
