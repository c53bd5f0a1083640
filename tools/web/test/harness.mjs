// A real room, and a real Chromium that can reach nothing but loopback.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const WEB = fileURLToPath(new URL("..", import.meta.url));
export const PROGRAMS = process.env.KRAIT_PROGRAMS ?? join(WEB, "../../target/debug");
/** No test measures time. This only keeps a failing one from hanging. */
const PATIENCE_MS = 60_000;
const SECRET = "0123456789abcdef";
/** Small, because Chromium draws on the processor here. */
const WINDOW = { viewport: { width: 480, height: 320 } };
export const PHONE = { viewport: { width: 320, height: 560 }, hasTouch: true, isMobile: true };

export function launch() {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: [
      "--enable-unsafe-swiftshader",
      "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    ],
  });
}

export function scratch(test) {
  const folder = mkdtempSync(join(tmpdir(), "krait-"));
  test.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Starts one of krait's programs for the length of the test, and gives its lines of output. */
export function start(test, program, args, options = {}) {
  const child = spawn(join(PROGRAMS, program), args, { stdio: ["ignore", "pipe", "inherit"], ...options });
  test.after(() => child.kill("SIGKILL"));
  return Object.assign(createInterface(child.stdout), { child });
}

/** An empty room, unless `settings` say otherwise. `prepare` may first write files to its folder. */
export async function serve(test, settings, prepare = () => {}) {
  const cwd = scratch(test);
  writeFileSync(join(cwd, "room.toml"), /^bots\b/m.test(settings) ? settings : `bots = 0\n${settings}`);
  writeFileSync(join(cwd, "secret"), SECRET);
  prepare(cwd);
  const flags = "--config room.toml --admin-secret-file secret --seconds 300 --log-level warn";
  const run = async (...addresses) => {
    const ports = ["bind", "http", "web"].flatMap((flag, index) => [`--${flag}`, addresses[index] ?? "127.0.0.1:0"]);
    const lines = start(test, "krait", [...flags.split(" "), ...ports, "--web-root", join(WEB, "dist")], { cwd });
    const [line] = await once(lines, "line");
    return { ...Object.fromEntries(line.split(" ").map((word) => word.split("="))), child: lines.child };
  };
  let { udp, http, web, child } = await run();
  /** Stops the server as a deploy does, and starts it on the same ports once `meanwhile` is done. */
  const restart = async (meanwhile = () => {}) => {
    child.kill("SIGTERM");
    assert.deepEqual(await once(child, "exit"), [0, null]);
    await meanwhile();
    ({ child } = await run(udp, http, web));
  };
  const admin = (route) => fetch(`http://${http}/admin/${route}`, { method: "POST", headers: { authorization: `Bearer ${SECRET}` } });
  return { udp, http, web, cwd, admin, restart, url: `http://${web}/` };
}

export async function eventually(what, attempt) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(50)) {
    const result = await attempt();
    if (result) return result;
  }
  assert.fail(`gave up waiting for ${what}`);
}

/** The test fails if the page throws, breaks its policy or asks another host for anything. */
export async function open(test, browser, url, { device = WINDOW, script = patient } = {}) {
  const context = await browser.newContext(device);
  const [page, faults] = [await context.newPage(), []];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content.Security.Policy|GL_INVALID|WebGL: INVALID/i.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => /^http:..(127.0.0.1|localhost):/.test(request.url()) || faults.push(request.url()));
  test.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.addInitScript(script);
  await page.goto(url);
  return page;
}

/** A script for a page, so that a slow machine does not make it give up on WebTransport. */
export function patient() {
  const { setTimeout } = globalThis;
  globalThis.setTimeout = (then, ms, ...rest) => setTimeout(then, ms >= 2000 ? 20 * ms : ms, ...rest);
}

export function until(page, check, argument) {
  return eventually(String(check), () => page.evaluate(check, argument));
}

export function untilText(page, id, pattern) {
  const isThere = async () => (await page.isVisible(`#${id}`)) && pattern.test(await page.textContent(`#${id}`));
  return eventually(`${pattern} in #${id}`, isThere);
}

/** The player's snake, once they have one for which `check` holds. */
export function own(page, check = () => true) {
  return eventually(`a snake for which ${check}`, async () => {
    const snake = await page.evaluate(() => {
      const { who, head, heading, boosting, team } = globalThis.krait?.scene().snakes.find((each) => each.own) ?? {};
      return who && { id: who.id, head, heading, boosting, team };
    });
    return snake && check(snake) && snake;
  }).catch(async (error) => assert.fail(`${error.message}. The page says: ${await page.innerText("body")}`));
}

export function facing(angle) {
  return (snake) => Math.cos(snake.heading - angle) > 0.998;
}

/** The place on the page that lies at `angle` from the head. */
export function toward(page, angle) {
  const { width, height } = page.viewportSize();
  return { x: width / 2 + 70 * Math.cos(angle), y: height / 2 + 70 * Math.sin(angle) };
}
