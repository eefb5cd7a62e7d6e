package batchfeed.history;

import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * All that a feed has put out, on every instance. It begins at the first start of a release that keeps it.
 *
 * @param periods oldest first: the newest last about a second, and older ones are merged so that their count is bounded
 * @param driftScore well under 1 while the fresh sentences stay alike; 1 or more raises an alarm
 * @param alarms the newest, oldest first
 * @param alarmCount all that were ever raised
 */
public record History(Counts total, List<Period> periods, double driftScore, List<Alarm> alarms, long alarmCount) {
    public static final History EMPTY = new History(Counts.NONE, List.of(), 0, List.of(), 0);

    static final int MOST_PERIODS = 240;
    private static final int MOST_ALARMS = 100;
    private static final int SHORTEST_MILLIS = 1000;

    /** The newest periods that have today's shares, as far back as it takes to hold this many real tokens. */
    public Counts recent(long tokens) {
        Map<String, Double> asked =
                periods.isEmpty() ? Map.of() : periods.get(periods.size() - 1).asked();
        Counts sum = Counts.NONE;
        for (int i = periods.size() - 1;
                i >= 0 && sum.realTokens() < tokens && periods.get(i).asked().equals(asked);
                i--) {
            sum = sum.plus(periods.get(i).counts());
        }
        return sum;
    }

    History plus(Period period, double score, List<Alarm> raised) {
        List<Period> longer = new ArrayList<>(periods);
        Period last = periods.isEmpty() ? null : periods.get(periods.size() - 1);
        Period next = period.briefAfter(last == null ? 0 : last.end());
        if (last != null
                && next.end() - last.start() < SHORTEST_MILLIS
                && last.asked().equals(next.asked())) {
            longer.set(longer.size() - 1, last.plus(next));
        } else {
            longer.add(next);
        }
        if (longer.size() > MOST_PERIODS) {
            mergeTwo(longer, next.end());
        }
        List<Alarm> all = new ArrayList<>(alarms);
        all.addAll(raised);
        return new History(
                total.plus(period.counts()),
                longer,
                score,
                all.subList(Math.max(0, all.size() - MOST_ALARMS), all.size()),
                alarmCount + raised.size());
    }

    /** A period's length grows more slowly than its age, so both the last minutes and the whole life can be plotted. */
    private static void mergeTwo(List<Period> periods, long now) {
        int best = 0;
        double least = Double.MAX_VALUE;
        for (int i = 0; i + 1 < periods.size(); i++) {
            long end = periods.get(i + 1).end();
            double cost = (end - periods.get(i).start()) / Math.pow((double) (now - end + SHORTEST_MILLIS), 0.75);
            if (cost < least) {
                least = cost;
                best = i;
            }
        }
        Period later = periods.remove(best + 1);
        periods.set(best, periods.get(best).plus(later));
    }

    void writeTo(AvroOutput out) {
        total.writeTo(out);
        out.array(periods, period -> period.writeTo(out)).decimal(driftScore);
        out.array(alarms, alarm -> alarm.writeTo(out)).number(alarmCount);
    }

    static History read(AvroInput in) {
        return new History(
                Counts.read(in),
                in.array(Integer.MAX_VALUE, () -> Period.read(in)),
                in.decimal(),
                in.array(Integer.MAX_VALUE, () -> Alarm.read(in)),
                in.number());
    }
}
