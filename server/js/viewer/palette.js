/** Colours. A state's comes from the last word of its path: cool at rest, and hot in a fight. */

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
];
export const FIRE = "#ff6a1f";
export const ACCENT = "#6fd3ff";
export const FONT = "Inter, system-ui, sans-serif";
