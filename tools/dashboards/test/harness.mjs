// Rooms whose process a test can signal, and their dashboards.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { PROGRAMS, eventually, launch, open, scratch, start } from "../../web/test/harness.mjs";

export const DESKTOP = { viewport: { width: 1300, height: 900 }, timezoneId: "UTC" };
export const PHONE = { viewport: { width: 360, height: 640 }, timezoneId: "UTC", hasTouch: true, isMobile: true };

const browser = await launch();
after(() => browser.close());

/** `settings` is TOML. The room's `begin` starts it again, in the same folder and on the same ports. */
export async function serve(test, settings, cwd = scratch(test)) {
  writeFileSync(join(cwd, "room.toml"), `seed = 1\nthreads = 1\nseconds = 300\nlog_level = "error"\n${settings}`);
  const room = {
    udp: "127.0.0.1:0",
    http: "127.0.0.1:0",
    async begin() {
      const flags = ["--config", "room.toml", "--bind", room.udp, "--http", room.http];
      const child = spawn(join(PROGRAMS, "krait"), flags, { cwd, stdio: ["ignore", "pipe", "inherit"] });
      test.after(() => child.kill("SIGKILL"));
      const [line] = await once(createInterface(child.stdout), "line", { signal: AbortSignal.timeout(60_000) });
      const { udp, http } = Object.fromEntries(line.split(" ").map((word) => word.split("=")));
      return Object.assign(room, { udp, http, child });
    },
    get: async (path, options) => (await fetch(`http://${room.http}/${path}`, options)).json(),
    swarm: (...flags) => start(test, "krait-swarm", [room.udp, "--seconds", "300", ...flags], { cwd, stdio: ["ignore", "pipe", "ignore"] }),
    dashboard: (device = DESKTOP) => visit(test, `http://${room.http}/`, device),
  };
  return room.begin();
}

export const visit = (test, url, device) => open(test, browser, url, { device, script: () => {} });

export const cellsOf = (page, id) =>
  page.$$eval(`#${id} tr`, (rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));

/** The first row of a table for which `check` holds, as text, once there is one. */
export const untilRow = (page, id, check) => eventually(`${check} in #${id}`, async () => (await cellsOf(page, id)).find(check));

/** Until the page has shown two more answers on a route. It asks again only after showing one. */
export async function refreshed(page, route = "live") {
  for (let asked = 0; asked < 3; asked++) await page.waitForRequest(new RegExp(`/dashboard/${route}`));
}

/** The side and the middle of the square that the map shows, once `check` holds for them. */
export function untilView(page, check) {
  return eventually(`a view for which ${check}`, async () => {
    const [, ...figures] = (await page.textContent("#map-note")).match(/in ([\d,]+) px(?: around (\d+), (\d+))?/) ?? [];
    const [side, x, y] = figures.map((figure) => Number(figure?.replaceAll(",", "")));
    return side && (await check({ side, x, y })) && { side, x, y };
  });
}

export const timeOf = (unix_ms) => new Date(unix_ms).toISOString().slice(11, 19);
