/** Explains all that the map shows, in an order that never changes. */

import { fill, html } from "./dom.js";
import { GROUNDS } from "./ground.js";
import { AREA, STATUS, TELEGRAPH } from "./palette.js";
import { ACCENT, FIRE, GROUND_COLOURS, MARK, PLAYER, PROP, SHOT, WARD } from "./palette.js";
import {
  LEVEL_COLOURS,
  LINK_COLOURS,
  SECTION,
  SHUT_LINK,
  leafOf,
  stateColour,
  stateRank,
} from "./palette.js";

/** An entry stays this long after it was last on the screen, so that the legend does not flicker. */
const LINGER_MS = 8000;

/**
 * What is not an enemy, in the order in which it is listed: its key, words, colour and form.
 * @type {string[][]}
 */
const THINGS = [
  ["player", "player", ACCENT, "avatar"],
  ["target", "target", `${PLAYER}80`, "avatar"],
  ["avatars", "player or target", PLAYER, "disc"],
  ["projectile", "shot", SHOT, "line"],
  ["prop", "prop", PROP, "square"],
  ["ward", "ward", WARD, "ring"],
  ["area", "area with effects", AREA, "disc"],
  ["telegraph", "about to be struck", TELEGRAPH, "disc"],
  ["status", "has a status", STATUS, "ring"],
  ["fire", "fire", FIRE, "square"],
  ["wounds", "health left", "#5fdc9a", "line"],
  ["windup", "winds up a blow", MARK, "ring"],
  ["hit", "hit", "#ff5468", "ring"],
  ["death", "death", "#e3e9f3", "ring"],
  ["repair", "chunk repaired", `${ACCENT}80`, "frame"],
  ["path", "path", ACCENT, "line"],
  ["cone", "sight", "#8c9ab1", "cone"],
  ["mark", "last known or suspected", MARK, "diamond"],
  ["work", "work: violet is little, orange much", "hsl(320 90% 58%)", "square"],
  ["density", "brighter is more crowded", "#d6deeb", "square"],
  ["covered", "faint: under another floor", "#aab8cf50", "disc"],
  ...Object.entries(LINK_COLOURS).map(([kind, colour]) => [`${kind} link`, kind, colour, "line"]),
  ["shut link", "shut link", SHUT_LINK, "line"],
  ["height", "lighter is higher", LEVEL_COLOURS.floor, "shades"],
  ["section", "cut through", SECTION, "ground"],
  ...GROUNDS.map((ground, code) => [
    ground,
    ground === "low" ? "low obstacle" : ground,
    GROUND_COLOURS[code],
    "ground",
  ]),
  ...Object.entries(LEVEL_COLOURS).map(([ground, colour]) => [
    `level ${ground}`,
    ground === "low" ? "too steep, or an obstacle" : ground,
    colour,
    "ground",
  ]),
];

export class Legend {
  /**
   * When each was last on the screen.
   * @type {Map<string, number>}
   */
  #states = new Map();
  /** @type {Map<string, number>} */
  #things = new Map();

  /** @type {(states: Iterable<string>, things: Iterable<string>) => void} */
  show(states, things) {
    const words = remember(this.#states, [...states].map(leafOf));
    words.sort((a, b) => stateRank(a) - stateRank(b) || a.localeCompare(b));
    /** @type {Map<string, string[]>} */
    const byColour = new Map();
    for (const word of words)
      byColour.set(stateColour(word), [...(byColour.get(stateColour(word)) ?? []), word]);
    const present = remember(this.#things, things);
    fill("legend", [
      ...[...byColour].map(([colour, words]) => entry(words.join(", "), colour, "disc")),
      ...THINGS.flatMap(([key, words, colour, form]) =>
        present.includes(key) ? entry(words, colour, form) : [],
      ),
    ]);
  }
}

/** @type {(seen: Map<string, number>, keys: Iterable<string>) => string[]} */
function remember(seen, keys) {
  const nowMs = performance.now();
  for (const key of keys) seen.set(key, nowMs);
  for (const [key, atMs] of seen) if (nowMs - atMs > LINGER_MS) seen.delete(key);
  return [...seen.keys()];
}

/** @type {(words: string, colour: string, form: string) => HTMLElement} */
const entry = (words, colour, form) =>
  html("span", { title: words }, html("i", { class: form, style: { color: colour } }), words);
