// The top of the page: the room's state in a word and a sentence, and its main figures.

import { causesOf, lasted } from "./tables.js";
import { byId, bytesPerSecond, clock, count, duration, micros, percent, plural, setText } from "./text.js";

/** As for `/healthz`. */
const STALLED_AFTER_S = 2;
/** For this long after a stall or load shedding, the state says so. */
const RECENT_S = 60;
const STRAINS = { thinning: "Far snakes get every other snapshot.", busy: "Far snakes get every other snapshot, and joins are refused." };

/** `kind` is good, strained, down or paused. */
export function setState(kind, text, note) {
  document.body.className = kind;
  setText("state", text);
  setText("state-note", note);
}

function stateOf({ room, silence_s }, { incidents, now }) {
  if (silence_s >= STALLED_AFTER_S) return ["down", "Stalled", `The server answers, but no tick has ended for ${duration(silence_s)}.`];
  if (room.strain in STRAINS) return ["strained", "Overloaded", STRAINS[room.strain]];
  const recent = (wanted) => incidents.filter(({ kind, to }) => kind === wanted && now - to < RECENT_S);
  const [worst] = recent("stall").sort((a, b) => b.dropped_ticks - a.dropped_ticks);
  const [shedding, restart] = [recent("shedding").at(-1), recent("restart").at(-1)];
  if (room.draining) return ["strained", "Draining", "The room takes no newcomers."];
  if (worst) {
    const what = `${plural(worst.dropped_ticks, "tick")} dropped in ${lasted(worst)} at ${clock(worst.from)}`;
    return ["strained", "Just stalled", `${what}, mostly ${causesOf(worst, room)[0].name}.`];
  }
  if (shedding) return ["strained", "Just overloaded", `The room shed load until ${clock(shedding.to)}.`];
  return ["good", "Live", restart ? `The server restarted at ${clock(restart.to)}.` : ""];
}

export function showSummary(live, timeline) {
  setState(...stateOf(live, timeline));
  const [{ room, ticks, dropped_ticks }, second] = [live, timeline.seconds.at(-1)];
  setText("uptime", `up ${duration(room.uptime_s)}`);
  setText("identity", [`version ${room.version}`, `${room.tick_rate} Hz`, plural(room.threads, "thread"), room.boot_id].join(" · "));

  const tile = (id, figure, note, isOver = false) => {
    setText(id, figure);
    setText(`${id}-note`, note);
    byId(id).classList.toggle("over", isOver);
  };
  tile("players", count(room.players), `of ${count(room.max_players)}; ${count(room.spectators)} watching`);
  tile("bots", count(room.bots), `of ${plural(room.snakes, "snake")}`);
  tile("ticks", count(ticks), `${count(dropped_ticks)} dropped`);
  if (!second) return;
  const budget = 1e6 / room.tick_rate;
  for (const [id, us] of [["median", second.tick_us.p50], ["tail", second.tail_us]]) {
    tile(id, micros(us), `${percent(us / budget)} of ${micros(budget)}`, us > budget);
  }
  const sent = second.down_bytes.reduce((sum, bytes) => sum + bytes, 0);
  tile("sent", bytesPerSecond(sent), `${count(second.snapshots)} snapshots/s`);
}
