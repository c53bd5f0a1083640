// Charts on canvases: lines and stacks over time, and the histogram.

import { count, element, micros, swatch } from "./text.js";

export const COLORS = [
  "#5aa9ff", "#f2c23e", "#4fd6a0", "#b48cff", "#ff8a5c", "#54d3e8", "#f078b8", "#a6d854", "#9aa7bd", "#6f7dff", "#d9b38c",
];
export const ALARM = "#ff6b72";
const GRID = "#232b39";
const LABEL = "#8b97ab";
const MARGIN = { left: 76, right: 14, top: 8, bottom: 22 };

/** Clears a canvas, at the screen's own resolution. */
export function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "11px Inter, system-ui, sans-serif", textBaseline: "middle", lineJoin: "round" });
  return { pen, width, height };
}

export function stroke(pen, points, color, lineWidth = 1) {
  pen.beginPath();
  points.forEach(([x, y]) => pen.lineTo(x, y));
  Object.assign(pen, { strokeStyle: color, lineWidth });
  pen.stroke();
}

export function label(pen, text, x, y, textAlign, fillStyle = LABEL) {
  Object.assign(pen, { textAlign, fillStyle });
  pen.fillText(text, x, y);
}

/** The least of 1, 2 and 5 times a power of ten that is no less than `value`. */
export function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= value * 0.999);
}

/** An axis has its marks, and gives each value's place from 0 to 1. */
function linearAxis(most, intervals) {
  const step = roundUp(most / intervals);
  const steps = Math.ceil(most / step);
  return { marks: Array.from({ length: steps + 1 }, (_, n) => n * step), place: (value) => value / (steps * step) };
}

function logAxis(least, most) {
  const [low, high] = [Math.floor(Math.log10(Math.max(least, 1))), Math.log10(most * 1.6)];
  const marks = Array.from({ length: Math.floor(high) - low + 1 }, (_, n) => 10 ** (low + n));
  return { marks, place: (value) => (Math.log10(Math.max(value, 1)) - low) / (high - low) };
}

/** Draws the legend and the axes. `legend` is a list of `[color, name, figure]`. */
function frame(id, legend, xAxis, yAxisFor, xText, yText) {
  const figure = document.getElementById(id);
  if (!figure.firstChild) {
    figure.append(element("canvas", ""), element("figcaption", ""));
  }
  const entry = ([color, name, value]) => element("span", "", swatch(color), name, element("b", "", value));
  figure.lastChild.replaceChildren(...legend.map(entry));
  const { pen, width, height } = surface(figure.firstChild);
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const yAxis = yAxisFor(height > 130 ? 4 : 2);
  const x = (value) => MARGIN.left + xAxis.place(value) * (right - MARGIN.left);
  const y = (value) => bottom - yAxis.place(value) * (bottom - MARGIN.top);
  for (const mark of yAxis.marks) {
    stroke(pen, [[MARGIN.left, y(mark)], [right, y(mark)]], GRID);
    label(pen, yText(mark), MARGIN.left - 8, y(mark), "right");
  }
  xAxis.marks.forEach((mark) => label(pen, xText(mark), x(mark), bottom + 12, "center"));
  return { pen, x, y, right, bottom };
}

function budgetLine(pen, ends, budget, textX, textY) {
  pen.setLineDash([5, 4]);
  stroke(pen, ends, ALARM);
  pen.setLineDash([]);
  label(pen, `budget ${micros(budget)}`, textX, textY, "right", ALARM);
}

/**
 * Each of `series` is `{ name, color, value(second), stacked }`; a value may be null. `text` gives a value its
 * unit, and `least` is the least top of the axis. With a `budget`, the axis is logarithmic.
 */
export function timeChart(id, seconds, series, { text, least, budget }) {
  const now = seconds.at(-1)?.at_s ?? 0;
  const span = [60, 120, 300].find((span) => span >= now - (seconds[0]?.at_s ?? 0)) ?? 300;
  const shown = seconds.filter((second) => now - second.at_s <= span);
  let floor = shown.map(() => 0);
  const layers = series.map(({ value, stacked, color }) => {
    const [below, tops] = [floor, shown.map((second, n) => (stacked ? floor[n] + value(second) : value(second)))];
    floor = stacked ? tops : floor;
    return { below, tops, stacked, color };
  });
  const all = layers.flatMap((layer) => layer.tops).filter((value) => value != null);
  const yAxis = (intervals) =>
    budget ? logAxis(Math.min(budget / 2, ...all), Math.max(budget, ...all)) : linearAxis(Math.max(least, ...all), intervals);
  const step = span === 300 ? 60 : span / 4;
  const xAxis = { marks: Array.from({ length: span / step + 1 }, (_, n) => n * step), place: (ago) => 1 - ago / span };
  const legend = series.map(({ name, color, value }) => {
    const latest = shown.length ? value(shown.at(-1)) : null;
    return [color, name, latest == null ? "–" : text(latest)];
  });
  const { pen, x, y, right } = frame(id, legend, xAxis, yAxis, (ago) => (ago ? `−${ago} s` : "now"), text);

  const points = (values) => values.map((value, n) => (value == null ? null : [x(now - shown[n].at_s), y(value)]));
  for (const { below, tops, stacked, color } of layers) {
    if (stacked) {
      stroke(pen, [...points(tops), ...points(below).reverse()], "transparent");
      pen.fillStyle = `${color}d0`;
      pen.fill();
    } else {
      points(tops).forEach((point, n, line) => point && line[n - 1] && stroke(pen, [line[n - 1], point], color, 1.6));
    }
  }
  if (budget) {
    budgetLine(pen, [[MARGIN.left, y(budget)], [right, y(budget)]], budget, MARGIN.left + 92, y(budget) - 8);
  }
}

export function histogram(id, { bars_per_doubling, ticks }, budget) {
  const edge = (bar) => 2 ** (bar / bars_per_doubling);
  const first = ticks.findIndex(Boolean);
  const xAxis = logAxis(first < 0 ? budget / 2 : Math.min(edge(first), budget / 2), Math.max(budget, edge(ticks.length)));
  const legend = [[COLORS[0], "ticks", count(ticks.reduce((sum, bar) => sum + bar, 0))]];
  const yAxis = (intervals) => linearAxis(Math.max(4, ...ticks), intervals);
  const { pen, x, y, bottom } = frame(id, legend, xAxis, yAxis, micros, (value) => `${count(value)} ticks`);
  ticks.forEach((many, bar) => {
    // One slow tick in thousands must still show.
    const height = many && Math.max(2, bottom - y(many));
    pen.fillStyle = edge(bar) >= budget * 0.98 ? ALARM : COLORS[0];
    pen.fillRect(x(edge(bar)), bottom - height, x(edge(bar + 1)) - x(edge(bar)) - 1, height);
  });
  budgetLine(pen, [[x(budget), MARGIN.top], [x(budget), bottom]], budget, x(budget) - 5, MARGIN.top + 8);
}
