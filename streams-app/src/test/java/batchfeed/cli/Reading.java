package batchfeed.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.config.FeedConfig;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceJson;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import picocli.CommandLine;

/** Reads files in a folder as the commands do. Sentences come back as JSON with single quotes, and "end" after each epoch. */
record Reading(Path folder) {
    Reading file(String name, String content) {
        return file(name, content.getBytes(UTF_8));
    }

    Reading file(String name, byte[] content) {
        try {
            Files.createDirectories(folder.resolve(name).getParent());
            Files.write(folder.resolve(name), content);
            return this;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    FeedConfig config(String task) {
        String rest = switch (task) {
            case "classification", "tagging" -> "labels: [a]\ntokenizer: {path: t.json}";
            case "syntax" -> "vocabularies: {words: w, shapes: s, relations: r}";
            default -> "tokenizer: {path: t.json}";
        };
        file("feed.yaml", "name: test\ntask: " + task + "\n" + rest);
        return FeedConfig.load(folder.resolve("feed.yaml"));
    }

    CorpusOptions options(String call) {
        String[] arguments = Arrays.stream(call.split(" "))
                .map(word -> word.matches("[^=]*\\..*") ? folder.resolve(word).toString() : word)
                .toArray(String[]::new);
        CorpusOptions options = new CorpusOptions();
        new CommandLine(options).setCaseInsensitiveEnumValuesAllowed(true).parseArgs(arguments);
        return options;
    }

    List<Sentence> sentences(String call) {
        List<Sentence> result = new ArrayList<>();
        options(call).read(null, result::add, () -> {});
        return result;
    }

    List<String> texts(String call) {
        List<String> result = new ArrayList<>();
        options(call).read(null, sentence -> result.add(sentence.text()), () -> result.add("end"));
        return result;
    }

    List<String> json(String call) {
        return json(null, call);
    }

    List<String> json(String task, String call) {
        List<String> result = new ArrayList<>();
        options(call)
                .read(
                        task == null ? null : config(task),
                        sentence -> result.add(
                                SentenceJson.write(sentence).toString().replace('"', '\'')),
                        () -> {});
        return result;
    }

    List<String> notices(String call) {
        return notices(null, call);
    }

    List<String> notices(String task, String call) {
        List<String> result = new ArrayList<>();
        options(call).checkedCorpus(task == null ? null : config(task)).read(sentence -> {}, () -> {}, result::add);
        return result;
    }
}
