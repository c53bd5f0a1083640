// A deploy costs nobody their snake.

import assert from "node:assert/strict";
import { once } from "node:events";
import { after, test } from "node:test";
import { eventually, launch, open, own, serve, start, toward, until, untilText } from "./harness.mjs";

const browser = await launch();
after(() => browser.close());

const [CLIENTS, RESTARTS] = [200, 10];
/** So wide that a browser's snake is unlikely to meet another. */
const WORLD = 400_000;

test("200 verified clients and a browser on each transport play through ten restarts", async (t) => {
  const room = await serve(t, `state = "room.state"\nworld = ${WORLD}\nbots = 100\narena.food = 20000\nseed = 1`);
  const metric = async (name) => Number(new RegExp(`^${name} (.*)$`, "m").exec(await (await fetch(`http://${room.http}/metrics`)).text())[1]);
  const pages = [];
  for (const transport of ["webtransport", "websocket"]) {
    const page = await open(t, browser, `${room.url}?play=1&name=${transport}&transport=${transport}`, { device: { viewport: { width: 320, height: 200 } } });
    const { id, head } = await own(page);
    // A snake may spawn facing a wall, which no grace saves it from.
    const middle = toward(page, Math.atan2(WORLD / 2 - head.y, WORLD / 2 - head.x));
    await page.mouse.move(middle.x, middle.y);
    pages.push({ page, snake: id });
  }
  const swarm = start(t, "krait-swarm", [room.udp, "--clients", CLIENTS, "--seconds", 280, "--verify", "--json"].map(String));
  let json = "";
  swarm.on("line", (line) => (json += line));
  await eventually("the swarm", async () => (await metric("krait_players")) === CLIENTS + pages.length);

  for (let restart = 0; restart < RESTARTS; restart++) {
    await room.restart(() => restart === 0 && untilText(pages[0].page, "notice", /restarting/));
    for (const { page, snake } of pages) {
      const before = await until(page, () => krait.status === "joined" && krait.stats().snapshots);
      await until(page, (count) => krait.stats().snapshots > count + 20, before);
      assert.equal((await own(page)).id, snake);
    }
  }
  await pages[0].page.waitForSelector("#notice", { state: "hidden" });

  swarm.child.kill("SIGINT");
  assert.deepEqual(await once(swarm.child, "close"), [0, null]);
  const report = JSON.parse(json);
  t.diagnostic(`pauses in ms: ${JSON.stringify(report.restart_pause_ms)}; ${report.verified_snapshots} snapshots verified`);
  const { connected, disconnects, desyncs, resumes_after_restart: resumes, snakes_lost_to_restarts: lost } = report;
  assert.deepEqual({ connected, disconnects, desyncs, resumes, lost }, { connected: CLIENTS, disconnects: 0, desyncs: 0, resumes: CLIENTS * RESTARTS, lost: 0 });
  assert.ok(report.verified_snapshots > CLIENTS * RESTARTS);
});
