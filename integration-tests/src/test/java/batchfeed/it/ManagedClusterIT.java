package batchfeed.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import batchfeed.kafka.Cluster;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A broker with a {@link ManagedPolicy}, on which each command has only the rights that docs/deployment.md gives it. */
class ManagedClusterIT {
    private static final String LOGIN = "org.apache.kafka.common.security.plain.PlainLoginModule required";
    private static final List<String> FEEDS = List.of("msk", "cloud");
    /** The user, the right, and what it is on. A star makes the name a prefix. */
    private static final String RIGHTS = """
            run ALL TOPIC NAME.*
            run READ GROUP NAME.batchfeed
            run WRITE TRANSACTIONAL_ID NAME.batchfeed*
            post WRITE TOPIC NAME.sentences
            post WRITE TOPIC NAME.posts
            post READ TOPIC NAME.meta
            post READ TOPIC NAME.posts
            post READ TOPIC NAME.rejected
            post WRITE TRANSACTIONAL_ID NAME.post.*
            tail READ TOPIC NAME.*
            status READ TOPIC NAME.*
            status DESCRIBE GROUP NAME.*
            forget READ TOPIC NAME.*
            forget WRITE TOPIC NAME.meta
            forget WRITE TOPIC NAME.sentences
            forget WRITE TRANSACTIONAL_ID NAME.post.*
            trim READ TOPIC NAME.*
            trim DELETE TOPIC NAME.*
            trim DESCRIBE GROUP NAME.*
            reset DELETE TOPIC NAME.*
            reset DELETE GROUP NAME.*
            halfway DELETE TOPIC NAME.*
            halfway DESCRIBE GROUP NAME.*
            """;

    private static Brokers broker;

    @BeforeAll
    static void startBroker() {
        String users = Stream.of("admin", "run", "post", "tail", "status", "forget", "trim", "reset", "halfway")
                .map(user -> "user_" + user + "=\"secret\"")
                .collect(Collectors.joining(" "));
        broker = new Brokers("managed", 1, "SASL_PLAINTEXT", """
                sasl.enabled.mechanisms=PLAIN
                sasl.mechanism.inter.broker.protocol=PLAIN
                listener.name.clients.plain.sasl.jaas.config=%1$s username="admin" password="secret" %2$s;
                authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
                super.users=User:admin;User:ANONYMOUS
                create.topic.policy.class.name=%3$s
                alter.config.policy.class.name=%3$s
                """.formatted(LOGIN, users, ManagedPolicy.class.getName()))
                .awaitStarted();
        List<AclBinding> rights = FEEDS.stream()
                .flatMap(feed -> RIGHTS.replace("NAME", feed).lines())
                .map(ManagedClusterIT::right)
                .toList();
        Cluster cluster = as("admin", "msk", "").cluster();
        try (Admin admin = cluster.admin()) {
            cluster.await(admin.createAcls(rights).all(), "grant the rights");
            await().atMost(Child.PATIENCE)
                    .until(() -> admin.describeAcls(AclBindingFilter.ANY)
                                    .values()
                                    .get()
                                    .size()
                            == rights.size());
        }
    }

    @AfterAll
    static void stopBroker() {
        broker.close();
    }

    @Test
    void everyCommandWorksWithItsDocumentedRights() {
        String topics = "topics: {sentence-partitions: 2}";
        try (Child run = as("run", "msk", topics).run()) {
            TestFeed poster = as("post", "msk", topics);
            poster.command(
                            "post",
                            poster.write(
                                    "a.jsonl",
                                    "{\"id\": \"first\", \"text\": \"a lamp\"}\n{\"id\": \"second\", \"text\": \"a river\"}"),
                            "--end")
                    .succeeds();
            assertThat(as("tail", "msk", topics)
                            .command("tail", "--json", "--until-end")
                            .succeeds()
                            .out())
                    .contains("first", "second");
            assertThat(as("status", "msk", topics).command("status").succeeds().out())
                    .contains("1 running", "1 end")
                    .doesNotContain("PROBLEM");
            assertThat(run.stop()).isZero();
        }
        assertThat(as("halfway", "msk", topics)
                        .command("reset", "--yes")
                        .exitsWith(1)
                        .err())
                .hasLineCount(1)
                .contains("nothing was deleted", "the group msk.batchfeed");
        assertThat(TestFeed.ids(as("tail", "msk", topics).batchesSoFar())).hasSize(2);

        as("reset", "msk", topics).command("reset", "--keep-sentences", "--yes").succeeds();
        TestFeed again = as("run", "msk", "topics: {sentence-partitions: 2, retention: 1h}");
        try (Child run = again.run()) {
            assertThat(TestFeed.ids(again.batchesUntilEnd(1))).containsExactlyInAnyOrder("first", "second");
            as("forget", "msk", topics)
                    .command("forget", "--id", "first", "--yes")
                    .succeeds();
            assertThat(as("tail", "msk", topics)
                            .command("trace", "--id", "first")
                            .succeeds()
                            .out())
                    .isEmpty();
            assertThat(as("trim", "msk", topics)
                            .command("trim", "--older-than", "1ms")
                            .succeeds()
                            .out())
                    .contains(" 2 sentences");
            assertThat(run.stop()).isZero();
        }
        assertThat(as("reset", "msk", topics)
                        .command("reset", "--yes")
                        .succeeds()
                        .out())
                .contains("deleted msk.sentences");
    }

    @Test
    void aFeedStartsUnderConfluentCloudsLimits() {
        TestFeed feed = as("run", "cloud", "topics: {sentence-partitions: 2, retention: 10m}");
        try (Child run = feed.run()) {
            assertThat(run.stop()).isZero();
        }
    }

    private static TestFeed as(String user, String feed, String more) {
        return new TestFeed(
                feed,
                TestFeed.PLAIN + more + """

                kafka:
                  security.protocol: SASL_PLAINTEXT
                  sasl.mechanism: PLAIN
                  sasl.jaas.config: %s username="%s" password="secret";
                """.formatted(LOGIN, user),
                new Endpoints(broker.bootstrap(), Endpoints.shared().registry()));
    }

    private static AclBinding right(String line) {
        String[] words = line.split(" ", -1);
        return new AclBinding(
                new ResourcePattern(
                        ResourceType.valueOf(words[2]),
                        words[3].replace("*", ""),
                        words[3].endsWith("*") ? PatternType.PREFIXED : PatternType.LITERAL),
                new AccessControlEntry(
                        "User:" + words[0], "*", AclOperation.valueOf(words[1]), AclPermissionType.ALLOW));
    }
}
