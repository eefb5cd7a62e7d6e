package batchfeed.corpus;

import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.record.Sentence;
import batchfeed.text.TextFile;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Files, and how to read them. The same files and settings always give the same sentences in the same order. */
public record Corpus(List<CorpusFile> files, ReadSettings settings, Order order) {
    private static final long SHUFFLE_BYTES = 64L << 20;

    /** Whether some of it can be read only once. */
    public boolean isStream() {
        return files.stream().anyMatch(CorpusFile::isStream);
    }

    /**
     * Refuses missing files, unequal parallel files and files that do not serve the task. Streams are checked only when
     * they are read.
     */
    public void check() {
        for (CorpusFile file : files) {
            if (!file.isStream()) {
                try (OpenFile open = new FilePasses(file, settings, notice -> {}).open()) {
                    open.checkOnly();
                }
            }
        }
    }

    /**
     * Reads every epoch.
     *
     * @param notices hears of skipped lines and the like, once each
     * @throws Failure at a malformed line, unless those are to be skipped
     */
    public void read(Consumer<Sentence> sentences, Runnable epochEnd, Consumer<String> notices) {
        List<FilePasses> passes = files.stream()
                .map(file -> new FilePasses(file, settings, notices))
                .toList();
        SplittableRandom seeds = new SplittableRandom(order.seed());
        for (long epoch = 0; epoch < order.epochs(); epoch++) {
            long count = 0;
            try (Sentences stream = openEpoch(passes, new Random(seeds.nextLong()))) {
                for (; count < order.count(); count++) {
                    Sentence sentence = stream.next();
                    if (sentence == null) {
                        break;
                    }
                    sentences.accept(sentence);
                }
            }
            if (count == 0 && order.epochs() == Order.UNLIMITED) {
                throw new Failure("the files hold no sentences, so there is nothing to repeat for ever");
            }
            epochEnd.run();
        }
        long skipped = passes.stream().mapToLong(FilePasses::skipped).sum();
        if (skipped > 0) {
            notices.accept("skipped " + Wording.count(skipped, "malformed record"));
        }
    }

    private Sentences openEpoch(List<FilePasses> passes, Random random) {
        if (!order.interleave()) {
            List<Supplier<Sentences>> parts = new ArrayList<>();
            passes.forEach(file -> parts.add(file::open));
            if (order.shuffle()) {
                Collections.shuffle(parts, random);
            }
            return shuffled(new Chain(parts.iterator()), random, SHUFFLE_BYTES);
        }
        List<Interleaved.Part> parts = new ArrayList<>();
        for (int i = 0; i < passes.size(); i++) {
            FilePasses file = passes.get(i);
            // Each file is shuffled on its own, so that the turns stay exact.
            Supplier<Sentences> opener = () -> shuffled(file.open(), random, SHUFFLE_BYTES / passes.size());
            parts.add(
                    order.weights().isEmpty()
                            ? new Interleaved.Part(new Chain(List.of(opener).iterator()), 1)
                            : new Interleaved.Part(
                                    new Repeated(TextFile.nameOf(files.get(i).path()), opener),
                                    order.weights().get(i)));
        }
        return new Interleaved(parts);
    }

    private Sentences shuffled(Sentences sentences, Random random, long poolBytes) {
        return order.shuffle() ? new Shuffled(sentences, random, poolBytes) : sentences;
    }
}
