// The floor, the walls and a game's boundary, which one shader paints over the whole page.

import type { Circle } from "krait-client";
import type { Painter } from "./painter.js";
import type { Viewport } from "./viewport.js";

/** After this, `floor.frag` repeats itself. */
const PERIOD = { x: 96 * 16, y: 96 * 8 * Math.sqrt(3) };

export function drawFloor(painter: Painter, view: Viewport, world: number, boundary: Circle | null): void {
  // The shader gets only small numbers: in a large world, whole coordinates would be too coarse.
  const { x, y } = view.camera;
  painter.use("floor", {
    Camera: [x % PERIOD.x, y % PERIOD.y],
    Walls: [-x, -y, world - x, world - y],
    Boundary: boundary ? [boundary.centre.x - x, boundary.centre.y - y, boundary.radius, 1] : [0, 0, 0, 0],
    Reach: [view.reach.x, view.reach.y],
    Pixel: 1 / (view.scale * painter.ratio),
  });
  for (const [u, v] of [[0, 0], [1, 0], [1, 1], [0, 1]]) painter.vertex(u * painter.width, v * painter.height, u, v, 0, 1, 0, 0, 0, 0);
}
