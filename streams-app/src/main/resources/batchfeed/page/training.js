// The view of the numbers that trainers report.

import { link } from "./address.js";
import { h } from "./dom.js";
import { brief, capitalized, number, ranked, sourceName, sum } from "./format.js";
import { batchLink, card, empty, loading, locked, switcher } from "./parts.js";
import { COLORS, plot } from "./plot.js";

/** A smoothed point is the mean of the neighbours within this part of the curve, on each side. */
const SMOOTHING = 1 / 60;
const SPIKES_LISTED = 3;
const NEIGHBOURS = 5;

export function training(feed, { options }) {
  if (!feed.reports) return loading();
  const trainers = reporting(feed);
  if (!trainers.length) return h("section.card", noReports());
  const trainer = trainers.includes(options.get("trainer")) ? options.get("trainer") : trainers[0];
  return [
    h(
      "div.bar",
      h(
        "p.note",
        "A fresh row is scored before the model has learned it, so its curve is a running test. A drawn row comes from a pool, such as the replay of the past.",
      ),
      switcher(
        "Trainer",
        "trainer",
        trainers.toSorted().map((name) => [name, name]),
        trainer,
      ),
    ),
    h(
      "div.columns",
      curvesOf(feed, trainer).map(([name, points]) => [byRows(name, points), bySource(feed, name, points)]),
    ),
  ];
}

/** The plot that says most: the loss of the trainer that is furthest on. */
export function mainCurve(feed) {
  const [trainer] = feed.reports ? reporting(feed) : [];
  return trainer ? byRows(...curvesOf(feed, trainer)[0]) : card("Loss", null, feed.reports ? noReports() : loading());
}

/** The trainers that have reported a number, the furthest on first. */
function reporting({ reports }) {
  const reached = (trainer) => Math.max(...Object.values(reports[trainer]).map((points) => points.at(-1).last));
  return Object.keys(reports)
    .filter((trainer) => reached(trainer) >= 0)
    .sort((one, other) => reached(other) - reached(one));
}

function curvesOf({ reports }, trainer) {
  return Object.entries(reports[trainer]).sort(([one], [other]) => (other === "loss") - (one === "loss"));
}

function noReports() {
  return empty(
    "No trainer has reported a number",
    "Add one line to your training loop. `FeedTrainer` reports its loss by itself.",
    "for batch in feed:\n    loss = model(**batch).loss\n    feed.report(batch, loss=loss)",
  );
}

function byRows(name, points) {
  // A number for a whole batch counts as fresh or drawn only if all of its rows are.
  const isSplit = points.some((point) => point.drawn != null);
  const hasMixed = points.some((point) => point.all != null && point.fresh == null && point.drawn == null);
  const lines = Object.entries({
    all: (!isSplit || hasMixed) && (isSplit ? "teal" : "accent"),
    fresh: isSplit && "accent",
    drawn: isSplit && "amber",
  }).filter(([, color]) => color);
  const series = [
    {
      name: points.every((point) => point.first === point.last) ? "each batch" : "highest batch",
      color: "faint",
      faint: true,
      values: points.map((point) => point.peak),
    },
    ...lines.map(([rows, color]) => ({
      name: `${rows} rows`,
      color,
      values: smoothed(points, (point) => point[rows]),
    })),
  ];
  return card(
    capitalized(name),
    "By batch, smoothed. Click a point to open its batch.",
    byBatch(capitalized(name), points, series),
    name.includes("loss") && spikes(points),
  );
}

function bySource(feed, name, points) {
  const title = `${capitalized(name)} by source`;
  if (!feed.isOpen) return card(title, null, locked(feed, "The sources' names"));
  const seen = Object.create(null);
  points.forEach((point) => Object.keys(point.sources).forEach((source) => (seen[source] = (seen[source] ?? 0) + 1)));
  const sources = ranked(seen).map(([source]) => source);
  if (sources.every((source) => source === "(none)")) {
    return card(
      title,
      null,
      empty(
        "No sources to compare",
        "Post with `--source NAME`, and report a number for each row rather than one for the batch.",
      ),
    );
  }
  const series = sources
    .slice(0, COLORS.length)
    .sort()
    .map((source, place) => ({
      name: sourceName(source),
      color: COLORS[(place + 2) % COLORS.length],
      values: smoothed(points, (point) => point.sources[source]),
    }));
  const note =
    sources.length > series.length
      ? `The ${series.length} most frequent of ${sources.length} sources, smoothed.`
      : "By batch, smoothed.";
  return card(title, note, byBatch(title, points, series));
}

function byBatch(title, points, series) {
  const heading = (place) => {
    const { first, last, peak, peak_batch: batch } = points[place];
    const among = first === last ? "" : ` of ${number(first)} to ${number(last)}`;
    return `Batch ${number(batch)}${among}${peak == null ? ": not finite" : ""}`;
  };
  return plot({
    title,
    series,
    heading,
    x: points.map((point) => point.peak_batch),
    address: (place) => link("batches", points[place].peak_batch),
    marks: points.filter((point) => point.peak == null).map((point) => point.peak_batch),
  });
}

/** Not the highest points, which are simply the first, but those that stand out most from their neighbours. */
function spikes(points) {
  const usual = smoothed(points, (point) => point.all, NEIGHBOURS);
  const heights = points.map((point, place) => (point.peak == null ? Number.MAX_VALUE : point.peak - usual[place]));
  const ordinary = heights.map(Math.abs).sort((one, other) => one - other)[Math.floor(0.8 * heights.length)];
  const isSummit = (place) =>
    heights.slice(Math.max(0, place - NEIGHBOURS), place + NEIGHBOURS + 1).every((height) => height <= heights[place]);
  const listed = [...heights.keys()]
    .filter((place) => heights[place] > 2 * ordinary && isSummit(place))
    .sort((one, other) => heights[other] - heights[one])
    .slice(0, SPIKES_LISTED)
    .map((place) => points[place]);
  const spike = ({ peak_batch: batch, peak }) =>
    h("span", batchLink(batch), ` (${peak == null ? "not finite" : brief(peak)})`);
  return listed.length > 0 && h("p.note.spikes", "Spikes:", listed.map(spike));
}

/** Older points stand for more batches than newer ones, so the reach is counted in batches. */
function smoothed(points, valueOf, leastReach = 0) {
  const reach = Math.max(leastReach, SMOOTHING * (points.at(-1).last - points[0].first));
  const known = points.filter((point) => valueOf(point) != null);
  const batches = (point) => point.last - point.first + 1;
  return points.map((point) => {
    if (valueOf(point) == null) return null;
    const near = known.filter((other) => other.last >= point.first - reach && other.first <= point.last + reach);
    return sum(near, (each) => batches(each) * valueOf(each)) / sum(near, batches);
  });
}
