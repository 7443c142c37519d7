/** One entry of a state datagram: how an entity differs from what its baseline predicts. */

import { Malformed, unzigzag } from "./bytes.js";

/** @import { BitReader } from "./bits.js" */

/**
 * An entity as the wire knows it.
 * @typedef {Record<"x" | "y" | "z" | "facing" | "pitch" | "speed" | "state" | "statuses" | "health" | "maxHealth" | "radius" | "target", number>} State
 */

/** @typedef {{shape: number, gap: number, rare: number, age: number}} Head */

export const HISTORY_TICKS = 32;

/** @type {Readonly<State>} */
export const ZERO = {
  x: 0,
  y: 0,
  z: 0,
  facing: 0,
  pitch: 0,
  speed: 0,
  state: 0,
  statuses: 0,
  health: 0,
  maxHealth: 0,
  radius: 0,
  target: 0,
};

const [FAR, GAP, TURN, SPEED, RARE] = [3, 4, 8, 16, 32];
const [HEALTH, STATE, TARGET, HEIGHT, BODY, AGE] = [1, 2, 4, 8, 16, 32];
const SHAPES = [
  0, 1, 4, 27, 5, 17, 2, 25, 19, 16, 8, 24, 26, 18, 9, 31, 59, 6, 3, 29, 12, 11, 21, 32, 28, 33, 20,
  23, 10, 13, 40, 30, 22, 63, 37, 7, 36, 34, 57, 44, 48, 51, 15, 56, 35, 49, 14, 43, 58, 38, 41, 50,
  60, 39, 61, 52, 42, 47, 55, 62, 53, 45, 54, 46,
];
// prettier-ignore
const STEPS = [[], [[1, 0], [-1, 0], [0, 1], [0, -1]], [[1, 1], [-1, 1], [1, -1], [-1, -1]]];
const COSINES = Array.from({ length: 256 }, (_, step) =>
  Math.round(Math.cos((step * Math.PI) / 128) * 1024),
);

/**
 * The start of an entry, which says whom it is about and what it builds on.
 * @param {BitReader} input
 * @param {number} usualAge
 * @returns {Head}
 */
export function readHead(input, usualAge) {
  const shape = SHAPES[input.golomb(1)];
  if (shape === undefined) throw new Malformed("an entry is of no known shape");
  const gap = shape & GAP ? input.golomb(0) + 1 : 0;
  let rare = shape & RARE ? input.bits(6) : 0;
  if (shape & RARE && rare === 0) {
    input.skipExtension();
    rare = input.bits(6);
  }
  return { shape, gap, rare, age: rare & AGE ? input.golomb(1) : usualAge };
}

/**
 * The rest of the entry.
 * @param {BitReader} input
 * @param {Head} head
 * @param {Readonly<State>} base
 * @param {number} tickRate
 */
export function readState(input, { shape, rare, age }, base, tickRate) {
  const now = { ...base };
  if (rare & HEALTH) now.health = (now.health + input.signed(2)) & 0xffff;
  if (rare & STATE) [now.state, now.statuses] = [input.golomb(4), input.golomb(0)];
  if (rare & TARGET) now.target = input.bit() ? input.golomb(14) : 0;
  if (rare & HEIGHT) [now.z, now.pitch] = [now.z + input.signed(2), now.pitch + input.signed(0)];
  if (rare & BODY) [now.maxHealth, now.radius] = [input.f32(), input.golomb(6)];

  const miss = shape & FAR;
  const [dx, dy] =
    miss === FAR ? [input.signed(2), input.signed(2)] : miss ? STEPS[miss][input.bits(2)] : [0, 0];
  if (shape & TURN) now.facing = (now.facing + unzigzag(input.golomb(2) + 1)) & 255;
  if (shape & SPEED) now.speed = (now.speed + unzigzag(input.golomb(2) + 1)) & 0xffff;

  const reach = now.speed * Math.min(age, HISTORY_TICKS) * Math.floor(4096 / tickRate);
  /** @param {number} angle */
  const along = (angle) => Math.floor((reach * COSINES[angle & 255] + 2 ** 19) / 2 ** 20);
  now.x = (base.x + along(now.facing) + dx) | 0;
  now.y = (base.y + along(now.facing - 64) + dy) | 0;
  return now;
}
