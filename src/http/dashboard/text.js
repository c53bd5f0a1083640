// Figures as text, and text as elements. Nothing on this page is ever parsed as markup.

const digits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const decimals = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });
const timeOfDay = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });
const day = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" });

export const count = (value) => whole.format(value);
export const percent = (share) => `${digits.format(share * 100)}%`;
export const words = (name) => name.replaceAll("_", " ");
export const plural = (many, noun) => `${count(many)} ${noun}${many === 1 ? "" : "s"}`;

export function micros(us, format = digits) {
  if (us >= 1e6) return `${format.format(us / 1e6)} s`;
  return us >= 1000 ? `${format.format(us / 1000)} ms` : `${format.format(us)} µs`;
}

export function bytesPerSecond(bytes) {
  if (bytes >= 1e6) return `${digits.format(bytes / 1e6)} MB/s`;
  return bytes >= 1000 ? `${digits.format(bytes / 1000)} KB/s` : `${count(bytes)} B/s`;
}

/** How a chart writes a value: `short` on its axis and in its legend, and `exact` under the cursor. */
export const UNITS = {
  count: { short: count, exact: count },
  micros: { short: (us) => micros(us), exact: (us) => micros(us, decimals) },
  share: { short: percent, exact: (share) => `${decimals.format(share * 100)}%` },
  rate: { short: (value) => `${digits.format(value)}/s`, exact: (value) => `${decimals.format(value)}/s` },
  bytes: { short: bytesPerSecond, exact: (bytes) => `${count(bytes)} B/s` },
};

export function duration(seconds) {
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${Math.floor(seconds / size)} ${unit}`;
}

/** In the reader's time zone, with the day unless it is today. */
export function clock(unix_s) {
  const date = new Date(unix_s * 1000);
  const isToday = date.toDateString() === new Date().toDateString();
  return isToday ? timeOfDay.format(date) : `${day.format(date)} ${timeOfDay.format(date)}`;
}

export const byId = (id) => document.getElementById(id);

/** Leaves the same text alone, so that a selection lasts and a screen reader does not repeat it. */
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** A button that reads as text. Whoever handles its click finds `data` in its `dataset`. */
export function link(className, text, data) {
  const made = element("button", `link ${className}`, element("bdi", "", text));
  Object.assign(made.dataset, data);
  return made;
}

export function swatch(color) {
  const made = element("i", "");
  made.style.background = color;
  return made;
}

/** One entry of a legend. */
export const entry = ([color, name, value = ""]) => element("span", "", swatch(color), `${name} `, element("b", "", value));
