// The map's picture: bodies while they are few enough to tell apart, and their density beyond that.

import { ALARM, box, dot, label, roundUp, stroke, surface } from "./canvas.js";
import { count } from "./text.js";

const PLAYER = "#f2c23e";
const ZONE = "#5cf2a8";
const BOUNDARY = "#ff5a6e";
const SHADE = "#0b0e14d8";
/** Speed, shield and magnet. */
const EFFECTS = ["#ffe14d", "#7fe3ff", "#c79bff"];
/** From empty to the busiest cells. */
const HEAT = [[11, 14, 20], [30, 42, 98], [36, 104, 160], [46, 178, 166], [214, 245, 190]];

/** Draws the square `view` from the server's answer `shown`. `marks` has the chosen player's name, head and deaths. */
export function drawMap(canvas, view, shown, marks, wantsDensity) {
  const { pen, width } = surface(canvas);
  const scale = width / view.side;
  const at = (x, y) => [(x - view.x) * scale, (y - view.y) * scale];
  box(pen, 0, 0, width, width, `rgb(${HEAT[0]})`);
  const dense = !shown.bodies || wantsDensity;
  if (dense) drawDensity(pen, shown, at, scale);
  else drawGrid(pen, view, at, width);
  for (const [x, y, kind] of shown.pellets) dot(pen, ...at(x, y), 2.5, `hsl(${kind * 67} 90% 70%)`);
  drawSnakes(pen, shown, at, scale, dense);
  if (shown.game) drawGame(pen, shown, at, scale, width);
  shown.leaders.slice(0, 3).forEach(({ head }, place) => {
    const [x, y] = at(...head);
    dot(pen, x, y - 13, 7.5, "#fff");
    label(pen, place + 1, x, y - 12.5, "center", "#000");
  });
  if (marks) drawMarks(pen, marks, at, width);
  drawKey(pen, shown, width, scale, dense);
}

/** It shows the view moving, when that follows a snake through empty space. */
function drawGrid(pen, view, at, width) {
  const step = roundUp(view.side / 10);
  for (let offset = 0; offset <= view.side + step; offset += step) {
    const [x, y] = at(view.x - (view.x % step) + offset, view.y - (view.y % step) + offset);
    box(pen, x, 0, 1, width, "#ffffff0c");
    box(pen, 0, y, width, 1, "#ffffff0c");
  }
}

function drawMarks(pen, { name, head, deaths }, at, width) {
  const isInView = (point) => point.every((px) => px > -8 && px < width + 8);
  // A death at the wall lies on the very edge, or under the key.
  const inset = ([x, y]) => [Math.max(7, Math.min(x, width - 7)), Math.max(7, Math.min(y, width - 31))];
  for (const [x, y] of deaths.map((place) => at(...place)).filter(isInView).map(inset)) {
    for (const side of [-5, 5]) stroke(pen, [[x - 5, y - side], [x + 5, y + side]], ALARM, 2.5);
  }
  if (!head || !isInView(at(...head))) return;
  const [[x, y], half] = [at(...head), pen.measureText(name).width / 2 + 5];
  const [middle, line] = [Math.max(half, Math.min(x, width - half)), y > width - 64 ? Math.min(y - 32, width - 40) : y + 28];
  ring(pen, x, y, 15, "#fff", 1.5);
  box(pen, middle - half, line - 9, 2 * half, 17, SHADE);
  label(pen, name, middle, line, "center", "#fff");
}

function heat(share) {
  const place = Math.min(share, 1) * (HEAT.length - 1);
  const [low, high] = [HEAT[Math.floor(place)], HEAT[Math.ceil(place)]];
  return low.map((channel, n) => channel + (high[n] - channel) * (place % 1));
}

function drawDensity(pen, shown, at, scale) {
  const { cells, cell_px, density, x, y } = shown;
  // The top thousandth is left out, so that one crowd does not darken all the rest.
  const hottest = Math.max(4, Uint32Array.from(density).sort()[Math.floor(density.length * 0.999)]);
  const image = new ImageData(cells, cells);
  density.forEach((body, cell) => image.data.set([...heat(body / hottest), 255], 4 * cell));
  const tile = new OffscreenCanvas(cells, cells);
  tile.getContext("2d").putImageData(image, 0, 0);
  pen.drawImage(tile, ...at(x, y), cells * cell_px * scale, cells * cell_px * scale);
}

function drawSnakes(pen, shown, at, scale, dense) {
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

function drawGame(pen, shown, at, scale, width) {
  const { phase, banner, seconds_left, teams, boundary, zone } = shown.game;
  if (zone) ring(pen, ...at(zone[0], zone[1]), Math.max(2, zone[2] * scale), ZONE, 2);
  boundary?.forEach(([x, y, radius], isGoal) => {
    ring(pen, ...at(x, y), Math.max(2, radius * scale), isGoal ? "#ffffff80" : BOUNDARY, isGoal ? 1 : 2);
  });
  const clock = seconds_left === null ? "" : `${Math.floor(seconds_left / 60)}:${String(seconds_left % 60).padStart(2, "0")}`;
  const status = [banner, phase, clock].filter(Boolean).join(" · ");
  if (!status && teams.length === 0) return;
  box(pen, 0, 0, width, teams.length ? 42 : 24, SHADE);
  label(pen, status, width / 2, 12, "center", "#e4e9f2");
  teams.forEach(([name, color, score], number) => {
    const text = teams.length > 4 ? count(score) : `${name} ${count(score)}`;
    label(pen, text, (width * (number + 0.5)) / teams.length, 31, "center", hex(color));
  });
}

function drawKey(pen, shown, width, scale, dense) {
  const [middle, bar] = [width - 12, roundUp(30 / scale)];
  box(pen, 0, width - 24, width, 24, SHADE);
  stroke(pen, [[10, middle], [10 + bar * scale, middle]], "#e4e9f2", 2);
  label(pen, `${count(bar)} px`, 18 + bar * scale, middle, "left");
  dot(pen, width - 56, middle, 3.5, PLAYER);
  label(pen, "players", width - 48, middle, "left");
  if (dense) {
    for (let step = 0; step <= 36; step++) box(pen, width - 110 + step, middle - 4, 1.5, 8, `rgb(${heat(step / 36)})`);
    label(pen, `per ${count(shown.cell_px)} px`, width - 116, middle, "right");
  }
}
