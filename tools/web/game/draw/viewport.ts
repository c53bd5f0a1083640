// Which part of the world the page shows.

import type { Point, Rules, Scene } from "krait-client";
import type { Painter } from "./painter.js";

export class Viewport {
  readonly camera: Point;
  /** CSS pixels to a world pixel. */
  readonly scale: number;
  /** Half the width and height of what is seen, in world pixels. */
  readonly reach: Point;

  constructor({ width, height }: Painter, camera: Point, scale: number) {
    [this.camera, this.scale] = [camera, scale];
    this.reach = { x: width / 2 / scale, y: height / 2 / scale };
  }

  /**
   * Fills the page from within the view that the room grants, so that no shape of window sees further. An upright
   * phone would see only a strip of that, so it also gets half of the margin that the room sends above and below.
   */
  static fitting(painter: Painter, { camera, viewWidth, viewHeight }: Scene, rules: Rules): Viewport {
    const height = viewHeight + (painter.height > painter.width ? rules.view_margin : 0);
    return new Viewport(painter, camera, Math.max(painter.width / viewWidth, painter.height / height));
  }

  /** From the world to the page. */
  x(worldX: number): number {
    return (worldX - this.camera.x + this.reach.x) * this.scale;
  }

  y(worldY: number): number {
    return (worldY - this.camera.y + this.reach.y) * this.scale;
  }

  /** Whether anything within `margin` world pixels of a place is on the page. */
  sees(x: number, y: number, margin: number): boolean {
    return Math.abs(x - this.camera.x) <= this.reach.x + margin && Math.abs(y - this.camera.y) <= this.reach.y + margin;
  }

  /** Calls `visit` with the page's x and y for each point of `line` that is seen. */
  eachSeen(line: Float32Array, margin: number, visit: (x: number, y: number) => void): void {
    for (let at = 0; at < line.length; at += 2) {
      if (this.sees(line[at], line[at + 1], margin)) visit(this.x(line[at]), this.y(line[at + 1]));
    }
  }
}
