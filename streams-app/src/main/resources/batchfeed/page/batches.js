// The view of one batch.

import { changed, go, link } from "./address.js";
import { h } from "./dom.js";
import { count, number, percent } from "./format.js";
import { batchCount } from "./overview.js";
import { answer, empty, locked, noSentences } from "./parts.js";
import { identity, isLong, posted, spelled } from "./sentence.js";

const ROWS_A_PAGE = 50;
const TRIMMED = "`batchfeed trim` or the retention has freed the disk. The plots still cover the past.";

export function batches(feed, { item, options }) {
  if (!feed.isOpen) return h("section.card", locked(feed, "Batches"));
  const parameters = item === "" ? {} : { number: item };
  // Finding the other halves of a join takes a search, so there the tokens come first.
  const first = feed.ask(feed.about.join ? "tokens" : "batch", parameters, (batch) => !batch.content);
  const whole =
    feed.about.join && !first.loading && first.value?.content && feed.ask("batch", { number: first.value.number });
  const asked = whole && !whole.loading ? whole : first;
  const shown = asked.value;
  const lacksText = feed.about.join && asked === first;
  const at = /^\d+$/.test(item) ? Number(item) : shown?.number;
  return [
    shown?.next > shown?.oldest && pager(at, shown.oldest, Math.max(shown.next, batchCount(feed)) - 1),
    h(
      "section.card.flush",
      answer(feed, asked, (batch) =>
        batch.content ? content(batch.content, options, lacksText) : absent(batch, batchCount(feed) > 0),
      ),
    ),
  ];
}

function pager(at, oldest, newest) {
  const step = (words, to, key) => {
    const leads = to >= oldest && to <= newest && to !== at;
    return h(
      "a.button",
      { href: link("batches", leads ? to : at), "aria-disabled": !leads && "true", "aria-keyshortcuts": leads && key },
      words,
    );
  };
  const onsubmit = (event) => {
    event.preventDefault();
    go(link("batches", event.target.elements.batch.valueAsNumber));
  };
  return h(
    "div.bar.pager",
    h(
      "form.line",
      { onsubmit },
      h("label", "Batch ", h("input", { name: "batch", type: "number", min: 0, required: true, value: at })),
      h("span.note", `of ${number(oldest)} to ${number(newest)}`),
    ),
    h("input", {
      type: "range",
      min: oldest,
      max: newest,
      value: at,
      "aria-label": "Batch",
      onchange: (event) => go(link("batches", event.target.value)),
    }),
    h(
      "nav.line",
      { "aria-label": "Batches" },
      step("Oldest", oldest),
      step("← Previous", at - 1, "ArrowLeft"),
      step("Next →", at + 1, "ArrowRight"),
      step("Newest", newest),
    ),
  );
}

function absent({ number: asked, oldest, next }, hasBegun) {
  if (oldest === next) {
    return hasBegun ? empty("All batches have been trimmed", `${TRIMMED} New ones will show here.`) : noSentences();
  }
  const name = `Batch ${number(asked)}`;
  if (asked >= next) return empty(`${name} has not been made yet`, `The newest is batch ${number(next - 1)}.`);
  if (asked >= oldest)
    return empty(
      `${name} is empty now`,
      "All of its sentences were withdrawn with `batchfeed forget`, and trainers skip it.",
    );
  return empty(`${name} has been trimmed`, `${TRIMMED} The oldest that is left is batch ${number(oldest)}.`);
}

function content({ rows, tensors, real_tokens: real, padding, truncated }, options, lacksText) {
  const marked = options.has("row") ? Number(options.get("row")) : null;
  const first =
    ROWS_A_PAGE * Math.floor(Math.min(rows.length - 1, Number(options.get("from") ?? marked) || 0) / ROWS_A_PAGE);
  const drawn = rows.filter((row) => row.drawn).length;
  const facts = [
    count(rows.length, "row"),
    drawn > 0 && `${number(drawn)} of them drawn`,
    count(real, "token"),
    `${percent(padding / (padding + real))} padding`,
    truncated > 0 && `${number(truncated)} cut short`,
  ];
  const page = (words, from) => h("a.button", { href: changed({ from, row: null }) }, words);
  return [
    h(
      "div.summary",
      h("strong", facts.filter(Boolean).join(" · ")),
      h(
        "div.shapes",
        tensors.map(({ name, dtype, shape }) => h("code", { title: dtype }, `${name} [${shape.join(", ")}]`)),
      ),
    ),
    h(
      "table.rows",
      h(
        "thead",
        h(
          "tr",
          h("th.place", "Row"),
          h("th.posted", "As posted"),
          h("th", "As the model gets it", h("span.token", h("bdi.trained", "covered by the loss"))),
        ),
      ),
      h(
        "tbody",
        rows
          .slice(first, first + ROWS_A_PAGE)
          .map((each, place) => row(each, first + place, first + place === marked, lacksText)),
      ),
    ),
    rows.length > ROWS_A_PAGE &&
      h(
        "div.summary",
        h("span.note", `Rows ${number(first)} to ${number(Math.min(rows.length, first + ROWS_A_PAGE) - 1)}`),
        h(
          "nav.line",
          { "aria-label": "Rows" },
          first > 0 && page("Earlier rows", first - ROWS_A_PAGE),
          first + ROWS_A_PAGE < rows.length && page("Later rows", first + ROWS_A_PAGE),
        ),
      ),
  ];
}

function row(each, place, isMarked, lacksText) {
  const whole = { whole: isMarked };
  return h(
    "tr",
    { "aria-current": isMarked && "true" },
    h(
      "td.place",
      h("a", { href: changed({ row: isMarked ? null : place, from: place }), "aria-label": `Row ${place}` }, place),
    ),
    h(
      "td",
      each.sentence
        ? posted(each.sentence, whole)
        : lacksText
          ? h("p.note", { "aria-busy": "true" }, "Finding its text…")
          : h("p.note", "The posted text has been trimmed."),
      identity(each),
      each.part > 0 && h("p.note", `Part ${each.part + 1} of a sentence that was split.`),
    ),
    h(
      "td",
      each.spelled
        ? spelled(each.spelled, whole)
        : h(
            "p.note",
            `${count(each.length, "token")}, made with another tokenizer, label set or packing than the config has now.`,
          ),
      !isMarked && isLong(each) && h("a.more", { href: changed({ row: place, from: place }) }, "Show all of this row"),
    ),
  );
}
