// The name over each head.

import type { Scene } from "krait-client";
import { byId, make, setText } from "../dom.js";
import type { Viewport } from "../draw/viewport.js";

/** In a crowd, more could not be read. The last snakes get them, and the player's is the last. */
const MAX_TAGS = 40;

export class NameTags {
  #tags = new Map<number, HTMLElement>();

  constructor(signal: AbortSignal) {
    signal.addEventListener("abort", () => byId("names").replaceChildren());
  }

  update(scene: Scene, view: Viewport, killer: number | null): void {
    const named = scene.snakes.filter(({ piece, who, head }) => !piece && who.name && view.sees(head.x, head.y, 150));
    const [old, leader] = [this.#tags, scene.standings.leaders[0]?.who.id];
    this.#tags = new Map();
    for (const { who, head, radius } of named.slice(-MAX_TAGS)) {
      const tag = old.get(who.id) ?? byId("names").appendChild(make("bdi", who.player === null ? "bot" : ""));
      old.delete(who.id);
      this.#tags.set(who.id, tag);
      setText(tag, who.name);
      tag.classList.toggle("killer", who.id === killer);
      tag.classList.toggle("leader", who.id === leader);
      const [x, y] = [view.x(head.x), view.y(head.y - 1.3 * radius) - 4];
      tag.style.transform = `translate(${x.toFixed(1)}px, ${y.toFixed(1)}px) translate(-50%, -100%)`;
    }
    for (const tag of old.values()) tag.remove();
  }
}
