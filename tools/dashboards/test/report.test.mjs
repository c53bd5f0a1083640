// The swarm's HTML report.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { scratch, start } from "../../web/test/harness.mjs";
import { PHONE, serve, visit } from "./harness.mjs";

test("on a phone a report fits, its text is large enough, and the verdict is on the first screen", async (t) => {
  const [room, cwd] = [await serve(t, "bots = 0\nmax_players = 5"), scratch(t)];
  const page = await visit(t, "about:blank", PHONE);
  for (const [flags, verdict] of [["--step 9", /a setting of the server.*At 9 clients, 4 could not join/], ["--verify", /the room is full/]]) {
    const all = `${room.udp} --clients 9 --seconds 1 --html report.html ${flags}`;
    await once(start(t, "krait-swarm", all.split(" "), { cwd, stdio: ["ignore", "pipe", "ignore"] }), "close");
    await page.setContent(readFileSync(join(cwd, "report.html"), "utf8"));
    assert.match(await page.textContent("h1 + .verdict"), verdict);
    const { y, height } = await page.locator("h1 + .verdict").boundingBox();
    assert.ok(y + height < PHONE.viewport.height);
    const { width, smallest } = await page.evaluate(() => ({
      width: document.documentElement.scrollWidth,
      smallest: Math.min(...[...document.querySelectorAll("svg text, th, td, p")].map((text) =>
        parseFloat(getComputedStyle(text).fontSize) * (text.ownerSVGElement?.getScreenCTM().a ?? 1))),
    }));
    assert.equal(width, PHONE.viewport.width);
    assert.ok(smallest >= 11, `some text is ${smallest} px`);
  }
});
