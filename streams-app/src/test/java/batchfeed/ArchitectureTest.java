package batchfeed;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {
    /** Each package, and those that it may use beside {@code error} and {@code primitive}. */
    private static final String EDGES = """
            error:
            primitive:
            web:
            local: protobuf record registry web
            record:
            terminal:
            config: record
            text: record
            parquet: record text
            corpus: config parquet record text
            registry: config protobuf record
            protobuf: record
            vocabulary: config record text
            kafka: config registry
            protocol: config record registry
            tokenize: record vocabulary
            ernie: config text tokenize vocabulary
            huggingface: tokenize vocabulary
            meta: config kafka record
            admin: config kafka meta record
            hub: huggingface
            read: config kafka meta protocol record
            transform: config ernie record text
            post: admin config corpus kafka meta protocol read record registry
            jinja: text
            chat: jinja record
            task: chat config ernie hub huggingface jinja record text tokenize transform vocabulary
            census: config record task transform vocabulary
            plan: config record task
            store: record
            intake: config corpus protocol record store
            pool: config record store
            report: record task
            tensor: config record task
            batching: config intake plan pool protocol record store task tensor transform
            drift: record
            watch: batching config drift history record task
            stream: admin batching config intake kafka meta protocol record registry store task tensor watch
            monitor: batching config history kafka page record status stream tensor web
            page: batching config history kafka meta record report status task trace
            history: record
            trim: admin config kafka meta protocol read record status stream trace
            trace: config kafka meta post protocol read record registry
            status: admin config history kafka meta protocol read record stream
            service: batching config kafka monitor stream tensor terminal
            cli: admin batching census config corpus kafka local meta monitor post protocol read record report service status stream task tensor terminal text trace trim
            """;

    private static final Map<String, List<String>> USES = EDGES.lines()
            .map(line -> List.of(line.split(":? |:$")))
            .collect(Collectors.toMap(line -> line.get(0), line -> line.subList(1, line.size())));

    private static final JavaClasses PRODUCT = new ClassFileImporter().importPath("target/classes");

    @Test
    void everyPackageIsListed() {
        assertThat(PRODUCT.stream().map(JavaClass::getPackageName).distinct())
                .containsExactlyInAnyOrderElementsOf(List.of(packages(List.copyOf(USES.keySet()))));
    }

    @Test
    void aPackageUsesOnlyThoseListedForIt() {
        USES.forEach((user, used) -> {
            List<String> others = new ArrayList<>(USES.keySet());
            others.removeAll(used);
            others.removeAll(List.of(user, "error", "primitive"));
            noClasses()
                    .that()
                    .resideInAPackage("batchfeed." + user)
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(packages(others))
                    .check(PRODUCT);
        });
    }

    @Test
    void packagesFormNoCycle() {
        slices().matching("batchfeed.(*)").should().beFreeOfCycles().check(PRODUCT);
    }

    @ParameterizedTest
    @CsvSource({
        "ai.djl..,huggingface ernie",
        "org.nd4j..,tensor",
        "org.apache.kafka.streams..,stream",
        "org.rocksdb..,stream",
        "kafka.server..,local",
        "org.apache.parquet..,parquet",
        "picocli..,cli",
        "com.squareup..,protobuf",
        "io.micrometer..,monitor",
        "org.apache.kafka..,registry kafka protocol meta admin post read status stream local trace trim"
    })
    void aLibraryStaysInItsPackages(String library, String users) {
        noClasses()
                .that()
                .resideOutsideOfPackages(packages(List.of(users.split(" ", -1))))
                .should()
                .dependOnClassesThat()
                .resideInAPackage(library)
                .check(PRODUCT);
    }

    private static String[] packages(List<String> layers) {
        return layers.stream().map(layer -> "batchfeed." + layer).toArray(String[]::new);
    }
}
