// One snake: its shadow or glow, its body and its eyes.

import type { Snake } from "krait-client";
import type { Painter } from "./painter.js";
import { WHITE, phase, skinOf } from "./skins.js";
import { type Bone, bonesOf } from "./spine.js";
import type { Viewport } from "./viewport.js";

/** How far the shadow and the boost's glow reach from the spine, in radii. `body.frag` fades them out by then. */
const HALO_RADII = 2.2;
/** The same for the body, whose head is a little wider than the rest. */
const BODY_RADII = 1.25;
const INK = 0x0a0a17;

type Look = Pick<Snake, "radius" | "heading" | "skin" | "boosting" | "ghost" | "piece">;

function channels(rgb: number): number[] {
  return [(rgb >> 16) / 255, ((rgb >> 8) & 255) / 255, (rgb & 255) / 255, 1];
}

/** `gaze` is the angle at which its eyes look. */
export function drawSnake(painter: Painter, view: Viewport, look: Look, spine: number[], gaze: number, now: number): void {
  const all = bonesOf(spine);
  const tail = all.at(-1);
  // From the tail on, so that a snake passes over its own body.
  const bones = all.filter((bone) => view.sees(bone.x, bone.y, bone.length + 2 * HALO_RADII * look.radius)).toReversed();
  if (!tail || bones.length === 0) return;
  const { base, accent, pattern } = skinOf(look.skin);
  const opacity = look.ghost ? 0.45 + 0.1 * Math.sin(phase(now, 3)) : 1;
  painter.use("body", {
    Base: channels(base),
    Accent: channels(accent),
    Build: [look.radius, tail.fromHead + tail.length, pattern, 1 / (view.scale * painter.ratio)],
    State: [opacity, Number(look.boosting), phase(now, 3), 0],
  });
  // The shader tells the two layers apart by their colour.
  for (const bone of bones) paint(painter, view, bone, HALO_RADII * look.radius, 0);
  for (const bone of bones) paint(painter, view, bone, BODY_RADII * look.radius, WHITE);
  if (!look.piece) drawEyes(painter, view.x(spine[0]), view.y(spine[1]), look.radius * view.scale, look.heading, gaze, opacity);
}

/** The quad that holds all within `reach` of the bone. */
function paint(painter: Painter, view: Viewport, bone: Bone, reach: number, layer: number): void {
  const { x, y, dx, dy, length, startLean, endLean } = bone;
  for (let corner = 0; corner < 4; corner++) {
    const across = corner < 2 ? -reach : reach;
    const start = startLean === null ? -reach : startLean * across;
    const end = length + (endLean === null ? reach : endLean * across);
    const along = corner === 1 || corner === 2 ? end : start;
    const pageX = view.x(x + dx * along - dy * across);
    const pageY = view.y(y + dy * along + dx * across);
    painter.vertex(pageX, pageY, along, across, layer, 1, startLean ?? 0, endLean ?? 0, length, bone.fromHead);
  }
}

function drawEyes(painter: Painter, x: number, y: number, radius: number, heading: number, gaze: number, opacity: number): void {
  const [cos, sin] = [Math.cos(heading), Math.sin(heading)];
  const look = Math.atan2(0.6 * sin + Math.sin(gaze), 0.6 * cos + Math.cos(gaze));
  for (const side of [-0.54, 0.54]) {
    const [eyeX, eyeY] = [x + (0.22 * cos - side * sin) * radius, y + (0.22 * sin + side * cos) * radius];
    const [pupilX, pupilY] = [eyeX + 0.17 * radius * Math.cos(look), eyeY + 0.17 * radius * Math.sin(look)];
    painter.disc(eyeX, eyeY, 0.52 * radius, INK, 0.55 * opacity);
    painter.disc(eyeX, eyeY, 0.45 * radius, WHITE, opacity);
    painter.disc(pupilX, pupilY, 0.26 * radius, INK, opacity);
    painter.disc(pupilX - 0.09 * radius, pupilY - 0.09 * radius, 0.08 * radius, WHITE, opacity);
  }
}
