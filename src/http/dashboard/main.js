// Polls the server and fills the page. A hidden tab asks for nothing, and a paused one only for what its reader looks up.

import { redraw } from "./chart.js";
import { showCharts } from "./charts.js";
import * as map from "./map.js";
import * as players from "./players.js";
import { setState, showSummary } from "./summary.js";
import { showTables } from "./tables.js";
import { byId, clock } from "./text.js";
import { Timeline } from "./timeline.js";

const LIVE_EVERY_MS = 1000;
const MAP_EVERY_MS = 500;
const ANSWER_TIMEOUT_MS = 4000;

const timeline = new Timeline();
let live = null;
let isPaused = false;

const isRunning = () => !isPaused;
const age = () => (live ? `These figures are from ${clock(timeline.now)}.` : "");

/** The answer, or null if there is none. */
async function ask(path, options) {
  const response = await fetch(path, { ...options, signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS) }).catch(() => null);
  return response?.ok ? response.json().catch(() => null) : null;
}

async function repeat(everyMs, poll) {
  const interval = new Promise((resolve) => setTimeout(resolve, everyMs));
  if (!document.hidden) await poll().catch(reportError);
  await interval;
  repeat(everyMs, poll);
}

async function pollLive() {
  if (isPaused) return;
  const latest = await ask(timeline.nextPath);
  if (isPaused) return;
  if (!latest) return setState("down", "No answer", `The server is stalled, gone or out of reach. ${age()} Still trying.`);
  live = latest;
  timeline.add(live);
  map.setWorld(live.room.world);
  showSummary(live, timeline);
  showTables(live, timeline);
  showCharts(live, timeline);
  players.showDeaths(live.deaths);
}

async function pollMap() {
  if (!live) return;
  if (!isPaused) await players.refreshChosen(isRunning);
  const isWanted = () => !isPaused || !map.isCovered();
  const shown = isWanted() && (await ask(map.viewPath()));
  if (!shown || !isWanted()) return;
  map.show(shown);
  if (!isPaused) players.showLeaders(shown.leaders);
}

byId("pause").addEventListener("click", ({ target }) => {
  isPaused = !isPaused;
  target.textContent = isPaused ? "Resume" : "Pause";
  setState("paused", isPaused ? "Paused" : "Connecting", age());
});
addEventListener("resize", () => {
  redraw();
  map.draw();
});
players.start((query) => ask("dashboard/players", { method: "POST", body: query }));
repeat(LIVE_EVERY_MS, pollLive);
repeat(LIVE_EVERY_MS, async () => isPaused || players.refreshSearch(isRunning));
repeat(MAP_EVERY_MS, pollMap);
