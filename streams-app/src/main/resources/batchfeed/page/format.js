// Numbers, times and names in words.

const english = (options) => new Intl.NumberFormat("en", options).format;
const compact = english({ notation: "compact", maximumSignificantDigits: 3 });
const inPercent = english({ style: "percent", maximumFractionDigits: 1 });
const significant = english({ maximumSignificantDigits: 3 });

export const number = english({ maximumFractionDigits: 0 });

export function percent(part) {
  return part > 0 && part < 0.0005 ? "<0.1%" : inPercent(part);
}

export function capitalized(name) {
  return name.charAt(0).toUpperCase() + name.slice(1);
}

/** Any magnitude in a few characters. */
export function brief(value) {
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-3)) return value.toExponential(1);
  return size >= 10_000 ? compact(value) : size >= 100 ? number(value) : significant(value);
}

export function count(amount, noun) {
  return `${number(amount)} ${noun}${amount === 1 ? "" : noun.endsWith("ch") ? "es" : "s"}`;
}

export function bytes(amount) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, amount)) / 3));
  return `${significant(amount / 1000 ** power)} ${["bytes", "kB", "MB", "GB", "TB"][power]}`;
}

export function duration(seconds) {
  const units = [
    ["day", 86_400],
    ["hour", 3600],
    ["minute", 60],
  ];
  const [unit, length] = units.find(([, each]) => seconds >= 2 * each) ?? ["second", 1];
  return count(Math.round(Math.max(0, seconds) / length), unit);
}

export function moment(milliseconds) {
  return new Date(milliseconds).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
}

/** A name that the feed made up, such as "(none)", or one that is blank, in words. */
export function sourceName(name) {
  return name === "(none)" ? "no source" : name || "(blank)";
}

export function sum(items, value = (item) => item) {
  return items.reduce((total, item) => total + value(item), 0);
}

/** An object's entries, the largest value first. */
export function ranked(counts) {
  return Object.entries(counts).sort((one, other) => other[1] - one[1]);
}
