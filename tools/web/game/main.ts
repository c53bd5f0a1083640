// The page: the start screen, and a stay in the room whenever the player asks for one.

import { type Options, connect, teams } from "krait-client";
import { byId } from "./dom.js";
import { Painter } from "./draw/painter.js";
import { StartScreen } from "./start-screen.js";
import { Stay } from "./stay.js";

/** A browser that takes WebGL away usually gives it back within a second or two. This is about five. */
const MAX_BLIND_FRAMES = 300;

const query = new URLSearchParams(location.search);
const start = new StartScreen(query, (spectate) => void join(spectate));
const painter = Painter.create(byId("arena"));
let stay: Stay | null = null;
let blindFrames = 0;

async function join(spectate: boolean): Promise<void> {
  start.wait();
  const transport = (query.get("transport") ?? undefined) as Options["transport"];
  try {
    const options = { ...start.choices(), spectate, transport, token: query.get("token") ?? undefined };
    const client = await connect(new URL(".", location.href), options);
    // For the browser's console, and for tests.
    Object.assign(globalThis, { krait: client });
    stay = new Stay(client, await teams(), {
      joined: () => start.hide(),
      ended: (problem) => {
        stay = null;
        start.show(problem);
      },
    });
  } catch (error) {
    start.show(error instanceof Error ? error.message : String(error));
  }
}

function frame(now: number): void {
  stay?.update(now);
  if (painter?.begin()) {
    blindFrames = 0;
    if (!stay?.draw(painter, now)) start.draw(painter, now);
    painter.finish();
  } else if (++blindFrames > MAX_BLIND_FRAMES) {
    stay?.leave();
    stay?.update(now);
    return start.refuse("The browser has stopped drawing with WebGL. Reload the page, or try another browser.");
  }
  requestAnimationFrame(frame);
}

if (!painter) {
  start.refuse("This game needs WebGL 2, which this browser lacks or has turned off. Try another browser.");
} else if (!("WebAssembly" in globalThis)) {
  start.refuse("This game needs WebAssembly, which this browser has turned off.");
} else {
  addEventListener("pagehide", () => stay?.leave());
  requestAnimationFrame(frame);
  start.show(null);
  if (query.get("play") === "1" || query.get("watch") === "1") void join(query.get("watch") === "1");
}
