package batchfeed.it;

import batchfeed.record.Sentence;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;

/** The records that give every stage work: halves, twins, held-out texts and a general corpus. */
final class StagedTraffic {
    static final String POOL = "general";
    static final List<String> HELD_OUT = List.of("the exam asks why", "a lamp in the test set");

    /** The most that the general pool holds. */
    static final int POOL_SIZE = 100_000;

    private static final int LABELS_UNDER_WAY = 500;

    /** Where a record goes. */
    interface Sink {
        void toSentences(Sentence sentence);

        void toInput(String topic, String json);
    }

    private final String messages;
    private final String outcomes;
    private final Random random;
    private final Sink sink;
    private final List<Runnable> late = new ArrayList<>();

    StagedTraffic(String feed, Random random, Sink sink) {
        messages = inputs(feed).get(0);
        outcomes = inputs(feed).get(1);
        this.random = random;
        this.sink = sink;
    }

    static List<String> inputs(String feed) {
        return List.of(feed + "-messages", feed + "-outcomes");
    }

    /** The config's keys. The held-out file is written too. */
    static String keys(String feed) {
        Path heldOut =
                Workspace.write(Workspace.folder("feeds/" + feed).resolve("exam.txt"), String.join("\n", HELD_OUT));
        return """
                inputs:
                  - {topic: %s, input: json, fields: {id: ticket, text: body}}
                  - {topic: %s, input: json, fields: {id: ticket, label: colour}}
                join: {wait: 24h}
                holdout: ['%s']
                dedupe: {match: exact}
                mix: {replay: {share: 20%%, keep: 2000}, %s: {share: 10%%, keep: %d}}
                """.formatted(inputs(feed).get(0), inputs(feed).get(1), heldOut, POOL, POOL_SIZE);
    }

    /** Posts this sentence, whose id and text are unique, in one of several ways. Most lose their id, so that the join need not store them. */
    void post(Sentence sentence) {
        String twin = "lamp " + random.nextInt(300);
        switch (random.nextInt(32)) {
            case 0 -> sink.toSentences(sentence.toBuilder().text(twin).build());
            case 1 -> sink.toSentences(sentence.toBuilder().source(POOL).build());
            case 2 ->
                sink.toSentences(sentence.toBuilder()
                        .text(HELD_OUT.get(random.nextInt(HELD_OUT.size())).toUpperCase(Locale.ROOT) + "!")
                        .build());
            case 3 ->
                inHalves(
                        sentence,
                        () -> sink.toSentences(sentence.toBuilder().label(null).build()));
            case 4 ->
                inHalves(
                        sentence,
                        () -> sink.toInput(
                                messages, json(sentence, "body", random.nextBoolean() ? twin : sentence.text())));
            case 5, 6, 7 -> sink.toSentences(sentence);
            default -> sink.toSentences(sentence.toBuilder().id(null).build());
        }
    }

    /** Either half comes first. The other follows a while later, and some are still missing at the end. */
    private void inHalves(Sentence sentence, Runnable text) {
        List<Runnable> halves = new ArrayList<>(List.of(
                text, () -> sink.toInput(outcomes, json(sentence, "colour", sentence.label()))));
        halves.remove(random.nextInt(2)).run();
        late.add(halves.get(0));
        if (late.size() > LABELS_UNDER_WAY || random.nextBoolean()) {
            late.remove(random.nextInt(late.size())).run();
        }
    }

    private static String json(Sentence sentence, String key, String value) {
        return JsonNodeFactory.instance
                .objectNode()
                .put("ticket", sentence.id())
                .put(key, value)
                .toString();
    }
}
