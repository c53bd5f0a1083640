// Whatever goes wrong ends in playing on, or in a plain message.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { after, test } from "node:test";
import { PROGRAMS, eventually, launch, open, own, patient, serve, until, untilText } from "./harness.mjs";

const browser = await launch();
after(() => browser.close());

/** Nobody steers here. A snake spawns at least 500 px from the wall ahead, which at this speed is 25 s. */
const WIDE = "world = 400000\narena.food = 0\nrules.speed = 20\n";

async function playsOn(page) {
  const before = await page.evaluate(() => krait.stats().snapshots);
  await until(page, (count) => krait.stats().snapshots > count + 10, before);
  return own(page);
}

/** A way to the room's UDP port that can be blocked. The room's settings must name its `port`. */
async function udpPath(t) {
  const [near, far, path] = [createSocket("udp4"), createSocket("udp4"), { to: null }];
  await Promise.all([near, far].map((socket) => once(socket.bind(0, "127.0.0.1"), "listening")));
  t.after(() => [near, far].forEach((socket) => socket.close()));
  let browserPort;
  near.on("message", (datagram, { port }) => (browserPort = port) && path.to && far.send(datagram, path.to, "127.0.0.1"));
  far.on("message", (datagram) => path.to && near.send(datagram, browserPort, "127.0.0.1"));
  return Object.assign(path, { port: near.address().port });
}

/** The same for its TCP port. While it is cut, connections stay open and carry nothing. */
async function tcpPath(t, room) {
  const [sockets, path] = [[], { isCut: false }];
  const server = createServer((near) => {
    const far = connect(Number(room.web.split(":")[1]), "127.0.0.1");
    for (const [from, to] of [[near, far], [far, near]]) {
      sockets.push(from.on("error", () => {}).on("close", () => to.destroy()));
      from.on("data", (bytes) => (path.isCut ? from.removeAllListeners("data") : to.write(bytes)));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => [server.close(), sockets.forEach((socket) => socket.destroy())]);
  return Object.assign(path, { url: `http://127.0.0.1:${server.address().port}/` });
}

test("WebTransport comes first, at localhost too, and a WebSocket where the browser lacks it", async (t) => {
  const url = `${(await serve(t, WIDE)).url.replace("127.0.0.1", "localhost")}?play=1`;
  for (const [script, expected] of [[undefined, "webtransport"], [() => delete globalThis.WebTransport, "websocket"]]) {
    const page = await open(t, browser, url, { script });
    await own(page);
    assert.equal(await page.evaluate(() => krait.transport), expected);
    await page.close();
  }
});

test("where UDP is blocked, from the start or in mid-game, the player goes on over a WebSocket", async (t) => {
  const path = await udpPath(t);
  const room = await serve(t, `${WIDE}browsers.webtransport_address = "127.0.0.1:${path.port}"`);
  const page = await open(t, browser, `${room.url}?play=1`, { script: () => {} });
  await own(page);
  assert.equal(await page.evaluate(() => krait.transport), "websocket");

  path.to = Number(room.web.split(":")[1]);
  await page.addInitScript(`globalThis.realSetTimeout = setTimeout; (${patient})()`);
  await page.reload();
  const snake = await own(page);
  assert.equal(await page.evaluate(() => krait.transport), "webtransport");
  await page.evaluate(() => (globalThis.setTimeout = realSetTimeout));
  path.to = null;
  await until(page, () => krait.transport === "websocket");
  assert.equal((await playsOn(page)).id, snake.id);
});

test("a network that comes back keeps the snake, and one that does not ends in a message", async (t) => {
  const path = await tcpPath(t, await serve(t, `${WIDE}network.timeout_ms = 2000\nnetwork.resume_ms = 60000`));
  const page = await open(t, browser, `${path.url}?play=1&transport=websocket`, { script: () => {} });
  const snake = await own(page);
  path.isCut = true;
  await untilText(page, "notice", /connection is lost/);
  await until(page, () => krait.transport === null);
  path.isCut = false;
  assert.equal((await playsOn(page)).id, snake.id);
  await page.waitForSelector("#notice", { state: "hidden" });

  path.isCut = true;
  await untilText(page, "problem", /does not answer/);
  path.isCut = false;
  await page.click("#play");
  await page.waitForSelector("#start", { state: "hidden" });
});

test("a tab that draws nothing keeps its seat, and one that was frozen takes it back", async (t) => {
  const room = await serve(t, `${WIDE}network.timeout_ms = 2000\nnetwork.resume_ms = 60000\nbrowsers.idle_ms = 2000`);
  const page = await open(t, browser, `${room.url}?play=1`);
  const snake = await own(page);
  // A headless tab is never hidden, so this holds its frames back as hiding would.
  await page.evaluate(() => (globalThis.requestAnimationFrame = (frame) => (globalThis.heldFrame = frame)));
  const before = await until(page, () => globalThis.heldFrame && krait.stats().snapshots);
  await until(page, (count) => krait.stats().snapshots > count + 100, before);
  await page.evaluate(() => {
    globalThis.requestAnimationFrame = (frame) => setTimeout(() => frame(performance.now()), 50);
    requestAnimationFrame(heldFrame);
  });
  assert.equal((await own(page)).id, snake.id);

  const session = await page.context().newCDPSession(page);
  await session.send("Debugger.enable");
  await session.send("Debugger.pause");
  const isClosed = async () => /reason="idle"} [1-9]/.test(await (await fetch(`http://${room.http}/metrics`)).text());
  await eventually("the room to close the connection", isClosed);
  await session.send("Debugger.resume");
  assert.equal((await playsOn(page)).id, snake.id);
});

test("a player whose death was lost among a hidden tab's events can still play again", async (t) => {
  const page = await open(t, browser, `${(await serve(t, "world = 2000")).url}?play=1`);
  const snake = await own(page);
  await page.evaluate(() => {
    const events = krait.events.bind(krait);
    krait.events = () => events().filter((event) => event.type !== "died");
  });
  await untilText(page, "cause", /has died/);
  await page.click("#again");
  await own(page, ({ id }) => id !== snake.id);
});

test("a full room, a kick and a name that is too long are explained", async (t) => {
  const room = await serve(t, `${WIDE}max_players = 1`);
  const first = await open(t, browser, `${room.url}?play=1`);
  await own(first);
  const second = await open(t, browser, `${room.url}?play=1`);
  await untilText(second, "problem", /the room is full/);
  await room.admin(`kick/${await first.evaluate(() => krait.player)}`);
  await untilText(first, "problem", /removed by the server's operator/);
  await first.close();
  await second.fill("#name", "x".repeat(25));
  await second.click("#play");
  await untilText(second, "problem", /at most 24 characters/);
  await second.fill("#name", "Ada");
  await second.keyboard.press("Enter");
  await own(second);
});

test("a bad token is explained, and a good one gives the name", async (t) => {
  const krait = (cwd, line) => execFileSync(join(PROGRAMS, "krait"), line.split(" "), { cwd, encoding: "utf8", stdio: "pipe" }).trim();
  const room = await serve(t, `${WIDE}token_key = "tokens.key.pub"`, (cwd) => krait(cwd, "keygen --tokens tokens.key"));
  const page = await open(t, browser, `${room.url}?play=1&token=nonsense`);
  await untilText(page, "problem", /token is damaged/);
  const { boot_id } = await (await fetch(`http://${room.http}/stats.json`)).json();
  const token = krait(room.cwd, `token --signing-key tokens.key --boot-id ${boot_id} --player-id 7 --name Signed`);
  await page.goto(`${room.url}?play=1&token=${encodeURIComponent(token)}`);
  await untilText(page, "names", /Signed/);
});

test("a browser without WebGL is told so, as is one that loses it for more than a moment", async (t) => {
  const url = `${(await serve(t, WIDE)).url}?play=1`;
  const without = await open(t, browser, url, { script: () => (HTMLCanvasElement.prototype.getContext = () => null) });
  await untilText(without, "problem", /needs WebGL/);

  const page = await open(t, browser, url);
  await own(page);
  const brightness = await page.evaluate(async () => {
    const canvas = document.getElementById("arena");
    const [gl, pixel] = [canvas.getContext("webgl2"), new Uint8Array(4)];
    const extension = gl.getExtension("WEBGL_lose_context");
    const next = (type) => new Promise((resolve) => canvas.addEventListener(type, () => setTimeout(resolve)));
    await Promise.all([next("webglcontextlost"), extension.loseContext()]);
    await Promise.all([next("webglcontextrestored"), extension.restoreContext()]);
    await new Promise(requestAnimationFrame);
    gl.readPixels(canvas.width / 2, canvas.height / 2, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
    return Math.max(...pixel.slice(0, 3));
  });
  assert.ok(brightness > 60, `the middle is ${brightness} bright, so no head is there`);
  await page.evaluate(() => document.getElementById("arena").getContext("webgl2").getExtension("WEBGL_lose_context").loseContext());
  await untilText(page, "problem", /stopped drawing/);
});
