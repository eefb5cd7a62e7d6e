// The feed's history over time. Its periods grow longer with their age, so they are shared out over bins of one length.

import { link } from "./address.js";
import { moment, percent, sum } from "./format.js";
import { card, empty } from "./parts.js";
import { COLORS, plot } from "./plot.js";

const FEW_BINS = 12;
const MOST_BINS = 120;
const SHORTEST_BIN = 2000;
const IDLE = 15_000;

export const rejectsOf = (counts) => sum(Object.values(counts.rejected));

/** The periods that overlap a stretch of time, each with the part of it that does. */
export function stretch(periods, start, end) {
  const parts = periods
    .map((period) => {
      const begun = Math.min(period.start, period.end - 1);
      return { period, part: (Math.min(end, period.end) - Math.max(start, begun)) / (period.end - begun) };
    })
    .filter(({ part }) => part > 0);
  return {
    start,
    end,
    periods: parts.map(({ period }) => period),
    total: (of) => sum(parts, ({ period, part }) => part * of(period.counts)),
  };
}

/** The last `length` milliseconds. While the feed is busy they end with its last window, as the open one is not counted yet. */
export function lately({ history, about }, length) {
  const newest = history.periods.at(-1)?.end ?? 0;
  const end = about.now - newest < IDLE + 2000 * about.max_wait_seconds || length === Infinity ? newest : about.now;
  return stretch(history.periods, Math.max(end - length, Math.min(history.periods[0]?.start ?? 0, end - 1000)), end);
}

export function perSecond(part, of) {
  return (1000 * part.total(of)) / (part.end - part.start);
}

export function bins(feed, length) {
  const { start, end } = lately(feed, length);
  const fitting = (bin) => Math.floor((end - start) / Math.max(SHORTEST_BIN, bin));
  // A bin that holds several windows does not show their rhythm as noise.
  const smooth = Math.min(MOST_BINS, fitting(3000 * feed.about.max_wait_seconds));
  const count = Math.max(1, smooth, Math.min(FEW_BINS, fitting(0)));
  const edge = (place) => start + (place * (end - start)) / count;
  return Array.from({ length: count }, (_, place) => stretch(feed.history.periods, edge(place), edge(place + 1)));
}

export function throughput(all) {
  const series = [
    ["fresh", "accent", (counts) => counts.sentences],
    ["drawn", "amber", (counts) => counts.drawn],
    ["into pools", "teal", (counts) => counts.pooled],
    ["rejected", "bad", rejectsOf],
  ]
    .map(([name, color, of], place) => ({
      name,
      color,
      filled: place === 0,
      values: all.map((bin) => perSecond(bin, of)),
    }))
    .filter(({ values }, place) => place === 0 || values.some(Boolean));
  return overTime(all, "Throughput", "Sentences a second.", { series });
}

export function padding(all) {
  const values = all.map((bin) =>
    ratio(
      bin,
      (counts) => counts.padding,
      (counts) => counts.padding + counts.real_tokens,
    ),
  );
  return overTime(all, "Padding", "The part of each batch that is wasted. Larger windows sort better, and pad less.", {
    series: [{ name: "padding", color: "teal", filled: true, values }],
    format: percent,
    top: 0.05,
  });
}

export function mix(all) {
  const note = "Each pool's share of the real tokens that go out.";
  const pools = [...new Set(all.flatMap((bin) => bin.periods.flatMap((period) => Object.keys(period.asked))))];
  if (!pools.length) {
    return card(
      "Mix",
      note,
      empty(
        "Only fresh sentences",
        "To replay the feed's past beside them, add a pool to the config.",
        "mix: {replay: {share: 30%}}",
      ),
    );
  }
  const series = pools.flatMap((pool, place) => {
    const color = COLORS[(place + 1) % COLORS.length];
    const achieved = (bin) =>
      ratio(
        bin,
        (counts) => counts.tokens_by_pool[pool] ?? 0,
        (counts) => counts.real_tokens,
      );
    return [
      { name: `${pool}, achieved`, color, values: all.map(achieved) },
      {
        name: `${pool}, asked for`,
        color,
        dashed: true,
        values: all.map((bin) => bin.periods.at(-1)?.asked[pool] ?? null),
      },
    ];
  });
  return overTime(all, "Mix", note, { series, format: percent });
}

export function drift(all, alarms) {
  const values = all.map((bin) => (bin.periods.length ? Math.max(...bin.periods.map((period) => period.drift)) : null));
  return overTime(
    all,
    "Drift",
    "How much the fresh sentences differ from earlier ones. A score of 1 raises an alarm.",
    {
      series: [{ name: "score", color: "violet", filled: true, values }],
      marks: alarms
        .filter(({ time }) => time >= all[0].start)
        .map(({ time }) => Math.max(middle(all[0]), Math.min(middle(all.at(-1)), time / 1000))),
      limit: 1,
      top: 1.1,
    },
  );
}

function ratio(bin, part, whole) {
  return bin.total(whole) ? bin.total(part) / bin.total(whole) : null;
}

function middle(bin) {
  return (bin.start + bin.end) / 2000;
}

function overTime(all, title, note, spec) {
  const address = (place) => {
    const period = all[place].periods.find((each) => each.next_batch > each.first_batch);
    if (!period) return null;
    const elapsed = Math.max(0, all[place].start - period.start) / Math.max(1, period.end - period.start);
    return link("batches", period.first_batch + Math.floor(elapsed * (period.next_batch - period.first_batch)));
  };
  return card(
    title,
    note,
    plot({
      title,
      x: all.map(middle),
      isTime: true,
      heading: (place) => moment(1000 * middle(all[place])),
      address,
      ...spec,
    }),
  );
}
