// Keeps the feed's figures current, and shows the view that the address names. A view is a function from both to elements.

import { go, here, link } from "./address.js";
import { batches } from "./batches.js";
import { data } from "./data.js";
import { h, show } from "./dom.js";
import { Feed, get } from "./feed.js";
import { capitalized } from "./format.js";
import { findings, verdict } from "./health.js";
import { banner, overview } from "./overview.js";
import { empty, loading } from "./parts.js";
import { rejects } from "./rejects.js";
import { search } from "./search.js";
import { stream } from "./stream.js";
import { training } from "./training.js";

const TABS = { overview, training, stream, data, rejects, batches };
const VIEWS = new Map(Object.entries({ ...TABS, search }));
const POLL_MILLIS = 3000;
const RETRY_MILLIS = 300;

const main = document.querySelector("main");
let names = [];
let feed;
let shown = {};
let timer;
let isDrawDue = false;

async function poll() {
  clearTimeout(timer);
  if (document.hidden && feed) return;
  names = await get("").catch(() => names);
  choose();
  const isComplete = (await feed?.refresh()) ?? true;
  clearTimeout(timer);
  timer = setTimeout(poll, isComplete ? POLL_MILLIS : RETRY_MILLIS);
}

function choose() {
  if (!here().feed && names.length) history.replaceState(null, "", link("overview", "", {}, names[0]));
  const { feed: name } = here();
  if (feed?.name !== name) feed = names.includes(name) ? new Feed(name, redraw) : undefined;
  redraw();
}

function navigate() {
  const [before, address] = [feed, here()];
  choose();
  if (feed !== before || !feed) poll();
  else if (address.view !== shown.view) feed.dropAnswers();
}

function redraw() {
  if (isDrawDue) return;
  isDrawDue = true;
  requestAnimationFrame(() => {
    isDrawDue = false;
    draw();
  });
}

function draw() {
  const address = here();
  const hadFocus = main.contains(document.activeElement);
  const marked = main.querySelector("tr[aria-current]");
  document.title = [address.feed, address.view, "batchfeed"].filter(Boolean).join(" · ");
  show(document.querySelector("header"), top(address));
  show(main, h("div.view", { id: `${address.feed}-${address.view}` }, body(address)));
  if (address.view !== shown.view) scrollTo(0, 0);
  if (hadFocus && !main.contains(document.activeElement)) main.focus({ preventScroll: true });
  if (!marked) main.querySelector("tr[aria-current]")?.scrollIntoView({ block: "nearest" });
  shown = address;
}

function body(address) {
  if (!names.length) return loading("Waiting for the feed to start…");
  if (!feed || !VIEWS.has(address.view)) {
    return h(
      "section.card",
      empty(
        "There is no such page",
        h("a", { href: link("overview", "", {}, feed?.name ?? names[0]) }, "Go to the overview"),
      ),
    );
  }
  const isCutOff = feed.unreachable || feed.unreadable;
  return [
    h("div.findings", isCutOff && (address.view !== "overview" || !feed.about) && banner(findings(feed)[0])),
    feed.about ? VIEWS.get(address.view)(feed, address) : loading(),
  ];
}

function top({ view, options }) {
  const [level, words] = feed ? verdict(feed) : [];
  const onchange = (event) => go(link(view in TABS ? view : "overview", "", {}, event.target.value));
  const onsubmit = (event) => {
    event.preventDefault();
    feed.dropAnswers();
    go(link("search", "", { id: event.target.elements.sought.value.trim() }));
  };
  const tab = (name) => h("a", { href: link(name), "aria-current": name === view && "page" }, capitalized(name));
  return [
    h(
      "div.masthead",
      h("span.brand", h("img", { src: "icon.svg", alt: "", width: 26, height: 26 }), h("span", "batchfeed")),
      h(
        "h1",
        names.length > 1
          ? h(
              "select",
              { "aria-label": "Feed", value: feed?.name, onchange },
              names.map((name) => h("option", name)),
            )
          : names[0],
      ),
      h("span.badge", { hidden: !feed?.about }, feed?.about?.task),
      feed && h(`a.verdict.${level}`, { href: link("overview") }, words),
      feed &&
        h(
          "form",
          { role: "search", onsubmit },
          h("input", {
            name: "sought",
            type: "search",
            value: options.get("id") ?? "",
            placeholder: "Find a sentence by id",
            "aria-label": "Find a sentence by id",
            "aria-keyshortcuts": "/",
            autocomplete: "off",
          }),
          h("kbd", "/"),
        ),
    ),
    feed && h("nav.tabs", { "aria-label": "Views" }, Object.keys(TABS).map(tab)),
  ];
}

function press(event) {
  if (event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey || event.target.matches("input, select"))
    return;
  const target = [...document.querySelectorAll("[aria-keyshortcuts]")].find(
    (each) => each.getAttribute("aria-keyshortcuts") === event.key,
  );
  if (!target) return;
  event.preventDefault();
  if (target.href) target.click();
  else target.focus();
}

addEventListener("hashchange", navigate);
addEventListener("keydown", press);
document.addEventListener("visibilitychange", poll);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
poll();
