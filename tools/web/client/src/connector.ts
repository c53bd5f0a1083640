// Keeps a connection to the room open: picks the transport, and dials again when one closes or falls silent.
// The session above does not notice. The room follows it to the new connection, as it does a UDP client that moves.

import { type Connection, type Datagram, type Listener, type WebTransportOffer, openWebSocket, openWebTransport } from "./transports.js";
import type { Transport } from "./types.js";

/** Where UDP is blocked nothing answers, so only time tells. QUIC needs three round trips. */
const WEBTRANSPORT_PATIENCE_MS = 2000;
const DIAL_PATIENCE_MS = 5000;
/** The slowest room sends a snapshot a second. */
const SILENCE_MS = 3000;
/** Long enough for a room that is restarting to have closed its ports. */
const CHECK_INTERVAL_MS = 250;

interface Offer {
  websocket: string;
  webtransport: WebTransportOffer | null;
}

export interface ConnectorEvents {
  receive(datagram: Uint8Array): void;
  opened(): void;
  /** The first dial has failed. Later ones are repeated until the connector is closed. */
  failed(why: string): void;
}

export class Connector {
  #connection: Connection | null = null;
  #isDialling = false;
  #isClosed = false;
  #hasOpened = false;
  #heardAt = 0;
  /** Set when WebTransport is tried, until it brings a datagram. */
  #avoidsWebTransport = false;
  #timer = setInterval(() => this.#check(), CHECK_INTERVAL_MS);
  readonly #room: URL;
  readonly #only: Transport | undefined;
  readonly #events: ConnectorEvents;

  constructor(room: URL, only: Transport | undefined, events: ConnectorEvents) {
    [this.#room, this.#only, this.#events] = [room, only, events];
    this.#check();
  }

  get transport(): Transport | null {
    return this.#connection?.transport ?? null;
  }

  /** Without a connection, the datagram is lost. */
  send(datagram: Datagram): void {
    this.#connection?.send(datagram);
  }

  /** For a room that is about to restart. Nothing may tell of the connection's end, and its silence would take long. */
  redial(): void {
    this.#hangUp();
    clearInterval(this.#timer);
    this.#timer = setInterval(() => this.#check(), CHECK_INTERVAL_MS);
  }

  close(): void {
    this.#isClosed = true;
    clearInterval(this.#timer);
    this.#hangUp();
  }

  #hangUp(): void {
    this.#connection?.close();
    this.#connection = null;
  }

  #check(): void {
    if (performance.now() - this.#heardAt > SILENCE_MS) this.#hangUp();
    if (this.#connection || this.#isDialling) return;
    this.#isDialling = true;
    this.#dial()
      .catch((error: Error) => this.#hasOpened || this.#isClosed || this.#events.failed(error.message))
      .finally(() => (this.#isDialling = false));
  }

  async #dial(): Promise<void> {
    const connection = await this.#open(await this.#fetchOffer());
    if (this.#isClosed) return connection.close();
    [this.#connection, this.#heardAt, this.#hasOpened] = [connection, performance.now(), true];
    this.#events.opened();
  }

  async #open(offer: Offer): Promise<Connection> {
    const listener: Listener = {
      receive: (datagram) => {
        [this.#heardAt, this.#avoidsWebTransport] = [performance.now(), this.transport === "websocket"];
        this.#events.receive(datagram);
      },
      closed: (connection) => {
        if (connection === this.#connection) this.#connection = null;
      },
    };
    const webtransport = "WebTransport" in globalThis ? offer.webtransport : null;
    if (this.#only === "webtransport") {
      if (!webtransport) throw new Error("this browser or this room has no WebTransport");
      return openWebTransport(webtransport, listener, DIAL_PATIENCE_MS);
    }
    if (!this.#only && webtransport && !this.#avoidsWebTransport) {
      this.#avoidsWebTransport = true;
      const connection = await openWebTransport(webtransport, listener, WEBTRANSPORT_PATIENCE_MS).catch(() => null);
      if (connection) return connection;
    }
    return openWebSocket(new URL(offer.websocket, this.#room), listener, DIAL_PATIENCE_MS);
  }

  /** Each time, since the certificate may have been renewed. */
  async #fetchOffer(): Promise<Offer> {
    const url = new URL("connect.json", this.#room);
    const response = await fetch(url, { signal: AbortSignal.timeout(DIAL_PATIENCE_MS) }).catch(() => null);
    if (response?.status === 403) throw new Error(await response.text());
    const offer: Offer | null = response?.ok ? await response.json().catch(() => null) : null;
    if (!offer?.websocket) throw new Error(response ? "there is no room at that address" : "the room cannot be reached");
    return offer;
  }
}
