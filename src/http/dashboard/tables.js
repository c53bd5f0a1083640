// Tables that refresh without losing the keyboard's place, and those about the server itself.

import { COLORS } from "./canvas.js";
import { INCIDENT_COLORS } from "./chart.js";
import { UNITS, byId, clock, count, duration, element, entry, micros, plural, swatch, words } from "./text.js";

/**
 * Fills a table's body. A row is `[key, ...cells]`, and a cell is its content or `[className, ...content]`.
 * The focus stays with its row's key. If that row is gone, it goes to the one in its place, or else to the table.
 */
export function fillTable(id, rows, whenEmpty) {
  const [body, focused] = [byId(id), document.activeElement];
  const place = body.contains(focused) && { row: focused.closest("tr"), column: focused.closest("td").cellIndex };
  const number = place && place.row.sectionRowIndex;
  const shown = new Map([...body.rows].map((row) => [row.dataset.key, row]));
  const wanted = (rows.length ? rows : [["none", ["text faint empty", whenEmpty]]]).map(([key, ...cells]) => {
    const row = shown.get(String(key)) ?? element("tr", "");
    row.dataset.key = key;
    cells.forEach((value, column) => {
      const [cell, old] = [Array.isArray(value) ? element("td", ...value) : element("td", "", value), row.cells[column]];
      if (!rows.length) cell.colSpan = body.parentNode.tHead.rows[0].cells.length;
      if (!old) row.append(cell);
      else if (!old.isEqualNode(cell)) old.replaceWith(cell);
    });
    return row;
  });
  shown.forEach((row) => wanted.includes(row) || row.remove());
  wanted.forEach((row, n) => body.rows[n] === row || body.insertBefore(row, body.rows[n] ?? null));
  if (!place || document.activeElement === focused) return;
  const row = place.row.isConnected ? place.row : wanted[Math.min(number, wanted.length - 1)];
  body.parentNode.tabIndex = -1;
  (row.cells[place.column]?.querySelector("button") ?? body.parentNode).focus({ preventScroll: true });
}

export const lasted = ({ from, to }) => (to - from < 120 ? micros((to - from) * 1e6) : duration(to - from));

/** Where a stall's time went, the largest part first. */
export function causesOf({ played_ticks, total_us, working_us, waiting_us }, { tick_rate }) {
  // Even a room that is well sleeps for up to a tick's time after each tick.
  const rest = total_us - working_us - (waiting_us ?? 0) - (played_ticks * 1e6) / tick_rate;
  const causes = [
    { name: "working", us: working_us },
    { name: "waiting for a CPU", us: waiting_us ?? 0 },
    { name: waiting_us === null ? "not running" : "stopped", us: rest },
  ];
  return causes.sort((a, b) => b.us - a.us).filter(({ us }, n) => n === 0 || us >= total_us / 100);
}

function incidentRow(incident, room) {
  const { kind, from, count: stalls, dropped_ticks, ticks, worst } = incident;
  const row = (name, length, lost, detail) =>
    [`${kind} ${from}`, ["text", clock(from)], ["text", swatch(INCIDENT_COLORS[kind]), name], length, lost, ["text detail", detail]];
  if (kind === "restart") return row("Restart", "", "", "a new run began");
  if (kind === "shedding") {
    const detail = worst === "busy" ? "thinned snapshots and refused joins" : "thinned snapshots";
    return row("Shedding", lasted(incident), `${count(ticks)} thinned`, detail);
  }
  const causes = causesOf(incident, room).map(({ name, us }) => `${name} ${micros(us)}`);
  return row(stalls > 1 ? plural(stalls, "stall") : "Stall", lasted(incident), `${count(dropped_ticks)} dropped`, causes.join(", "));
}

let history = null;
/** The slow tick whose phases are written out under the table, for as long as it is in it. */
let chosenTick = null;

function showPhases() {
  const { tick, phases_us } = history.slowest.find(({ tick }) => tick === chosenTick) ?? history.slowest[0] ?? {};
  const phases = phases_us?.map((us, n) => entry([COLORS[n], history.phases[n], UNITS.micros.exact(us)]));
  byId("slow-phases").replaceChildren(...(phases ? [element("strong", "", `Tick ${count(tick)}`), ...phases] : []));
}

function slowRow(tick, room, start) {
  const parts = tick.phases_us.map((us, n) => {
    const part = swatch(COLORS[n]);
    part.style.width = `${(100 * us) / history.slowest[0].total_us}%`;
    return part;
  });
  const longest = tick.phases_us.indexOf(Math.max(...tick.phases_us));
  return [
    tick.tick,
    ["text", clock(start + tick.at_s)],
    [tick.total_us > 1e6 / room.tick_rate ? "over" : "", micros(tick.total_us)],
    tick.waiting_us === null ? "–" : micros(tick.waiting_us),
    Object.assign(element("button", "phases", ...parts), { ariaLabel: `Phases of tick ${tick.tick}` }),
    ["text", `${history.phases[longest]} ${micros(tick.phases_us[longest])}`],
    ...[tick.players, tick.snakes, tick.deaths, tick.joins, tick.datagrams, tick.snapshots].map(count),
  ];
}

export function showTables(live, { incidents, start }) {
  const { room, rejected, kernel_drops } = live;
  history = live.history;
  fillTable("incidents", incidents.map((incident) => incidentRow(incident, room)).reverse(), "None since the start.");
  fillTable("slowest", history.slowest.map((tick) => slowRow(tick, room, start)), "No ticks yet.");
  showPhases();
  const reasons = [...rejected, ["dropped by the kernel", kernel_drops]].filter(([, many]) => many).sort((a, b) => b[1] - a[1]);
  fillTable("rejected", reasons.map(([reason, many]) => [reason, ["text", words(reason)], count(many)]), "None.");
}

for (const type of ["pointerover", "focusin"]) {
  byId("slowest").addEventListener(type, ({ target }) => {
    chosenTick = Number(target.closest("tr")?.dataset.key);
    showPhases();
  });
}
