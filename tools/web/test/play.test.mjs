// Playing the page, as a person would.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { PHONE, eventually, facing, launch, open, own, serve, start, toward, until, untilText } from "./harness.mjs";

const browser = await launch();
after(() => browser.close());

const NAME = "<img src=x> 蛇 أفعى";
/** So wide that nobody meets a wall by chance. */
const WIDE = "world = 400000\narena.food = 0\narena.spawn_score = 500\n";
const KEYS = ["ArrowRight", "KeyS", "KeyA", "ArrowUp"];

for (const transport of ["webtransport", "websocket"]) {
  test(`over ${transport}, a player meets a native one, eats, dies and plays again`, async (t) => {
    const room = await serve(t, "world = 2500\nchat = true\narena.food = 3000\nrules.view_width = 8000\nrules.view_height = 8000");
    const heard = [];
    start(t, "examples/greeter", [room.udp], { stdio: ["ignore", "pipe", "ignore"] }).on("line", (line) => heard.push(line));
    const page = await open(t, browser, `${room.url}?transport=${transport}`);
    await page.fill("#name", NAME);
    await page.click("#play");
    await own(page);
    assert.equal(await page.evaluate(() => krait.transport), transport);

    await untilText(page, "names", /Greeter/);
    await untilText(page, "leaders", /Greeter/);
    await untilText(page, "lines", new RegExp(`Greeter: I see you, ${NAME}`));
    await page.keyboard.press("KeyT");
    await page.keyboard.type("<b>hi</b> wasd");
    await page.keyboard.press("Enter");
    await eventually("the native client to hear", () => heard.includes(`${NAME}: <b>hi</b> wasd`));
    await untilText(page, "lines", /<b>hi<.b> wasd/);
    assert.equal(await page.locator("img").count(), 0);

    // Nobody steers, so it goes to the wall. The food is so thick that it cannot miss it all.
    await untilText(page, "cause", /^You (hit the wall|.* into Greeter)/);
    await untilText(page, "feed", new RegExp(NAME));
    await page.click("#again");
    await own(page);
    await page.waitForSelector("#death", { state: "hidden" });
    await until(page, () => krait.scene().score > 0);
  });

  test(`over ${transport}, the mouse and the keys steer and boost`, async (t) => {
    const page = await open(t, browser, `${(await serve(t, WIDE)).url}?play=1&transport=${transport}`);
    const angle = (await own(page)).heading + 2;
    await page.mouse.move(toward(page, angle).x, toward(page, angle).y);
    await own(page, facing(angle));
    await page.mouse.down();
    await own(page, (snake) => snake.boosting);
    await page.mouse.up();
    await own(page, (snake) => !snake.boosting);
    for (const key of ["ArrowUp", "KeyD", "Space"]) await page.keyboard.down(key);
    await own(page, (snake) => facing(-Math.PI / 4)(snake) && snake.boosting);
  });
}

/** Each point is one finger. */
async function fingers(page) {
  const session = await page.context().newCDPSession(page);
  return (type, ...points) => session.send("Input.dispatchTouchEvent", { type, touchPoints: points.map((point, id) => ({ ...point, id })) });
}

test("a finger steers, and a second one or the button boosts", async (t) => {
  const page = await open(t, browser, `${(await serve(t, WIDE)).url}?name=Ada`, { device: PHONE });
  await page.tap("#play");
  const [touch, angle] = [await fingers(page), (await own(page)).heading + 2];
  await touch("touchStart", toward(page, angle));
  await own(page, facing(angle));
  await touch("touchMove", toward(page, angle + 1));
  await touch("touchStart", toward(page, angle + 1), toward(page, angle - 2));
  await own(page, (snake) => facing(angle + 1)(snake) && snake.boosting);
  await touch("touchEnd");
  await own(page, (snake) => !snake.boosting);
  const button = await page.locator("#boost").boundingBox();
  await touch("touchStart", { x: button.x + 30, y: button.y + 30 });
  await own(page, (snake) => facing(angle + 1)(snake) && snake.boosting);
});

test("under pivot steering, keys, swipes, taps and the mouse turn", async (t) => {
  const room = await serve(t, `steering = "pivot"\n${WIDE.replace("500", "0")}`);
  const page = await open(t, browser, `${room.url}?play=1`, { device: PHONE });
  const [touch, quarter] = [await fingers(page), Math.round((await own(page)).heading / (Math.PI / 2))];
  // To and fro between two directions, so that it never meets itself.
  const [ahead, aside] = [(quarter * Math.PI) / 2, ((quarter + 1) * Math.PI) / 2];
  await page.keyboard.press(KEYS[(quarter + 1) % 4]);
  await own(page, facing(aside));
  const from = toward(page, ahead + Math.PI);
  await touch("touchStart", from);
  await touch("touchMove", { x: from.x + 40 * Math.cos(ahead), y: from.y + 40 * Math.sin(ahead) });
  await touch("touchEnd");
  await own(page, facing(ahead));
  await page.touchscreen.tap(toward(page, aside).x, toward(page, aside).y);
  await own(page, facing(aside));
  await page.mouse.move(toward(page, ahead + 0.3).x, toward(page, ahead + 0.3).y);
  await own(page, facing(ahead));
});

test("a round of teams shows its scores, its clock and its winner", async (t) => {
  const page = await open(t, browser, `${(await serve(t, `mode = "teams"\nbots = 4\n${WIDE}game.round_seconds = 4`)).url}?play=1`);
  await untilText(page, "teams", /RED.*\d.*BLUE.*\d/);
  await untilText(page, "teams", /YOU/);
  await untilText(page, "round", /0:0\d/);
  await untilText(page, "banner", /wins|draw/i);
});

test("in royale the late watch, and a spectator picks whom to follow", async (t) => {
  const room = await serve(t, `mode = "royale"\nbots = 6\n${WIDE}game.countdown_seconds = 1\ngame.round_seconds = 80000`);
  const page = await open(t, browser, room.url);
  await page.click("#watch");
  await untilText(page, "round", /\d left/);
  await page.locator("#leaders button").nth(3).click();
  await until(page, () => krait.scene().focus !== krait.scene().standings.leaders[0].who.id && krait.scene().game.boundary);
  await page.click("#leave");
  await page.click("#play");
  await untilText(page, "notice", /Watching until you can play/);
});
