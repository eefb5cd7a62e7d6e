// Whether a feed is well; and if not, why and what to do.

import { link } from "./address.js";
import { cause } from "./causes.js";
import { count, duration, number, percent, ranked, sum } from "./format.js";
import { lately, perSecond, rejectsOf } from "./timeline.js";

const RECENT = 10 * 60_000;
const LONG_LAG_SECONDS = 60;
const MANY_REJECTS = 0.05;
const MANY_TRUNCATED = 0.1;
/** A trainer that is alive reports at least once a minute. */
export const SILENT_SECONDS = 120;

/** Each has a `level` (bad or warn), a `title`, and `advice`; perhaps also a `quote` of users' text, and `more`: a link. */
export function findings(feed) {
  if (feed.unreachable) {
    return [
      bad(
        "The feed's process does not answer",
        "It has stopped, or the connection is lost. Start it again with `batchfeed up` or `batchfeed run`; this page keeps trying.",
      ),
    ];
  }
  const all = [
    feed.unreadable && { ...bad("The feed cannot be read", "The figures below may be old."), quote: feed.unreadable },
    feed.about?.ready === false &&
      feed.status?.copies === 0 &&
      bad(
        "The feed is not running",
        "It has failed, unless it is only just starting. The log of this process says why.",
      ),
    feed.about?.ready === false &&
      feed.status?.copies !== 0 &&
      warn(
        "This instance is not working right now",
        "It is starting, sharing out the work with other instances, or waiting for Kafka or the schema registry. If this lasts, read its log.",
      ),
    feed.about && feed.history && ofData(feed),
    feed.about && feed.status && [ofFlow(feed), ofTrainers(feed)],
    feed.reports && ofNumbers(feed),
  ];
  return all
    .flat(Infinity)
    .filter(Boolean)
    .sort((one, other) => (other.level === "bad") - (one.level === "bad"));
}

/** The level, and a few words for it. */
export function verdict(feed) {
  const [worst] = findings(feed);
  if (worst) return [worst.level, worst.level === "bad" ? "Problem" : "Needs a look"];
  return feed.about && feed.status && feed.history ? ["good", "Healthy"] : ["unknown", "Checking…"];
}

function ofFlow(feed) {
  const { status, about } = feed;
  const rate = feed.history
    ? perSecond(lately(feed, 60_000), (counts) => counts.sentences + counts.pooled + rejectsOf(counts))
    : 0;
  const overdue = status.open_windows.find(
    (open) =>
      !open.carrying && open.sentences >= about.min_sentences && open.age_seconds > 3 * about.max_wait_seconds + 60,
  );
  return [
    status.problems.map((problem) => ({
      ...bad("Data has been lost", "`batchfeed status` shows the same."),
      quote: problem,
    })),
    status.lag > Math.max(50_000, LONG_LAG_SECONDS * rate) &&
      warn(
        `${count(status.lag, "sentence")} wait to be read`,
        "After a large post that is normal, and passes. If the number keeps growing, give the feed more CPU or more instances, or post with `--ahead`.",
      ),
    overdue &&
      warn(
        `A window has been open for ${duration(overdue.age_seconds)}`,
        "It should have closed after `window.max-wait`. Read the log of each instance.",
      ),
    Object.entries(status.mix)
      .filter(([, pool]) => pool.falls_short && (pool.lacks_room || pool.achieved < 0.9 * pool.asked))
      .map(([name, pool]) =>
        warn(
          `The pool ${name} gives less than its ${percent(pool.asked)}`,
          pool.lacks_room
            ? "The window had no room for it. Raise `window.max-bytes`."
            : `It holds only ${count(pool.size, "sentence")}. Let it fill, or lower its share with \`batchfeed mix\`.`,
          ["See the mix", link("stream")],
        ),
      ),
  ];
}

function ofTrainers({ status }) {
  return status.trainers.map((trainer) => [
    trainer.lost > 0 &&
      bad(
        `${count(trainer.lost, "batch")} had gone before the trainer ${trainer.name} came to them`,
        "`trim` or `topics.retention` deleted them. Keep batches for longer, or post the sentences again.",
      ),
    // An old run stays in the list for ever, so it matters only if no other has taken its place.
    trainer.behind > 0 &&
      trainer ===
        status.trainers.reduce((one, other) => (other.reported_seconds_ago < one.reported_seconds_ago ? other : one)) &&
      trainer.reported_seconds_ago > SILENT_SECONDS &&
      warn(
        `The trainer ${trainer.name} has been silent for ${duration(trainer.reported_seconds_ago)}`,
        `It stopped at batch ${number(trainer.next_batch)}. Resume it from its checkpoint, and it continues from there.`,
      ),
  ]);
}

function ofData(feed) {
  const recent = lately(feed, RECENT);
  const posted = recent.total((counts) => counts.sentences + counts.pooled + rejectsOf(counts));
  const codes = Object.keys(feed.history.total.rejected).filter((code) => !cause(code).isIntended);
  const faults = ranked(
    Object.fromEntries(codes.map((code) => [code, recent.total((counts) => counts.rejected[code] ?? 0)])),
  );
  const faulty = sum(faults, ([, amount]) => amount) / posted;
  const truncated =
    recent.total((counts) => counts.truncated) / recent.total((counts) => counts.sentences + counts.drawn);
  const alarm = feed.history.alarms.at(-1);
  return [
    faulty > MANY_REJECTS &&
      warn(
        `${percent(faulty)} of recent sentences were rejected, most as ${faults[0][0]}`,
        cause(faults[0][0]).remedy,
        ["See examples", link("rejects", faults[0][0])],
      ),
    truncated > MANY_TRUNCATED &&
      warn(
        `${percent(truncated)} of recent rows were cut short`,
        `They have over ${count(feed.about.max_length, "token")}. Raise \`max-length\`, if the model allows it.`,
        ["See the lengths", link("data")],
      ),
    feed.about.now - alarm?.time < RECENT && {
      ...warn(
        `The data changed ${duration((feed.about.now - alarm.time) / 1000)} ago`,
        "Check that this is expected, and watch the loss on fresh rows.",
        [`Open batch ${number(alarm.batch)}`, link("batches", alarm.batch)],
      ),
      quote: alarm.what,
    },
  ];
}

function ofNumbers({ reports }) {
  return Object.entries(reports).map(([trainer, curves]) =>
    Object.entries(curves).map(([name, points]) => {
      const first = points[points.findLastIndex((point) => point.peak != null) + 1];
      return (
        first &&
        bad(
          `The ${name} of the trainer ${trainer} is no longer finite`,
          "Look at the batch where that began, and resume from an earlier checkpoint.",
          [`Open batch ${number(first.peak_batch)}`, link("batches", first.peak_batch)],
        )
      );
    }),
  );
}

function bad(title, advice, more) {
  return { level: "bad", title, advice, more };
}

function warn(title, advice, more) {
  return { level: "warn", title, advice, more };
}
