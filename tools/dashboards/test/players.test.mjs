// Finding and following players, with the keyboard alone.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { PROGRAMS, eventually, scratch, untilText } from "../../web/test/harness.mjs";
import { cellsOf, refreshed, serve, timeOf, untilRow, untilView } from "./harness.mjs";

const MARKUP = "<img src=x>&amp;";
const search = async (room, body) => (await room.get("dashboard/players", { method: "POST", body })).players;
const focused = (page) => page.evaluate(() => document.activeElement.id || document.activeElement.textContent);

async function tabTo(page, selector, key = "Tab") {
  for (let presses = 0; presses < 100; presses++) {
    await page.keyboard.press(key);
    if (await page.evaluate((selector) => document.activeElement.matches(selector), selector)) return;
  }
  assert.fail(`${key} never reaches ${selector}`);
}

test("the keys find a player by name or account, show their link, follow them and move the map", async (t) => {
  const folder = scratch(t);
  execFileSync(join(PROGRAMS, "krait"), ["keygen", "--tokens", "tokens"], { cwd: folder, stdio: "ignore" });
  const room = await serve(t, 'bots = 0\nworld = 400000\ntoken_key = "tokens.pub"', folder);
  const tokens = ["--token-signing-key", "tokens", "--boot-id", (await room.get("stats.json")).boot_id];
  room.swarm("--clients", "12", "--name", MARKUP, ...tokens);
  room.swarm("--clients", "1", "--name", "Far", "--delay", "200", ...tokens);
  const page = await room.dashboard();
  await untilText(page, "players", /^13$/);

  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  const type = async (text) => {
    await page.keyboard.press("Control+A");
    await page.keyboard.insertText(text);
  };
  await type("<IMG");
  await untilText(page, "matches", /^The first 10 of 12\.$/);
  await untilRow(page, "leaders", ([, name]) => name.startsWith(MARKUP));
  assert.ok((await cellsOf(page, "found")).every(([name]) => name.startsWith(MARKUP)));
  assert.equal(await page.locator("img").count(), 0, "a name became markup");
  await type("nobody");
  await untilText(page, "matches", /^Nobody/);

  const [{ player }] = await search(room, "far");
  await type(player.account);
  await untilRow(page, "found", (row) => row.join() === `Far 1,${player.account},playing,poor`);
  await page.keyboard.press("Enter");
  await eventually("the focus on the match", async () => (await focused(page)) === "Far 1");
  await page.keyboard.press("Enter");
  await untilText(page, "chosen-link", /^poor, UDP$/);
  assert.match(await page.textContent("#chosen-rtt"), /^([3-9]\d\d ms|[\d.]+ s) ± /);
  const isOnThem = async ({ side, x, y }) => {
    const [{ snake }] = await search(room, `#${player.id}`);
    return side === 3000 && Math.hypot(x - snake.head[0], y - snake.head[1]) < 500;
  };
  const first = await untilView(page, isOnThem);
  await untilView(page, (view) => Math.hypot(view.x - first.x, view.y - first.y) > 50 && isOnThem(view));

  await tabTo(page, "#map", "Shift+Tab");
  await page.keyboard.press("+");
  await untilView(page, ({ side }) => side === 1500);
  await page.keyboard.press("ArrowRight");
  assert.equal(await page.getAttribute("#follow", "aria-pressed"), "false");
  await refreshed(page, "map");
  const before = await untilView(page, () => true);
  await page.keyboard.press("ArrowDown");
  await untilView(page, ({ x, y }) => x === before.x && Math.abs(y - before.y - 300) <= 1);
  await page.keyboard.press("Home");
  await untilView(page, ({ side }) => side === 400_000);

  await tabTo(page, "#close");
  await page.keyboard.press("Enter");
  assert.deepEqual([await page.isVisible("#chosen"), await focused(page)], [false, "Far 1"]);

  await page.getByRole("link", { name: "Find" }).focus();
  await page.evaluate(() => {
    globalThis.reached = new Set([document.activeElement]);
    addEventListener("focusin", ({ target }) => globalThis.reached.add(target));
  });
  await page.keyboard.press("Tab");
  await page.keyboard.press("Space");
  await tabTo(page, "footer a:last-child");
  const missed = await page.$$eval("a, button, input, canvas", (all) =>
    all.filter((each) => each.checkVisibility() && !globalThis.reached.has(each)).map(({ outerHTML }) => outerHTML));
  assert.deepEqual(missed, []);
});

test("a death has its time, its place and the bot's name, and the focus outlasts changes in the leaderboard", async (t) => {
  const room = await serve(t, "bots = 60\nworld = 2000\nrules.speed = 300");
  room.swarm("--clients", "30", "--pattern", "crowd");
  const page = await room.dashboard();
  const byBot = ({ killer, cause }) => cause === "body" && !killer.startsWith("Swarm");
  const death = await eventually("a death at a bot", async () => (await room.get("dashboard/live/0")).deaths.find(byBot));
  assert.match(death.killer, /^\w+ bot \d+$/);

  await tabTo(page, "#query");
  await page.keyboard.insertText(`#${death.player.id}`);
  await page.keyboard.press("Enter");
  await eventually("the focus on the match", async () => (await focused(page)) === death.player.name);
  await page.keyboard.press("Enter");
  const row = await untilRow(page, "chosen-deaths", ([time]) => time.endsWith(`tick ${death.tick}`));
  assert.ok(row[0].includes(timeOf(death.unix_ms)));
  assert.deepEqual(row.slice(1), [death.killer, death.at.join(", "), death.score.toLocaleString("en")]);
  await tabTo(page, "#zoom-in", "Shift+Tab");
  await page.keyboard.press("Enter");
  await tabTo(page, `#chosen-deaths [data-at="${death.at}"]`);
  await page.keyboard.press("Enter");
  const [x, y] = death.at.map((px) => Math.max(500, Math.min(px, 1500)));
  await untilView(page, (view) => view.x === x && view.y === y);

  // Leaders here change places and die all the time. The focus must stay on its leader for as long as they are listed.
  await tabTo(page, "#leaders button");
  await page.evaluate(() => {
    const seen = (globalThis.seen = { moved: 0, gone: 0, lost: 0 });
    const body = document.getElementById("leaders");
    const place = () => ({ row: document.activeElement.closest("#leaders tr"), number: document.activeElement.closest("tr")?.sectionRowIndex });
    let was = place();
    new MutationObserver(() => {
      const is = place();
      if (!is.row || (was.row.isConnected && is.row !== was.row)) seen.lost++;
      else if (is.row !== was.row) seen.gone++;
      else if (is.number !== was.number) seen.moved++;
      if (is.row) was = is;
    }).observe(body, { childList: true });
  });
  const seen = await eventually("the leader to move and to go", () => page.evaluate(() => {
    const { moved, gone, lost } = globalThis.seen;
    return (lost || (moved && gone)) && globalThis.seen;
  }));
  assert.equal(seen.lost, 0);
});
