package batchfeed.post;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import batchfeed.admin.FeedReset;
import batchfeed.admin.FeedTopics;
import batchfeed.config.FeedConfig;
import batchfeed.corpus.ColumnOptions;
import batchfeed.corpus.Corpus;
import batchfeed.corpus.CorpusFile;
import batchfeed.corpus.Order;
import batchfeed.corpus.ReadSettings;
import batchfeed.kafka.Configs;
import batchfeed.kafka.SharedBroker;
import batchfeed.meta.AddedLabels;
import batchfeed.meta.FeedDescription;
import batchfeed.protocol.Marker;
import batchfeed.protocol.Retry;
import batchfeed.record.BadSentence;
import batchfeed.record.Origin;
import batchfeed.record.Reason;
import batchfeed.record.Rejected;
import batchfeed.record.Sentence;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;

class PostTest extends WithPostedFeed {
    @Test
    void sentencesAreDealtEvenlyAndEveryPartitionGetsEachEnd() throws IOException {
        feed("topics: {sentence-partitions: 3}");
        Order twice = new Order(false, List.of(), Order.UNLIMITED, 2, false, 0);
        post(corpus("even.txt", "a\nb\nc\nd\ne\nf\n", twice), false, Marker.END);
        Map<Integer, String> byPartition = records().stream()
                .collect(Collectors.groupingBy(
                        ConsumerRecord::partition, Collectors.mapping(this::textOf, Collectors.joining(" "))));
        assertThat(byPartition.values())
                .containsExactlyInAnyOrder("a d END a d END", "b e END b e END", "c f END c f END");
    }

    @Test
    void whereTheFeedJoinsAnIdKeepsToThePartitionThatPythonChoosesToo() {
        feed("join: {}\ntopics: {sentence-partitions: 7}");
        Sentence ticket = text("ticket").toBuilder().id("ticket-é").build();
        try (Poster poster = new Poster(cluster, config)) {
            List.of(ticket, text("no id"), ticket, text("no id")).forEach(poster::post);
        }
        reject(Reason.TOO_LONG, ticket);
        retryRejected();
        Map<String, List<Integer>> partitions = records().stream()
                .collect(Collectors.groupingBy(
                        this::textOf, Collectors.mapping(ConsumerRecord::partition, Collectors.toList())));
        assertThat(partitions.get("ticket")).containsExactly(2, 2, 2);
        assertThat(partitions.get("no id")).hasSize(2).doesNotHaveDuplicates();
    }

    @Test
    void aSentenceIsCommittedWhileItsPosterWaitsAndBlocksNoOther() {
        feed("");
        try (Poster slow = new Poster(cluster, config);
                Poster other = new Poster(cluster, config)) {
            slow.post(text("slow"));
            await().until(() -> slow.sentences() == 1);
            other.post(text("other"));
            await().untilAsserted(() -> assertThat(texts()).containsExactly("slow", "other"));
        }
    }

    @Test
    void aJsonTopicGetsItsOwnFieldNames() {
        feed("input: json\nfields: {text: source}");
        try (Poster poster = new Poster(cluster, config)) {
            poster.post(Sentence.builder().id("1").source("news").text("é").build());
        }
        assertThat(records())
                .map(record -> new String(record.value(), UTF_8))
                .containsExactly("{\"id\":\"1\",\"source\":\"é\"}");
    }

    @Test
    void aTextTopicGetsBareTextAndNeverLosesATargetSilently() {
        feed("input: text");
        try (Poster poster = new Poster(cluster, config)) {
            poster.post(text("é"));
            assertThatThrownBy(
                            () -> poster.post(text("a").toBuilder().target("b").build()))
                    .hasMessageContaining("input: json");
        }
        assertThat(records()).map(record -> new String(record.value(), UTF_8)).containsExactly("é");
    }

    @Test
    void aPostThatStoppedAtABadLineResumesOnceItIsMended() throws IOException {
        feed("");
        assertThatThrownBy(() -> post(jsonl("{'text':'a'}\n{'text':'b'}\n{oops\n"), false, Marker.END))
                .hasMessageContaining(".jsonl:3:");
        assertThatThrownBy(() -> post(jsonl("{'text':'A'}\n{'text':'b'}\n{'text':'c'}\n"), true, Marker.END))
                .hasMessageContaining("no longer give what was posted");
        Corpus mended = jsonl("{'text':'a'}\n{'text':'b'}\n{'text':'c'}\n");
        assertThat(post(mended, true, Marker.END)).isEqualTo(1);
        assertThat(post(mended, true, Marker.END)).isZero();
        assertThat(texts()).containsExactly("a", "b", "c", "END");
    }

    @Test
    void resumeRefusesChangedOrMovedFilesAndOtherOptions() throws IOException {
        feed("");
        post(corpus("r.txt", "a\nb\n", Order.AS_WRITTEN), true, null);
        Order shorter = new Order(false, List.of(), 1, 1, false, 0);
        assertThatThrownBy(() -> post(corpus("r.txt", "a\nb\n", shorter), true, null))
                .hasMessageContaining("options have changed");
        assertThatThrownBy(() -> post(corpus("moved.txt", "a\nb\n", Order.AS_WRITTEN), true, null))
                .hasMessageContaining("another path");
        assertThatThrownBy(() -> post(corpus("r.txt", "a\nb\nc\n", Order.AS_WRITTEN), true, null))
                .hasMessageContaining("files have changed");
        assertThat(texts()).containsExactly("a", "b");
    }

    @Test
    void aFolderResumesAcrossItsFilesAndRefusesOneThatWasAdded() throws IOException {
        feed("");
        Path shards = Files.createDirectory(folder.resolve("shards"));
        Files.copy(Path.of("src/test/resources/parquet/labels.parquet"), shards.resolve("1.parquet"));
        Files.writeString(shards.resolve("2.json"), "[{\"text\": \"c\"}, {oops}]");
        assertThatThrownBy(() -> post(corpus(shards, Order.AS_WRITTEN), false, null))
                .hasMessageContaining("record 2");
        Files.writeString(shards.resolve("2.json"), "[{\"text\": \"c\"}, {\"text\": \"d\"}]");
        assertThat(post(corpus(shards, Order.AS_WRITTEN), true, null)).isEqualTo(1);
        Files.writeString(shards.resolve("3.csv"), "text\ne");
        assertThatThrownBy(() -> post(corpus(shards, Order.AS_WRITTEN), true, null))
                .hasMessageContaining("files have changed");
        assertThat(texts()).containsExactly("a", "b", "c", "d");
    }

    @Test
    void aSecondPostOfTheSameInputStopsTheFirst() {
        feed("");
        try (Poster first = new Poster(cluster, config, "same");
                Poster second = new Poster(cluster, config, "same")) {
            first.takeOver(FilePost.Reached.class);
            second.takeOver(FilePost.Reached.class);
            assertThatThrownBy(() -> {
                        first.post(text("first"));
                        first.commit();
                    })
                    .hasMessageContaining("has taken over");
            second.post(text("second"));
        }
        assertThat(texts()).containsExactly("second");
    }

    @Test
    void eachRejectedSentenceIsTriedAgainOnce() {
        feed("");
        BadSentence fault = new BadSentence(Reason.UNKNOWN_LABEL, "no such label");
        reject(Rejected.of(fault, new Origin(null, 0, 0), text("a")));
        reject(Rejected.unreadable(fault, new Origin(null, 0, 1), new byte[] {1}));
        assertThat(retryRejected()).singleElement().asString().contains("left out 1 record");
        assertThat(retryRejected()).isEmpty();
        reject(Rejected.of(fault, new Origin(null, 0, 2), text("b")));
        retryRejected();
        assertThat(texts()).containsExactly("a", "b");

        FeedReset.plan(cluster, config, true).carryOut();
        await().ignoreExceptions().until(() -> FeedTopics.provision(cluster, config, "", List.of(), "") != null);
        reject(Rejected.of(fault, new Origin(null, 0, 0), text("c")));
        retryRejected();
        assertThat(texts()).containsExactly("a", "b", "c");
    }

    @Test
    void aResumeThatIsRefusedLeavesTheRunningPostAlone() throws IOException {
        feed("");
        Post running = new FilePost(cluster, config, corpus("run.txt", "a\nb\nc\n", Order.AS_WRITTEN), false);
        Corpus shorter = corpus("run.txt", "a\nb\nc\n", new Order(false, List.of(), 1, 1, false, 0));
        try (Poster poster = running.poster()) {
            poster.watch(sentence -> {
                if ("c".equals(sentence.text())) {
                    poster.commit();
                    assertThatThrownBy(() -> post(shorter, true, null)).hasMessageContaining("options have changed");
                }
            });
            running.run(null, notice -> {});
        }
        assertThat(texts()).containsExactly("a", "b", "c");
    }

    @Test
    void aResumeCatchesUpWithWhatTheRunningPostSentWhileItWasChecked() throws Exception {
        feed("");
        Corpus corpus = corpus("race.txt", "a\nb\nc\nd\n", Order.AS_WRITTEN);
        Semaphore turns = new Semaphore(1);
        Post running = new FilePost(cluster, config, corpus, false);
        running.poster().watch(sentence -> turns.acquireUninterruptibly());
        CompletableFuture<Void> first = CompletableFuture.runAsync(() -> running.run(null, notice -> {}));
        await().until(() -> running.poster().sentences() == 1);
        Post resumed = new FilePost(cluster, config, corpus, true);
        try (Poster poster = resumed.poster()) {
            resumed.run(null, resuming -> {
                turns.release(2);
                await().until(() -> running.poster().sentences() == 3);
            });
            assertThat(poster.sentences()).isEqualTo(1);
        }
        turns.release();
        assertThatThrownBy(first::join).hasMessageContaining("has taken over");
        running.poster().close();
        assertThat(texts()).containsExactly("a", "b", "c", "d");
    }

    @Test
    void aResetOnTheUsersTopicKeepsThePositionForThatTopicAlone() throws Exception {
        Corpus corpus = corpus("own.txt", "a\nb\n", Order.AS_WRITTEN);
        feed("");
        FeedReset.plan(cluster, config, false).carryOut();
        String name = config.name();
        for (String topic : List.of("users-first", "users-first", "users-second")) {
            try (Admin admin = cluster.admin()) {
                if (!admin.listTopics().names().get().contains(topic)) {
                    admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1)))
                            .all()
                            .get();
                }
            }
            config = Configs.named(folder, name, "topics: {sentences: " + topic + "}");
            await().ignoreExceptions().until(() -> FeedTopics.provision(cluster, config, "", List.of(), "") != null);
            post(corpus, true, null);
            assertThat(texts()).containsExactly("a", "b");
            FeedReset.plan(cluster, config, false).carryOut();
        }
    }

    @Test
    void aRetryNamesItsOriginAndLeavesWhatWasRejectedOnPurpose() {
        feed("");
        reject(Reason.DUPLICATE, text("twin"));
        reject(Reason.HELD_OUT, text("exam"));
        Origin origin = new Origin("support.messages", 2, 7);
        reject(Rejected.of(new BadSentence(Reason.TOO_LONG, "long"), origin, text("long")));
        retryRejected();
        assertThat(texts()).containsExactly("long");
        assertThat(Retry.of(records().get(0).headers()))
                .isEqualTo(new Retry(FeedDescription.read(cluster, config).batchesTopicId(), origin));
    }

    @Test
    void whatWouldBeRejectedOrMislearnedIsWarnedOfOnce() throws IOException {
        labelledFeed("task: tagging\nignore-tag: _");
        new AddedLabels(cluster, config.topics()).append(List.of("b"));
        assertThat(warnings(tagged("", "a", "_", "b"), tagged("", "c"), tagged("", "d"), text("t"), text("u")))
                .satisfiesExactly(
                        label -> assertThat(label).startsWith("sentence 2 has the label 'c'"),
                        field -> assertThat(field).startsWith("sentence 4 has no words"));
        provision("task: causal-lm", List.of());
        Sentence answered = text("q").toBuilder().target("a").build();
        assertThat(warnings(answered, answered)).isEmpty();
        assertThat(warnings(answered, text("q"), answered, text("q")))
                .singleElement()
                .asString()
                .contains("only some");
    }

    @Test
    void aLabelThatIsAddedDuringAPostIsNotWarnedOf() throws IOException {
        labelledFeed("task: tagging");
        List<String> warnings = new ArrayList<>();
        Lookout lookout = new Lookout(cluster, config.topics(), FeedDescription.read(cluster, config), warnings::add);
        for (String label : List.of("b", "c")) {
            new AddedLabels(cluster, config.topics()).append(List.of(label));
            lookout.accept(tagged("", label));
        }
        assertThat(warnings).isEmpty();
    }

    @Test
    void aLabelAppendedToTheConfigChangesTheFingerprintOnlyWhereItChangesAWidth() throws IOException {
        Map<String, String> expected =
                Map.of("problem: multi-label", "wider", "", "fingerprint", "mode: inference", "fingerprint");
        for (Map.Entry<String, String> each : expected.entrySet()) {
            labelledFeed("task: classification\n" + each.getKey());
            assertThat(FeedTopics.provision(cluster, config, "encoding", List.of("a", "b"), "wider")
                            .fingerprint())
                    .as(each.getKey())
                    .isEqualTo(each.getValue());
        }
    }

    @Test
    void aFeedThatNeverRanIsRefused() {
        FeedConfig unknown = Configs.named(folder, "never", "");
        assertThatThrownBy(() -> new Poster(SharedBroker.cluster(unknown), unknown))
                .hasMessageContaining("has never run");
    }

    private List<String> warnings(Sentence... sentences) {
        List<String> warnings = new ArrayList<>();
        List.of(sentences)
                .forEach(new Lookout(cluster, config.topics(), FeedDescription.read(cluster, config), warnings::add));
        return warnings;
    }

    private static Corpus jsonl(String content) throws IOException {
        return corpus("a.jsonl", content.replace('\'', '"'), Order.AS_WRITTEN);
    }

    private static Corpus corpus(String name, String content, Order order) throws IOException {
        return corpus(Files.writeString(folder.resolve(name), content), order);
    }

    private static Corpus corpus(Path file, Order order) {
        return new Corpus(
                List.of(new CorpusFile(file, null, null, null, null)),
                new ReadSettings(Map.of(), ColumnOptions.USUAL, false, ReadSettings.Wanted.WITHOUT_FEED),
                order);
    }

    private long post(Corpus corpus, boolean resume, Marker marker) {
        Post post = new FilePost(cluster, config, corpus, resume);
        try (Poster poster = post.poster()) {
            post.run(marker, notice -> {});
            return poster.sentences();
        }
    }
}
