package batchfeed.chat;

import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.Feeds;
import batchfeed.jinja.TemplateError;
import batchfeed.record.BadSentence;
import batchfeed.record.Body;
import batchfeed.record.Conversation;
import batchfeed.record.Sentence;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/**
 * Random templates and conversations, some of them damaged, give a result or a refusal, and never a crash or a hang.
 * The properties {@code fuzz.seconds} and {@code fuzz.seed} make a longer run, or another one.
 */
class ChatFuzzTest {
    private static final int CASES = 10_000;
    private static final long HANG_SECONDS = 300;
    private static final LocalDate DAY = LocalDate.of(2025, 1, 31);

    private static final List<String> LEAVES = words("""
            0 1 2 -1 99999 999999999999999999 1.5 1e99 true none '' 'a' 'ß,Σ' '\\n' '\\U0001F642' 'role' 'map' 'list' '%Y%'
            [] {} () nothing x y m ns ns.v ns.v loop loop.last loop.length loop.previtem messages messages messages[0]
            messages[-1].content x.content x.role tools range(3) add_generation_prompt eos_token""");
    private static final List<String> FORMS = words("""
            @+@ @+@ @-@ @*@ @/@ @//@ @%@ @~@ @==@ @<@ @_in_@ @_and_@ @_or_@ not_@ -@ (@) (@_if_@) (@_if_@_else_@) [@,@] (@,)
            {@:@} @[@] @[@:] @[@:@:@] m(@) m(b=@) m(**@) @(@) dict(@,k=@) namespace(@) range(@) range(@,@,@) strftime_now(@)
            @.items() @.keys() @.values() @.get(@) @.strip(@) @.split() @.split(@,@) @.replace(@,@) @.join(@) @.find(@)
            @.startswith(@) @.title() @|length @|list @|string @|safe @|trim @|upper @|capitalize @|first @|last @|reverse
            @|join(@) @|join(@,@) @|d(@,@) @|items @|dictsort @|sort @|sort(@,@,@) @|unique @|select @|reject(@,@)
            @|selectattr(@,'in',@) @|map(@) @|map(@,@) @|map(attribute=@) @|tojson @|tojson(@,@,@,@) @|int @|float
            @|indent(@) @|replace(@,@,@) (@_is_sequence) (@_is_odd) (@_is_sameas(@)) (@_is_divisibleby(@))""");
    private static final List<String> STATEMENTS = words("""
            {{_@_}} {{_@_}} {{-_@_-}} text <t> {#c#} {%set_x=@%} {%set_x,y=@%} {%set_ns.v=@%} {%set_ns.v=[ns.v,@]%}
            {%set_y%}${%endset%} {%if_@%}${%elif_@%}${%else%}${%endif%} {%for_x_in_@%}${%else%}${%endfor%}
            {%for_x_in_messages%}<{{x.role}}>{{x.content}}$</end>{%endfor%} {%for_x_in_messages_if_@%}${%break%}{%endfor%}
            {%for_y_in_range(40)%}${%endfor%} {%macro_m(a,b=@)%}${%endmacro%} {%generation%}${%endgeneration%}""");
    private static final String PRELUDE = "{%set ns=namespace(v='v')%}{%macro m(a,b=1)%}{{a}}{%endmacro%}";
    private static final String CELL = """
            [{'role': 'system', 'content': 'S'}, {'from': 'human', 'value': ' A\\xe9\\U0001f642'}
             {'role': 'assistant', 'thinking': 'T', 'tool_calls': array([{'arguments': {'n': -1.5e-07, 'k': None}}], dtype=object)},
             '{"role": "tool", "content": [1, true]}', {'role': 'assistant', 'content': [{'text': 'B'}], 'weight': np.int64(1)},
             {'role': 'user', 'content': "C's"}, {'role': 'assistant', 'content': 'D'}]""";

    private final SplittableRandom random = new SplittableRandom(Long.getLong("fuzz.seed", 1));
    private volatile String current = "";
    private volatile long cases;
    private long rendered;
    private long slowestNanos;

    @Test
    void nothingCrashesOrHangs() throws InterruptedException, ExecutionException {
        CompletableFuture<Void> fuzzing = CompletableFuture.runAsync(this::fuzz, job -> {
            Thread thread = new Thread(job);
            thread.setDaemon(true);
            thread.start();
        });
        for (long before = -1; !fuzzing.isDone(); ) {
            assertThat(cases).as("a hang on %s", current).isGreaterThan(before);
            before = cases;
            try {
                fuzzing.get(HANG_SECONDS, TimeUnit.SECONDS);
            } catch (TimeoutException stillRunning) {
                // Progress is checked above.
            }
        }
        fuzzing.get();
        System.out.printf(
                "%,d cases, %,d rendered whole; the slowest took %,d ms of CPU%n",
                cases, rendered, Duration.ofNanos(slowestNanos).toMillis());
        assertThat(rendered).isGreaterThan(cases / 10);
    }

    private void fuzz() {
        Long seconds = Long.getLong("fuzz.seconds");
        long start = System.nanoTime();
        for (long done = 0; seconds == null ? done < CASES : System.nanoTime() - start < seconds * 1_000_000_000; ) {
            String source = damaged(PRELUDE + statements(1 + random.nextInt(3)));
            String cell = damaged(CELL);
            current = source + "\nwith\n" + cell;
            long before = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
            try {
                run(source, cell);
                rendered++;
            } catch (TemplateError | BadSentence refused) {
                assertThat(refused.getMessage()).isNotBlank();
            } catch (RuntimeException | Error e) {
                throw new AssertionError("a crash on " + current, e);
            }
            slowestNanos =
                    Math.max(slowestNanos, ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - before);
            cases = ++done;
        }
    }

    private static void run(String source, String cell) {
        Sentence sentence = Feeds.sentence(JsonNodeFactory.instance.objectNode().put("messages", cell));
        assertThat(Body.of(sentence).sentence()).isEqualTo(sentence);
        ChatTemplate template = new ChatTemplate(source, Map.of("eos_token", "</s>"), List.of());
        Conversation conversation = Conversation.of(sentence);
        String joined = template.segments(conversation, DAY).stream()
                .map(Sentence.Segment::text)
                .collect(Collectors.joining());
        assertThat(joined).isEqualTo(template.text(conversation, false, DAY));
    }

    private String statements(int depth) {
        return depth == 0 ? "t" : expanded(pick(STATEMENTS) + (random.nextBoolean() ? pick(STATEMENTS) : ""), depth, 2);
    }

    private String expanded(String form, int depth, int expressionDepth) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < form.length(); i++) {
            char each = form.charAt(i);
            if (each == '@') {
                boolean isLeaf = expressionDepth == 0 || random.nextInt(5) < 3;
                text.append(isLeaf ? pick(LEAVES) : expanded(pick(FORMS), 0, expressionDepth - 1));
            } else {
                text.append(
                        each == '$' ? statements(depth - 1) : each == '_' && !form.contains("strftime") ? " " : each);
            }
        }
        return text.toString();
    }

    private String damaged(String whole) {
        StringBuilder text = new StringBuilder(whole);
        while (random.nextInt(6) == 0 && text.length() > 20) {
            int at = random.nextInt(text.length());
            int from = random.nextInt(text.length());
            switch (random.nextInt(4)) {
                case 0 -> text.delete(at, at + 1 + random.nextInt(8));
                case 1 -> text.setCharAt(at, (char) random.nextInt(random.nextBoolean() ? 0x80 : 0x10000));
                case 2 -> text.setLength(Math.max(at, 2));
                default ->
                    text.insert(
                            at,
                            text.substring(from, Math.min(text.length(), from + 1 + random.nextInt(20)))
                                    .repeat(random.nextInt(8) == 0 ? 1000 : 1));
            }
        }
        return text.toString();
    }

    private String pick(List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** In all but the leaves, {@code _} stands for a space, {@code @} for an expression and {@code $} for statements. */
    private static List<String> words(String text) {
        return List.of(text.split("\\s+", -1));
    }
}
