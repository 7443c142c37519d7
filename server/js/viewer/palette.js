/** Colours. A state's comes from the last word of its path: cool at rest, and hot in a fight. */

/** @import { Ground, LinkKind, Surface } from "../src/types.js" */

/**
 * States that mean much the same share a colour, so that the colours can be told apart.
 * @type {[colour: string, words: string[]][]}
 */
const FAMILIES = [
  ["#7d93b8", ["idle", "wait", "stand"]],
  ["#2ec4b6", ["patrol"]],
  ["#7fbf3f", ["roam"]],
  ["#3d8bff", ["follow"]],
  ["#9d7bff", ["flock"]],
  ["#fff04d", ["search"]],
  ["#a67c5b", ["stalk", "hide", "step_out"]],
  ["#ff9d2e", ["chase", "pursue", "shamble", "charge"]],
  ["#ff3d55", ["attack", "shoot", "smash", "hurl", "frenzy"]],
  ["#ff7fe0", ["flee", "retreat", "dodge", "roll"]],
  ["#9dffb8", ["heal"]],
  ["#b8ecff", ["ordered"]],
  ["#4d5566", ["dead"]],
];
const RANKS = new Map(FAMILIES.flatMap(([, words], rank) => words.map((word) => [word, rank])));
/** For a game's own words. */
const SPARE = [
  "#00e5ff",
  "#c026d3",
  "#c6ff4d",
  "#1f9d55",
  "#ffd9c0",
  "#e0ccff",
  "#b8a000",
  "#5b5bd6",
];

/** @type {Map<string, string>} */
const PHASES = new Map(
  Object.entries({
    requests: "#8c9ab1",
    inputs: "#5d6b85",
    hazards: "#ff7a3d",
    players: "#d6deeb",
    population: "#7fbf5f",
    index: "#58a6ff",
    sense: "#ffe066",
    decide: "#ff7fe0",
    separate: "#9d8cff",
    advance: "#41c7b9",
    plan: "#ffb877",
    combat: "#ff5468",
    store: "#c49a8a",
    frame: "#4a7fa8",
  }),
);

/** @param {string} word */
const spare = (word) =>
  SPARE[
    [...word].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) >>> 0, 7) % SPARE.length
  ];

/** @param {string} path */
export const leafOf = (path) => path.slice(path.lastIndexOf("/") + 1);

/** @param {string} path */
export const stateRank = (path) => RANKS.get(leafOf(path)) ?? FAMILIES.length;

/** @param {string} path */
export const stateColour = (path) => FAMILIES.at(stateRank(path))?.[0] ?? spare(leafOf(path));

/** @param {string} phase */
export const phaseColour = (phase) => PHASES.get(phase) ?? spare(phase);

/** @param {string} colour as #rrggbb */
export const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));

export const PLAYER = "#ffffff";
export const [PROP, SHOT, WARD, MARK] = ["#97784f", "#fff3c4", "#9d8cff", "#ffe066"];
/** For each of `GROUNDS`. */
export const GROUND_COLOURS = [
  "#0f141d",
  "#222b3b",
  "#1a3d2d",
  "#1f2417",
  "#0c2740",
  "#12231c",
  "#3a4253",
  "#171e2b",
];
/**
 * In a 3D level, halfway up. Stone is neutral, so that no state's colour is lost on it.
 * @type {Record<Ground, string>}
 */
export const LEVEL_COLOURS = {
  floor: "#4b4a4a",
  wall: "#70503f",
  tree: "#245c40",
  swamp: "#4a5230",
  water: "#1f5f96",
  grass: "#365c46",
  low: "#544841",
  edge: "#575553",
};
/** Where the cut goes through something solid. */
export const SECTION = "#a08a68";
/** @type {Partial<Record<LinkKind, string>>} */
export const LINK_COLOURS = {
  jump: "#7dffb0",
  drop: "#ffb877",
  climb: "#ffe066",
  teleport: "#d28cff",
  fly: "#b8ecff",
};
export const SHUT_LINK = "#ff8091";
export const FIRE = "#ff6a1f";
export const ACCENT = "#6fd3ff";
export const FONT = "Inter, system-ui, sans-serif";

const LEVEL_CHANNELS = new Map(
  Object.entries(LEVEL_COLOURS).map(([ground, colour]) => [ground, channels(colour)]),
);
/** A level that is less high than this does not use all the shades. */
const LEAST_RANGE_M = 4;

/**
 * Its ground's colour, darker low in the level and lighter high in it.
 * @type {(surface: Surface, level?: {low: number, high: number}) => number[]}
 */
export function surfaceColour({ tile, z }, { low, high } = { low: z, high: z }) {
  const share = Math.min(Math.max((z - low) / Math.max(high - low, LEAST_RANGE_M), 0), 1);
  return (LEVEL_CHANNELS.get(tile.ground) ?? []).map((part) => part * (0.62 + 0.75 * share));
}

export const TELEGRAPH = "#ff7a45";
export const AREA = "#a3e635";
export const STATUS = "#7dd3fc";
