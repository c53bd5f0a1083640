// Just enough of the DevTools protocol to drive one page in headless Chromium.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

const FLAGS = [
  "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--hide-scrollbars", "--remote-debugging-pipe",
  // The page must need nothing but its own server.
  "--disable-background-networking", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

export async function open(url, profileFolder) {
  const stdio = ["ignore", "ignore", "ignore", "pipe", "pipe"];
  const browser = spawn("chromium", [...FLAGS, `--user-data-dir=${profileFolder}`], { stdio });
  const [waiting, errors] = [new Map(), []];
  let [unread, sent, sessionId] = ["", 0, undefined];
  browser.stdio[4].setEncoding("utf8").on("data", (text) => {
    const messages = (unread + text).split("\0");
    unread = messages.pop();
    for (const { id, result, error, method, params } of messages.map((message) => JSON.parse(message))) {
      waiting.get(id)?.(error ? Promise.reject(new Error(error.message)) : result);
      if (method === "Runtime.exceptionThrown") errors.push(params.exceptionDetails.exception.description);
      if (method === "Log.entryAdded" && params.entry.level === "error") errors.push(params.entry.text);
    }
  });
  const send = (method, params) =>
    new Promise((resolve) => {
      waiting.set(++sent, resolve);
      browser.stdio[3].write(`${JSON.stringify({ id: sent, sessionId, method, params })}\0`);
    });

  const { targetId } = await send("Target.createTarget", { url: "about:blank" });
  ({ sessionId } = await send("Target.attachToTarget", { targetId, flatten: true }));
  await send("Runtime.enable");
  await send("Log.enable");
  await send("Emulation.setDeviceMetricsOverride", { width: 1500, height: 1000, deviceScaleFactor: 1, mobile: false });
  await send("Page.navigate", { url });

  const value = async (expression) => (await send("Runtime.evaluate", { expression, returnByValue: true })).result.value;
  return {
    errors,
    send,
    value,
    /** Gives the expression's value once it is truthy. */
    async until(expression) {
      for (const deadline = Date.now() + 30_000; Date.now() < deadline; await sleep(200)) {
        const result = await value(expression);
        if (result) return result;
      }
      throw new Error(`never true: ${expression}\n${errors.join("\n")}`);
    },
    async close() {
      sessionId = undefined;
      send("Browser.close");
      await once(browser, "exit");
    },
  };
}
