package batchfeed.corpus;

import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.record.Sentence;
import batchfeed.text.LineReader;
import batchfeed.text.Packing;
import batchfeed.text.TextFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Files, and how to read them. The same files and settings always give the same sentences in the same order. */
public final class Corpus {
    private static final long SHUFFLE_BYTES = 64L << 20;
    // Only unpacking shows that a compressed file is whole, so beyond these it would hold up the start.
    private static final long PACKED_BYTES_CHECKED = 4_000_000;
    private static final long UNPACKED_PER_PACKED_BYTE = 50;

    private final List<Listing> listings;
    private final ReadSettings settings;
    private final Order order;

    /** @param named files and folders; a folder is listed now, and counts as one file in the order */
    public Corpus(List<CorpusFile> named, ReadSettings settings, Order order) {
        this.listings = named.stream().map(Listing::of).toList();
        this.settings = settings;
        this.order = order;
    }

    /** The files and folders as they were named. */
    public List<CorpusFile> named() {
        return listings.stream().map(Listing::named).toList();
    }

    /** With each folder's files in its place. */
    public List<CorpusFile> files() {
        return listings.stream().flatMap(listing -> listing.files().stream()).toList();
    }

    /** Whether some of it can be read only once. */
    public boolean isStream() {
        return named().stream().anyMatch(CorpusFile::isStream);
    }

    /**
     * Refuses files that are missing, of another kind or plainly cut short, unequal parallel files, and files that do
     * not serve the task. Streams are checked only when they are read.
     */
    public void check() {
        long packedLeft = PACKED_BYTES_CHECKED;
        for (CorpusFile file : files()) {
            if (file.isStream()) {
                continue;
            }
            try (OpenFile open = new FilePasses(file, settings, notice -> {}).open()) {
                open.checkOnly();
            }
            long size = file.path().toFile().length();
            if (Packing.of(file.path()).isPresent() && size <= packedLeft) {
                packedLeft -= size;
                unpack(file.path(), Math.max(PACKED_BYTES_CHECKED, size * UNPACKED_PER_PACKED_BYTE));
            }
        }
    }

    /**
     * Reads every epoch.
     *
     * @param notices hears of skipped lines and the like, once each
     * @throws Failure at a malformed line, unless those are to be skipped and there are others
     */
    public void read(Consumer<Sentence> sentences, Runnable epochEnd, Consumer<String> notices) {
        settings.noteIgnoredOptions(notices);
        long round = order.weights().stream().mapToLong(Integer::longValue).sum();
        if (round > order.count()) {
            notices.accept("one turn for every file takes " + Wording.count(round, "sentence")
                    + ", which is more than --count, so the weights are not kept; give smaller ones, such as 7,3");
        }
        List<List<FilePasses>> passes =
                listings.stream().map(listing -> passes(listing, notices)).toList();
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
            if (count == 0 && skipped(passes) > 0) {
                throw new Failure("every record is malformed, so there is no sentence to read; see above why");
            }
            if (count == 0 && order.epochs() == Order.UNLIMITED) {
                throw new Failure("the files hold no sentences, so there is nothing to repeat forever");
            }
            if (epoch == 0 && count == order.count() && order.epochs() > 1 && !order.shuffle()) {
                notices.accept("every epoch starts at the top, so each has the same " + Wording.count(count, "sentence")
                        + "; add --shuffle to draw others each time");
            }
            epochEnd.run();
        }
        if (skipped(passes) > 0) {
            notices.accept("skipped " + Wording.count(skipped(passes), "malformed record"));
        }
    }

    private static void unpack(Path file, long bytes) {
        try (LineReader reader = new LineReader(file)) {
            reader.pass(bytes);
        }
    }

    private List<FilePasses> passes(Listing listing, Consumer<String> notices) {
        listing.notices().forEach(notices);
        // A folder's files are alike, so what was said of one's header or columns goes for all.
        Set<String> told = new HashSet<>();
        return listing.files().stream()
                .map(file -> new FilePasses(file, settings, notice -> {
                    String name = file.path() + ":";
                    if (!notice.startsWith(name) || told.add(notice.substring(name.length()))) {
                        notices.accept(notice);
                    }
                }))
                .toList();
    }

    private static long skipped(List<List<FilePasses>> passes) {
        return passes.stream()
                .flatMap(List::stream)
                .mapToLong(FilePasses::skipped)
                .sum();
    }

    private Sentences openEpoch(List<List<FilePasses>> passes, Random random) {
        if (!order.interleave()) {
            return chained(passes.stream().flatMap(List::stream).toList(), random, SHUFFLE_BYTES);
        }
        List<Interleaved.Part> parts = new ArrayList<>();
        for (int i = 0; i < passes.size(); i++) {
            List<FilePasses> files = passes.get(i);
            // Each is shuffled on its own, so that the turns stay exact.
            Supplier<Sentences> opener = () -> chained(files, random, SHUFFLE_BYTES / passes.size());
            parts.add(
                    order.weights().isEmpty()
                            ? new Interleaved.Part(new Chain(List.of(opener).iterator()), 1)
                            : new Interleaved.Part(
                                    new Repeated(TextFile.nameOf(named().get(i).path()), opener),
                                    order.weights().get(i)));
        }
        return new Interleaved(parts);
    }

    private Sentences chained(List<FilePasses> files, Random random, long poolBytes) {
        List<Supplier<Sentences>> parts = new ArrayList<>();
        files.forEach(file -> parts.add(file::open));
        if (!order.shuffle()) {
            return new Chain(parts.iterator());
        }
        Collections.shuffle(parts, random);
        return new Shuffled(new Chain(parts.iterator()), random, poolBytes);
    }
}
