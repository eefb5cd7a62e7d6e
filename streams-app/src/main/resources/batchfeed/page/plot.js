// A line plot that answers to the pointer and to the keyboard.

import { go } from "./address.js";
import { h, show } from "./dom.js";
import { brief, number } from "./format.js";
import uPlot from "./uPlot.esm.js";

const HEIGHT = 210;
/** Within this many pixels of the pointer the nearest point wins, so that a thin spike can be hit. */
const REACH = 8;
const FEW_POINTS = 25;

export const COLORS = ["accent", "amber", "teal", "pink", "sky", "lime", "violet", "brown"];

/**
 * `spec` has a `title`, rising `x` (in seconds if `isTime`), and `series` of {name, values, color}, which may be `dashed`,
 * `filled` or `faint`. `heading(i)` names a point and `address(i)` is where it leads. Optional are `format`, `top` (the least
 * that the y axis reaches), `marks` (places on x) and `limit` (one on y).
 */
export function plot(spec) {
  return h("line-plot", { spec });
}

class LinePlot extends HTMLElement {
  #spec;
  #chart;
  #builtFor;
  #place = null;
  #hidden = new Set();
  #frame = h("div.frame", { tabindex: 0, role: "application" });
  #legend = h("div.legend");
  #cursor = h("div.cursor", { "aria-live": "polite" });
  #resizes = new ResizeObserver(() => this.#draw());

  get spec() {
    return this.#spec;
  }

  set spec(spec) {
    this.#spec = spec;
    if (this.#chart) this.#draw();
  }

  connectedCallback() {
    this.append(this.#frame, this.#legend);
    this.#resizes.observe(this);
    this.#frame.onpointermove = (event) => this.#point(this.#nearest(event));
    this.#frame.onpointerleave = this.#frame.onblur = () => this.#point(null);
    this.#frame.onclick = (event) => this.#open(this.#nearest(event));
    this.#frame.onkeydown = (event) => this.#press(event);
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
    this.#chart?.destroy();
    this.#chart = this.#builtFor = undefined;
  }

  get #series() {
    return this.#spec.series.filter((series) => !this.#hidden.has(series.name));
  }

  #draw() {
    const { title, x, series } = this.#spec;
    const data = [x, ...this.#series.map((each) => each.values)];
    const looks = JSON.stringify([
      title,
      this.clientWidth,
      this.#color("text"),
      this.#series.map((each) => [each.name, each.color]),
    ]);
    if (looks === this.#builtFor) {
      this.#chart.setData(data);
    } else {
      this.#chart?.destroy();
      this.#chart = new uPlot(this.#options(), data, this.#frame);
      this.#chart.over.append(this.#cursor);
      this.#builtFor = looks;
    }
    this.#frame.ariaLabel = `${title}. The arrow keys move along the plot, and Enter opens the batch.`;
    show(this.#legend, series.length > 1 && series.map((each) => this.#toggle(each)));
  }

  #toggle(series) {
    const onclick = () => {
      if (!this.#hidden.delete(series.name) && this.#series.length > 1) this.#hidden.add(series.name);
      this.#draw();
    };
    return h(
      "button",
      { onclick, "aria-pressed": String(!this.#hidden.has(series.name)) },
      swatch(series),
      h("bdi", series.name),
    );
  }

  #options() {
    const axis = {
      stroke: this.#color("muted"),
      font: `11px ${getComputedStyle(this).fontFamily}`,
      ticks: { show: false },
      grid: { stroke: this.#color("line"), width: 1 },
    };
    const wholeNumbers = {
      values: (_, splits) => splits.map((value) => (Number.isInteger(value) ? number(value) : "")),
    };
    return {
      width: this.clientWidth,
      height: HEIGHT,
      padding: [10, 14, 0, 0],
      cursor: { show: false },
      legend: { show: false },
      scales: {
        x: {
          time: Boolean(this.#spec.isTime),
          range: (_, least, most) => (least < most ? [least, most] : [least - 1, most + 1]),
        },
        y: { range: (_, least, most) => [Math.min(0, 1.08 * least), 1.08 * Math.max(most, this.#spec.top ?? 0) || 1] },
      },
      axes: [
        {
          ...axis,
          grid: { show: false },
          size: 26,
          space: 85,
          ...(this.#spec.isTime ? { values: times } : wholeNumbers),
        },
        { ...axis, size: 50, values: (_, splits) => splits.map((value) => this.#format(value)) },
      ],
      series: [{}, ...this.#series.map((series) => this.#line(series))],
      hooks: { draw: [(chart) => this.#annotate(chart)] },
    };
  }

  #line({ color, dashed, filled, faint }) {
    const isSparse = (chart, place) =>
      !dashed && chart.data[place].filter((value) => value != null).length < FEW_POINTS;
    return {
      stroke: this.#color(color),
      fill: filled ? `${this.#color(color)}1f` : undefined,
      width: faint || dashed ? 1 : 2,
      dash: dashed ? [6, 5] : [],
      spanGaps: true,
      points: { show: isSparse, size: 5, fill: this.#color(color) },
    };
  }

  #annotate(chart) {
    const { ctx, bbox } = chart;
    const { marks = [], limit } = this.#spec;
    ctx.save();
    ctx.strokeStyle = this.#color("bad");
    ctx.lineWidth = devicePixelRatio;
    ctx.setLineDash([4, 4]);
    ctx.beginPath();
    for (const left of marks.map((mark) => chart.valToPos(mark, "x", true))) {
      ctx.moveTo(left, bbox.top);
      ctx.lineTo(left, bbox.top + bbox.height);
    }
    if (limit != null) {
      ctx.moveTo(bbox.left, chart.valToPos(limit, "y", true));
      ctx.lineTo(bbox.left + bbox.width, chart.valToPos(limit, "y", true));
    }
    ctx.stroke();
    ctx.restore();
    this.#point(this.#place);
  }

  #nearest({ clientX, clientY }) {
    const box = this.#chart.over.getBoundingClientRect();
    let nearest = this.#chart.posToIdx(clientX - box.left);
    let least = Infinity;
    this.#spec.x.forEach((x, place) => {
      const across = this.#chart.valToPos(x, "x") - (clientX - box.left);
      for (const { values } of Math.abs(across) <= REACH ? this.#series : []) {
        const distance = Math.hypot(across, this.#chart.valToPos(values[place], "y") - (clientY - box.top));
        if (values[place] != null && distance < least) [nearest, least] = [place, distance];
      }
    });
    return nearest;
  }

  #press(event) {
    const last = this.#spec.x.length - 1;
    const from = this.#place ?? last + 1;
    const to = {
      ArrowLeft: from - 1,
      ArrowRight: from + 1,
      PageUp: from - 20,
      PageDown: from + 20,
      Home: 0,
      End: last,
    }[event.key];
    if (event.key === "Enter") this.#open(this.#place ?? last);
    if (event.key === "Escape") this.#point(null);
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    this.#point(Math.max(0, Math.min(last, to)));
  }

  #open(place) {
    const address = this.#spec.address(place);
    if (address) go(address);
  }

  #point(place) {
    this.#place = place != null && place < this.#spec.x.length ? place : null;
    this.#cursor.hidden = this.#place == null;
    if (this.#cursor.hidden) return;
    const left = this.#chart.valToPos(this.#spec.x[place], "x");
    const known = this.#series.filter((series) => series.values[place] != null);
    const dot = ({ values, color }) =>
      h("i.dot", { style: `top: ${this.#chart.valToPos(values[place], "y")}px; background: var(--${color});` });
    const line = (series) =>
      h("div", swatch(series), h("bdi", series.name), h("b", this.#format(series.values[place])));
    this.#cursor.style.left = `${left}px`;
    show(
      this.#cursor,
      h(
        left > this.#chart.over.clientWidth / 2 ? "div.tip.before" : "div.tip",
        h("strong", this.#spec.heading(place)),
        known.map(line),
      ),
      known.map(dot),
    );
  }

  #format(value) {
    return (this.#spec.format ?? brief)(value);
  }

  #color(name) {
    return getComputedStyle(this).getPropertyValue(`--${name}`).trim();
  }
}

function swatch({ color, dashed }) {
  return h(dashed ? "i.swatch.dashed" : "i.swatch", { style: `border-color: var(--${color});` });
}

function times(chart, splits, axis, space, step) {
  const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  const parts =
    step >= 86_400
      ? { month: "short", day: "numeric" }
      : step >= 14_400
        ? { weekday: "short", ...clock }
        : step >= 60
          ? clock
          : { ...clock, second: "2-digit" };
  return splits.map((seconds) => (Number.isInteger(seconds) ? new Date(1000 * seconds).toLocaleString([], parts) : ""));
}

customElements.define("line-plot", LinePlot);
