// What each of the page's charts shows.

import { ALARM, COLORS } from "./canvas.js";
import { Histogram, INCIDENT_COLORS, TimeChart } from "./chart.js";
import { UNITS, words } from "./text.js";

const NAMES = ["tick", "cpu", "lost", "phase", "traffic", "rtt", "loss", "player", "bot", "rejected"];
const charts = Object.fromEntries(NAMES.map((name) => [name, new TimeChart(`${name}-chart`)]));
const histogram = new Histogram("histogram");

const line = (name, color, value) => ({ name, color, value });
const area = (name, color, value) => ({ name, color, value, stacked: true });
const stack = (names, field) => names.map((name, n) => area(words(name), COLORS[n], (second) => second[field][n]));
const p50 = (field) => line("p50", COLORS[2], (second) => second[field]?.p50);
const shareOfSecond = (field) => (second) => (second[field] === null ? null : second[field] / 1e6);

export function showCharts({ room, history }, timeline) {
  const budget = 1e6 / room.tick_rate;
  const show = (name, unit, least, ...series) => charts[name].show(timeline, series, { unit, least });

  const max = line("max", COLORS[3], (second) => second.tick_us.max);
  const tail = line("p99, 10 s", COLORS[1], (second) => second.tail_us);
  charts.tick.show(timeline, [max, tail, p50("tick_us")], { unit: UNITS.micros, budget });
  histogram.show(history.histogram, budget);
  show("cpu", UNITS.share, 0.04,
    area("working", COLORS[0], shareOfSecond("working_us")),
    area("waiting", COLORS[6], shareOfSecond("waiting_us")));
  show("lost", UNITS.count, 4,
    line("dropped", INCIDENT_COLORS.stall, (second) => second.dropped_ticks),
    line("shedding", INCIDENT_COLORS.shedding, (second) => second.degraded_ticks));
  show("phase", UNITS.micros, 20, ...stack(history.phases, "phase_mean_us"));
  show("traffic", UNITS.bytes, 1000, ...stack(history.kinds, "down_bytes"), line("received", "#ffffff", (second) => second.up_bytes));
  show("rtt", UNITS.micros, 1000, line("p99", COLORS[1], (second) => second.rtt_us?.p99), p50("rtt_us"));
  show("loss", UNITS.share, 0.01, line("lost", ALARM, (second) => second.loss));
  show("player", UNITS.count, 4, line("players", COLORS[1], (second) => second.players));
  show("bot", UNITS.count, 4, line("bots", COLORS[0], (second) => second.bots));
  show("rejected", UNITS.rate, 4,
    line("by krait", COLORS[3], (second) => second.rejected),
    line("by the kernel", ALARM, (second) => second.kernel_drops));
}
