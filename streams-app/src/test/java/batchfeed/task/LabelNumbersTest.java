package batchfeed.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.Feeds;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LabelNumbersTest {
    private static final String CLASSES = "tokenizer: {path: @wordpiece}\ntask: classification\n";

    @TempDir
    Path folder;

    private Feeds run(String keys, String... labels) {
        String[] sentences = new String[labels.length];
        for (int i = 0; i < labels.length; i++) {
            sentences[i] = "{'text': 'a', 'label': " + labels[i] + "}";
        }
        return Feeds.run(folder, CLASSES + keys, sentences);
    }

    @Test
    void aWholeNumberIsOneLabelWithOrWithoutItsFraction() {
        Feeds feed = run("labels: [5, 1, '2.0', '3', '3.0']", "1.0", "'5.0'", "2", "3", "3.0", "1.5", "'01'");

        assertThat(feed.values("labels")).containsExactly("1", "0", "2", "3", "4");
        assertThat(feed.codes()).containsExactly("unknown-label", "unknown-label");
    }

    @Test
    void aNumberIsAPlaceOnlyWhenTheConfigSaysSo() {
        Feeds feed = run("labels: [neg, pos]\nnumbered-labels: true", "1", "0.0", "'pos'", "-1", "2");

        assertThat(feed.spelled("labels")).containsExactly("pos", "neg", "pos");
        assertThat(feed.codes()).containsExactly("missing-field", "unknown-label");
        assertThat(run("labels: [neg, pos]", "1").rejects.get(0).reason()).contains("numbered-labels: true");
    }

    @Test
    void aNumberedTagMayBeTheIgnoredOne() {
        Feeds feed = Feeds.run(
                folder,
                "tokenizer: {path: @wordpiece}\ntask: tagging\nlabels: [O, B, X]\nignore-tag: X\nnumbered-labels: true",
                "{'words': ['a', 'a', 'a'], 'tags': [1, 2, 0]}");

        assertThat(feed.spelled("labels")).containsExactly("- B - O -");
    }

    @Test
    void labelsThatAreOtherNumbersThanTheirPlacesAreRefused() {
        assertThatThrownBy(() -> run("labels: [1, 2]\nnumbered-labels: true", "1"))
                .hasMessageContaining("could mean either");
    }
}
