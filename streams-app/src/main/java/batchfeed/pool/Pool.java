package batchfeed.pool;

import static java.util.Objects.requireNonNullElse;

import batchfeed.config.Stages;
import batchfeed.store.Space;
import com.google.common.collect.AbstractIterator;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.function.ToIntFunction;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * A uniform sample of all the sentences that it was offered, by reservoir sampling. A balanced one is such a sample of
 * each label or source: when it is full, a small stratum grows at the cost of the largest.
 */
public final class Pool {
    /** So that lowering {@code keep} costs no long pause. */
    private static final int MOST_TRIMMED = 2048;

    /** Strata are held in memory, so any further labels or sources share one. */
    private static final int MOST_STRATA = 16_384;

    private final Slots slots;
    private final String name;
    private final Stages.Balance balance;
    private final int keep;
    private final LongFunction<RandomGenerator> chance;
    private long offered;

    /** @param chance gives the draws for the offer of this number, the same each time */
    public Pool(Slots slots, Stages.Pool settings, int keep, LongFunction<RandomGenerator> chance) {
        this.slots = slots;
        this.name = settings.name();
        this.balance = settings.balance();
        this.keep = keep;
        this.chance = chance;
        recount();
    }

    /** After a {@link Sweep} has gone on. */
    public void recount() {
        offered = strata().stream().mapToLong(stratum -> stratum.offered).sum();
    }

    public int size() {
        return slots.size(name);
    }

    public void offer(Slots.Kept sentence) {
        String group = switch (balance) {
            case NONE -> null;
            case LABEL -> sentence.body().sentence().label();
            case SOURCE -> sentence.body().source();
        };
        String key = Space.shortened(requireNonNullElse(group, ""));
        Stratum own = slots.stratum(
                name, strata().size() < MOST_STRATA || slots.strata(name).containsKey(key) ? key : "");
        slots.countOffer(own);
        offered++;
        if (size() < keep) {
            slots.append(own, sentence);
            return;
        }
        RandomGenerator random = chance.apply(offered);
        boolean takesAnothersPlace = balance == Stages.Balance.NONE
                ? own.size < size() && random.nextLong(offered) < size()
                : own.size + 1 < largest().size;
        if (takesAnothersPlace) {
            evict(random);
            slots.append(own, sentence);
        } else if (balance != Stages.Balance.NONE || own.size == size()) {
            long slot = random.nextLong(balance == Stages.Balance.NONE ? offered : own.offered);
            if (slot < own.size) {
                slots.replace(own, (int) slot, sentence);
            }
        }
    }

    /** Moves towards a {@code keep} that has been lowered. */
    public void trim() {
        for (int i = 0; i < MOST_TRIMMED && size() > keep; i++) {
            evict(chance.apply(-size()));
        }
    }

    /** Hands over its sentences in random order, each at most once. The pool must not change meanwhile. */
    public void draw(RandomGenerator random, Consumer<Iterator<Slots.Kept>> taker) {
        List<Deck> all = strata().stream()
                .filter(stratum -> stratum.size > 0)
                .map(Deck::new)
                .toList();
        List<Deck> decks = new ArrayList<>(all);
        taker.accept(new AbstractIterator<>() {
            @Override
            protected Slots.@Nullable Kept computeNext() {
                while (!decks.isEmpty()) {
                    Deck deck = balance == Stages.Balance.NONE
                            ? weighted(decks, each -> each.left, random)
                            : decks.get(random.nextInt(decks.size()));
                    int slot = deck.draw(random);
                    if (deck.left == 0) {
                        decks.remove(deck);
                    }
                    Slots.Kept drawn = slots.get(deck.stratum, slot);
                    if (drawn != null) {
                        return drawn;
                    }
                    deck.withdrawn.add(slot);
                }
                return endOfData();
            }
        });
        // From the top, since a removal moves the last sentence.
        all.forEach(deck -> deck.withdrawn.descendingSet().forEach(slot -> slots.remove(deck.stratum, slot)));
    }

    private void evict(RandomGenerator random) {
        Stratum victim =
                balance == Stages.Balance.NONE ? weighted(strata(), stratum -> stratum.size, random) : largest();
        slots.remove(victim, random.nextInt(victim.size));
    }

    private Collection<Stratum> strata() {
        return slots.strata(name).values();
    }

    private Stratum largest() {
        return Collections.max(strata(), Comparator.comparingInt(stratum -> stratum.size));
    }

    private static <T> T weighted(Collection<T> items, ToIntFunction<T> weight, RandomGenerator random) {
        int left = items.size() == 1
                ? 0
                : random.nextInt(items.stream().mapToInt(weight).sum());
        for (T item : items) {
            left -= weight.applyAsInt(item);
            if (left < 0) {
                return item;
            }
        }
        throw new IllegalStateException("the pool is empty");
    }

    /** A shuffle of a stratum's slots that holds only those which it has moved. */
    private static final class Deck {
        final Stratum stratum;
        final Map<Integer, Integer> moved = new HashMap<>();
        final NavigableSet<Integer> withdrawn = new TreeSet<>();
        int left;

        Deck(Stratum stratum) {
            this.stratum = stratum;
            left = stratum.size;
        }

        int draw(RandomGenerator random) {
            int place = random.nextInt(left--);
            int slot = moved.getOrDefault(place, place);
            moved.put(place, moved.getOrDefault(left, left));
            return slot;
        }
    }
}
