// The view of the stream over time.

import { h } from "./dom.js";
import { count, moment } from "./format.js";
import { batchLink, card, empty, loading, noSentences, switcher, theirs } from "./parts.js";
import { bins, drift, mix, padding, throughput } from "./timeline.js";

const RANGES = new Map([
  ["15m", 15 * 60_000],
  ["3h", 3 * 3_600_000],
  ["24h", 24 * 3_600_000],
  ["all", Infinity],
]);

export function stream(feed, { options }) {
  if (!feed.history) return loading();
  if (!feed.history.periods.length) return h("section.card", noSentences());
  const range = RANGES.has(options.get("last")) ? options.get("last") : "all";
  const all = bins(feed, RANGES.get(range));
  return [
    h(
      "div.bar",
      h("p.note", `All instances together, from ${moment(all[0].start)} to ${moment(all.at(-1).end)}.`),
      switcher(
        "Time",
        "last",
        [
          ["15m", "15 minutes"],
          ["3h", "3 hours"],
          ["24h", "24 hours"],
          ["all", "All"],
        ],
        range,
      ),
    ),
    h("div.columns", throughput(all), padding(all), mix(all), drift(all, feed.history.alarms)),
    alarms(feed.history),
  ];
}

function alarms({ alarms, alarm_count: raised }) {
  const row = ({ time, batch, what }) =>
    h(
      "tr",
      h("td.tight", moment(time)),
      h("td.tight", batchLink(batch)),
      h("td", what == null ? h("span.note", "What moved is shown only with the token.") : theirs(what)),
    );
  return card(
    "Drift alarms",
    raised > alarms.length && `The newest ${alarms.length} of ${count(raised, "alarm")}.`,
    raised
      ? h(
          "table.list",
          h("thead", h("tr", h("th", "When"), h("th", "Where"), h("th", "What moved"))),
          h("tbody", alarms.toReversed().map(row)),
        )
      : empty("None so far", "The feed watches the tokens, lengths and labels of its fresh sentences."),
  );
}
