// node check-page.mjs URL NAME SERVER_PID PROFILE_FOLDER
// Watches the dashboard of a room whose players' names begin with NAME, then stops that server.

import assert from "node:assert/strict";
import { open } from "./browser.mjs";

const [url, name, server, profileFolder] = process.argv.slice(2);
const page = await open(url, profileFolder);
const text = (id) => `document.getElementById("${id}")?.textContent`;

try {
  await page.until(`${text("state")} === "Live" && ${text("players")} === "20"`);
  for (const id of ["ticks", "median", "sent", "leaders"]) {
    await page.until(`/\\d/.test(${text(id)})`);
    const before = JSON.stringify(await page.value(text(id)));
    await page.until(`${text(id)} !== ${before}`);
  }
  const pictures = `[...document.querySelectorAll("canvas")].map((canvas) => canvas.toDataURL())`;
  await page.value(`globalThis.before = ${pictures}`);
  await page.until(`before.length === 10 && ${pictures}.every((picture, n) => picture !== before[n])`);

  await page.until(`${text("leaders")}.includes(${JSON.stringify(name)})`);
  assert.equal(await page.value(`document.querySelectorAll("main img").length`), 0, "a name became markup");
  assert.deepEqual(page.errors, []);

  process.kill(Number(server));
  await page.until(`${text("state")} === "Server gone" && !document.getElementById("alarm").hidden`);
  console.log("the figures change, names stay text, and the page says when the server is gone");
} finally {
  await page.close();
}
