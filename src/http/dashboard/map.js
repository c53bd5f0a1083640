// The live map: bodies while they are few enough to tell apart, and the density of heads beyond that.

import { label, roundUp, stroke, surface } from "./charts.js";
import { count } from "./text.js";

const PLAYER = "#f2c23e";
const ZONE = "#5cf2a8";
const BOUNDARY = "#ff5a6e";
/** Speed, shield and magnet. */
const EFFECTS = ["#ffe14d", "#7fe3ff", "#c79bff"];
const LEAST_SIDE_PX = 1000;
/** From empty to the busiest cells. */
const HEAT = [[11, 14, 20], [30, 42, 98], [36, 104, 160], [46, 178, 166], [214, 245, 190]];

const canvas = document.getElementById("map");
const densityButton = document.getElementById("density");
let world = 0;
/** The square in view, in the world's pixels. The answer being shown may still be for an earlier one. */
let view = { x: 0, y: 0, side: 0 };
let shown = null;

export function setWorld(side) {
  if (side !== world) {
    [world, view, shown] = [side, { x: 0, y: 0, side }, null];
  }
}

export const viewPath = () => `dashboard/map/${[view.x, view.y, view.side].map(Math.round).join("/")}`;

export function show(latest) {
  shown = latest;
  draw();
}

export function find([x, y]) {
  const side = Math.min(view.side, 4000);
  look(x - side / 2, y - side / 2, side);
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

export function draw() {
  if (!shown) return;
  const { pen, width } = surface(canvas);
  const scale = width / view.side;
  const at = (x, y) => [(x - view.x) * scale, (y - view.y) * scale];
  pen.fillStyle = `rgb(${HEAT[0]})`;
  pen.fillRect(0, 0, width, width);
  const dense = !shown.bodies || densityButton.ariaPressed === "true";
  if (dense) drawDensity(pen, at, scale);
  for (const [x, y, kind] of shown.pellets) dot(pen, ...at(x, y), 2.5, `hsl(${kind * 67} 90% 70%)`);
  drawSnakes(pen, at, scale, dense);
  if (shown.game) drawGame(pen, at, scale, width);
  shown.leaders.slice(0, 3).forEach(({ head }, place) => {
    const [x, y] = at(...head);
    dot(pen, x, y - 13, 7.5, "#fff");
    label(pen, place + 1, x, y - 12.5, "center", "#000");
  });
  drawKey(pen, width, scale, dense);
  document.getElementById("map-note").textContent = `${count(shown.heads)} snakes in ${count(shown.side)} px`;
}

function dot(pen, x, y, radius, color) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = color;
  pen.fill();
}

function heat(share) {
  const place = Math.min(share, 1) * (HEAT.length - 1);
  const [low, high] = [HEAT[Math.floor(place)], HEAT[Math.ceil(place)]];
  return low.map((channel, n) => channel + (high[n] - channel) * (place % 1));
}

function drawDensity(pen, at, scale) {
  const { cells, cell_px, density, x, y } = shown;
  // The top thousandth is left out, so that one crowd does not darken all the rest.
  const hottest = Math.max(4, Uint32Array.from(density).sort()[Math.floor(density.length * 0.999)]);
  const image = new ImageData(cells, cells);
  density.forEach((body, cell) => image.data.set([...heat(body / hottest), 255], 4 * cell));
  const tile = new OffscreenCanvas(cells, cells);
  tile.getContext("2d").putImageData(image, 0, 0);
  pen.drawImage(tile, ...at(x, y), cells * cell_px * scale, cells * cell_px * scale);
}

function drawSnakes(pen, at, scale, dense) {
  const list = shown.snakes;
  pen.lineCap = "round";
  for (let next = 0; next < list.length; ) {
    const [isPlayer, skin, radius, team, effects, length] = list.slice(next, (next += 6));
    const points = Array.from({ length }, () => at(list[next++], list[next++]));
    const own = isPlayer ? PLAYER : `hsl(${160 + skin * 1.8} 62% 62%)`;
    const color = team < 0 ? own : hex(team);
    const thickness = Math.max(1.5, 2 * radius * scale);
    if (!dense) stroke(pen, points, color, thickness);
    if (dense && isPlayer) dot(pen, ...points[0], 3.5, "#000");
    if (!dense || isPlayer) dot(pen, ...points[0], dense ? 2 : thickness * 0.5 + 0.7, isPlayer ? PLAYER : color);
    EFFECTS.forEach((effect, bit) => {
      if (effects & (1 << bit)) ring(pen, ...points[0], thickness * 0.5 + 2.5 + bit, effect, 1);
    });
  }
}

const hex = (color) => `#${color.toString(16).padStart(6, "0")}`;

function ring(pen, x, y, radius, color, thickness) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  [pen.strokeStyle, pen.lineWidth] = [color, thickness];
  pen.stroke();
}

function drawGame(pen, at, scale, width) {
  const { phase, banner, seconds_left, teams, boundary, zone } = shown.game;
  if (zone) ring(pen, ...at(zone[0], zone[1]), Math.max(2, zone[2] * scale), ZONE, 2);
  boundary?.forEach(([x, y, radius], isGoal) => {
    ring(pen, ...at(x, y), Math.max(2, radius * scale), isGoal ? "#ffffff80" : BOUNDARY, isGoal ? 1 : 2);
  });
  const clock = seconds_left === null ? "" : `${Math.floor(seconds_left / 60)}:${String(seconds_left % 60).padStart(2, "0")}`;
  const status = [banner, phase, clock].filter(Boolean).join(" · ");
  if (!status && teams.length === 0) return;
  pen.fillStyle = "#0b0e14d8";
  pen.fillRect(0, 0, width, teams.length ? 42 : 24);
  label(pen, status, width / 2, 12, "center", "#e4e9f2");
  teams.forEach(([name, color, score], number) => {
    const text = teams.length > 4 ? count(score) : `${name} ${count(score)}`;
    label(pen, text, (width * (number + 0.5)) / teams.length, 31, "center", hex(color));
  });
}

function drawKey(pen, width, scale, dense) {
  const [middle, bar] = [width - 12, roundUp(30 / scale)];
  pen.fillStyle = "#0b0e14d8";
  pen.fillRect(0, width - 24, width, 24);
  stroke(pen, [[10, middle], [10 + bar * scale, middle]], "#e4e9f2", 2);
  label(pen, `${count(bar)} px`, 18 + bar * scale, middle, "left");
  dot(pen, width - 56, middle, 3.5, PLAYER);
  label(pen, "players", width - 48, middle, "left");
  if (dense) {
    for (let step = 0; step <= 36; step++) {
      pen.fillStyle = `rgb(${heat(step / 36)})`;
      pen.fillRect(width - 110 + step, middle - 4, 1.5, 8);
    }
    label(pen, `body per ${count(shown.cell_px)} px cell`, width - 116, middle, "right");
  }
}

canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(event.deltaY < 0 ? 1.25 : 0.8, event.offsetX / canvas.clientWidth, event.offsetY / canvas.clientWidth);
});
canvas.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
  const pixel = view.side / canvas.clientWidth;
  if (buttons) look(view.x - movementX * pixel, view.y - movementY * pixel, view.side);
});
document.getElementById("zoom-in").addEventListener("click", () => zoom(2));
document.getElementById("zoom-out").addEventListener("click", () => zoom(0.5));
densityButton.addEventListener("click", () => {
  densityButton.ariaPressed = String(densityButton.ariaPressed !== "true");
  draw();
});
