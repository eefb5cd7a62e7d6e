// The view of what the sentences are like.

import { changed } from "./address.js";
import { h } from "./dom.js";
import { count, number, percent, ranked, sourceName, sum } from "./format.js";
import { bars, card, empty, loading, locked, noSentences, theirs } from "./parts.js";

const LISTED = 15;

export function data(feed, { options }) {
  const { history } = feed;
  if (!history) return loading();
  if (!history.total.sentences) return h("section.card", noSentences());
  const names = (what, counts, color, spell, ifNone) => {
    const all = ranked(counts);
    if (!feed.isOpen) return card(what, null, locked(feed, what));
    if (all.every(([name]) => name === "(none)")) return card(what, null, ifNone);
    const shown = options.get("all") === what.toLowerCase() ? all : all.slice(0, LISTED);
    return card(
      what,
      `${number(all.length)} different ${all.length === 1 ? "one" : "ones"} in the fresh sentences.`,
      bars(
        shown.map(([name, amount]) => [theirs(spell(name)), amount]),
        sum(Object.values(counts)),
        color,
      ),
      all.length > LISTED &&
        h(
          "a.more",
          { href: changed({ all: shown === all ? null : what.toLowerCase() }) },
          shown === all ? "Show fewer" : `Show all ${number(all.length)}`,
        ),
    );
  };
  return [
    lengths(history, feed.about),
    h(
      "div.columns.ragged",
      names("Labels", history.labels, "amber", String, empty("This feed has no labels to count")),
      names(
        "Sources",
        history.sources,
        "teal",
        sourceName,
        empty(
          "No sentence names its source",
          "Post with `--source NAME` to tell your corpora apart, here and in the loss.",
        ),
      ),
    ),
  ];
}

/** From 8 on, the feed has four bins to each doubling. */
function nextBin(least) {
  return least + Math.max(1, 2 ** (Math.floor(Math.log2(Math.max(1, least))) - 2));
}

function lengths({ lengths: counts, total }, about) {
  const used = Object.keys(counts).map(Number);
  const all = [];
  for (let least = Math.min(...used); least <= Math.max(...used); least = nextBin(least)) {
    const most = nextBin(least) - 1;
    all.push({
      least,
      name: least === most ? number(least) : `${number(least)} to ${number(most)}`,
      rows: counts[least] ?? 0,
    });
  }
  const rows = sum(all, (bin) => bin.rows);
  const tallest = Math.max(...all.map((bin) => bin.rows));
  const reaching = (part) => all.find((_, place) => sum(all.slice(0, place + 1), (bin) => bin.rows) >= part * rows);
  const column = (bin) => {
    const words = `${bin.name} tokens: ${count(bin.rows, "row")}`;
    return h(
      "li",
      { title: words, "aria-label": words },
      h("span.share", bin.rows > 0 && percent(bin.rows / rows)),
      h("i", { style: `height: ${Math.ceil((150 * bin.rows) / tallest)}px;` }),
      h("span", number(bin.least)),
    );
  };
  const cut = total.truncated ? `${count(total.truncated, "row")} lost tokens to` : "No row lost tokens to";
  return card(
    "Lengths",
    rows > 0 &&
      `Tokens in each fresh row, in bins that widen. The median is ${reaching(0.5).name}, and 99% have at most ${number(nextBin(reaching(0.99).least) - 1)}. ${cut} the \`max-length\` of ${number(about.max_length)}.`,
    h("ol.histogram", all.map(column)),
  );
}
