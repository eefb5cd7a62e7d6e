package batchfeed.page;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.config.FeedConfig;
import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.record.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The browser's side is tested in python-client/tests/test_page.py. */
class PageTest {
    @Test
    void everyCauseOfARejectHasItsRemedy() throws IOException {
        assertThat(new String(Assets.at("/causes.js").body(), UTF_8))
                .contains(Arrays.stream(Reason.values())
                        .map(reason -> '"' + reason.code() + '"')
                        .toList());
    }

    @ParameterizedTest
    @CsvSource({
        ",true,,OPEN",
        ",false,,CLOSED",
        ",false,Bearer null,CLOSED",
        "secret,true,,LOCKED",
        "secret,false,Bearer secre,LOCKED",
        "secret,false,Bearer secrets,LOCKED",
        "secret,false,Bearer secret,OPEN"
    })
    void textsNeedLoopbackOrElseTheToken(String token, boolean onLoopback, String given, Access.Level level) {
        assertThat(new Access(token, onLoopback).of(given)).isEqualTo(level);
    }

    @ParameterizedTest
    @CsvSource({"hunter2,use 16 to", "hunter2 and some more words,without spaces", "${NO_SUCH_TOKEN},is not set"})
    void aWeakOrMissingTokenIsRefusedAndNotQuoted(String token, String why, @TempDir Path folder) throws IOException {
        FeedConfig config = FeedConfig.load(Files.writeString(
                folder.resolve("feed.yaml"),
                "name: a\ntask: causal-lm\ntokenizer: {path: t.json}\nmetrics: {token: '" + token + "'}\n"));
        assertThatThrownBy(config::pageToken)
                .isInstanceOf(UsageError.class)
                .hasMessageContainingAll("feed.yaml:4", why)
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void aFigureIsReadOnlyWhenAskedForAndOnceForAll() {
        AtomicInteger readings = new AtomicInteger();
        CompletableFuture<String> slow = new CompletableFuture<>();
        Sampled<String> sampled = new Sampled<>(Duration.ofHours(1), () -> readings.incrementAndGet() + slow.join());
        assertThat(readings).hasValue(0);
        assertThat(sampled.get()).isEqualTo(new Sampled.Sample<String>(null, null));
        slow.complete("st");
        assertThat(settled(sampled).value()).isEqualTo("1st");
        assertThat(sampled.get().value()).isEqualTo("1st");
    }

    @Test
    void onlyAForeseenErrorIsQuoted() {
        assertThat(errorOf(new Failure("no broker"))).isEqualTo("no broker");
        assertThat(errorOf(new IllegalStateException("a user's text")))
                .contains("IllegalStateException")
                .doesNotContain("text");
    }

    private static String errorOf(RuntimeException error) {
        return settled(new Sampled<String>(Duration.ofHours(1), () -> {
                    throw error;
                }))
                .error();
    }

    private static Sampled.Sample<String> settled(Sampled<String> sampled) {
        Sampled.Sample<String> sample = sampled.get();
        return sample.value() == null && sample.error() == null ? settled(sampled) : sample;
    }
}
