// Polls the server and fills the page. A hidden tab asks for nothing.

import { ALARM, COLORS, histogram, timeChart } from "./charts.js";
import * as map from "./map.js";
import { bytesPerSecond, count, duration, element, fillTable, micros, percent, rate, swatch, words } from "./text.js";

const LIVE_EVERY_MS = 1000;
const MAP_EVERY_MS = 500;
const PATIENCE_MS = 4000;
const STALL_S = 2;
const SECONDS_KEPT = 301;

const byId = (id) => document.getElementById(id);
let live = null;
let seconds = [];
let heardAt = null;

async function get(path) {
  const response = await fetch(path, { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => null);
  return response?.ok ? response.json().catch(() => null) : null;
}

async function repeat(everyMs, poll) {
  const pause = new Promise((resolve) => setTimeout(resolve, everyMs));
  if (!document.hidden) await poll().catch(reportError);
  await pause;
  repeat(everyMs, poll);
}

function setState(kind, text, alarm = "") {
  document.body.className = kind;
  byId("state").textContent = text;
  Object.assign(byId("alarm"), { textContent: alarm, hidden: !alarm });
}

async function pollLive() {
  const latest = await get(`dashboard/live/${seconds.at(-1)?.at_s ?? 0}`);
  if (!latest) {
    const since = heardAt ? ` These figures are from ${heardAt.toLocaleTimeString()}.` : "";
    return setState("down", "Server gone", `The server does not answer.${since} Still trying.`);
  }
  const restarted = live && live.room.boot_id !== latest.room.boot_id;
  seconds = restarted ? [] : [...seconds, ...latest.history.seconds].slice(-SECONDS_KEPT);
  [live, heardAt] = [latest, new Date()];
  map.setWorld(live.room.world);
  showState(live);
  showTiles(live, seconds.at(-1));
  showTables(live);
  showCharts(live);
}

async function pollMap() {
  const shown = live && (await get(map.viewPath()));
  if (!shown) return;
  map.show(shown);
  const row = ({ name, bot, score }, place) =>
    [["faint", place + 1], [bot ? "text" : "text player", name], ["faint", bot ? "bot" : "player"], count(score)];
  fillTable("leaders", shown.leaders.map(row), "No snake is alive.").forEach((made, place) => {
    made.dataset.at = shown.leaders[place].head;
    made.addEventListener("pointerdown", () => map.find(shown.leaders[place].head));
  });
}

function showState({ room, silence_s }) {
  const strained = { thinning: "Overloaded: thinning snapshots", busy: "Overloaded: refusing joins" }[room.strain];
  if (silence_s >= STALL_S) {
    setState("down", "Stalled", `The server answers, but no tick has ended for ${duration(silence_s)}.`);
  } else if (strained || room.draining) {
    setState("strained", strained ?? "Draining");
  } else {
    setState("good", "Live");
  }
  const facts = [`version ${room.version}`, `up ${duration(room.uptime_s)}`, `${room.tick_rate} Hz`];
  byId("identity").textContent = [...facts, `threads: ${room.threads}`, room.boot_id].join(" · ");
}

function showTiles({ room, ticks, dropped_ticks }, second) {
  const tile = (id, figure, note, over = false) => {
    Object.assign(byId(id), { textContent: figure, className: over ? "over" : "" });
    byId(`${id}-note`).textContent = note;
  };
  tile("players", count(room.players), `of ${count(room.max_players)}, and ${count(room.spectators)} watching`);
  tile("bots", count(room.bots), `of ${count(room.snakes)} snakes`);
  tile("ticks", count(ticks), `${count(dropped_ticks)} dropped`);
  if (!second) return;
  const budget = 1e6 / room.tick_rate;
  for (const [id, us] of [["median", second.tick_us.p50], ["tail", second.tail_us]]) {
    tile(id, micros(us), `${percent(us / budget)} of ${micros(budget)}`, us > budget);
  }
  const sent = second.down_bytes.reduce((sum, bytes) => sum + bytes, 0);
  tile("sent", bytesPerSecond(sent), `${count(second.snapshots)} snapshots a second`);
}

function showCharts({ room, history }) {
  const budget = 1e6 / room.tick_rate;
  const line = (name, color, value) => ({ name, color, value });
  const stack = (names, field) =>
    names.map((name, n) => ({ name: words(name), color: COLORS[n], value: (second) => second[field][n], stacked: true }));
  const p50 = (field) => line("p50", COLORS[2], (second) => second[field]?.p50);
  const chart = (id, series, text, least) => timeChart(id, seconds, series, { text, least });

  const tail = line("p99 over 10 s", COLORS[1], (second) => second.tail_us);
  const max = line("max", COLORS[3], (second) => second.tick_us.max);
  timeChart("tick-chart", seconds, [max, tail, p50("tick_us")], { text: micros, budget });
  histogram("histogram", history.histogram, budget);
  chart("phase-chart", stack(history.phases, "phase_mean_us"), micros, 20);
  const received = line("received", "#ffffff", (second) => second.up_bytes);
  chart("traffic-chart", [...stack(history.kinds, "down_bytes"), received], bytesPerSecond, 1000);
  chart("rtt-chart", [line("p99", COLORS[1], (second) => second.rtt_us?.p99), p50("rtt_us")], micros, 1000);
  chart("loss-chart", [line("datagrams lost", ALARM, (second) => second.loss)], percent, 0.01);
  chart("player-chart", [line("players", COLORS[1], (second) => second.players)], count, 4);
  chart("bot-chart", [line("bots", COLORS[0], (second) => second.bots)], count, 4);
  chart("rejected-chart", [line("datagrams", ALARM, (second) => second.rejected)], rate, 4);
}

function showTables({ room, history, rejected }) {
  const slow = (tick) => {
    const longest = tick.phases_us.indexOf(Math.max(...tick.phases_us));
    const parts = tick.phases_us.map((us, n) => {
      const part = Object.assign(swatch(COLORS[n]), { title: `${history.phases[n]} ${micros(us)}` });
      part.style.width = `${(100 * us) / history.slowest[0].total_us}%`;
      return part;
    });
    return [
      count(tick.tick),
      duration(Math.max(0, room.uptime_s - tick.at_s)),
      [tick.total_us > 1e6 / room.tick_rate ? "over" : "", micros(tick.total_us)],
      element("div", "phases", ...parts),
      ["text", parts[longest].title],
      ...[tick.players, tick.snakes, tick.deaths, tick.joins, tick.datagrams, tick.snapshots].map(count),
    ];
  };
  fillTable("slowest", history.slowest.map(slow), "No ticks yet.");

  const reasons = rejected.filter(([, many]) => many).sort((a, b) => b[1] - a[1]);
  fillTable("rejected", reasons.map(([reason, many]) => [["text", words(reason)], count(many)]), "None.");

  const death = ({ tick, name, killer, cause, score }) => {
    const who = element("bdi", "", killer ?? "a bot");
    const causes = { wall: ["the wall"], boundary: ["the boundary"], game: ["the game"], own_body: ["itself"], body: [who], head_on: [who, ", head on"] };
    return [count(tick), ["text player", name], ["text", ...(causes[cause] ?? [words(cause)])], count(score)];
  };
  fillTable("deaths", history.deaths.map(death).reverse(), "None.");
}

addEventListener("resize", () => {
  if (live) showCharts(live);
  map.draw();
});
repeat(LIVE_EVERY_MS, pollLive);
repeat(MAP_EVERY_MS, pollMap);
