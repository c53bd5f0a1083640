// Measures the page's own script in the lively room: `node tools/web/frame-time.mjs`, after the page and a server are built.
// KRAIT_PROGRAMS names the folder with the server, which is target/debug by default.

import { setTimeout as sleep } from "node:timers/promises";
import { launch, open, own, serve } from "./test/harness.mjs";

/** By then the room has long snakes. */
const AGE_MS = 45_000;
const MEASURED_MS = 15_000;
/** Its shape decides what is drawn. It is small so that drawing without a GPU leaves time for many frames. */
const device = { viewport: { width: 320, height: 180 } };

/** Counts frames, and keeps the player alive and turning. */
function play() {
  globalThis.frameCount = 0;
  requestAnimationFrame(function frame() {
    globalThis.frameCount++;
    requestAnimationFrame(frame);
  });
  setInterval(() => {
    const angle = performance.now() / 2000;
    dispatchEvent(new PointerEvent("pointermove", { pointerType: "mouse", clientX: 160 + 60 * Math.cos(angle), clientY: 90 + 60 * Math.sin(angle) }));
    globalThis.krait?.respawn();
  }, 200);
}

const [browser, cleanUps] = [await launch(), []];
const run = { after: (cleanUp) => cleanUps.unshift(cleanUp) };
try {
  const room = await serve(run, 'preset = "lively"\nbots = 230\nseed = 1');
  await sleep(AGE_MS);
  const page = await open(run, browser, `${room.url}?play=1`, { device, script: play });
  await own(page);
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable");
  const read = async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    return { ...Object.fromEntries(metrics.map(({ name, value }) => [name, value])), frames: await page.evaluate(() => frameCount) };
  };
  const [before, , after] = [await read(), await sleep(MEASURED_MS), await read()];
  const perFrame = (name) => ((1000 * (after[name] - before[name])) / (after.frames - before.frames)).toFixed(2);
  console.log(`${after.frames - before.frames} frames. In each, ms: script ${perFrame("ScriptDuration")}, style ${perFrame("RecalcStyleDuration")}, layout ${perFrame("LayoutDuration")}`);
} finally {
  for (const cleanUp of cleanUps) await cleanUp();
  await browser.close();
}
