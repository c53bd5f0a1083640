// The sparks that a snake bursts into when it dies.

import type { Scene } from "krait-client";
import type { Painter } from "./painter.js";
import { skinOf } from "./skins.js";
import type { Viewport } from "./viewport.js";

const LIFETIME_MS = 700;
const MAX_SPARKS = 2000;
const FLIGHT_PX = 70;
/** A camera that moves further in one frame has cut to another place, where the same snakes are not to be seen. */
const CUT_PX = 150;

interface Spark {
  x: number;
  y: number;
  angle: number;
  flight: number;
  radius: number;
  colour: number;
  born: number;
}

export class Sparks {
  #last: Scene | null = null;
  #sparks: Spark[] = [];

  draw(painter: Painter, view: Viewport, scene: Scene, now: number): void {
    this.#sparks = this.#sparks.filter((spark) => now - spark.born < LIFETIME_MS);
    this.#watch(view, scene, now);
    for (const spark of this.#sparks) {
      const left = 1 - (now - spark.born) / LIFETIME_MS;
      const [flown, radius] = [spark.flight * (1 - left ** 3), spark.radius * view.scale * left];
      const [x, y] = [view.x(spark.x + flown * Math.cos(spark.angle)), view.y(spark.y + flown * Math.sin(spark.angle))];
      painter.glow(x, y, 3.5 * radius, spark.colour, 0.3 * left);
      painter.disc(x, y, 0.7 * radius * left, spark.colour, left);
    }
  }

  /** A snake that vanishes in plain view has died. The news can come earlier, so this times the burst better. */
  #watch(view: Viewport, scene: Scene, now: number): void {
    const last = this.#last;
    this.#last = scene;
    if (!last || Math.hypot(scene.camera.x - last.camera.x, scene.camera.y - last.camera.y) > CUT_PX) return;
    const present = new Set(scene.snakes.map((snake) => snake.who.id));
    for (const { segments, radius, skin } of last.snakes.filter((snake) => !present.has(snake.who.id))) {
      const { base, accent } = skinOf(skin);
      for (let at = 0; at < segments.length && this.#sparks.length < MAX_SPARKS; at += 2) {
        const [x, y, colour] = [segments[at], segments[at + 1], Math.random() < 0.25 ? accent : base];
        const [angle, flight] = [2 * Math.PI * Math.random(), FLIGHT_PX * Math.random()];
        if (view.sees(x, y, 0)) this.#sparks.push({ x, y, angle, flight, radius, colour, born: now });
      }
    }
  }
}
