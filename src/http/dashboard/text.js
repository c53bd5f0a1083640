// Figures as text, and text as elements. Nothing on this page is ever parsed as markup.

const digits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

export const count = (value) => whole.format(value);
export const rate = (value) => `${digits.format(value)}/s`;
export const percent = (share) => `${digits.format(share * 100)}%`;
export const words = (name) => name.replaceAll("_", " ");

export function micros(us) {
  if (us >= 1e6) return `${digits.format(us / 1e6)} s`;
  return us >= 1000 ? `${digits.format(us / 1000)} ms` : `${count(us)} µs`;
}

export function bytesPerSecond(bytes) {
  if (bytes >= 1e6) return `${digits.format(bytes / 1e6)} MB/s`;
  return bytes >= 1000 ? `${digits.format(bytes / 1000)} KB/s` : `${count(bytes)} B/s`;
}

export function duration(seconds) {
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${Math.floor(seconds / size)} ${unit}`;
}

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export function swatch(color) {
  const made = element("i", "");
  made.style.background = color;
  return made;
}

/** Fills a table's body. A cell is its content, or `[className, content]`. */
export function fillTable(id, rows, whenEmpty) {
  const cell = (value) => (Array.isArray(value) ? element("td", ...value) : element("td", "", value));
  const made = rows.map((row) => element("tr", "", ...row.map(cell)));
  const none = element("tr", "", Object.assign(element("td", "text faint", whenEmpty), { colSpan: 4 }));
  document.getElementById(id).replaceChildren(...(made.length ? made : [none]));
  return made;
}
