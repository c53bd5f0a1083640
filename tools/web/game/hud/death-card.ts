// What the player died of, and the one press that starts again.

import type { Client, Event, Scene } from "krait-client";
import { byId, setText, show } from "../dom.js";
import { clock, count, describeDeath } from "../format.js";

/** A key that was meant for the boost must not start a new life. */
const DEAF_MS = 500;
/** For one who must wait for the next round, the card then makes way for watching. */
const HELD_MS = 4000;
/** A player who has had no snake for this long has died, even if the news was lost among a hidden tab's events. */
const UNANNOUNCED_MS = 1000;

export class DeathCard {
  readonly #client: Client;
  readonly #card = byId("death");
  readonly #button = byId<HTMLButtonElement>("again");
  #spawnedAt = 0;
  /** When the player last had a snake, or was waiting for the game to give one. */
  #aliveAt = Infinity;
  #kills = 0;
  #best = 0;
  /** `null` while the player lives. */
  #death: { at: number; victim: number | null } | null = null;
  #hasAsked = false;

  constructor(client: Client, signal: AbortSignal) {
    this.#client = client;
    this.#button.addEventListener("click", () => this.#again(), { signal });
    addEventListener("keydown", (event) => this.#press(event), { signal });
    signal.addEventListener("abort", () => show(this.#card, false));
  }

  get isShown(): boolean {
    return !this.#card.hidden;
  }

  hear(event: Event, now: number): void {
    if (event.type === "spawned") [this.#spawnedAt, this.#aliveAt, this.#kills] = [now, now, 0];
    if (event.type === "killed") this.#kills++;
    if (event.type !== "died") return;
    const { score, victim } = event.death;
    this.#best = Math.max(this.#best, score);
    const best = this.#best > score ? [`best ${count(this.#best)}`] : [];
    const lived = Number.isFinite(this.#aliveAt) ? [clock(this.#aliveAt - this.#spawnedAt)] : [];
    this.#open(describeDeath("You", event.death), [count(score, "point"), count(this.#kills, "kill"), ...lived, ...best], victim.id, now);
  }

  #open(cause: (Node | string)[], facts: string[], victim: number | null, at: number): void {
    [this.#death, this.#hasAsked] = [{ at, victim }, false];
    byId("cause").replaceChildren(...cause);
    setText(byId("summary"), facts.join(" · "));
  }

  update({ snakes, held, respawnInMs, score }: Scene, now: number): void {
    const own = snakes.find((snake) => snake.own);
    if (own && own.who.id !== this.#death?.victim) this.#death = null;
    if (own || held || respawnInMs === null || this.#aliveAt === Infinity) this.#aliveAt = now;
    if (!this.#death && now - this.#aliveAt > UNANNOUNCED_MS) this.#open(["Your snake has died"], [count(score, "point")], null, now);
    show(this.#card, this.#death !== null && !(held && now - this.#death.at > HELD_MS));
    show(this.#button, !held);
    this.#button.disabled = this.#hasAsked;
    setText(this.#button, this.#hasAsked ? "Get ready…" : "Play again");
  }

  #press({ code, repeat, target }: KeyboardEvent): void {
    const isElsewhere = target instanceof Element && target.closest("#chat, #corner") !== null;
    const isForUs = ["Enter", "NumpadEnter", "Space"].includes(code) && !repeat && !isElsewhere;
    if (isForUs && this.#death && performance.now() - this.#death.at > DEAF_MS) this.#again();
  }

  #again(): void {
    this.#hasAsked = true;
    this.#client.respawn();
  }
}
