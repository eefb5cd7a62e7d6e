// The view of the sentences that are in no batch, by cause.

import { link } from "./address.js";
import { cause } from "./causes.js";
import { h } from "./dom.js";
import { count, number, ranked } from "./format.js";
import { answer, empty, loading, locked, meter, prose, theirs } from "./parts.js";
import { identity, posted } from "./sentence.js";

export function rejects(feed, { item }) {
  if (!feed.history) return loading();
  // The history outlasts a trim, and the topic may be older than the history.
  const counts = { ...feed.status?.rejected.by_code };
  ranked(feed.history.total.rejected).forEach(([code, amount]) => (counts[code] = Math.max(amount, counts[code] ?? 0)));
  const all = ranked(counts);
  if (!all.length) {
    return h(
      "section.card",
      empty(
        "Nothing has been rejected",
        "A sentence that cannot be batched is kept, and shown here with the reason and what to do.",
      ),
    );
  }
  const chosen = item || (all.find(([code]) => !cause(code).isIntended) ?? all[0])[0];
  const choice = ([code, amount]) =>
    h(
      "a",
      { href: link("rejects", code), "aria-current": code === chosen && "true" },
      h("span", code),
      h("b", number(amount)),
      meter(amount / all[0][1], cause(code).isIntended ? "faint" : "bad"),
    );
  const { meaning, remedy } = cause(chosen);
  return h(
    "div.split",
    h("nav.card.causes", { "aria-label": "Causes" }, all.map(choice)),
    h(
      "section.card.flush",
      h(
        "div.explanation",
        h("h2", `${chosen}: ${count(counts[chosen] ?? 0, "sentence")}`),
        h("p", prose(meaning)),
        h("p", h("strong", "What to do: "), prose(remedy)),
      ),
      feed.isOpen ? answer(feed, feed.ask("rejects", { code: chosen }), examples) : locked(feed, "Examples"),
    ),
  );
}

function examples({ shown }) {
  if (!shown.length)
    return empty(
      "No example to show",
      "They have been trimmed or forgotten, or very many other rejections have come since.",
    );
  const row = ({ sentence, raw, reason }) =>
    h("tr", h("td", posted(sentence ?? { bytes: raw ?? "" }), sentence && identity(sentence)), h("td", theirs(reason)));
  return h(
    "table.rows",
    h("thead", h("tr", h("th", "Newest examples, as posted"), h("th.posted", "Reason"))),
    h("tbody", shown.map(row)),
  );
}
