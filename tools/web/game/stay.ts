// One stay in the room, from asking to join until the client closes.

import type { Client, Death, Event, Scene, Team } from "krait-client";
import { Controls } from "./controls.js";
import { byId } from "./dom.js";
import { Arena } from "./draw/arena.js";
import type { Painter } from "./draw/painter.js";
import { Viewport } from "./draw/viewport.js";
import { FatalMoment } from "./fatal-moment.js";
import { Hud } from "./hud/hud.js";

/** Without a snapshot for this long, the player is told that the link is down. */
const SILENCE_MS = 1500;

export interface StayEvents {
  /** In each frame with a seat. */
  joined(): void;
  /** `problem` is `null` if the player chose to leave. */
  ended(problem: string | null): void;
}

export class Stay {
  /** Removes every listener of this stay's. */
  readonly #listeners = new AbortController();
  readonly #arena = new Arena();
  readonly #client: Client;
  readonly #events: StayEvents;
  readonly #controls: Controls;
  readonly #hud: Hud;
  #scene: Scene | null = null;
  /** The player's death, from the news of it until a scene lacks their snake; then its picture. */
  #dying: Death | null = null;
  #fatalMoment: FatalMoment | null = null;
  #lastSnapshot = { count: 0, at: 0 };
  /** From the news of a restart until the first snapshot after it. */
  #isRestarting = false;

  constructor(client: Client, teams: Team[], events: StayEvents) {
    const { signal } = this.#listeners;
    [this.#client, this.#events] = [client, events];
    this.#controls = new Controls(client, byId("arena"), byId("boost"), signal);
    this.#hud = new Hud(client, teams, signal);
    byId("leave").addEventListener("click", () => this.leave(), { signal });
  }

  leave(): void {
    this.#client.leave();
  }

  update(now: number): void {
    for (const event of this.#client.events()) this.#hear(event, now);
    if (this.#client.status === "joined") this.#events.joined();
    const [before, scene] = [this.#scene, this.#client.scene(now)];
    const own = scene.snakes.find((snake) => snake.own);
    if (this.#dying && !own) {
      this.#fatalMoment = before && FatalMoment.of(this.#dying, before, scene, now);
      this.#dying = null;
    }
    this.#controls.update(own);
    this.#scene = scene.viewWidth > 0 ? scene : before;
    const count = this.#client.stats().snapshots;
    if (count === this.#lastSnapshot.count) return;
    this.#lastSnapshot = { count, at: now };
    this.#isRestarting &&= this.#client.status !== "joined";
  }

  #hear(event: Event, now: number): void {
    this.#hud.hear(event, now);
    if (event.type === "spawned") this.#dying = this.#fatalMoment = null;
    if (event.type === "died") this.#dying = event.death;
    if (event.type === "reconnecting") this.#isRestarting = event.reason === "restarting";
    if (event.type === "disconnected") {
      this.#listeners.abort();
      this.#events.ended(event.reason === "left" ? null : `${event.text}.`);
    }
  }

  /** Tells whether there was a scene to draw. */
  draw(painter: Painter, now: number): boolean {
    const rules = this.#client.rules;
    if (!this.#scene || !rules) return false;
    const scene = this.#fatalMoment?.show(this.#scene, now) ?? this.#scene;
    const marks = this.#fatalMoment?.marks(now) ?? { killer: null, contact: null };
    const view = Viewport.fitting(painter, scene, rules);
    this.#arena.draw(painter, view, scene, rules, marks, now);
    this.#hud.update(scene, view, rules, marks.killer, this.#linkNotice(now), now);
    return true;
  }

  #linkNotice(now: number): string {
    if (this.#isRestarting) return "The room is restarting. Your snake is safe…";
    return now - this.#lastSnapshot.at > SILENCE_MS ? "The connection is lost. Trying again…" : "";
  }
}
