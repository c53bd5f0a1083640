// The colours of snakes and pellets. A team's snakes have the skins of its colour, so the order is krait-play's.

export const SKINS = 64;
export const WHITE = 0xffffff;
/** Base and accent. */
const PALETTES = [
  [0xffc928, 0x2b2a3a], [0x2ee6a6, 0x0b6e63], [0xff5470, 0xffe9d6], [0x3fa9ff, 0xe4f6ff],
  [0xa66bff, 0x4ff0e0], [0xff8a30, 0x7a2412], [0x9be52e, 0x24702c], [0xff6ad5, 0x64239c],
  [0x22d8f0, 0x1747b8], [0xf2f0ea, 0xe8384f], [0x5a6bff, 0xffd23f], [0xe8382f, 0xffc53d],
  [0x1fbf62, 0xf4ffb0], [0xffb3c7, 0xd6336c], [0xc9d6ea, 0x36456e], [0xe0a860, 0x5c3a1e],
];
/** Bands, diamonds, chevrons and stripes, as `body.frag` numbers them. */
const PATTERNS = 4;
const PELLETS = [0xff4d6d, 0xff9f1c, 0xffe14d, 0x7cf03d, 0x2ee6c8, 0x3fa9ff, 0x9d6bff, 0xff5fd2];

export function skinOf(skin: number): { base: number; accent: number; pattern: number } {
  const [base, accent] = PALETTES[skin % PALETTES.length];
  return { base, accent, pattern: (skin + Math.floor(skin / PALETTES.length)) % PATTERNS };
}

export function pelletColour(id: number): number {
  return PELLETS[id % PELLETS.length];
}

/** An angle that goes round `perSecond` times a second, and stays small enough for a shader. */
export function phase(now: number, perSecond: number): number {
  return (((now / 1000) * perSecond) % 1) * 2 * Math.PI;
}
