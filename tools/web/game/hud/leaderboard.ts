// The top ten. Someone who is watching picks whom to follow from it, or with the left and right keys.

import type { Client, Scene, Standings } from "krait-client";
import { byId, make, setText } from "../dom.js";
import { count, nameOf } from "../format.js";

const STEPS: Record<string, number | undefined> = { ArrowLeft: -1, ArrowRight: 1 };

export class Leaderboard {
  readonly #client: Client;
  #leaders: Standings["leaders"] = [];
  #focus: number | null = null;
  #isWatching = false;

  constructor(client: Client, signal: AbortSignal) {
    this.#client = client;
    addEventListener("keydown", (event) => this.#step(event), { signal });
    signal.addEventListener("abort", () => byId("leaders").replaceChildren());
  }

  /** The rows stay and their contents change, so that one which is being pressed does not go. */
  update({ standings, focus }: Scene, isWatching: boolean): void {
    const list = byId("leaders");
    const before = JSON.stringify([this.#leaders, this.#focus, this.#isWatching]);
    [this.#leaders, this.#focus, this.#isWatching] = [standings.leaders, focus, isWatching];
    setText(byId("players"), count(standings.players, "player"));
    if (before === JSON.stringify([this.#leaders, focus, isWatching])) return;
    while (list.children.length > this.#leaders.length) list.lastChild?.remove();
    this.#leaders.forEach(({ who, score, own }, place) => {
      const button = (list.children[place] ?? list.appendChild(this.#row(place))).firstChild as HTMLButtonElement;
      button.className = own || (isWatching && who.id === focus) ? "own" : "";
      button.tabIndex = isWatching ? 0 : -1;
      button.replaceChildren(make("i", "", String(place + 1)), nameOf(who), count(score));
    });
  }

  #row(place: number): HTMLElement {
    const button = make("button", "");
    button.addEventListener("click", () => this.#follow(place));
    return make("li", "", button);
  }

  #step({ code, target }: KeyboardEvent): void {
    const step = STEPS[code];
    if (!step || !this.#isWatching || target instanceof HTMLInputElement) return;
    const place = this.#leaders.findIndex(({ who }) => who.id === this.#focus);
    this.#follow((place + step) % this.#leaders.length);
  }

  #follow(place: number): void {
    this.#client.follow(this.#leaders.at(place)?.who.id ?? null);
  }
}
