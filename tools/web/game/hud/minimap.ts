// The whole world: where the snakes are, the player's view, and a game's circles.

import type { Circle, Scene } from "krait-client";
import { cssColour } from "../dom.js";
import { ZONE } from "../draw/effects.js";
import type { Viewport } from "../draw/viewport.js";

export function drawMinimap(canvas: HTMLCanvasElement, { minimap, game }: Scene, view: Viewport, world: number): void {
  const [pen, side] = [canvas.getContext("2d"), Math.round(canvas.clientWidth * devicePixelRatio)];
  if (!pen) return;
  if (canvas.width !== side) canvas.width = canvas.height = side;
  const [squares, scale] = [Math.sqrt(minimap.length), side / world];
  const edge = (index: number): number => Math.round((index * side) / squares);
  pen.clearRect(0, 0, side, side);
  pen.fillStyle = "#5ac8fa5c";
  pen.beginPath();
  for (let square = minimap.indexOf(1); square >= 0; square = minimap.indexOf(1, square + 1)) {
    const [column, row] = [square % squares, Math.floor(square / squares)];
    pen.rect(edge(column), edge(row), edge(column + 1) - edge(column), edge(row + 1) - edge(row));
  }
  pen.fill();

  const { camera, reach } = view;
  pen.fillStyle = "#ffffff2e";
  pen.fillRect((camera.x - reach.x) * scale, (camera.y - reach.y) * scale, 2 * reach.x * scale, 2 * reach.y * scale);
  const ring = (circle: Circle | null, colour: string, width: number): void => {
    if (!circle) return;
    [pen.strokeStyle, pen.lineWidth] = [colour, width * devicePixelRatio];
    pen.beginPath();
    pen.arc(circle.centre.x * scale, circle.centre.y * scale, Math.max(circle.radius * scale, devicePixelRatio), 0, 2 * Math.PI);
    pen.stroke();
  };
  ring(game.zone, cssColour(ZONE), 2);
  ring(game.boundaryGoal, "#ffffff80", 1);
  ring(game.boundary, "#ff5a6e", 2);
  ring({ centre: camera, radius: 0 }, "#ffc928", 4);
}
