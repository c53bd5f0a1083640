// Players: the search, the leaderboard, the latest deaths, and the one who is chosen, whom the map can follow.

import * as map from "./map.js";
import { fillTable } from "./tables.js";
import { byId, clock, count, element, link, micros, percent, setText, words } from "./text.js";

/** A link has the first quality whose limits it keeps. */
const QUALITIES = [
  { name: "good", rtt_us: 100_000, loss: 0.02 },
  { name: "fair", rtt_us: 250_000, loss: 0.08 },
  { name: "poor", rtt_us: Infinity, loss: Infinity },
];
const OBSTACLES = { wall: "the wall", boundary: "the boundary", game: "the game", own_body: "itself" };

/** Gives the server's answer to a query, or null. */
let ask = null;
/** `{ id, name, opener }`, with `found`, the server's last word on them, and `isInView` once the map has gone there. */
let chosen = null;
/** Where the leading bots are, by name. It is kept out of their rows, so that a row changes only when what it says does. */
let botHeads = new Map();

const isFollowing = () => byId("follow").ariaPressed === "true";
const setFollowing = (is) => (byId("follow").ariaPressed = String(is));
const playerLink = ({ id, name }) => link("player", name, { id, name });

function quality(connection) {
  if (!connection) return ["faint", "–"];
  const { name } = QUALITIES.find(({ rtt_us, loss }) => connection.rtt_us <= rtt_us && connection.loss <= loss);
  return [`link-${name}`, name];
}

function status({ player, seated, snake, link: connection }) {
  if (!seated) return "left";
  if (!connection) return "away";
  if (player.role === "spectator") return "watching";
  return snake ? "playing" : "dead";
}

/** The cells for what a death ran into, and where. */
function deathCells({ cause, killer, at }) {
  const obstacle = OBSTACLES[cause] ?? (killer ? element("bdi", "", killer) : words(cause));
  return [["text wraps", obstacle, cause === "head_on" && killer ? ", head on" : ""], link("", at.join(", "), { at })];
}

export function showLeaders(leaders) {
  const row = ({ id, name, score }, place) => [
    id ?? name,
    ["faint", place + 1],
    ["text", id === null ? link("", name, { bot: name }) : playerLink({ id, name })],
    ["faint", id === null ? "bot" : "player"],
    count(score),
  ];
  fillTable("leaders", leaders.map(row), "No snake is alive.");
  botHeads = new Map(leaders.filter(({ id }) => id === null).map(({ name, head }) => [name, head]));
}

export function showDeaths(deaths) {
  const row = (death) => [`${death.player.id} ${death.tick}`, ["text", clock(death.unix_ms / 1000)], ["text", playerLink(death.player)], ...deathCells(death)];
  fillTable("deaths", deaths.map(row), "None.");
}

/** An answer is dropped unless `isWanted` still holds when it comes. */
export async function refreshSearch(isWanted = () => true) {
  const typed = () => byId("query").value.trim();
  const query = typed();
  const answer = query ? await ask(query) : { matches: 0, players: [] };
  if (query !== typed() || !isWanted()) return;
  if (!answer) return setText("matches", "The server does not answer.");
  const { matches, players } = answer;
  const row = (found) => [
    found.player.id,
    ["text", playerLink(found.player)],
    ["faint", found.player.account ?? `#${found.player.id}`],
    status(found),
    quality(found.link),
  ];
  fillTable("found", players.map(row), "");
  byId("results").hidden = matches === 0;
  const some = matches > players.length ? `The first ${players.length} of ${count(matches)}.` : `${matches} found.`;
  setText("matches", query && (matches ? some : "Nobody with a seat or a recent death matches."));
}

export async function refreshChosen(isWanted = () => true) {
  const asked = chosen;
  const answer = asked && (await ask(`#${asked.id}`));
  if (!answer || chosen !== asked || !isWanted()) return;
  // A server that starts afresh gives the same ids to others.
  const found = answer.players.find(({ player }) => player.id === chosen.id && player.name === chosen.name);
  chosen.found = found ?? { player: chosen.found?.player ?? chosen, seated: false, deaths: chosen.found?.deaths ?? [] };
  showChosen();
}

function showChosen() {
  const { player, snake, link: connection, deaths } = chosen.found;
  const [className, word] = quality(connection);
  const facts = {
    status: status(chosen.found),
    score: snake ? count(snake.score) : "–",
    place: snake?.head.join(", ") ?? "–",
    account: player.account ?? "none",
    link: connection ? `${word}, ${connection.transport}` : "–",
    rtt: connection ? `${micros(connection.rtt_us)} ± ${micros(connection.jitter_us)}` : "–",
    loss: connection ? percent(connection.loss) : "–",
  };
  Object.entries(facts).forEach(([name, text]) => setText(`chosen-${name}`, text));
  byId("chosen-link").className = className;
  const row = (death) => [
    death.tick,
    ["text", clock(death.unix_ms / 1000), element("small", "", `tick ${death.tick}`)],
    ...deathCells(death),
    count(death.score),
  ];
  fillTable("chosen-deaths", deaths.map(row), "No recent death.");
  byId("chosen").ariaBusy = "false";

  map.mark({ name: player.name, head: snake?.head, deaths: deaths.map(({ at }) => at) });
  const place = snake?.head ?? deaths[0]?.at;
  if (!isFollowing() || !place) return;
  if (chosen.isInView) map.centre(place);
  else map.goTo(place);
  chosen.isInView = true;
}

const revealMap = () => byId("world").scrollIntoView({ block: "nearest" });

function choose(id, name, opener) {
  chosen = { id, name, opener };
  setText("chosen-name", name);
  setText("chosen-id", `#${id}`);
  Object.assign(byId("chosen"), { hidden: false, ariaBusy: "true" });
  setFollowing(true);
  byId("follow").focus();
  revealMap();
  refreshChosen();
}

function close() {
  (chosen.opener.isConnected ? chosen.opener : byId("query")).focus();
  chosen = null;
  byId("chosen").hidden = true;
  map.mark(null);
}

/** Sets the controls up. `search` takes a query, and gives the server's answer or null. */
export function start(search) {
  ask = search;
  let typing = null;
  byId("query").addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(() => refreshSearch(), 150);
  });
  byId("search").addEventListener("submit", async (event) => {
    event.preventDefault();
    await refreshSearch();
    byId("found").querySelector("button")?.focus();
  });
  addEventListener("click", ({ target }) => {
    const button = target.closest("button.link");
    if (!button) return;
    const { id, name, at, bot } = button.dataset;
    if (id) return choose(Number(id), name, button);
    setFollowing(false);
    map.goTo(at ? at.split(",").map(Number) : botHeads.get(bot));
    revealMap();
  });
  byId("follow").addEventListener("click", () => {
    setFollowing(!isFollowing());
    chosen.isInView = false;
    if (chosen.found) showChosen();
  });
  byId("close").addEventListener("click", close);
  byId("chosen").addEventListener("keydown", ({ key }) => key === "Escape" && close());
  map.canvas.addEventListener("pan", () => setFollowing(false));
}
