// From a snake's points to the bones that its body is painted on. A line is x and y in turn, from the head.

/** One straight piece. It meets its neighbours on the line that halves the angle, so none overlap or leave a gap. */
export interface Bone {
  /** The end that is nearer to the head, and the direction from there. */
  x: number;
  y: number;
  dx: number;
  dy: number;
  length: number;
  /** Along the spine, from the head to its start. */
  fromHead: number;
  /** How far each joint leans along the bone for each pixel across it. `null` at the head and the tail. */
  startLean: number | null;
  endLean: number | null;
}

/** A free snake's spine. Its nodes lie on whole pixels, which would show as a ripple in the highlight. */
export function smoothed(segments: Float32Array): number[] {
  const spine = Array.from(segments);
  const tail = spine.length - 2;
  // The tail can be very near the last segment, and the direction of so short a piece is only noise.
  if (Math.hypot(spine[tail] - spine[tail - 2], spine[tail + 1] - spine[tail - 1]) < 3) spine.splice(tail - 2, 2);
  for (let pass = 0; pass < 2; pass++) {
    const before = spine.slice();
    for (let at = 2; at < spine.length - 2; at++) spine[at] = (before[at - 2] + 2 * before[at] + before[at + 2]) / 4;
  }
  return spine;
}

/** A pivoting snake's spine: its two ends and every pivot, each exactly where it is. */
export function withCorners(body: Float32Array): number[] {
  const spine = [body[0], body[1]];
  for (let at = 2; at < body.length; at += 2) {
    const last = spine.length - 2;
    const [x, y] = [body[at] - spine[last], body[at + 1] - spine[last + 1]];
    if (Math.hypot(x, y) < 0.1) continue;
    const [lastX, lastY] = [spine[last] - spine[last - 2], spine[last + 1] - spine[last - 1]];
    const goesStraight = last > 0 && Math.abs(Math.atan2(lastX * y - lastY * x, lastX * x + lastY * y)) < 0.3;
    spine.splice(goesStraight ? last : last + 2, 2, body[at], body[at + 1]);
  }
  return spine;
}

export function bonesOf(spine: number[]): Bone[] {
  const bones: Bone[] = [];
  for (let at = 0; at + 3 < spine.length; at += 2) {
    const x = spine[at];
    const y = spine[at + 1];
    const length = Math.sqrt((spine[at + 2] - x) ** 2 + (spine[at + 3] - y) ** 2);
    if (length === 0) continue;
    const dx = (spine[at + 2] - x) / length;
    const dy = (spine[at + 3] - y) / length;
    const bone: Bone = { x, y, dx, dy, length, fromHead: 0, startLean: null, endLean: null };
    const last = bones.at(-1);
    if (last) {
      // The tangent of half the turn. No rule allows a turn past a right angle.
      bone.startLean = (last.dx * dy - last.dy * dx) / Math.max(1, 1 + last.dx * dx + last.dy * dy);
      last.endLean = -bone.startLean;
      bone.fromHead = last.fromHead + last.length;
    }
    bones.push(bone);
  }
  return bones;
}
