package batchfeed.batching;

import static java.util.Objects.requireNonNull;

import batchfeed.config.FeedConfig;
import batchfeed.config.Stages;
import batchfeed.error.Wording;
import batchfeed.intake.Holdout;
import batchfeed.pool.Pool;
import batchfeed.pool.Slots;
import batchfeed.pool.Sweep;
import batchfeed.protocol.Item;
import batchfeed.record.Entry;
import batchfeed.record.Forgotten;
import batchfeed.store.Store;
import batchfeed.task.Row;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One window's pools: it fills them, and tops the window up from them to their shares of its real tokens. */
final class Mixer {
    private static final Logger LOG = LoggerFactory.getLogger(Mixer.class);
    private static final int MOST_PENDING = 512;
    private static final int MOST_PENDING_BYTES = 1 << 20;

    /** Places that no sentence has, for the seeds of a pool's sampling and of its draws. */
    private static final int SAMPLE_PLACE = -2;

    private static final int DRAW_PLACE = -3;

    /** Drawn sentences may have more bytes to a token than the fresh ones, and must still fit the window. */
    private static final int ROOM_FOR_DRAWN = 2;

    /** Where the last draws had more still, the next get this much of the room that those needed. */
    private static final double MARGIN = 1.5;

    private static final class Account {
        final Pool pool;
        final double configured;
        double asked;
        double owed;
        boolean fallsShort;
        boolean lacksRoom;
        double bulk = 1;
        int windowsWithoutRoom;
        long drawnTokens;

        Account(Pool pool, double share) {
            this.pool = pool;
            configured = share;
            asked = share;
        }
    }

    private final FeedConfig config;
    private final int partition;
    private final Encoder encoder;
    private final Holdout holdout;
    private final Slots slots;
    private final Sweep sweep;
    private final Map<String, Account> accounts = new LinkedHashMap<>();
    private final boolean hasCorpora;
    private final List<Entry> pending = new ArrayList<>();
    private long pendingBytes;
    private long freshTokens;
    private long freshBytes;

    /** @param partitions how many windows share each pool's {@code keep} */
    Mixer(FeedConfig config, int partition, int partitions, Encoder encoder, Holdout holdout, Store store) {
        this.holdout = holdout;
        this.config = config;
        this.partition = partition;
        this.encoder = encoder;
        slots = new Slots(store);
        sweep = new Sweep(slots, store);
        for (Stages.Pool pool : config.stages().mix()) {
            int keep = pool.keep() / partitions + (partition < pool.keep() % partitions ? 1 : 0);
            accounts.put(
                    pool.name(),
                    new Account(
                            new Pool(slots, pool, keep, offer -> random(pool.name(), offer, SAMPLE_PLACE)),
                            pool.share()));
        }
        hasCorpora = accounts.keySet().stream().anyMatch(name -> !name.equals(Stages.REPLAY));
        ask(Map.of());
    }

    void restore(List<Share> stored) {
        Map<String, Double> changed = new HashMap<>();
        for (Share share : stored) {
            Account account = accounts.get(share.pool());
            if (account != null && account.configured == share.configured()) {
                changed.put(share.pool(), share.asked());
                account.owed = share.owed();
                account.fallsShort = share.fallsShort();
                account.lacksRoom = share.lacksRoom();
                account.bulk = share.bulk();
            }
        }
        leaveRoom();
        if (isChangedBy(changed)) {
            ask(changed);
        }
    }

    List<Share> shares() {
        List<Share> shares = new ArrayList<>();
        accounts.forEach((name, account) -> shares.add(new Share(
                name,
                account.configured,
                account.asked,
                account.owed,
                account.pool.size(),
                account.fallsShort,
                account.lacksRoom,
                account.bulk)));
        return shares;
    }

    /** A marker's shares, without those of pools whose config has changed since it was sent. */
    Map<String, Double> stillHolding(Item.Marked marked) {
        Map<String, Double> configured = config.stages().shares();
        Map<String, Double> shares = new HashMap<>(marked.shares());
        marked.configured().forEach((pool, then) -> {
            if (!then.equals(configured.get(pool))) {
                shares.remove(pool);
            }
        });
        return shares;
    }

    /** Whether these shares are possible, and differ from the present ones. */
    boolean isChangedBy(Map<String, Double> shares) {
        Map<String, Double> now = new HashMap<>();
        accounts.forEach((name, account) -> now.put(name, account.asked));
        Map<String, Double> then = new HashMap<>(now);
        then.putAll(shares);
        if (then.size() > now.size() || !Stages.leaveRoom(then.values())) {
            LOG.warn(
                    "the shares {} name a pool that the config lacks, or sum to 100% or more; keeping {}",
                    Wording.printable(Wording.shorten(shares.toString(), 200)), Wording.printable(now.toString()));
            return false;
        }
        return !then.equals(now);
    }

    void ask(Map<String, Double> shares) {
        accounts.forEach((name, account) -> account.asked = shares.getOrDefault(name, account.asked));
        leaveRoom();
    }

    /** The part of the window's bytes that its fresh sentences may fill. */
    long freshBytes() {
        return freshBytes;
    }

    /** Takes a sentence whose source is a pool, and tells whether it was one. */
    boolean keeps(Item.Posted posted, Sink sink) {
        String source = hasCorpora ? posted.body().source() : null;
        if (source == null || source.equals(Stages.REPLAY) || !accounts.containsKey(source)) {
            return false;
        }
        pending.add(new Entry(
                Entry.Kind.DRAWN,
                posted.origin(),
                posted.body(),
                posted.origin().offset(),
                SAMPLE_PLACE));
        pendingBytes += posted.body().bytes().length;
        if (pending.size() >= MOST_PENDING || pendingBytes >= MOST_PENDING_BYTES) {
            admitPending(sink);
        }
        return true;
    }

    void withdraw(String id, Sink sink) {
        admitPending(sink);
        slots.withdraw(id);
    }

    /** Nothing is pending, since {@link #save} has come before. */
    void forget(Forgotten forgotten) {
        sweep.begin(forgotten);
    }

    /** Tells whether more is left. */
    boolean sweepSome() {
        if (!sweep.isFinished()) {
            sweep.goOn();
            accounts.values().forEach(account -> account.pool.recount());
        }
        return !sweep.isFinished();
    }

    /** Puts all that it holds in memory into the store. */
    void save(Sink sink) {
        admitPending(sink);
        accounts.values().forEach(account -> account.pool.trim());
        slots.save();
    }

    /**
     * The rows to batch with a closing window's fresh ones, which then join the replay pool.
     *
     * @param places how many the window has given out
     * @param room the bytes that it has left
     */
    List<Row> topUp(List<Row> fresh, long window, int places, long room, Sink sink) {
        admitPending(sink);
        if (accounts.isEmpty() || fresh.isEmpty()) {
            return List.of();
        }
        long tokens = fresh.stream().mapToLong(row -> row.example().length()).sum();
        freshTokens += tokens;
        Drawing drawing = new Drawing(window, places, room);
        double bytesToAToken = (double) (config.window().maxBytes() - room) / Math.max(1, tokens);
        accounts.forEach((name, account) -> {
            long roomBefore = drawing.room;
            long drawnBefore = account.drawnTokens;
            account.owed += tokens * account.asked / freshShare();
            account.pool.draw(
                    random(name, window, DRAW_PLACE),
                    draws -> drawing.pay(account, draws, (double) tokens / fresh.size()));
            if (account.drawnTokens > drawnBefore) {
                account.bulk = (roomBefore - drawing.room) / bytesToAToken / (account.drawnTokens - drawnBefore);
            }
        });
        leaveRoom();
        Account replay = accounts.get(Stages.REPLAY);
        if (replay != null) {
            fresh.forEach(row -> offer(replay, row));
        }
        return drawing.rows;
    }

    /** What each pool has given since this was made, for people. */
    List<String> summary() {
        double all = Math.max(
                1,
                freshTokens
                        + accounts.values().stream()
                                .mapToLong(account -> account.drawnTokens)
                                .sum());
        List<String> lines = new ArrayList<>();
        accounts.forEach((name, account) -> lines.add(String.format(
                Locale.ROOT,
                "  mix        %s: %.1f%% of the real tokens, where %.1f%% was asked; its pool holds %s%s",
                Wording.printable(name),
                100 * account.drawnTokens / all,
                100 * account.asked,
                Wording.count(account.pool.size(), "sentence"),
                account.windowsWithoutRoom == 0
                        ? ""
                        : "; " + Wording.count(account.windowsWithoutRoom, "window")
                                + " had no room for its share: raise window.max-bytes")));
        return lines;
    }

    /** A sentence that the feed cannot batch is rejected now, once, and not at every draw. */
    private void admitPending(Sink sink) {
        if (!pending.isEmpty()) {
            Encoder.Encoded encoded = encoder.encode(pending, partition);
            encoded.rejected.forEach(refusal -> sink.rejected(refusal.toRejected()));
            encoded.rows.forEach(row -> offer(requireNonNull(accounts.get(row.source())), row));
            encoded.rows.stream().filter(row -> row.part() == 0).forEach(row -> sink.pooled());
            pending.clear();
            pendingBytes = 0;
        }
    }

    private void offer(Account account, Row row) {
        if (row.part() == 0) {
            account.pool.offer(new Slots.Kept(row.entry().origin(), row.entry().body()));
        }
    }

    private void leaveRoom() {
        double drawn = accounts.values().stream()
                .mapToDouble(account -> account.asked * Math.max(ROOM_FOR_DRAWN, MARGIN * account.bulk))
                .sum();
        freshBytes = (long) (config.window().maxBytes() / (1 + drawn / freshShare()));
    }

    private double freshShare() {
        return 1
                - accounts.values().stream()
                        .mapToDouble(account -> account.asked)
                        .sum();
    }

    private RandomGenerator random(String pool, long number, int place) {
        return new SplittableRandom(Encoder.seed(config.batch().seed() + pool.hashCode(), partition, number, place));
    }

    /** One window's draws. A sentence's tokens are known only once it is encoded, so they come in rounds. */
    private final class Drawing {
        final List<Row> rows = new ArrayList<>();
        private final long window;
        private int places;
        private long room;

        Drawing(long window, int places, long room) {
            this.window = window;
            this.places = places;
            this.room = room;
        }

        void pay(Account account, Iterator<Slots.Kept> draws, double freshLength) {
            double usualLength = Math.max(freshLength, 1);
            // A small first round finds out how long this pool's sentences are.
            for (int most = 32; account.owed > 0 && account.asked > 0 && room > 0 && draws.hasNext(); most *= 8) {
                List<Entry> round = new ArrayList<>();
                while (round.size() < Math.min(most, account.owed / usualLength) && room > 0 && draws.hasNext()) {
                    Slots.Kept drawn = draws.next();
                    if (holdout.admits(drawn.body())) {
                        round.add(new Entry(Entry.Kind.DRAWN, drawn.origin(), drawn.body(), window, places++));
                    }
                    room -= Window.bytesOf(drawn.body());
                }
                double before = account.owed;
                take(account, encoder.encode(round, partition).rows);
                usualLength = Math.max(1, (before - account.owed) / Math.max(1, round.size()));
                most = Math.min(most, 1 << 16);
            }
            account.fallsShort = account.owed > 0 && account.asked > 0;
            account.lacksRoom = account.fallsShort && draws.hasNext();
            account.windowsWithoutRoom += account.lacksRoom ? 1 : 0;
            account.owed = account.asked > 0 ? Math.min(0, account.owed) : 0;
        }

        private void take(Account account, List<Row> drawn) {
            for (Row row : drawn) {
                if (account.owed > 0
                        || (row.part() > 0
                                && rows.get(rows.size() - 1).entry().place()
                                        == row.entry().place())) {
                    rows.add(row);
                    account.owed -= row.example().length();
                    account.drawnTokens += row.example().length();
                } else if (row.part() == 0) {
                    room += Window.bytesOf(row.entry().body());
                }
            }
        }
    }
}
