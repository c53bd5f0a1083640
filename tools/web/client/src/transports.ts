// A connection that carries datagrams, over either transport.

import type { Transport } from "./types.js";

export type Datagram = Uint8Array<ArrayBuffer>;

export interface Connection {
  readonly transport: Transport;
  /** It drops the datagram if too many wait. */
  send(datagram: Datagram): void;
  close(): void;
}

export interface Listener {
  receive(datagram: Uint8Array): void;
  closed(connection: Connection): void;
}

/** What `/connect.json` says of WebTransport. */
export interface WebTransportOffer {
  url: string;
  certificate_hash: number[] | null;
}

/** Inputs are repeated until they are acknowledged, so one that waits longer is of no use. */
const MAX_WAITING_BYTES = 4096;
const MAX_WAITING_DATAGRAMS = 16;

/** Gives `connection` once it is `ready`, and closes it if that fails or takes too long. */
async function whenReady(connection: Connection, ready: Promise<unknown>, timeoutMs: number): Promise<Connection> {
  const late = new Promise((_, reject) => setTimeout(reject, timeoutMs));
  try {
    await Promise.race([ready, late]);
    return connection;
  } catch {
    connection.close();
    throw new Error(`no ${connection.transport} connection to the room could be opened`);
  }
}

export async function openWebSocket(url: URL, listener: Listener, timeoutMs: number): Promise<Connection> {
  const socket = new WebSocket(url.href.replace(/^http/, "ws"));
  const send = (datagram: Datagram): void => {
    if (socket.readyState === WebSocket.OPEN && socket.bufferedAmount < MAX_WAITING_BYTES) socket.send(datagram);
  };
  const connection: Connection = { transport: "websocket", send, close: () => socket.close() };
  socket.binaryType = "arraybuffer";
  socket.addEventListener("message", ({ data }) => listener.receive(new Uint8Array(data)));
  socket.addEventListener("close", () => listener.closed(connection));
  const ready = new Promise((resolve, reject) => {
    socket.addEventListener("open", resolve);
    socket.addEventListener("close", reject);
  });
  return whenReady(connection, ready, timeoutMs);
}

export async function openWebTransport(offer: WebTransportOffer, listener: Listener, timeoutMs: number): Promise<Connection> {
  const value = offer.certificate_hash && Uint8Array.from(offer.certificate_hash);
  const session = new WebTransport(offer.url, value ? { serverCertificateHashes: [{ algorithm: "sha-256", value }] } : {});
  const closed = (): void => listener.closed(connection);
  session.closed.then(closed, closed);
  // The standard has replaced `writable` with `createWritable`, and browsers have one or the other.
  const datagrams: { writable: WritableStream; createWritable?(): WritableStream } = session.datagrams;
  const writer = (datagrams.createWritable?.() ?? datagrams.writable).getWriter();
  const send = (datagram: Datagram): void => {
    if ((writer.desiredSize ?? 0) > -MAX_WAITING_DATAGRAMS) writer.write(datagram).catch(closed);
  };
  const connection: Connection = { transport: "webtransport", send, close: () => session.close() };
  // The browser keeps only one by default, so a slow frame would lose snapshots.
  session.datagrams.incomingHighWaterMark = MAX_WAITING_DATAGRAMS;
  const ready = session.ready.then(() => {
    session.datagrams.readable.pipeTo(new WritableStream({ write: listener.receive })).catch(closed);
  });
  return whenReady(connection, ready, timeoutMs);
}
