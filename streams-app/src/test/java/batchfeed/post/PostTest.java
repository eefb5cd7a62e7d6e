package batchfeed.post;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import batchfeed.admin.FeedReset;
import batchfeed.admin.FeedTopics;
import batchfeed.config.FeedConfig;
import batchfeed.corpus.Corpus;
import batchfeed.corpus.CorpusFile;
import batchfeed.corpus.Format;
import batchfeed.corpus.Order;
import batchfeed.corpus.ReadSettings;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.Configs;
import batchfeed.kafka.TopicScan;
import batchfeed.local.LocalStack;
import batchfeed.meta.AddedLabels;
import batchfeed.meta.FeedDescription;
import batchfeed.meta.LiveShares;
import batchfeed.protocol.HeaderText;
import batchfeed.protocol.Marker;
import batchfeed.protocol.Retry;
import batchfeed.protocol.Written;
import batchfeed.record.BadSentence;
import batchfeed.record.Origin;
import batchfeed.record.Reason;
import batchfeed.record.Rejected;
import batchfeed.record.Sentence;
import batchfeed.registry.SentenceDecoder;
import batchfeed.registry.WireFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PostTest {
    private static final AtomicInteger FEEDS = new AtomicInteger();

    @TempDir
    static Path folder;

    private static LocalStack stack;

    private FeedConfig config;
    private Cluster cluster;

    @BeforeAll
    static void start() {
        stack = LocalStack.start(folder.resolve("data"), 0, 0);
    }

    @AfterAll
    static void stop() {
        stack.close();
    }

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
    void addedLabelsRetryEachSentenceOnceAsSoonAsAllItsLabelsAreKnown() throws IOException {
        labelledFeed("task: tagging\nignore-tag: _");
        reject(Reason.UNKNOWN_LABEL, tagged("b", "a", "_", "b"));
        reject(Reason.UNKNOWN_LABEL, tagged("bc", "b", "c"));
        reject(Reason.UNKNOWN_LABEL, tagged("z", "z"));
        reject(Reason.TOO_LONG, tagged("long", "b"));
        LabelChange change = new LabelChange(cluster, config);
        assertThat(change.add(List.of("b", "a"), notice -> {}))
                .isEqualTo(new LabelChange.Outcome(List.of("a", "b"), List.of("b"), 1));
        reject(Reason.UNKNOWN_LABEL, tagged("late", "b"));
        change.add(List.of("c"), notice -> {});
        retryRejected();
        assertThat(change.add(List.of("z"), notice -> {}).labels()).containsExactly("a", "b", "c", "z");
        assertThat(texts()).containsExactly("LABELS", "b", "LABELS", "bc", "late", "z", "long", "LABELS");
        for (String wrong : List.of("", " b", "b\nc", "_")) {
            assertThatThrownBy(() -> change.add(List.of(wrong), notice -> {}))
                    .hasMessageContaining("cannot be a label");
        }
    }

    @Test
    void labelsAreRefusedWhereTheyWouldChangeAWidthOrThereAreNone() throws IOException {
        labelledFeed("task: classification\nproblem: multi-label");
        assertThatThrownBy(() -> new LabelChange(cluster, config).add(List.of("b"), notice -> {}))
                .hasMessageContaining("width");
        feed("");
        assertThatThrownBy(() -> new LabelChange(cluster, config).add(List.of("b"), notice -> {}))
                .hasMessageContaining("has no labels");
    }

    @Test
    void sharesAreCheckedWithEarlierChangesAndHoldUntilTheConfigsOwnChanges() {
        feed("mix: {replay: {share: 30%}, general: {share: 20%}}");
        new MixChange(cluster, config).apply(List.of("general=0.7", "replay=12.5%"));
        Map.of(
                        "replay=30%", "under 100%",
                        "replay=1", "under 100%",
                        "replay=50", "write replay=50%",
                        "replay=-1%", "write it as replay=30%",
                        "replay", "POOL=SHARE",
                        "genral=0", "did you mean 'general'?")
                .forEach((wrong, fix) -> assertThatThrownBy(() -> new MixChange(cluster, config).apply(List.of(wrong)))
                        .hasMessageContaining(fix));
        assertThat(records())
                .singleElement()
                .satisfies(marker -> assertThat(HeaderText.of(marker.headers(), Marker.SHARES_HEADER))
                        .isEqualTo("{\"general\":0.7,\"replay\":0.125}"));

        LiveShares live = new LiveShares(cluster, config.topics());
        live.dropOutdated(Map.of("replay", 0.1, "general", 0.2));
        assertThat(live.asked(Map.of("replay", 0.3, "general", 0.2))).isEqualTo(Map.of("replay", 0.3, "general", 0.7));
        feed("");
        assertThatThrownBy(() -> new MixChange(cluster, config)).hasMessageContaining("has no pools");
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
    void aFeedThatNeverRanIsRefused() {
        FeedConfig unknown = Configs.named(folder, "never", "");
        assertThatThrownBy(() -> new Poster(new Cluster(stack.bootstrap(), stack.registryUrl(), unknown), unknown))
                .hasMessageContaining("has never run");
    }

    private void feed(String yaml) {
        config = Configs.named(folder, "post" + FEEDS.incrementAndGet(), yaml);
        cluster = new Cluster(stack.bootstrap(), stack.registryUrl(), config);
        FeedTopics.provision(cluster, config, "encoding", List.of(), "fingerprint");
    }

    private void labelledFeed(String yaml) throws IOException {
        provision(yaml + "\nlabels: [a]", List.of("a"));
    }

    private void provision(String yaml, List<String> labels) throws IOException {
        String name = "post" + FEEDS.incrementAndGet();
        config = FeedConfig.load(Files.writeString(
                folder.resolve(name + ".yaml"), "name: " + name + "\ntokenizer: {path: t.json}\n" + yaml));
        cluster = new Cluster(stack.bootstrap(), stack.registryUrl(), config);
        FeedTopics.provision(cluster, config, "encoding", labels, "fingerprint");
    }

    private List<String> warnings(Sentence... sentences) {
        List<String> warnings = new ArrayList<>();
        List.of(sentences)
                .forEach(new Lookout(cluster, config.topics(), FeedDescription.read(cluster, config), warnings::add));
        return warnings;
    }

    private static Sentence tagged(String text, String... tags) {
        return text(text).toBuilder().words(List.of(tags)).tags(List.of(tags)).build();
    }

    private void reject(Reason reason, Sentence sentence) {
        reject(Rejected.of(new BadSentence(reason, "why"), new Origin(null, 0, 0), sentence));
    }

    private static Sentence text(String text) {
        return Sentence.builder().text(text).build();
    }

    private static Corpus jsonl(String content) throws IOException {
        return corpus("a.jsonl", content.replace('\'', '"'), Order.AS_WRITTEN);
    }

    private static Corpus corpus(String name, String content, Order order) throws IOException {
        Path file = Files.writeString(folder.resolve(name), content);
        return new Corpus(
                List.of(new CorpusFile(file, Format.of(file), null, null, null)),
                new ReadSettings(Map.of(), null, true, false, ReadSettings.Wanted.WITHOUT_FEED),
                order);
    }

    private long post(Corpus corpus, boolean resume, Marker marker) {
        Post post = new FilePost(cluster, config, corpus, resume);
        try (Poster poster = post.poster()) {
            post.run(marker, notice -> {});
            return poster.sentences();
        }
    }

    private List<String> retryRejected() {
        List<String> notices = new ArrayList<>();
        Post post = new RejectedPost(cluster, config);
        post.run(null, notices::add);
        post.poster().close();
        return notices;
    }

    private void reject(Rejected rejected) {
        try (KafkaProducer<byte[], byte[]> producer =
                new KafkaProducer<>(cluster.clientSettings(), new ByteArraySerializer(), new ByteArraySerializer())) {
            byte[] value = WireFormat.frame(1, rejected.encode());
            ProducerRecord<byte[], byte[]> record =
                    new ProducerRecord<>(config.topics().rejected(), value);
            Written.addVersion(record.headers());
            cluster.await(producer.send(record), "reject");
        }
    }

    /** The committed records, once no transaction is undecided. */
    private List<ConsumerRecord<byte[], byte[]>> records() {
        List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
        try (Admin admin = cluster.admin();
                TopicScan scan = new TopicScan(cluster)) {
            await().until(() -> admin.listTransactions().all().get().stream()
                    .noneMatch(transaction -> transaction.state().name().startsWith("PREPARE")));
            scan.all(config.topics().sentences(), records::add);
        }
        return records;
    }

    private List<String> texts() {
        return records().stream().map(this::textOf).toList();
    }

    private String textOf(ConsumerRecord<byte[], byte[]> record) {
        return record.value() == null
                ? Marker.of(record.headers()).name()
                : new SentenceDecoder(config, cluster.registry())
                        .canonical(record.value())
                        .sentence()
                        .text();
    }
}
