// All that is shown over the arena. It is HTML, so that text is sharp and any script draws.

import type { Client, Event, Rules, Scene, Team } from "krait-client";
import { byId, setText, show } from "../dom.js";
import type { Viewport } from "../draw/viewport.js";
import { count } from "../format.js";
import { Chat } from "./chat.js";
import { DeathCard } from "./death-card.js";
import { showGame } from "./game.js";
import { KillFeed } from "./kill-feed.js";
import { Leaderboard } from "./leaderboard.js";
import { drawMinimap } from "./minimap.js";
import { NameTags } from "./name-tags.js";

/** Only the name tags must move with every frame. */
const PANEL_INTERVAL_MS = 100;

export class Hud {
  readonly #client: Client;
  readonly #teams: Team[];
  readonly #names: NameTags;
  readonly #feed: KillFeed;
  readonly #leaderboard: Leaderboard;
  readonly #chat: Chat;
  readonly #deathCard: DeathCard;
  #panelsAt = -Infinity;

  /** It leaves the page when `signal` aborts. */
  constructor(client: Client, teams: Team[], signal: AbortSignal) {
    [this.#client, this.#teams] = [client, teams];
    this.#names = new NameTags(signal);
    this.#feed = new KillFeed(signal);
    this.#leaderboard = new Leaderboard(client, signal);
    this.#chat = new Chat(client, signal);
    this.#deathCard = new DeathCard(client, signal);
    signal.addEventListener("abort", () => show(byId("hud"), false));
  }

  hear(event: Event, now: number): void {
    if (event.type === "chat") this.#chat.add(event);
    if ("death" in event) this.#feed.add(event.death, event.type !== "witnessed");
    this.#deathCard.hear(event, now);
    this.#panelsAt = -Infinity;
  }

  update(scene: Scene, view: Viewport, rules: Rules, killer: number | null, linkNotice: string, now: number): void {
    this.#names.update(scene, view, killer);
    if (now - this.#panelsAt < PANEL_INTERVAL_MS) return;
    this.#panelsAt = now;
    const { rank, snakes, kills } = scene.standings;
    const [isSpectator, own] = [this.#client.role === "spectator", scene.snakes.find((snake) => snake.own)];
    const isWatching = isSpectator || scene.held;
    show(byId("hud"), true);
    byId("hud").classList.toggle("watching", isWatching);
    show(byId("own"), own !== undefined);
    show(byId("boost"), own !== undefined);
    setText(byId("score"), count(scene.score));
    setText(byId("rank"), rank > 0 ? `#${count(rank)} of ${count(snakes)} · ${count(kills, "kill")}` : "Score");
    this.#leaderboard.update(scene, isWatching);
    this.#chat.update(scene);
    this.#deathCard.update(scene, now);
    setText(byId("notice"), linkNotice || this.#watchingNotice(scene, isSpectator));
    showGame(scene, own, this.#teams);
    drawMinimap(byId("minimap"), scene, view, rules.world);
  }

  #watchingNotice(scene: Scene, isSpectator: boolean): string {
    if (isSpectator) return "Watching. Pick a leader to follow.";
    return scene.held && !this.#deathCard.isShown ? "Watching until you can play. Pick a leader to follow." : "";
  }
}
