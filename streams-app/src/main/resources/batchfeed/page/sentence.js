// A sentence as it was posted, and a row as the model gets it.

import { link } from "./address.js";
import { h } from "./dom.js";
import { count, number, sourceName } from "./format.js";
import { theirs } from "./parts.js";

const CHARACTERS_SHOWN = 600;
const TOKENS_SHOWN = 160;
const PADDING_DOTS = 12;
const HUES = 8;

export function isLong({ sentence, spelled }) {
  return (
    fields(sentence).some(([, text]) => text.length > CHARACTERS_SHOWN) ||
    spelled?.tables.some(([line]) => line.cells.length > TOKENS_SHOWN)
  );
}

export function posted(sentence, { whole = false } = {}) {
  const cut = (text) =>
    whole || text.length <= CHARACTERS_SHOWN ? text : `${text.slice(0, CHARACTERS_SHOWN).toWellFormed()}…`;
  const field = ([name, text], place) =>
    h(
      "p.field",
      (place > 0 || !["text", "words"].includes(name)) && h("span.key", name),
      text.trim() ? theirs(cut(text)) : h("span.note", "(blank)"),
    );
  return fields(sentence).map(field);
}

/** Pairs of a name and a text. A conversation gives one for each turn. */
function fields(sentence) {
  const isTurn = (item) => item != null && typeof item === "object";
  const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const turn = (name, { role, content, text: words, train, ...rest }) => [
    name.endsWith("_messages") ? `${name.split("_")[0]}, ${role}` : (role ?? (train ? "trained" : name)),
    [content ?? words, Object.values(rest).some((value) => value != null) ? rest : null]
      .filter((part) => part != null)
      .map(text)
      .join("\n"),
  ];
  return Object.entries(sentence ?? {})
    .filter(([name]) => name !== "id" && name !== "source")
    .flatMap(([name, value]) => {
      if (!Array.isArray(value)) return [[name, text(value)]];
      if (name === "negatives") return value.map((item) => ["negative", item]);
      return value.some(isTurn)
        ? value.map((item) => turn(name, item))
        : [[name, value.join(name === "labels" ? ", " : " ")]];
    });
}

export function identity({ id, source, drawn }) {
  return h(
    "div.identity",
    id != null && h("a", { href: link("search", "", { id }), title: "Find all that became of this id" }, theirs(id)),
    source != null && h("span.badge", { title: "Its source" }, theirs(sourceName(source))),
    drawn && h("span.badge.drawn", { title: "It came from a pool, and is not fresh" }, "drawn"),
  );
}

export function spelled({ values, tables }, { whole = false } = {}) {
  const value = ({ tensor, kind, items }) =>
    h(
      "span.value",
      { title: tensor },
      kind === "NUMBER"
        ? h("span.badge", `${tensor} ${items[0]}`)
        : items.length
          ? items.map(label)
          : h("span.note", "no label"),
    );
  return [
    tables.map((lines) => tokens(lines, whole ? Infinity : TOKENS_SHOWN, tables.length > 1)),
    values.length > 0 && h("div.values", values.map(value)),
  ];
}

/** A language model's labels are its tokens again, so those that the loss covers are marked rather than repeated. */
function tokens([first, ...others], most, isNamed) {
  const echoes = others.filter(
    (line) =>
      line.cells.some((cell) => cell != null) &&
      line.cells.every((cell, place) => cell == null || cell === first.cells[place]),
  );
  const below = others.filter((line) => !echoes.includes(line));
  const token = (text, place) =>
    h(
      "span.token",
      echoes.some((line) => line.cells[place] != null)
        ? h("bdi.trained", { title: "The loss covers this token" }, visible(text))
        : h("bdi", visible(text)),
      below.map(({ tensor, cells }) =>
        cells[place] == null
          ? h("span.ignored", { title: `${tensor}: ignored by the loss` }, "–")
          : h("span", { title: tensor }, label(cells[place])),
      ),
    );
  const left = first.cells.length - most;
  return h(
    "div.tokens",
    isNamed && h("span.key", first.tensor),
    padding(first.padding_before),
    first.cells.slice(0, most).map(token),
    left > 0 && h("span.note", `and ${number(left)} more`),
    padding(first.padding_after),
  );
}

function padding(places) {
  const dots = places > PADDING_DOTS ? `· ×${number(places)}` : "·".repeat(places);
  return places > 0 && h("span.padding", { title: `${count(places, "position")} of padding` }, dots);
}

/** A label keeps its colour from batch to batch. */
function label(name) {
  const hue = [...name].reduce((hash, character) => (31 * hash + character.codePointAt(0)) % 65_521, 7) % HUES;
  return h(`bdi.label.hue-${hue}`, visible(name));
}

function visible(token) {
  return (token ?? "–").replace(
    /[\p{Cc}\p{Cf}\p{Z}]/gu,
    (blank) => ({ " ": "␣", "\n": "↵", "\t": "⇥" })[blank] ?? `\\u{${blank.codePointAt(0).toString(16)}}`,
  );
}
