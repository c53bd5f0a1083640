// Deaths, numbers and times as people read them.

import type { Death, Identity } from "krait-client";
import { make } from "./dom.js";

const NUMBERS = new Intl.NumberFormat();
const CAUSES: Partial<Record<Death["cause"], string>> = {
  wall: "hit the wall",
  body: "ran into",
  head_on: "went head-on into",
  own_body: "got in a knot",
  left: "left",
  boundary: "hit the boundary",
};

/** In an element of its own, so that a right-to-left name does not reorder the words around it. */
export function nameOf(who: Identity): HTMLElement {
  return make("bdi", "", who.name || "a snake");
}

/** A death as a sentence about `subject`. */
export function describeDeath(subject: Node | string, { cause, causeText, killer }: Death): (Node | string)[] {
  return [subject, ` ${CAUSES[cause] ?? (causeText || "died")} `, killer ? nameOf(killer) : ""];
}

export function count(number: number, noun?: string): string {
  return NUMBERS.format(number) + (noun ? ` ${noun}${number === 1 ? "" : "s"}` : "");
}

/** `m:ss`, rounded up, so that it reads 0:00 only when the time is up. */
export function clock(ms: number): string {
  const seconds = Math.ceil(ms / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}
