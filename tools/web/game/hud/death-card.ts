// What the player died of, and the one press that starts again.

import type { Client, Event, Scene } from "krait-client";
import { byId, setText, show } from "../dom.js";
import { clock, count, describeDeath } from "../format.js";

/** A key that was meant for the boost must not start a new life. */
const DEAF_MS = 500;
/** For one who must wait for the next round, the card then makes way for watching. */
const HELD_MS = 4000;

export class DeathCard {
  readonly #client: Client;
  readonly #card = byId("death");
  readonly #button = byId<HTMLButtonElement>("again");
  #spawnedAt = 0;
  #kills = 0;
  #best = 0;
  /** `null` while the player lives. */
  #diedAt: number | null = null;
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
    if (event.type === "spawned") [this.#spawnedAt, this.#kills, this.#diedAt, this.#hasAsked] = [now, 0, null, false];
    if (event.type === "killed") this.#kills++;
    if (event.type !== "died") return;
    [this.#diedAt, this.#hasAsked, this.#best] = [now, false, Math.max(this.#best, event.death.score)];
    const best = this.#best > event.death.score ? [`best ${count(this.#best)}`] : [];
    const facts = [count(event.death.score, "point"), count(this.#kills, "kill"), clock(now - this.#spawnedAt), ...best];
    byId("cause").replaceChildren(...describeDeath("You", event.death));
    setText(byId("summary"), facts.join(" · "));
  }

  update({ held }: Scene, now: number): void {
    show(this.#card, this.#diedAt !== null && !(held && now - this.#diedAt > HELD_MS));
    show(this.#button, !held);
    this.#button.disabled = this.#hasAsked;
    setText(this.#button, this.#hasAsked ? "Get ready…" : "Play again");
  }

  #press({ code, repeat, target }: KeyboardEvent): void {
    const isForUs = ["Enter", "NumpadEnter", "Space"].includes(code) && !repeat && target === document.body;
    if (isForUs && this.#diedAt !== null && performance.now() - this.#diedAt > DEAF_MS) this.#again();
  }

  #again(): void {
    this.#hasAsked = true;
    this.#client.respawn();
  }
}
