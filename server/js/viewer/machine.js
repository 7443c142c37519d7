/** Draws a state machine: its states in a column, ways down on the right and ways up on the left. */

import { svg } from "./dom.js";
import { leafOf, stateColour } from "./palette.js";

/** @import { Edge, Enemy } from "./api.js" */
/** @typedef {{path: string | null, kind: string, top: number, bottom: number, half: number}} Box */

const WIDTH = 288;
const [ROW, GAP, HEADING] = [18, 4, 17];
/** Half the width of an outermost state, and how much narrower each side of a child is. */
const [HALF, INSET] = [66, 9];
const BUILT_IN = ["dead", "ordered"];
const MAX_CHARS = 18;

/** @type {(path: string, outer: string | null) => boolean} */
const isWithin = (path, outer) => path === outer || path.startsWith(`${outer}/`);

/** @param {Enemy} enemy */
function layOut({ machine, state }) {
  const paths = machine.states.filter((path) => path === state || !BUILT_IN.includes(path));
  /** @type {Box[]} */
  const boxes = [];
  let y = 1;
  /** @type {(path: string | null, depth: number) => void} */
  const place = (path, depth) => {
    const children = paths.filter((other) => path !== null && other === `${path}/${leafOf(other)}`);
    const kind = path === null ? "any" : children.length > 0 ? "group" : "leaf";
    const box = { path, kind, top: y, bottom: 0, half: HALF - depth * INSET };
    boxes.push(box);
    y += kind === "group" ? HEADING : ROW;
    for (const child of children) place(child, depth + 1);
    box.bottom = y;
    y += GAP;
  };
  if (machine.edges.some(({ from }) => from === null)) place(null, 0);
  for (const path of paths.filter((path) => !path.includes("/"))) place(path, 0);
  return { boxes, height: y - GAP + 1 };
}

/** @type {(from: Box, to: Box, edge: Edge, look: string) => SVGElement} */
function arrow(from, to, { why }, look) {
  const side = to.top >= from.top ? 1 : -1;
  const [y0, y1] = [from.top + ROW / 2 + 3 * side, to.top + ROW / 2 - 3 * side];
  const [x0, x1] = [from.half * side, to.half * side];
  const bulge = side * Math.min(HALF + 16 + Math.abs(y1 - y0) * 0.42, WIDTH / 2 + 20);
  return svg(
    "g",
    { class: `edge ${look}` },
    svg("title", {}, why),
    svg("path", { d: `M${x0} ${y0}C${bulge} ${y0} ${bulge} ${y1} ${x1 + 5 * side} ${y1}` }),
    svg("polygon", { points: `${x1},${y1} ${x1 + 6 * side},${y1 - 3} ${x1 + 6 * side},${y1 + 3}` }),
  );
}

/**
 * The active states are lit, with the way by which it came, and those by which it could leave.
 * @param {Enemy} enemy
 */
export function drawMachine(enemy) {
  const [{ boxes, height }, last] = [layOut(enemy), enemy.transitions.at(0)];
  const states = boxes.map(({ path, kind, top, bottom, half }) => {
    const word = path === null ? "any state" : leafOf(path);
    return svg(
      "g",
      { class: `${kind} ${isWithin(enemy.state, path) ? "active" : ""}` },
      svg("title", {}, path),
      svg("rect", { x: -half, y: top, width: 2 * half, height: bottom - top, rx: 6 }),
      svg(
        "text",
        { y: top + 12.5 },
        word.length > MAX_CHARS ? `${word.slice(0, MAX_CHARS)}…` : word,
      ),
    );
  });
  /** @type {(path: string, edge: Edge) => boolean} */
  const leaves = (path, { from }) => from === null || isWithin(path, from);
  /** @param {Edge} edge */
  const lookOf = (edge) => {
    const taken =
      last?.why === edge.why && leaves(last.from ?? "", edge) && isWithin(last.to, edge.to);
    return taken ? "taken" : leaves(enemy.state, edge) ? "open" : "";
  };
  const arrows = ["", "open", "taken"].flatMap((look) =>
    enemy.machine.edges.flatMap((edge) => {
      const [from, to] = [edge.from, edge.to].map((end) => boxes.find(({ path }) => path === end));
      return from && to && lookOf(edge) === look ? arrow(from, to, edge, look) : [];
    }),
  );
  const style = { "--state": stateColour(enemy.state) };
  return svg("svg", { viewBox: `${-WIDTH / 2} 0 ${WIDTH} ${height}`, style }, ...states, ...arrows);
}
