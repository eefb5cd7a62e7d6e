// The view of all that became of an id.

import { link } from "./address.js";
import { h } from "./dom.js";
import { number } from "./format.js";
import { answer, batchLink, empty, locked, theirs } from "./parts.js";
import { identity, posted } from "./sentence.js";

const STATES = new Map([
  ["waiting", "Waiting: to be read, in the join, or in an open window"],
  ["pooled", "Kept for a pool"],
  ["trimmed", "Its batch has been trimmed"],
]);

export function search(feed, { options }) {
  const id = options.get("id");
  if (!feed.isOpen) return h("section.card", locked(feed, "Searches"));
  if (!id)
    return h(
      "section.card",
      empty("Find a sentence by its id", "Type the id that it was posted with into the box above."),
    );
  return h(
    "section.card.flush",
    answer(feed, feed.ask("trace", { id }), (found) => outcomes(id, found), "Searching the whole feed…"),
  );
}

function outcomes(id, { count, shown }) {
  if (!count)
    return empty(
      ["Nothing has the id “", theirs(id), "”"],
      "The id must match exactly. A sentence that was forgotten or trimmed is not found.",
    );
  const row = (line) =>
    h(
      "tr",
      h("td", outcome(line)),
      h(
        "td",
        line.sentence ? posted(line.sentence) : h("p.note", "The posted text has been trimmed."),
        identity({ source: line.sentence?.source, drawn: line.drawn }),
      ),
    );
  return [
    h(
      "div.summary",
      h("strong", "What became of “", theirs(id), "”"),
      count > shown.length && h("span.note", `The first and last of ${number(count)}; batchfeed trace lists all.`),
    ),
    h("table.rows", h("thead", h("tr", h("th.posted", "Outcome"), h("th", "As posted"))), h("tbody", shown.map(row))),
  ];
}

function outcome({ batch, row, code, reason, state }) {
  if (batch != null) return ["In ", batchLink(batch, { row }), `, row ${row}`];
  if (code) return ["Rejected as ", h("a", { href: link("rejects", code) }, code), h("p.note", theirs(reason))];
  return STATES.get(state) ?? state;
}
