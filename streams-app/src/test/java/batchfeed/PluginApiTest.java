package batchfeed;

import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.config.TaskKind;
import batchfeed.primitive.Api;
import batchfeed.record.BadSentence;
import batchfeed.record.Reason;
import batchfeed.record.Sentence;
import batchfeed.transform.Transform;
import batchfeed.transform.TransformProvider;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** plugin-api.txt lists what the released types offer users' transforms. A release may add lines, and never removes one. */
class PluginApiTest {
    private static final List<Class<?>> API = List.of(
            Transform.class,
            TransformProvider.class,
            Sentence.class,
            Sentence.Builder.class,
            Sentence.Segment.class,
            BadSentence.class,
            Reason.class,
            Settings.class,
            FeedConfig.class,
            TaskKind.class);

    @Test
    void everyReleasedMemberIsStillThere() throws IOException {
        assertThat(API.stream().flatMap(PluginApiTest::members))
                .containsAll(Files.readAllLines(Path.of("src/test/resources/plugin-api.txt")));
    }

    @Test
    void everyApiTypeIsMarked() {
        assertThat(new ClassFileImporter()
                        .importPath("target/classes").stream()
                                .filter(type -> type.isAnnotatedWith(Api.class))
                                .map(JavaClass::getName))
                .containsExactlyInAnyOrderElementsOf(API.stream()
                        .filter(type -> !type.isMemberClass())
                        .map(Class::getName)
                        .toList());
    }

    private static Stream<String> members(Class<?> type) {
        return Stream.of(type.getDeclaredConstructors(), type.getDeclaredMethods(), type.getDeclaredFields())
                .flatMap(Arrays::stream)
                .map(Object::toString)
                .filter(member -> member.startsWith("public "))
                .map(member -> member.replaceAll("(public|final|abstract|default) ", ""));
    }
}
