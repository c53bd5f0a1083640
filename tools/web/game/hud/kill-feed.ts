// Recent deaths, newest first. The style sheet fades them out.

import type { Death } from "krait-client";
import { byId, make } from "../dom.js";
import { describeDeath, nameOf } from "../format.js";

const MAX_LINES = 5;

export class KillFeed {
  readonly #list = byId("feed");

  constructor(signal: AbortSignal) {
    signal.addEventListener("abort", () => this.#list.replaceChildren());
  }

  add(death: Death, isOwn: boolean): void {
    this.#list.prepend(make("li", isOwn ? "own" : "", ...describeDeath(nameOf(death.victim), death)));
    this.#list.children[MAX_LINES]?.remove();
  }
}
