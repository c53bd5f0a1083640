// The choice of a name and a skin, and whatever ended the last stay.

import { byId, setText, show } from "./dom.js";
import { drawFloor } from "./draw/floor.js";
import type { Painter } from "./draw/painter.js";
import { SKINS } from "./draw/skins.js";
import { drawSnake } from "./draw/snake.js";
import { Viewport } from "./draw/viewport.js";

const STORAGE_KEY = "krait-player";
const SWIM_SPEED = 110;
const SEGMENTS = 56;

interface Choices {
  name: string;
  skin: number;
}

/** Storage may be turned off, full, or hold anything. */
function remembered(): Partial<Choices> {
  try {
    return JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "{}") ?? {};
  } catch {
    return {};
  }
}

export class StartScreen {
  readonly #screen = byId("start");
  readonly #name = byId<HTMLInputElement>("name");
  readonly #play = byId<HTMLButtonElement>("play");
  readonly #watch = byId<HTMLButtonElement>("watch");
  #skin: number;

  constructor(query: URLSearchParams, join: (spectate: boolean) => void) {
    const { name = "", skin = Math.floor(Math.random() * SKINS) } = remembered();
    this.#name.value = query.get("name") ?? name;
    this.#skin = Math.abs(Math.trunc(Number(query.get("skin") ?? skin))) % SKINS || 0;
    byId("previous-skin").addEventListener("click", () => (this.#skin = (this.#skin + SKINS - 1) % SKINS));
    byId("next-skin").addEventListener("click", () => (this.#skin = (this.#skin + 1) % SKINS));
    this.#watch.addEventListener("click", () => join(true));
    byId("join").addEventListener("submit", (event) => {
      event.preventDefault();
      if (!this.#play.disabled) join(false);
    });
  }

  /** It also remembers them for the next visit. */
  choices(): Choices {
    const choices = { name: this.#name.value, skin: this.#skin };
    try {
      localStorage.setItem(STORAGE_KEY, JSON.stringify(choices));
    } catch {
      // The player only has to type it again.
    }
    return choices;
  }

  show(problem: string | null): void {
    this.#set(problem, "Play", true);
    // On a phone, that would bring up the keyboard.
    if (matchMedia("(pointer: fine)").matches) this.#name.focus();
  }

  wait(): void {
    this.#set(null, "Joining…", false);
  }

  refuse(problem: string): void {
    this.#set(problem, "Play", false);
  }

  hide(): void {
    show(this.#screen, false);
  }

  #set(problem: string | null, label: string, isReady: boolean): void {
    show(this.#screen, true);
    show(byId("problem"), problem !== null);
    setText(byId("problem"), problem ?? "");
    setText(this.#play, label);
    this.#play.disabled = this.#watch.disabled = !isReady;
  }

  /** A snake in the chosen skin swims on the spot, between the two arrows. */
  draw(painter: Painter, now: number): void {
    const box = byId("skins").getBoundingClientRect();
    const travel = (SWIM_SPEED * (now % 3_600_000)) / 1000;
    const scale = Math.max(0.1, Math.min((box.width - 130) / (10 * SEGMENTS + 50), box.height / 130));
    const view = new Viewport(painter, { x: 50_000 + travel, y: 50_000 }, scale);
    drawFloor(painter, view, 1e6, null);
    const middle = view.camera.y + (box.top + box.height / 2 - painter.height / 2) / scale;
    const spine = Array.from({ length: SEGMENTS }, (_, index) => 5 * SEGMENTS - 10 * index - 10).flatMap((x) => [
      view.camera.x + x,
      middle + 32 * Math.sin((x + travel) / 85),
    ]);
    const heading = Math.atan2(spine[1] - spine[3], spine[0] - spine[2]);
    const look = { radius: 28, heading, skin: this.#skin, boosting: false, ghost: false, piece: false };
    drawSnake(painter, view, look, spine, heading, now);
  }
}
