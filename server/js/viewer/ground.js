/** The terrain: a sample of the whole map from HTTP, under the exact chunks of the client's view. */

import { unbase64 } from "./api.js";

/** @import { Terrain } from "../src/terrain.js" */
/** @import { Area, Point } from "../src/types.js" */

/** A cell's code is its ground's index here, with the two bits below. */
export const GROUNDS = ["floor", "wall", "tree", "swamp", "water", "grass", "low"];
export const [WALL, TREE, LOW] = [1, 2, 6];
export const MATERIAL = 15;
const BURNING = 16;
const PROP = 32;
const SIDE = 16;

export class Ground {
  /** Cells from one sample to the next. */
  step = 1;
  columns = 1;
  samples = new Uint8Array([WALL]);
  /** These rise when anything but a fire changes, in the samples and in the chunks. */
  sampleVersion = 0;
  chunkVersion = 0;
  /** @type {Point[]} */
  #sampledFires = [];
  /** @type {Map<number, {codes: Uint8Array, fires: Point[]}>} */
  #chunks = new Map();

  /** @param {Terrain} terrain */
  constructor({ width, height, cellSize, origin }) {
    this.origin = origin;
    this.width = width;
    this.height = height;
    this.cellSize = cellSize;
  }

  /** @param {{step: number, runs: string}} answer */
  takeSamples({ step, runs }) {
    const [bytes, before] = [unbase64(runs), this.samples];
    [this.step, this.columns, this.#sampledFires] = [step, Math.ceil(this.width / step), []];
    this.samples = new Uint8Array(this.columns * Math.ceil(this.height / step));
    for (let at = 0, index = 0; at < bytes.length; at += 2) {
      const [end, code] = [index + bytes[at] + 1, bytes[at + 1]];
      this.samples.fill(code & PROP ? LOW : code & MATERIAL, index, end);
      for (; code & BURNING && index < end; index++)
        this.#sampledFires.push([
          (index % this.columns) * step,
          Math.floor(index / this.columns) * step,
        ]);
      index = end;
    }
    if (differ(this.samples, before)) this.sampleVersion++;
  }

  /**
   * Copies a chunk that has arrived, and says whether it replaces an older one.
   * @param {Terrain} terrain
   * @param {Area} cells
   */
  takeChunk(terrain, [left, top]) {
    const [key, codes] = [this.#key(left, top), new Uint8Array(SIDE * SIDE)];
    /** @type {Point[]} */
    const fires = [];
    for (let index = 0; index < codes.length; index++) {
      const [x, y] = [left + (index % SIDE), top + Math.floor(index / SIDE)];
      const tile = terrain.tile(x, y);
      codes[index] = GROUNDS.indexOf(tile.ground);
      if (tile.burning) fires.push([x, y]);
    }
    const old = this.#chunks.get(key);
    this.#chunks.set(key, { codes, fires });
    if (!old || differ(old.codes, codes)) this.chunkVersion++;
    return old !== undefined;
  }

  /**
   * The material of a cell. Without `exact`, chunks are passed over, since they may be stale.
   * @type {(x: number, y: number, exact?: boolean) => number}
   */
  at(x, y, exact = true) {
    if (x < 0 || y < 0 || x >= this.width || y >= this.height) return WALL;
    const chunk = exact ? this.#chunks.get(this.#key(x, y)) : undefined;
    return chunk
      ? chunk.codes[(y % SIDE) * SIDE + (x % SIDE)]
      : this.samples[Math.floor(y / this.step) * this.columns + Math.floor(x / this.step)];
  }

  /**
   * The cells under an area of the map.
   * @param {Area} area
   * @returns {Area}
   */
  cellsUnder([left, top, right, bottom]) {
    const [x, y] = this.origin;
    return [
      Math.max(Math.floor((left - x) / this.cellSize), 0),
      Math.max(Math.floor((top - y) / this.cellSize), 0),
      Math.min(Math.ceil((right - x) / this.cellSize), this.width),
      Math.min(Math.ceil((bottom - y) / this.cellSize), this.height),
    ];
  }

  /**
   * What some cells cover.
   * @param {Area} cells
   */
  inMetres(cells) {
    const edges = cells.map((edge, index) => edge * this.cellSize + this.origin[index % 2]);
    return /** @type {Area} */ (edges);
  }

  /**
   * Makes a pen that draws in metres draw in cells.
   * @param {CanvasRenderingContext2D} pen
   */
  aim(pen) {
    pen.translate(...this.origin);
    pen.scale(this.cellSize, this.cellSize);
  }

  /**
   * The names of the materials in an area, from about 256 × 256 of its cells.
   * @type {(area: Area, exact: boolean) => string[]}
   */
  materials(area, exact) {
    const [left, top, right, bottom] = this.cellsUnder(area);
    const [codes, step] = [new Set(), Math.ceil(Math.max(right - left, bottom - top, 1) / 256)];
    for (let y = top; y < bottom; y += step)
      for (let x = left; x < right; x += step) codes.add(this.at(x, y, exact));
    return GROUNDS.filter((_, code) => codes.has(code));
  }

  /**
   * The burning cells in or near an area.
   * @type {(area: Area, exact: boolean) => Point[]}
   */
  fires(area, exact) {
    const [left, top, right, bottom] = this.cellsUnder(area);
    if (!exact)
      return this.#sampledFires.filter(
        ([x, y]) => x >= left && x < right && y >= top && y < bottom,
      );
    const fires = [];
    for (let y = top - (top % SIDE); y < bottom; y += SIDE)
      for (let x = left - (left % SIDE); x < right; x += SIDE)
        fires.push(...(this.#chunks.get(this.#key(x, y))?.fires ?? []));
    return fires;
  }

  /** @type {(x: number, y: number) => number} */
  #key(x, y) {
    return Math.floor(y / SIDE) * this.width + Math.floor(x / SIDE);
  }
}

/** @type {(a: Uint8Array, b: Uint8Array) => boolean} */
const differ = (a, b) => a.length !== b.length || a.some((code, index) => code !== b[index]);
