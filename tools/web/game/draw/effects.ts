// What a game adds to the arena: a zone, effects on snakes, and pellets of its own kinds.

import type { Circle, Effect, Rules, Snake } from "krait-client";
import type { Painter } from "./painter.js";
import { phase } from "./skins.js";
import type { Viewport } from "./viewport.js";

export const ZONE = 0x5cf2a8;
const [SPEED, SLOW, SHIELD, MAGNET] = [0xffe04d, 0x828282, 0x80e3ff, 0xc799ff];
/** By kind, from 1. Kinds of one colour differ in their number of pips. */
const KIND_COLOURS = [SPEED, SHIELD, MAGNET, 0x00e430, 0xff6dc2];
/** An effect blinks for this long before it ends. */
const WARNING_MS = 1500;

export function drawZone(painter: Painter, view: Viewport, { centre, radius }: Circle): void {
  const [x, y, dots] = [view.x(centre.x), view.y(centre.y), Math.min(Math.max(Math.round(radius / 4), 16), 2000)];
  painter.disc(x, y, radius * view.scale, ZONE, 0.1);
  painter.dottedRing(x, y, radius * view.scale, dots, 4 * view.scale, 0, ZONE);
}

/** Draw it before the snake. */
export function drawEffects(painter: Painter, view: Viewport, snake: Snake, rules: Rules, now: number): void {
  const { speed, shield, magnet, segments, head } = snake;
  const opacity = (effect: Effect): number => (effect.leftMs < WARNING_MS ? 0.55 + 0.45 * Math.sin(phase(now, 4)) : 1);
  const [radius, margin] = [snake.radius * view.scale, 3 * snake.radius];
  if (speed) {
    const colour = speed.amount < 100 ? SLOW : SPEED;
    view.eachSeen(segments, margin, (x, y) => painter.glow(x, y, 2.8 * radius, colour, 0.25 * opacity(speed)));
  }
  if (shield) view.eachSeen(segments, margin, (x, y) => painter.disc(x, y, radius + 6 * view.scale, SHIELD, 0.22 * opacity(shield)));
  if (magnet && !snake.piece && magnet.amount !== rules.magnet_radii) {
    const [x, y] = [view.x(head.x), view.y(head.y)];
    painter.dottedRing(x, y, radius * magnet.amount, 48, 2.5 * view.scale, phase(now, 0.05), MAGNET, 0.6 * opacity(magnet));
  }
}

export function drawPelletOfKind(painter: Painter, x: number, y: number, radius: number, kind: number, now: number): void {
  const colour = KIND_COLOURS[(kind - 1) % KIND_COLOURS.length];
  const pips = 1 + ((kind - 1) % 3);
  painter.glow(x, y, 3.5 * radius, colour, 0.7);
  painter.dottedRing(x, y, 1.5 * radius, 8, 0.13 * radius, phase(now, 0.2), colour);
  painter.disc(x, y, radius, colour);
  painter.dottedRing(x, y, pips > 1 ? 0.42 * radius : 0, pips, 0.24 * radius, -Math.PI / 2, 0, 0.8);
}
