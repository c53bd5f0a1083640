// What the room's game has published, and the effects on the player.

import type { Scene, Snake, Team } from "krait-client";
import { byId, cssColour, make, setText, show } from "../dom.js";
import { clock, count } from "../format.js";

const HURRY_MS = 10_000;
/** An effect that lasts longer has no end worth counting down to. */
const LONG_MS = 99_000;

export function showGame({ game, team }: Scene, own: Snake | undefined, teams: Team[]): void {
  show(byId("round"), game.phase !== "" || game.timeLeftMs !== null);
  setText(byId("phase"), game.phase);
  setText(byId("clock"), game.timeLeftMs === null ? "" : clock(game.timeLeftMs));
  byId("clock").classList.toggle("hurry", (game.timeLeftMs ?? Infinity) < HURRY_MS);
  setText(byId("banner"), game.banner);

  const cards = Array.from(game.teamScores, (score, number) => {
    const label = teams[number].name.toUpperCase() + (number === team ? " · YOU" : "");
    const card = make("li", number === team ? "own" : "", label, make("b", "", count(score)));
    card.style.color = cssColour(teams[number].colour);
    return card;
  });
  if (cards.map((card) => card.textContent).join("") !== byId("teams").textContent) byId("teams").replaceChildren(...cards);

  const effects = Object.entries({ Speed: own?.speed, Shield: own?.shield, Magnet: own?.magnet }).flatMap(([name, effect]) => {
    if (!effect) return [];
    return effect.leftMs > LONG_MS ? name : `${name} ${Math.ceil(effect.leftMs / 1000)}`;
  });
  setText(byId("effects"), effects.join(" · "));
}
