/** Colours. A state's comes from the last word of its path: cool at rest, and hot in a fight. */

/** @type {Map<string, string>} */
const STATES = new Map(
  Object.entries({
    idle: "#7d93b8",
    wait: "#7d93b8",
    stand: "#9aa7bd",
    patrol: "#41c7b9",
    roam: "#7fbf5f",
    follow: "#58a6ff",
    flock: "#9d8cff",
    search: "#ffe066",
    stalk: "#d9b36c",
    hide: "#c49a8a",
    chase: "#ff9d42",
    pursue: "#ffb877",
    shamble: "#d98a3d",
    charge: "#ff7a3d",
    attack: "#ff5468",
    shoot: "#ff7a7a",
    smash: "#ff3d3d",
    flee: "#ff7fe0",
    retreat: "#d77fff",
    heal: "#8dffb0",
    ordered: "#b8ecff",
    dead: "#4d5566",
  }),
);
const SPARE = [
  "#5eead4",
  "#f9a8d4",
  "#bef264",
  "#93c5fd",
  "#fcd34d",
  "#c4b5fd",
  "#fda4af",
  "#67e8f9",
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
export const stateColour = (path) => STATES.get(leafOf(path)) ?? spare(leafOf(path));

/** @param {string} phase */
export const phaseColour = (phase) => PHASES.get(phase) ?? spare(phase);

/** @param {string} colour as #rrggbb */
export const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));

export const PLAYER = "#ffffff";
export const FIRE = "#ff6a1f";
export const ACCENT = "#6fd3ff";
export const FONT = "Inter, system-ui, sans-serif";
