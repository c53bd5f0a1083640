// The npm package, from its tarball, in a project of its own.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";
import { WEB, eventually, launch, open, scratch, serve } from "./harness.mjs";

const browser = await launch();
after(() => browser.close());

/** Gives the project's folder, and the address of a page there with the package's example. */
async function freshProject(t) {
  const folder = scratch(t);
  const npm = (...args) => execFileSync("npm", ["--silent", ...args], { cwd: folder, encoding: "utf8" }).trim();
  const tarball = join(folder, npm("pack", join(WEB, "client")));
  assert.ok(statSync(tarball).size <= 400_000, `the package has ${statSync(tarball).size} B`);
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  npm("install", "--offline", "--no-audit", tarball);
  cpSync(join(folder, "node_modules/krait-client/example"), folder, { recursive: true });
  const server = createServer(async ({ url }, response) => {
    const { pathname } = new URL(url, "http://localhost");
    response.setHeader("content-type", pathname.endsWith(".js") ? "text/javascript" : "text/html");
    response.end(await readFile(join(folder, pathname)).catch(() => ""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return { folder, url: `http://127.0.0.1:${server.address().port}/index.html` };
}

test("its example plays, from another origin, and is told when that is not allowed", async (t) => {
  const { url } = await freshProject(t);
  for (const [settings, expected] of [["", /Playing over webtransport/], ["browsers.allowed_origins = ['https://games.example']", /allowed_origins/]]) {
    const page = await open(t, browser, `${url}?room=${(await serve(t, settings)).url}`);
    await eventually(expected, async () => expected.test(await page.textContent("p")));
  }
});

test("its types describe exactly what it gives, with verified snapshots", async (t) => {
  const { folder, url } = await freshProject(t);
  const room = await serve(t, 'mode = "royale"\nchat = true\nworld = 2500\narena.food = 500\ngame.countdown_seconds = 600');
  writeFileSync(join(folder, "main.js"), "");
  const page = await open(t, browser, url);
  const given = await page.evaluate(async (address) => {
    const { connect, teams } = await import("krait-client");
    const [client, events] = [await connect(address, { verify: true }), []];
    let scene;
    while (!events.some((event) => event.type === "died") || !events.some((event) => event.type === "chat")) {
      await new Promise((resolve) => setTimeout(resolve, 30));
      for (const event of client.events()) {
        events.push(event);
        if (event.type === "spawned") client.say("hello");
      }
      if (client.scene().snakes.length > 0) scene = client.scene();
    }
    const [stats, rules] = [client.stats(), client.rules];
    client.leave();
    const all = { scene, events: [...events, ...client.events()], stats, rules, teams: await teams() };
    const asSource = (_, value) => (ArrayBuffer.isView(value) ? `@new ${value.constructor.name}()@` : value);
    return { stats, source: JSON.stringify(all, asSource).replaceAll(/"@|@"/g, "") };
  }, room.url);
  assert.ok(given.stats.verifiedSnapshots > 0 && given.stats.desyncs === 0);

  // The compiler refuses a literal that lacks a field, or has one too many.
  const type = "{ scene: k.Scene; events: k.Event[]; stats: k.Stats; rules: k.Rules; teams: k.Team[] }";
  writeFileSync(join(folder, "check.ts"), `import type * as k from "krait-client";\nexport const given: ${type} = ${given.source};`);
  execFileSync(join(WEB, "node_modules/.bin/tsc"), ["--strict", "--noEmit", "--module", "nodenext", "check.ts"], { cwd: folder, stdio: "inherit" });
  assert.doesNotMatch(readFileSync(join(folder, "node_modules/krait-client/dist/index.js"), "utf8"), /^import /m);
});
