// The wasm session, with a connection to the room and the browser's clock.

import initialise, { Session, teams as wasmTeams } from "../generated/krait.js";
import wasm from "../generated/krait_bg.wasm";
import { Connector } from "./connector.js";
import type { Datagram } from "./transports.js";
import type { Event, Options, Rules, Scene, Stats, Status, Team, Transport } from "./types.js";

/** For the goodbyes to leave, before the connection closes. */
const GOODBYE_MS = 200;

/** A seat in a room. It reads and sends by itself; each frame, steer, take the events and draw the scene. */
export interface Client {
  /** Sets the steering from the next tick on. Under pivot steering, the nearest of the four directions counts. */
  steer(heading: number, boost?: boolean): void;
  /** What to draw at a time from `performance.now()` or `requestAnimationFrame`. Time never runs backward. */
  scene(now?: number): Scene;
  /** Takes the events so far. Up to 4,096 wait; past that the oldest are dropped. */
  events(): Event[];
  /** Asks for a new snake after a death. If it is too early, the room waits until the rules allow it. */
  respawn(): void;
  /** Makes the view of a spectator, or of a player who is held, follow a snake or, with `null`, the leader. */
  follow(snake: number | null): void;
  /** Sends a game's own message of up to 480 B, to arrive once and in order. It throws if that cannot be queued. */
  send(message: Uint8Array): void;
  /** Sends a line of chat of up to 80 characters. It throws if that cannot be queued. */
  say(text: string, teamOnly?: boolean): void;
  /** Gives up the seat. */
  leave(): void;
  stats(): Stats;
  readonly status: Status;
  /** What carries the datagrams, or `null` between two connections. */
  readonly transport: Transport | null;
  /** These three are `null` until the client has joined. */
  readonly rules: Rules | null;
  readonly player: number | null;
  /** The role in force, which a token may have fixed. */
  readonly role: "player" | "spectator" | null;
  /** The key that the room proved or must prove. */
  readonly serverKey: string | null;
}

let initialised: Promise<unknown> | undefined;

function load(): Promise<unknown> {
  return (initialised ??= initialise({ module_or_path: wasm }));
}

/**
 * Starts to join the room whose page is at `room`, such as `http://127.0.0.1:8080`. A `joined` or `disconnected` event
 * tells how that went. It throws only for a bad address or bad options.
 */
export async function connect(room: string | URL, options: Options = {}): Promise<Client> {
  const url = new URL(room);
  if (!/^https?:$/.test(url.protocol)) throw new TypeError("a room's address begins with http:// or https://");
  if (![undefined, "webtransport", "websocket"].includes(options.transport)) {
    throw new TypeError("the transport is webtransport or websocket");
  }
  await load();
  return new BrowserClient(url, options);
}

/** The name and colour of each team, by number. */
export async function teams(): Promise<Team[]> {
  await load();
  return wasmTeams();
}

class BrowserClient implements Client {
  readonly #session: Session;
  readonly #connector: Connector;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #rules: Rules | null = null;
  /** Why the first dial failed, if it did. */
  #failure: string | null = null;

  constructor(room: URL, options: Options) {
    const { name = "", skin = 0, spectate = false, token, serverKey, verify = false, timeoutMs = 10_000 } = options;
    this.#session = new Session(name, skin, spectate, token, serverKey, verify, timeoutMs, performance.now());
    this.#connector = new Connector(room, options.transport, {
      receive: (datagram) => {
        const status = this.status;
        this.#session.receive(performance.now(), datagram);
        if (status !== "joined") this.#rules = null;
        else if (this.status === "reconnecting" && this.#session.is_restart()) this.#connector.redial();
        this.#flush();
      },
      opened: () => this.#flush(),
      failed: (why) => {
        this.#failure = this.status === "closed" ? null : why;
        this.leave();
      },
    });
  }

  /** Sends what is due, and sets a timer for what will be. */
  #flush(): void {
    for (let datagram; (datagram = this.#session.transmit(performance.now())); ) this.#connector.send(datagram as Datagram);
    const dueAt = this.#session.next_transmit_at();
    clearTimeout(this.#timer);
    if (dueAt === undefined) setTimeout(() => this.#connector.close(), GOODBYE_MS);
    else this.#timer = setTimeout(() => this.#flush(), Math.ceil(dueAt - performance.now()));
  }

  #flushIfOpen(): void {
    if (this.status === "joined") this.#flush();
  }

  steer(heading: number, boost = false): void {
    if (!Number.isFinite(heading)) throw new RangeError(`a heading is an angle in radians, not ${heading}`);
    this.#session.steer(heading, boost);
    this.#flushIfOpen();
  }

  scene(now = performance.now()): Scene {
    return this.#session.scene(now);
  }

  events(): Event[] {
    const events: Event[] = [];
    for (let event: Event | null; (event = this.#session.next_event()); ) {
      const text = event.type === "disconnected" && this.#failure;
      events.push(text ? { type: "disconnected", reason: "unreachable", text } : event);
    }
    return events;
  }

  respawn(): void {
    this.#session.respawn();
  }

  follow(snake: number | null): void {
    this.#session.follow(snake);
  }

  send(message: Uint8Array): void {
    this.#session.send_custom(message);
  }

  say(text: string, teamOnly = false): void {
    this.#session.say(text, teamOnly);
  }

  leave(): void {
    this.#session.leave();
    this.#flush();
  }

  stats(): Stats {
    return this.#session.stats();
  }

  get status(): Status {
    return this.#session.status() as Status;
  }

  get transport(): Transport | null {
    return this.#connector.transport;
  }

  get rules(): Rules | null {
    if (!this.#rules) {
      const rules = this.#session.rules();
      this.#rules = rules && { world: rules.world, steering: rules.steering, ...rules.others };
    }
    return this.#rules;
  }

  get player(): number | null {
    return this.#session.player() ?? null;
  }

  get role(): "player" | "spectator" | null {
    if (this.player === null) return null;
    return this.#session.is_spectator() ? "spectator" : "player";
  }

  get serverKey(): string | null {
    return this.#session.server_key() ?? null;
  }
}
