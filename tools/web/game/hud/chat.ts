// Recent lines, and the box for a new one. T opens it, Enter sends, and Escape closes it.

import type { Client, Event, Scene } from "krait-client";
import { byId, make, setText, show } from "../dom.js";

const MAX_LINES = 8;

type Line = Omit<Extract<Event, { type: "chat" }>, "type">;

export class Chat {
  readonly #client: Client;
  readonly #input = byId<HTMLInputElement>("line");
  #mayChat = false;
  #teamOnly = false;

  constructor(client: Client, signal: AbortSignal) {
    this.#client = client;
    addEventListener("keydown", (event) => this.#press(event), { signal });
    byId("open-chat").addEventListener("click", () => this.#setOpen(byId("say").hidden === true), { signal });
    byId("audience").addEventListener("click", () => this.#switchAudience(), { signal });
    byId("say").addEventListener("submit", (event) => this.#send(event), { signal });
    signal.addEventListener("abort", () => {
      byId("lines").replaceChildren();
      this.#setOpen(false);
    });
  }

  add({ player, name, teamOnly, text }: Line): void {
    const speaker = player === null ? "" : make("b", "", teamOnly ? "[team] " : "", make("bdi", "", name), ": ");
    const kind = teamOnly ? "team" : "";
    byId("lines").append(make("li", player === null ? "room" : kind, speaker, make("bdi", "", text)));
    if (byId("lines").children.length > MAX_LINES) byId("lines").firstChild?.remove();
  }

  update({ mayChat, team }: Scene): void {
    this.#mayChat = mayChat;
    this.#teamOnly &&= team !== null;
    show(byId("open-chat"), mayChat);
    show(byId("audience"), team !== null);
    setText(byId("audience"), this.#teamOnly ? "Team" : "All");
  }

  #setOpen(isOpen: boolean): void {
    show(byId("say"), isOpen);
    byId("chat").classList.toggle("open", isOpen);
    if (isOpen) this.#input.focus();
    else this.#input.blur();
  }

  #switchAudience(): void {
    this.#teamOnly = !this.#teamOnly;
    this.#input.focus();
  }

  #press(event: KeyboardEvent): void {
    if (event.key === "Escape" && !event.isComposing) return this.#setOpen(false);
    if (event.code !== "KeyT" || event.ctrlKey || event.metaKey || event.target === this.#input || !this.#mayChat) return;
    event.preventDefault();
    this.#setOpen(true);
  }

  /** A line that cannot be sent stays in the box. */
  #send(event: SubmitEvent): void {
    event.preventDefault();
    try {
      if (this.#input.value.trim()) this.#client.say(this.#input.value, this.#teamOnly);
      this.#input.value = "";
      this.#setOpen(false);
    } catch (error) {
      this.add({ player: null, name: "", teamOnly: false, text: `Not sent: ${(error as Error).message}.` });
    }
  }
}
