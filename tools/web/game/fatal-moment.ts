// The moment of the player's death, held still so that they can see what they hit.

import type { Death, Point, Scene, Snake } from "krait-client";
import type { Marks } from "./draw/arena.js";

/** How long the picture stands, and then how long the camera takes to join the live one. */
const HOLD_MS = 1200;
const GLIDE_MS = 400;
/** A head is drawn on until the news comes. That is within this many points of its body on any playable link. */
const OVERRUN_POINTS = 60;

export class FatalMoment {
  readonly #still: Scene;
  readonly #at: number;
  readonly #marks: Marks;

  private constructor(still: Scene, at: number, marks: Marks) {
    [this.#still, this.#at, this.#marks] = [still, at, marks];
  }

  /** `before` is the last scene that had the victim, and `after` the first without it. */
  static of(death: Death, before: Scene, after: Scene, now: number): FatalMoment | null {
    const whole = (scene: Scene, id?: number): Snake | undefined => scene.snakes.find((snake) => snake.who.id === id && !snake.piece);
    const [victim, killer] = [whole(before, death.victim.id), whole(before, death.killer?.id)];
    // After a time in a hidden tab, the last scene is of another place.
    if (!victim || !death.impact || !passes(victim, death.impact.head)) return null;
    const { head, contact } = death.impact;
    const snakes = before.snakes.map((snake) => {
      if (snake === victim) return { ...stoppedAt(victim, head), own: false };
      if (snake !== killer) return snake;
      // The later scene has the killer's real way past that place, unless its tail has gone by.
      const later = whole(after, killer.who.id);
      const real = later && passes(later, contact) ? later : killer;
      const reach = real.radius / victim.radius;
      const itsHead = { x: contact.x + (contact.x - head.x) * reach, y: contact.y + (contact.y - head.y) * reach };
      return death.cause === "head_on" ? stoppedAt(real, itsHead) : real;
    });
    return new FatalMoment({ ...before, snakes, camera: head }, now, { killer: death.killer?.id ?? null, contact });
  }

  /** The still picture in place of a live scene, or later that scene with its camera eased in. */
  show(live: Scene, now: number): Scene {
    const { snakes, pellets, camera, viewWidth, viewHeight } = this.#still;
    const pastHold = now - this.#at - HOLD_MS;
    if (pastHold < 0) return { ...live, snakes, pellets, camera, viewWidth, viewHeight };
    const share = Math.max(0, 1 - pastHold / GLIDE_MS) ** 2;
    const { x, y } = live.camera;
    return { ...live, camera: { x: x + (camera.x - x) * share, y: y + (camera.y - y) * share } };
  }

  marks(now: number): Marks {
    return now < this.#at + HOLD_MS ? this.#marks : { ...this.#marks, contact: null };
  }
}

/** The index of the point, among the first `count`, that is nearest to `place`, and its distance. */
function nearest(line: Float32Array, count: number, place: Point): [number, number] {
  let best: [number, number] = [0, Infinity];
  for (let index = 0; index < count; index++) {
    const distance = Math.hypot(line[2 * index] - place.x, line[2 * index + 1] - place.y);
    if (distance < best[1]) best = [index, distance];
  }
  return best;
}

function passes({ segments, radius }: Snake, place: Point): boolean {
  return nearest(segments, segments.length / 2, place)[1] < 4 * radius;
}

/** Without what it has been drawn to cover since its head was at `head`. */
function stoppedAt(snake: Snake, head: Point): Snake {
  const [body, segments] = [snake.body, snake.segments].map((line) => {
    const [index] = nearest(line, Math.min(OVERRUN_POINTS, line.length / 2 - 2), head);
    return Float32Array.of(head.x, head.y, ...line.subarray(2 * index + 2));
  });
  return { ...snake, head, body, segments, heading: Math.atan2(head.y - segments[3], head.x - segments[2]) };
}
