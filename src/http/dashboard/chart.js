// A chart over time and a histogram, each with a cursor that a mouse, a finger or the keys move to read exact values.

import { ALARM, COLORS, box, dot, label, roundUp, stroke, surface } from "./canvas.js";
import { UNITS, byId, clock, count, element, entry, micros, plural } from "./text.js";

export const INCIDENT_COLORS = { stall: ALARM, shedding: "#ff9f43", restart: "#e4e9f2" };
const GRID = "#232b39";
const MARGIN = { left: 62, right: 14, top: 8, bottom: 22 };
const STEP_OF_KEY = {
  ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10, Home: -Infinity, End: Infinity,
};

const charts = [];
/** The chart that is being read, and the place on its x axis. The other charts over time mark the same moment. */
let cursor = null;

function moveCursor(chart, at) {
  if (cursor?.chart === chart && cursor?.at === at) return;
  cursor = at === undefined ? null : { chart, at };
  redraw();
}

export const redraw = () => charts.forEach((chart) => chart.draw());

/** An axis has its marks, and gives each value's place from 0 to 1. */
function linearAxis(most, intervals) {
  const step = roundUp(most / intervals);
  // A hair over a mark, such as 100.1%, is not worth another interval.
  const steps = Math.ceil(most / step - 0.02);
  return { marks: Array.from({ length: steps + 1 }, (_, n) => n * step), place: (value) => value / (steps * step) };
}

function logAxis(least, most) {
  const [low, high] = [Math.floor(Math.log10(Math.max(least, 1))), Math.log10(most * 1.6)];
  const marks = Array.from({ length: Math.floor(high) - low + 1 }, (_, n) => 10 ** (low + n));
  return { marks, place: (value) => (Math.log10(Math.max(value, 1)) - low) / (high - low) };
}

/** Fills a `figure`. A subclass has `draw`, which sets `stops`. */
class Chart {
  /** Where the cursor can be, from left to right: a value on the x axis, and the last pixel that picks it. */
  stops = [];

  constructor(id) {
    [this.canvas, this.legend, this.readout] = [element("canvas", ""), element("figcaption", ""), element("div", "readout")];
    Object.assign(this.canvas, { tabIndex: 0, role: "slider", ariaLabel: byId(id).ariaLabel, ariaValueMin: 0 });
    Object.assign(this.readout, { hidden: true, ariaHidden: "true" });
    byId(id).append(this.canvas, this.legend, this.readout);
    charts.push(this);

    const on = (type, handle) => this.canvas.addEventListener(type, handle);
    const point = ({ offsetX }) => moveCursor(this, (this.stops.find(({ upToPx }) => offsetX <= upToPx) ?? this.stops.at(-1))?.at);
    const leave = () => this.isRead && moveCursor();
    on("pointerdown", point);
    on("pointermove", point);
    // A finger hides what it points at, so its values stay when it lifts.
    on("pointerleave", ({ pointerType }) => pointerType === "mouse" && !this.canvas.matches(":focus-visible") && leave());
    on("pointercancel", leave);
    on("blur", leave);
    addEventListener("pointerdown", ({ target }) => target !== this.canvas && leave());
    on("focus", () => this.isRead || this.#step(0));
    on("keydown", (event) => {
      if (event.key === "Escape") leave();
      if (!(event.key in STEP_OF_KEY) || event.altKey || event.metaKey) return;
      event.preventDefault();
      this.#step(STEP_OF_KEY[event.key]);
    });
  }

  get isRead() {
    return cursor?.chart === this;
  }

  /** The number of the stop that the cursor is at, or else of the last. */
  get stop() {
    const found = cursor ? this.stops.findIndex(({ at }) => at >= cursor.at) : -1;
    return found < 0 ? this.stops.length - 1 : found;
  }

  #step(by) {
    const from = this.isRead ? this.stop : this.stops.length - 1;
    moveCursor(this, this.stops[Math.max(0, Math.min(from + by, this.stops.length - 1))]?.at);
  }

  /** Draws the legend and the axes. `legend` is a list of `[color, name, figure]`. */
  frame(legend, xAxis, yAxisFor, xText, yText) {
    this.legend.replaceChildren(...legend.map(entry));
    this.readout.hidden = true;
    const { pen, width, height } = surface(this.canvas);
    const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
    const yAxis = yAxisFor(height > 130 ? 4 : 2);
    const x = (value) => MARGIN.left + xAxis.place(value) * (right - MARGIN.left);
    const y = (value) => bottom - yAxis.place(value) * (bottom - MARGIN.top);
    for (const mark of yAxis.marks) {
      stroke(pen, [[MARGIN.left, y(mark)], [right, y(mark)]], GRID);
      label(pen, yText(mark), MARGIN.left - 6, y(mark), "right");
    }
    xAxis.marks.forEach((mark) => label(pen, xText(mark), x(mark), bottom + 12, "center"));
    return { pen, x, y, right, bottom };
  }

  /** Shows `entries`, which are as in a legend, beside the cursor at `px`. */
  read(px, title, entries) {
    this.readout.replaceChildren(element("strong", "", title), ...entries.map(entry));
    this.readout.hidden = false;
    const width = this.readout.offsetWidth;
    this.readout.style.left = `${px > this.canvas.clientWidth / 2 ? Math.max(0, px - width - 12) : Math.min(px + 12, this.canvas.clientWidth - width)}px`;
    const spoken = [title, ...entries.map(([, name, value]) => `${name} ${value}`)].join(", ");
    Object.assign(this.canvas, { ariaValueMax: this.stops.length - 1, ariaValueNow: this.stop, ariaValueText: spoken });
  }
}

export class TimeChart extends Chart {
  /**
   * Each of `series` is `{ name, color, value(second), stacked }`, and a value may be null. `unit` is one of `UNITS`, and
   * `least` is the least top of the axis. With a `budget`, the axis is logarithmic.
   */
  show({ seconds, incidents, now }, series, options) {
    const span = [60, 120, 300].find((span) => span >= now - (seconds[0]?.time ?? now)) ?? 300;
    const isShown = (time) => now - time <= span;
    const shown = { seconds: seconds.filter(({ time }) => isShown(time)), incidents: incidents.filter(({ to }) => isShown(to)) };
    this.data = { ...shown, now, span, series, ...options };
    this.draw();
  }

  draw() {
    if (!this.data) return;
    const { seconds, incidents, now, span, series, unit, least, budget } = this.data;
    let floor = seconds.map(() => 0);
    const layers = series.map(({ value, stacked, color }) => {
      const [below, tops] = [floor, seconds.map((second, n) => (stacked ? floor[n] + (value(second) ?? 0) : value(second)))];
      floor = stacked ? tops : floor;
      return { below, tops, stacked, color };
    });
    const all = layers.flatMap((layer) => layer.tops).filter((value) => value != null);
    const yAxis = (intervals) =>
      budget ? logAxis(Math.min(budget / 2, ...all), Math.max(budget, ...all)) : linearAxis(Math.max(least, ...all), intervals);
    const step = span === 300 ? 100 : span / 4;
    const xAxis = { marks: Array.from({ length: span / step + 1 }, (_, n) => n * step), place: (ago) => 1 - ago / span };

    const isMarked = cursor?.chart instanceof TimeChart;
    const marked = isMarked ? seconds.findIndex(({ time }) => time >= cursor.at) : -1;
    const second = seconds.at(marked);
    const values = (text) => series.map(({ name, color, value }) => [color, name, second && value(second) != null ? text(value(second)) : "–"]);
    const { pen, x, y, right, bottom } = this.frame(values(unit.short), xAxis, yAxis, (ago) => (ago ? `−${ago} s` : "now"), unit.short);
    const px = (time) => Math.max(MARGIN.left, x(now - time));
    // A point sums up the time before it, so all of a stall picks the point at its end.
    this.stops = seconds.map(({ time }) => ({ at: time, upToPx: px(time + 0.5) }));

    incidents.forEach((incident) => drawIncident(pen, incident, px, bottom));
    layers.forEach((layer) => drawLayer(pen, layer, seconds, px, y));
    if (budget) {
      stroke(pen, [[MARGIN.left, y(budget)], [right, y(budget)]], ALARM, 1, [5, 4]);
      label(pen, `budget ${micros(budget)}`, MARGIN.left + 4, y(budget) - 8, "left", ALARM);
    }
    if (marked < 0) return;
    stroke(pen, [[px(second.time), MARGIN.top], [px(second.time), bottom]], "#ffffff90");
    for (const { tops, stacked, color } of layers) {
      if (!stacked && tops[marked] != null) dot(pen, px(second.time), y(tops[marked]), 3.5, color);
    }
    if (this.isRead) this.read(px(second.time), clock(second.time), [...values(unit.exact), ...troubleIn(second)]);
  }
}

function troubleIn({ dropped_ticks, degraded_ticks }) {
  return [
    ...(dropped_ticks ? [[INCIDENT_COLORS.stall, "stalled", `${plural(dropped_ticks, "tick")} dropped`]] : []),
    ...(degraded_ticks ? [[INCIDENT_COLORS.shedding, "shed load", `in ${plural(degraded_ticks, "tick")}`]] : []),
  ];
}

/** Each kind has a shape of its own, for those who cannot tell the colours apart. */
function drawIncident(pen, { kind, from, to }, px, bottom) {
  const [left, color] = [px(from), INCIDENT_COLORS[kind]];
  const width = Math.max(2, px(to) - left);
  if (kind === "stall") box(pen, left, MARGIN.top, width, bottom - MARGIN.top, `${color}48`);
  if (kind === "shedding") box(pen, left, MARGIN.top - 6, width, 4, color);
  if (kind === "restart") stroke(pen, [[left, MARGIN.top], [left, bottom]], color, 1, [2, 3]);
}

/** Nothing joins one run of the server to the next. */
function drawLayer(pen, { below, tops, stacked, color }, seconds, px, y) {
  const stretches = [];
  seconds.forEach(({ run }, n) => {
    if (tops[n] == null) return;
    if (tops[n - 1] == null || seconds[n - 1].run !== run) stretches.push([]);
    stretches.at(-1).push(n);
  });
  for (const stretch of stretches) {
    const points = (values) => stretch.map((n) => [px(seconds[n].time), y(values[n])]);
    if (stacked) {
      stroke(pen, [...points(tops), ...points(below).reverse()], "transparent");
      pen.fillStyle = `${color}d0`;
      pen.fill();
    } else {
      stroke(pen, points(tops), color, 1.6);
    }
  }
}

export class Histogram extends Chart {
  show(histogram, budget) {
    this.data = { ...histogram, budget };
    this.draw();
  }

  draw() {
    if (!this.data) return;
    const { bars_per_doubling, ticks, budget } = this.data;
    const edge = (bar) => 2 ** (bar / bars_per_doubling);
    const bars = [...ticks.keys()].filter((bar) => ticks[bar]);
    const colorOf = (bar) => (edge(bar) >= budget * 0.98 ? ALARM : COLORS[0]);
    const xAxis = logAxis(Math.min(budget / 2, ...bars.map(edge)), Math.max(budget, edge(ticks.length)));
    const total = ticks.reduce((sum, many) => sum + many, 0);
    const yAxis = (intervals) => linearAxis(Math.max(4, ...ticks), intervals);
    const { pen, x, y, bottom } = this.frame([[COLORS[0], "ticks", count(total)]], xAxis, yAxis, UNITS.micros.short, count);
    this.stops = bars.map((bar, n) => ({ at: bar, upToPx: x(edge((bar + 1 + (bars[n + 1] ?? bar + 1)) / 2)) }));

    const marked = this.isRead ? bars[this.stop] : undefined;
    for (const bar of bars) {
      // One slow tick in thousands must still show.
      const [height, width] = [Math.max(2, bottom - y(ticks[bar])), x(edge(bar + 1)) - x(edge(bar)) - 1];
      if (bar === marked) box(pen, x(edge(bar)), MARGIN.top, width, bottom - MARGIN.top, "#ffffff30");
      box(pen, x(edge(bar)), bottom - height, width, height, bar === marked ? "#fff" : colorOf(bar));
    }
    stroke(pen, [[x(budget), MARGIN.top], [x(budget), bottom]], ALARM, 1, [5, 4]);
    const isOnTheLeft = xAxis.place(budget) < 0.5;
    label(pen, `budget ${micros(budget)}`, x(budget) + (isOnTheLeft ? 5 : -5), MARGIN.top + 8, isOnTheLeft ? "left" : "right", ALARM);
    if (marked === undefined) return;
    const entries = [["ticks", count(ticks[marked])], ["share", UNITS.share.exact(ticks[marked] / total)]];
    const title = `${micros(edge(marked))} to ${micros(edge(marked + 1))}`;
    this.read(x(edge(marked + 0.5)), title, entries.map((pair) => [colorOf(marked), ...pair]));
  }
}
