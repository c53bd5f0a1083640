// A scene, from the floor up.

import type { Pellets, Point, Rules, Scene, Snake } from "krait-client";
import { drawEffects, drawPelletOfKind, drawZone } from "./effects.js";
import { drawFloor } from "./floor.js";
import type { Painter } from "./painter.js";
import { WHITE, pelletColour, phase } from "./skins.js";
import { drawSnake } from "./snake.js";
import { Sparks } from "./sparks.js";
import { smoothed, withCorners } from "./spine.js";
import type { Viewport } from "./viewport.js";

const KILLER = 0xff3350;
const FLASH = 0xfdf900;
/** A snake looks at the nearest pellet within this. */
const GAZE_PX = 260;
/** A game's own pellets are drawn larger than they are to eat, so that they stand out. */
const KIND_RADIUS = 16;

/** What is pointed out after the player's death. */
export interface Marks {
  killer: number | null;
  contact: Point | null;
}

export class Arena {
  readonly #sparks = new Sparks();

  draw(painter: Painter, view: Viewport, scene: Scene, rules: Rules, marks: Marks, now: number): void {
    drawFloor(painter, view, rules.world, scene.game.boundary);
    if (scene.game.zone) drawZone(painter, view, scene.game.zone);
    drawPellets(painter, view, scene.pellets, now);
    for (const killer of scene.snakes.filter((snake) => snake.who.id === marks.killer)) outline(painter, view, killer);
    for (const snake of scene.snakes) {
      const spine = rules.steering === "pivot" ? withCorners(snake.body) : smoothed(snake.segments);
      drawEffects(painter, view, snake, rules, now);
      drawSnake(painter, view, snake, spine, gaze(snake, scene.pellets), now);
    }
    this.#sparks.draw(painter, view, scene, now);
    if (marks.contact) {
      const [x, y] = [view.x(marks.contact.x), view.y(marks.contact.y)];
      painter.glow(x, y, (40 + 8 * Math.sin(phase(now, 4))) * view.scale, FLASH, 0.8);
      painter.disc(x, y, 6 * view.scale, WHITE);
    }
  }
}

function drawPellets(painter: Painter, view: Viewport, pellets: Pellets, now: number): void {
  const { count, positions, ids, radii, kinds, swallowed } = pellets;
  const beat = phase(now, 0.6);
  for (let index = 0; index < count; index++) {
    if (!view.sees(positions[2 * index], positions[2 * index + 1], 80)) continue;
    const x = view.x(positions[2 * index]);
    const y = view.y(positions[2 * index + 1]);
    const scale = view.scale * (1 - 0.7 * Math.max(0, swallowed[index]));
    if (kinds[index] > 0) {
      drawPelletOfKind(painter, x, y, Math.max(radii[index], KIND_RADIUS) * scale, kinds[index], now);
      continue;
    }
    const colour = pelletColour(ids[index]);
    const pulse = Math.sin(beat + ids[index]);
    const radius = (radii[index] + 1) * scale;
    painter.glow(x, y, radius * (2.6 + 0.3 * pulse) + 16 * scale, colour, 0.75 + 0.15 * pulse);
    painter.disc(x, y, radius, colour);
    painter.glow(x - 0.15 * radius, y - 0.15 * radius, 1.2 * radius, WHITE, 0.75);
  }
}

/** Draw it before the snake, which covers all but the rim. */
function outline(painter: Painter, view: Viewport, { segments, radius }: Snake): void {
  view.eachSeen(segments, 3 * radius, (x, y) => {
    painter.glow(x, y, 3 * radius * view.scale, KILLER, 0.3);
    painter.disc(x, y, (radius + 7) * view.scale, KILLER);
  });
}

function gaze({ head, heading }: Snake, { positions }: Pellets): number {
  let [nearest, least] = [-1, GAZE_PX ** 2];
  for (let at = 0; at < positions.length; at += 2) {
    const squared = (positions[at] - head.x) ** 2 + (positions[at + 1] - head.y) ** 2;
    if (squared < least) [nearest, least] = [at, squared];
  }
  return nearest < 0 ? heading : Math.atan2(positions[nearest + 1] - head.y, positions[nearest] - head.x);
}
