/** What stands in the 3D view, as instances of a few shapes: bodies, props, flames and links. */

import { along, linkColour } from "./links.js";
import { FIRE, PLAYER, PROP, SHOT, channels, stateColour } from "./palette.js";

/** @import { Entity, Point3 } from "../src/types.js" */
/** @import { Level } from "./level.js" */
/** @import { Link } from "./links.js" */
/** @typedef {keyof typeof SHAPES} Shape */

/** Numbers in an instance: its place, its facing, its radius with height and taper, and its colour. */
export const INSTANCE = [3, 1, 3, 3];
/** Metres between the beads that show a link, and the most that one has. */
const [BEAD_GAP_M, MAX_BEADS] = [0.4, 32];
const MAX_FLAMES = 4000;

/**
 * The triangles of a prism of height 1, with no bottom.
 * @param {number[][]} outline
 */
function prism(outline) {
  const faces = outline.flatMap((a, index) => {
    const b = outline[(index + 1) % outline.length];
    return [...a, 0, ...b, 0, ...b, 1, ...a, 0, ...b, 1, ...a, 1, ...a, 1, ...b, 1, 0, 0, 1];
  });
  return new Float32Array(faces);
}

const round = [2, 3, 4, 5, 6, 7, 8]
  .map((at) => (at * Math.PI) / 5)
  .map((turn) => [Math.cos(turn), Math.sin(turn)]);
// prettier-ignore
export const SHAPES = {
  body: prism([[1.6, 0], ...round]),
  box: prism([[1, 1], [-1, 1], [-1, -1], [1, -1]]),
};

/**
 * The wire carries no height, so a body is drawn in a person's proportions.
 * @param {{radius: number, state?: string}} body
 */
export const heightOf = ({ radius, state }) => radius * (state === "dead" ? 0.5 : 4);

/** @param {Entity} prop */
export const isCrate = ({ state, maxHealth }) =>
  (state === "" || state === "burning") && maxHealth === 0;

export class Figures {
  /** @type {number[]} */
  body = [];
  /** @type {number[]} */
  box = [];
  #pixel;
  /** @type {Map<string, number[]>} */
  #colours = new Map();

  /** @param {number} pixel in metres, so that nothing is too small to see */
  constructor(pixel) {
    this.#pixel = pixel;
  }

  /** @param {Entity} entity */
  addEntity(entity) {
    const { kind, x, y, z, facingDeg, state } = entity;
    const [facing, radius] = [
      (facingDeg * Math.PI) / 180,
      Math.max(entity.radius, 2 * this.#pixel),
    ];
    if (kind === "prop") {
      // A door or a barricade need not be square, and the ground shows it as it is.
      if (!isCrate(entity)) return;
      this.#add("box", [x, y, z], 0, [radius, 2 * radius, 0], state === "burning" ? FIRE : PROP);
    } else if (kind === "projectile") {
      this.#add("body", [x, y, z], facing, [radius, radius, 0], SHOT);
    } else if (kind !== "ward" && kind !== "area") {
      const colour = kind === "enemy" ? stateColour(state) : PLAYER;
      this.#add("body", [x, y, z], facing, [radius, heightOf({ radius, state }), 0.3], colour);
    }
  }

  /** @type {(level: Level, cells: Point3[], nowMs: number) => void} */
  addFlames(level, cells, nowMs) {
    const thinning = Math.ceil(cells.length / MAX_FLAMES);
    const radius = (level.cellSize * (level.exact ? 1 : level.step) * Math.sqrt(thinning)) / 2;
    for (let index = 0; index < cells.length; index += thinning) {
      const [column, row, z] = cells[index];
      const [x, y] = level.inMetres([column + 0.5, row + 0.5, 0, 0]);
      const seed = column * 12.9 + row * 78.2;
      const height = radius + 0.45 + 0.3 * Math.sin(nowMs / 130 + seed);
      this.#add(
        "box",
        [x, y, z],
        seed,
        [radius, height, 1],
        Math.sin(seed * 7) > 0.6 ? "#ffd166" : FIRE,
      );
    }
  }

  /**
   * The beads of an open one-way link run the way that it leads.
   * @type {(link: Link, nowMs: number) => void}
   */
  addLink(link, nowMs) {
    const [colour, radius] = [linkColour(link), Math.max(0.05, this.#pixel)];
    const length = Math.hypot(...link.to.map((end, axis) => end - link.from[axis]));
    const beads = Math.min(Math.ceil(length / BEAD_GAP_M), MAX_BEADS);
    const phase = link.open && !link.two_way ? (nowMs / 500) % 1 : 0.5;
    for (let bead = 0; bead < beads; bead++)
      this.#add("box", along(link, (bead + phase) / beads), 0, [radius, 2 * radius, 0], colour);
    for (const end of [link.from, link.to])
      this.#add("box", end, 0, [3 * radius, 2 * radius, 0.3], colour);
  }

  /** @type {(shape: Shape, at: Point3, facing: number, size: number[], colour: string) => void} */
  #add(shape, at, facing, size, colour) {
    const paint = this.#colours.get(colour) ?? channels(colour);
    this.#colours.set(colour, paint);
    this[shape].push(...at, facing, ...size, ...paint);
  }
}
