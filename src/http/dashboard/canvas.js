// What the charts and the map draw with.

export const COLORS = [
  "#5aa9ff", "#f2c23e", "#4fd6a0", "#b48cff", "#ff8a5c", "#54d3e8", "#f078b8", "#a6d854", "#9aa7bd", "#6f7dff", "#d9b38c",
];
export const ALARM = "#ff6b72";
const LABEL = "#8b97ab";

/** Clears a canvas, at the screen's own resolution. */
export function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "11px Inter, system-ui, sans-serif", textBaseline: "middle", lineJoin: "round" });
  return { pen, width, height };
}

export function stroke(pen, points, color, lineWidth = 1, dashes = []) {
  pen.beginPath();
  points.forEach(([x, y]) => pen.lineTo(x, y));
  Object.assign(pen, { strokeStyle: color, lineWidth });
  pen.setLineDash(dashes);
  pen.stroke();
  pen.setLineDash([]);
}

export function box(pen, x, y, width, height, color) {
  pen.fillStyle = color;
  pen.fillRect(x, y, width, height);
}

export function dot(pen, x, y, radius, color) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = color;
  pen.fill();
}

export function label(pen, text, x, y, textAlign, fillStyle = LABEL) {
  Object.assign(pen, { textAlign, fillStyle });
  pen.fillText(text, x, y);
}

/** The least of 1, 2 and 5 times a power of ten that is no less than `value`. */
export function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= value * 0.999);
}
