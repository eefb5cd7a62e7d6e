// The view at a glance.

import { link } from "./address.js";
import { h } from "./dom.js";
import { brief, bytes, count, duration, number, percent, sum } from "./format.js";
import { findings, SILENT_SECONDS, verdict } from "./health.js";
import { card, empty, loading, meter, noSentences, prose, theirs } from "./parts.js";
import { bins, lately, perSecond, rejectsOf, throughput } from "./timeline.js";
import { mainCurve } from "./training.js";

const UNKNOWN = "…";

export function overview(feed) {
  const { history } = feed;
  return [
    h("div.findings", banners(feed)),
    tiles(feed),
    history && stages(feed),
    h(
      "div.columns",
      mainCurve(feed),
      history?.periods.length
        ? throughput(bins(feed, Infinity))
        : card("Throughput", null, history ? noSentences() : loading()),
    ),
    trainers(feed),
  ];
}

export function banner({ level, title, quote, advice, more }) {
  return h(
    `div.finding.${level}`,
    h("div", h("strong", title), quote && h("p.quote", theirs(quote)), h("p", prose(advice))),
    more && h("a.button", { href: more[1] }, more[0]),
  );
}

function banners(feed) {
  const [level] = verdict(feed);
  if (level === "unknown") return banner({ level, title: "Checking the feed…", advice: "This takes a moment." });
  if (level !== "good") return findings(feed).map(banner);
  const newest = feed.history.periods.at(-1);
  const last = newest
    ? `Its last window closed ${duration((feed.about.now - newest.end) / 1000)} ago.`
    : "It is waiting for sentences.";
  return banner({
    level,
    title: "The feed is healthy",
    advice: `It runs on ${count(feed.status.copies, "instance")}. ${last}`,
  });
}

function tiles(feed) {
  const { status, history } = feed;
  const total = history?.total;
  const tile = (name, value, note) => h("div.card.tile", h("dt", name), h("dd", value ?? UNKNOWN), h("dd.note", note));
  return h(
    "dl.tiles",
    tile(
      "Sentences a second",
      history && brief(perSecond(lately(feed, 60_000), (counts) => counts.sentences)),
      "in the last minute",
    ),
    tile(
      "Batches",
      (status || history) && number(batchCount(feed)),
      status?.oldest_batch ? `the first ${number(status.oldest_batch)} are trimmed` : "since the start",
    ),
    tile("Lag", status && number(status.lag), "posted, and not yet read"),
    tile(
      "Padding",
      total && (total.real_tokens ? percent(total.padding / (total.padding + total.real_tokens)) : "–"),
      "of all positions",
    ),
    tile(
      "Disk",
      status && (status.disk == null ? "–" : bytes(status.disk.bytes)),
      status && !status.disk ? "Kafka does not tell" : "for sentences and batches",
    ),
  );
}

export function batchCount({ status, history }) {
  return Math.max(status?.batches ?? 0, history?.periods.at(-1)?.next_batch ?? 0);
}

/** The feed counts what comes out at the end, so what passed a stage is that and all that later stages took or hold. */
function stages({ about, status, history: { total } }) {
  const rejected = (code) => total.rejected[code] ?? 0;
  const dropped = (code, words) =>
    rejected(code) > 0 && h("a", { href: link("rejects", code) }, `${number(rejected(code))} ${words}`);
  const held = (amount, words) => amount > 0 && h("span", `${number(amount)} ${words}`);
  const open = sum(status?.open_windows ?? [], (window) => window.sentences);
  const early = ["undecodable", "unmatched", "held-out", "duplicate"];
  const late = rejectsOf(total) - sum(early, rejected);
  const admitted = total.sentences + total.pooled + late + open;
  const joined = admitted + rejected("held-out") + (about.dedupe ? rejected("duplicate") : 0);
  const pools = Object.entries(status?.mix ?? {}).map(([name, pool]) => held(pool.size, `in ${name}`));
  const read = total.sentences + total.pooled + rejectsOf(total) + open + (status?.waiting ?? 0);
  const stage = (name, meaning, amount, ...notes) =>
    h("li", { title: meaning }, h("h3", name), h("b", number(amount)), notes);
  return card(
    "Sentences through each stage",
    null,
    h(
      "ol.stages",
      stage(
        "Read",
        "All that the feed has taken in; partial records that were joined count as one",
        read,
        dropped("undecodable", "undecodable"),
      ),
      about.join &&
        stage(
          "Joined",
          "A text and its label have both come",
          joined,
          held(status?.waiting, "waiting in the join"),
          dropped("unmatched", "unmatched"),
          !about.dedupe && dropped("duplicate", "repeated"),
        ),
      about.holdout &&
        stage(
          "Not in a test set",
          "They overlap no file under holdout",
          joined - rejected("held-out"),
          dropped("held-out", "held out"),
        ),
      about.dedupe &&
        stage("Not a repeat", "They equal no earlier sentence", admitted, dropped("duplicate", "repeated")),
      stage(
        "Batched",
        "Sentences wait in a window, which is sorted by length and cut into batches",
        total.sentences,
        held(open, "in a window"),
        held(total.pooled, "kept for a pool"),
        late > 0 && h("a", { href: link("rejects") }, `${number(late)} rejected`),
      ),
      about.pools.length > 0 &&
        stage(
          "With drawn rows",
          "Rows from the pools come on top of the fresh sentences",
          total.sentences + total.drawn,
          held(total.drawn, "drawn"),
          pools,
        ),
    ),
  );
}

function trainers(feed) {
  const { status } = feed;
  if (!status?.trainers.length) {
    return card(
      "Trainers",
      null,
      status
        ? empty(
            "No trainer has read this feed",
            null,
            `from batchfeed import Feed\n\nfor batch in Feed("${feed.name}"):\n    ...`,
          )
        : loading(),
    );
  }
  const row = ({ name, next_batch: next, behind, reported_seconds_ago: silence }) =>
    h(
      "tr",
      h("th", { scope: "row" }, h("a", { href: link("training", "", { trainer: name }) }, name)),
      h("td.wide", meter(next / Math.max(1, next + behind), silence > SILENT_SECONDS ? "faint" : "accent")),
      h("td.tight", `at batch ${number(next)}`),
      h("td.tight", behind ? `${number(behind)} behind` : "caught up"),
      h("td.tight.note", lastSeen(silence)),
    );
  return card("Trainers", null, h("table.list.trainers", h("tbody", status.trainers.map(row))));
}

function lastSeen(seconds) {
  if (seconds == null) return "";
  if (seconds > SILENT_SECONDS) return `silent for ${duration(seconds)}`;
  return seconds < 10 ? "seen just now" : `seen ${duration(seconds)} ago`;
}
