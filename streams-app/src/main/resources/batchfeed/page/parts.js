// The small pieces that several views are made of.

import { changed, link } from "./address.js";
import { h } from "./dom.js";
import { number, percent } from "./format.js";

export function card(title, note, ...body) {
  return h("section.card", h("h2", title), note && h("p.note", prose(note)), body);
}

export function empty(title, advice, example) {
  return h("div.empty", h("strong", title), advice && h("p", prose(advice)), example && h("pre", example));
}

export function loading(what = "Reading the feed…") {
  return h("div.empty.loading", { role: "status" }, what);
}

/** Our own sentences, with `code` in backticks. */
export function prose(text) {
  return typeof text === "string" ? text.split("`").map((part, place) => (place % 2 ? h("code", part) : part)) : text;
}

/** Users' text, whose direction of writing must not affect its neighbours. */
export function theirs(text) {
  return h("bdi", text);
}

export function batchLink(batch, options) {
  return h("a", { href: link("batches", batch, options) }, `batch ${number(batch)}`);
}

export function noSentences() {
  return empty(
    "Nothing to show yet",
    "Post some sentences, and this fills in by itself.",
    "batchfeed post FILE --config feed.yaml",
  );
}

/** Links that set one option of the address. `choices` are pairs of a value and its name. */
export function switcher(label, option, choices, chosen) {
  return h(
    "nav.switcher",
    { "aria-label": label },
    choices.map(([value, name]) =>
      h("a", { href: changed({ [option]: value }), "aria-current": value === chosen && "true" }, name),
    ),
  );
}

export function meter(part, color = "accent") {
  return h("span.meter", h("span", { style: `width: ${(100 * part).toFixed(2)}%; background: var(--${color});` }));
}

/** Table rows with a bar each, for pairs of a name and a count. */
export function bars(counts, total, color) {
  const most = Math.max(...counts.map(([, amount]) => amount));
  return h(
    "table.bars",
    h(
      "tbody",
      counts.map(([name, amount]) =>
        h(
          "tr",
          h("th", { scope: "row" }, name),
          h("td", meter(amount / most, color)),
          h("td", number(amount)),
          h("td", percent(amount / total)),
        ),
      ),
    ),
  );
}

/** What `Feed.ask` has so far. `draw` takes its value. */
export function answer(feed, asked, draw, meanwhile) {
  if (asked.error) {
    return h(
      "div.empty",
      { role: "alert" },
      h("strong", "That could not be read"),
      h("p", asked.error),
      h("button", { onclick: () => feed.dropAnswers() }, "Try again"),
    );
  }
  return asked.value
    ? h("div.answer", { "aria-busy": asked.loading && !asked.isRepeat && "true" }, draw(asked.value))
    : loading(meanwhile);
}

/** Stands in for texts that this browser may not see. */
export function locked(feed, what) {
  if (feed.about.access === "closed") {
    return empty(
      `${what} are hidden`,
      "This page can be reached from other machines, so it shows users' text only to those who have a token. Add one to the config, and restart the feed.",
      'metrics: {token: "${PAGE_TOKEN}"}',
    );
  }
  const onsubmit = async (event) => {
    event.preventDefault();
    const field = event.target.elements.token;
    field.setCustomValidity((await feed.unlock(field.value.trim())) ? "" : "That is not the feed's token.");
    field.reportValidity();
  };
  return h(
    "div.empty",
    h("strong", `${what} need the token`),
    h("p", prose("It is `token` under `metrics` in the feed's config. This tab keeps it until you close it.")),
    h(
      "form.line",
      { onsubmit, novalidate: true },
      h("input", { name: "token", type: "password", autocomplete: "off", "aria-label": "Token", placeholder: "Token" }),
      h("button.primary", "Unlock"),
    ),
  );
}
