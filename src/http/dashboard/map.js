// Which square of the world the map shows, and how a mouse, fingers and the keys move it.

import { drawMap } from "./map-drawing.js";
import { byId, count, plural, setText } from "./text.js";

const LEAST_SIDE_PX = 1000;
/** The widest view that going to a place leaves. */
const CLOSE_SIDE_PX = 3000;
/** A touch that moves less than this, on the screen, is no drag. */
const DRAG_PX = 4;
/** In fifths of the view. */
const PAN_OF_KEY = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOM_OF_KEY = { "+": 2, "=": 2, "-": 0.5, Home: 0 };

/** It has the event `pan` when the reader moves it. */
export const canvas = byId("map");
let world = 0;
/** The square in view, in the world's pixels. The answer being shown may still be for an earlier one. */
let view = { x: 0, y: 0, side: 0 };
let shown = null;
let marks = null;

export function setWorld(side) {
  if (side !== world) [world, view, shown] = [side, { x: 0, y: 0, side }, null];
}

export const viewPath = () => `dashboard/map/${[view.x, view.y, view.side].map(Math.round).join("/")}`;

/** Whether the answer being shown has all that is in view. */
export function isCovered() {
  return shown && ["x", "y"].every((axis) => view[axis] > shown[axis] - 2 && view[axis] + view.side < shown[axis] + shown.side + 2);
}

export function show(latest) {
  shown = latest;
  draw();
}

/** `{ name, head, deaths }` of one player, or null. */
export function mark(player) {
  marks = player;
  draw();
}

export function centre([x, y], side = view.side) {
  look(x - side / 2, y - side / 2, side);
}

export const goTo = (place) => centre(place, Math.min(view.side, CLOSE_SIDE_PX));

export function draw() {
  // With all of the world in view there is nothing to drag, so a finger scrolls the page.
  canvas.classList.toggle("zoomed", view.side < world);
  if (!shown) return;
  drawMap(canvas, view, shown, marks, byId("density").ariaPressed === "true");
  const middle = [shown.x, shown.y].map((corner) => Math.round(corner + shown.side / 2)).join(", ");
  setText("map-note", `${plural(shown.heads, "snake")} in ${count(shown.side)} px${shown.side < world ? ` around ${middle}` : ""}`);
}

function look(x, y, side) {
  const inside = (value) => Math.max(0, Math.min(value, world - side));
  view = { x: inside(x), y: inside(y), side };
  draw();
}

/** The point `across` and `down` the view, each from 0 to 1, stays where it is. */
function zoom(factor, across = 0.5, down = 0.5) {
  const side = Math.min(world, Math.max(LEAST_SIDE_PX, view.side / factor));
  look(view.x + (view.side - side) * across, view.y + (view.side - side) * down, side);
}

/** In shares of the view. */
function pan(across, down) {
  canvas.dispatchEvent(new Event("pan"));
  look(view.x + across * view.side, view.y + down * view.side, view.side);
}

/** Where each pointer that is down was last, as shares of the view. */
const pointers = new Map();
const placeOf = ({ offsetX, offsetY }) => [offsetX / canvas.clientWidth, offsetY / canvas.clientWidth];
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

canvas.addEventListener("pointerdown", (event) => {
  canvas.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, placeOf(event));
});
for (const type of ["pointerup", "pointercancel"]) canvas.addEventListener(type, ({ pointerId }) => pointers.delete(pointerId));
canvas.addEventListener("pointermove", (event) => {
  const [was, is] = [pointers.get(event.pointerId), placeOf(event)];
  if (!was || distance(was, is) * canvas.clientWidth < DRAG_PX) return;
  pointers.set(event.pointerId, is);
  const other = [...pointers.values()].find((place) => place !== is);
  if (other) zoom(distance(is, other) / distance(was, other) || 1, ...other);
  else if (view.side < world) pan(was[0] - is[0], was[1] - is[1]);
});
canvas.addEventListener("wheel", (event) => {
  if (event.deltaY >= 0 && view.side === world) return;
  event.preventDefault();
  zoom(event.deltaY < 0 ? 1.25 : 0.8, ...placeOf(event));
});
canvas.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key in PAN_OF_KEY) pan(...PAN_OF_KEY[event.key].map((fifths) => fifths / 5));
  else if (event.key in ZOOM_OF_KEY) zoom(ZOOM_OF_KEY[event.key]);
  else return;
  event.preventDefault();
});
byId("zoom-in").addEventListener("click", () => zoom(2));
byId("zoom-out").addEventListener("click", () => zoom(0.5));
byId("density").addEventListener("click", ({ target }) => {
  target.ariaPressed = String(target.ariaPressed !== "true");
  draw();
});
