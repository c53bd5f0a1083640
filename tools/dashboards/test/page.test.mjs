// The dashboard's charts and its state, as an operator meets them.

import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually, until, untilText } from "../../web/test/harness.mjs";
import { PHONE, cellsOf, serve, untilRow, untilView } from "./harness.mjs";

const CHARTS = 11;
const pictures = (page) => page.$$eval("canvas", (all) => all.map((canvas) => canvas.toDataURL()));
const readouts = (page) => page.locator(".readout:visible").allTextContents();
const untilPoints = (room, many) => eventually("points", async () => (await room.get("dashboard/live/0")).history.seconds.length >= many);
const number = (text) => Number(text.replaceAll(/[^\d.]/g, ""));

/** The most pixels of a colour in any one row of the tick's chart, in the rows from `top` to `bottom`. */
function widthOf(page, colour, top, bottom) {
  return page.$eval("#tick-chart canvas", (canvas, [colour, top, bottom]) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, bottom);
    const has = (x, y) => colour.every((channel, n) => Math.abs(data[4 * (y * canvas.width + x) + n] - channel) < 8);
    const widths = Array.from({ length: bottom - top }, (_, y) => [...Array(canvas.width).keys()].filter((x) => has(x, top + y)).length);
    return Math.max(...widths);
  }, [colour, top, bottom]);
}

test("the figures change, hold still while paused, and give exact values to the mouse and the keys", async (t) => {
  const room = await serve(t, "bots = 5");
  room.swarm("--clients", "20");
  await untilPoints(room, 3);
  const page = await room.dashboard();
  await untilText(page, "players", /^20$/);
  await untilView(page, () => true);
  const figures = () => Promise.all(["ticks", "median", "sent", "leaders"].map((id) => page.textContent(`#${id}`)));
  const everything = async () => [...(await figures()), ...(await pictures(page))];
  const allChange = async () => {
    const before = await everything();
    assert.equal(before.length, 4 + CHARTS + 1);
    await eventually("all to change", async () => (await everything()).every((each, n) => each !== before[n]));
  };

  await page.click("#pause");
  assert.equal(await page.textContent("#state"), "Paused");
  const [paused, asked] = [await everything(), []];
  await untilPoints(room, (await room.get("dashboard/live/0")).history.seconds.length + 1);
  page.on("request", (request) => asked.push(request.url()));
  await sleep(1200);
  assert.deepEqual(asked, []);
  assert.ok((await everything()).every((each, n) => each === paused[n]), "something changed in the pause");

  for (const chart of await page.locator("figure canvas").all()) {
    await chart.hover();
    assert.match((await readouts(page)).join("|"), /^[^|]+\d[^|]*$/, "one readout, with figures");
    await page.mouse.move(0, 0);
    assert.deepEqual(await readouts(page), []);
    await chart.focus();
    await page.keyboard.press("End");
    const last = await readouts(page);
    await page.keyboard.press("Home");
    assert.notDeepEqual(await readouts(page), last);
    await page.keyboard.press("Escape");
    assert.deepEqual(await readouts(page), []);
  }

  const { seconds } = (await room.get("dashboard/live/0")).history;
  const second = async (id) => {
    await page.focus(`#${id} canvas`);
    for (const key of ["Home", "ArrowRight"]) await page.keyboard.press(key);
    return page.locator(`#${id} .readout b`).allTextContents();
  };
  const sent = (await second("traffic-chart")).slice(0, 8).map(number);
  assert.deepEqual(sent, seconds[1].down_bytes.map(Math.round));
  const [working, waiting] = (await second("cpu-chart")).map((percent) => number(percent) * 1e4);
  assert.ok(Math.abs(working - seconds[1].working_us) < 6 && Math.abs(waiting - seconds[1].waiting_us) < 6);
  assert.match(await page.getAttribute("#cpu-chart canvas", "aria-valuetext"), /^[\d:]{8}, working [\d.]+%, waiting [\d.]+%/);

  await page.locator("#slowest button").nth(3).focus();
  const tick = number(await page.locator("#slowest button").nth(3).getAttribute("aria-label"));
  assert.equal(number(await page.textContent("#slow-phases strong")), tick);

  await page.getByRole("button", { name: "Resume" }).click();
  await allChange();
});

test("a stall is in the state, on the time line and in the table, and the page comes through a restart", async (t) => {
  const room = await serve(t, 'bots = 5\nworld = 100000\nstate = "room.state"');
  room.swarm("--clients", "1");
  const page = await room.dashboard();
  await untilText(page, "players", /^1$/);
  await untilPoints(room, 1);
  room.child.kill("SIGSTOP");
  await sleep(2100);
  room.child.kill("SIGCONT");

  const isLong = ([, what, lasted]) => what === "Stall" && lasted.endsWith(" s") && number(lasted) >= 2;
  const [began, , , ticks, why] = await untilRow(page, "incidents", isLong);
  const { stalls } = (await room.get("dashboard/live/0")).history;
  const stall = stalls.find(({ dropped_ticks }) => dropped_ticks === number(ticks));
  assert.ok(stall.dropped_ticks > 100);
  // The signal may land inside a tick, and then it counts as that tick's work.
  assert.match(why, stall.working_us < stall.total_us / 2 ? /stopped [\d.]+ m?s/ : /^working/);
  await untilText(page, "state", /^Just stalled$/);
  await untilText(page, "state-note", /^\d+ ticks dropped in .* mostly/);
  assert.ok((await widthOf(page, [255, 107, 114, 72], 30, 100)) > 15, "no band on the time line");
  await page.focus("#lost-chart canvas");
  await eventually("the stall under the cursor", async () => {
    const isThere = /stalled \d{3,} ticks dropped/.test((await readouts(page))[0]);
    await page.keyboard.press("ArrowLeft");
    return isThere;
  });
  await page.keyboard.press("Home");
  const firstPoint = await page.textContent("#lost-chart .readout strong");

  await page.getByRole("button", { name: "Swarm 1" }).first().click();
  await untilText(page, "chosen-link", /UDP/);
  const identity = await page.textContent("#identity");
  room.child.kill("SIGTERM");
  await once(room.child, "exit");
  await untilText(page, "state", /^No answer$/);
  await room.begin();
  await untilRow(page, "incidents", ([, what]) => what === "Restart");
  assert.notEqual(await page.textContent("#identity"), identity);
  assert.notEqual(await page.textContent("#state"), "No answer");
  assert.ok((await cellsOf(page, "incidents")).some((row) => row[0] === began && isLong(row)), "the stall was forgotten");
  const place = await page.textContent("#chosen-place");
  await until(page, (place) => ![place, "–"].includes(document.getElementById("chosen-place").textContent), place);
  await page.focus("#bot-chart canvas");
  await page.keyboard.press("Home");
  assert.equal(await page.textContent("#bot-chart .readout strong"), firstPoint, "the last run's points are gone");
  const points = async () => Number(await page.getAttribute("#bot-chart canvas", "aria-valuemax"));
  const soFar = await points();
  await eventually("a point of the new run", async () => (await points()) > soFar);
});

test("an overload is in the state, on the time line and in the table", async (t) => {
  // No processor has 100,000 bots think and move in 4 ms on one thread.
  const room = await serve(t, "bots = 100000\nworld = 400000\nrules.tick_rate = 240");
  await eventually("load shedding", async () => (await room.get("dashboard/live/0")).history.shedding[0]?.ticks > 20);
  const page = await room.dashboard();
  await untilText(page, "state", /^Overloaded$/);
  const [, , , ticks, what] = await untilRow(page, "incidents", ([, what]) => what === "Shedding");
  assert.ok(number(ticks) > 20 && what.startsWith("thinned snapshots"));
  assert.ok((await widthOf(page, [255, 159, 67, 255], 0, 8)) > 1, "no mark on the time line");
});

test("on a phone everything fits, and fingers read the charts, follow a player and move the map", async (t) => {
  const room = await serve(t, "bots = 5\nworld = 100000");
  room.swarm("--clients", "3", "--name", "W".repeat(18));
  await untilPoints(room, 2);
  const page = await room.dashboard(PHONE);
  await untilText(page, "players", /^3$/);
  for (const chart of await page.locator("figure canvas").all()) {
    await chart.tap();
    await eventually("a readout", async () => (await readouts(page)).length === 1);
    const { x, width } = await page.$eval(".readout:not([hidden])", (readout) => readout.getBoundingClientRect().toJSON());
    assert.ok(x >= 0 && x + width <= PHONE.viewport.width);
  }
  await page.getByRole("link", { name: "Find" }).tap();
  assert.deepEqual(await readouts(page), []);
  await page.keyboard.type("w 2");
  await page.locator("#found button").tap();
  const followed = await untilView(page, ({ side }) => side === 3000);

  const { wide, small } = await page.evaluate(() => ({
    wide: document.documentElement.scrollWidth,
    small: [...document.querySelectorAll("button, input, nav a")].filter(({ offsetWidth, offsetHeight }) => Math.min(offsetWidth, offsetHeight) < 32).map(({ outerHTML }) => outerHTML),
  }));
  assert.deepEqual([wide, small], [PHONE.viewport.width, []]);

  const [screen, map] = [await page.context().newCDPSession(page), await page.locator("#map").boundingBox()];
  const touch = (type, secondsAgo, ...xs) => screen.send("Input.dispatchTouchEvent", {
    type, timestamp: Date.now() / 1000 - secondsAgo, touchPoints: xs.map((x, id) => ({ id, x, y: map.y + 150 })),
  });
  // The fingers rest before they lift. Chromium would take a flick for a fling, and swallow the next tap to stop it.
  const gesture = async (from, to) => {
    await touch("touchStart", 1, ...from);
    await touch("touchMove", 0.7, ...to);
    await touch("touchEnd", 0);
  };
  await gesture([150, 210], [120, 240]);
  await untilView(page, ({ side }) => side < 2000);
  const isOnTheLeft = followed.x < 50_000;
  await gesture([180], [isOnTheLeft ? 30 : 330]);
  assert.equal(await page.getAttribute("#follow", "aria-pressed"), "false");
  const dragged = await untilView(page, () => true);
  for (let times = 0; times < 3; times++) await gesture([180], [isOnTheLeft ? 30 : 330]);
  await untilView(page, ({ x }) => (isOnTheLeft ? x - dragged.x : dragged.x - x) > 1500);
  await page.tap("#pause");
  assert.equal(await page.textContent("#state"), "Paused");
});
