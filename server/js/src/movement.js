/** How a player walks, falls and jumps: the server's rule, so that a client can predict it. */

import { AXIS_STEPS, CROUCH, JUMP } from "./messages.js";
import { slide } from "./slide.js";
import { CONTACT, depthOf, isSteep, isSwimmable, topOf } from "./terrain.js";

/** @import { WireInput } from "./messages.js" */
/** @import { Terrain } from "./terrain.js" */
/** @import { Gait, Point, Point3, Surface } from "./types.js" */
/** @typedef {{at: Point3, rising: number}} Pose Its feet, and its metres a second upward. */

/** The widest body that is kept clear of walls, in cells. */
const MAX_RADIUS = 16;
/** A fall gets no faster than this, in metres a second. */
const TERMINAL_SPEED = 50;
/** A head may be this far into a ceiling, since smoothing lifts the feet on a slope. */
const STOOP = 0.3;
/** A body's disc may overlap ground that rises this many metres in a metre. */
const OVERLAP_SLOPE = 1.5;
/** The most parts in which a step on a slope is taken. */
const MAX_PARTS = 16;

/**
 * Where one input takes a player.
 * @type {(gait: Gait, terrain: Terrain, pose: Pose, input: WireInput) => Pose}
 */
export function step(gait, terrain, { at: from, rising }, input) {
  const under = terrain.surfaceUnder(from);
  const water = under && isSwimmable(under.tile) && from[2] <= under.z ? under : undefined;
  const [dx, dy, dz] = stride(gait, input, water !== undefined);
  const stood = rising <= 0 && from[2] <= support(terrain, from) + CONTACT;
  const hasFooting = stood && !water && !(under && isSteep(under));
  const jumps = (input.flags & JUMP) !== 0 && hasFooting && gait.jump_height > 0;

  // A swimmer climbs out from the surface, however deep it is.
  const start = withZ(from, water?.z ?? from[2]);
  const { at, standing } = walk(gait, terrain, start, [dx, dy], stood && !jumps);
  if (!standing)
    return fly(gait, terrain, at, jumps ? Math.sqrt(2 * gait.gravity * gait.jump_height) : rising);
  const reached = terrain.surfaceUnder(at);
  if (!reached || !isSwimmable(reached.tile)) return { at, rising: 0 };
  const lowest = reached.z + gait.radius - depthOf(reached.tile);
  return { at: withZ(at, Math.min(Math.max(from[2] + dz, lowest), reached.z)), rising: 0 };
}

/**
 * How far an input asks to go.
 * @type {(gait: Gait, input: WireInput, swimming: boolean) => Point3}
 */
function stride(gait, input, swimming) {
  const speed = swimming ? gait.swim_speed : input.flags & CROUCH ? gait.crouch_speed : gait.speed;
  const rise = swimming ? input.rise : 0;
  const scale = (speed * gait.tick_s) / Math.max(Math.hypot(input.x, input.y, rise), AXIS_STEPS);
  return [input.x * scale, input.y * scale, rise * scale];
}

/**
 * Moves along walls. One that is `standing` follows the ground, and says if it still does.
 * @type {(gait: Gait, terrain: Terrain, at: Point3, delta: Point, standing: boolean) => {at: Point3, standing: boolean}}
 */
function walk(gait, terrain, at, delta, standing) {
  const { cellSize, vertical } = terrain;
  const { max_step: maxStep = 0, headroom = STOOP, inset = 0 } = vertical ?? {};
  const cells = Math.ceil(Math.hypot(...delta) / cellSize);
  const parts = vertical ? Math.min(Math.max(cells, 1), MAX_PARTS) : 1;
  const part = /** @type {Point} */ (delta.map((length) => length / parts / cellSize));
  const radius = Math.min(Math.max(gait.radius - inset, 0) / cellSize, MAX_RADIUS);
  for (let taken = 0; taken < parts; taken++) {
    const [from, z] = [terrain.inCells(at), at[2]];
    /** @type {(column: number, row: number, climb: number) => boolean} */
    const admits = (column, row, climb) =>
      terrain.surfaces(column, row).some((surface) => {
        const top = surface.z + topOf(surface.tile);
        const isLowEnough = top <= z + CONTACT + (isObstacle(surface) ? 0 : climb);
        return isLowEnough && surface.ceiling >= Math.max(z, top) + headroom - STOOP;
      });
    /** @type {(column: number, row: number) => boolean} */
    const open = (column, row) => {
      const apart = Math.max(Math.abs(column + 0.5 - from[0]), Math.abs(row + 0.5 - from[1]));
      const beyond = Math.max(apart - 1.5, 0) * cellSize;
      return admits(column, row, maxStep > 0 ? maxStep + beyond * OVERLAP_SLOPE : 0);
    };
    const to = slide(open, from, part, radius);
    // A push could carry the centre into ground that only the rim may overlap.
    const [column, row] = to.map(Math.floor);
    const stays = column === Math.floor(from[0]) && row === Math.floor(from[1]);
    if (stays || admits(column, row, maxStep)) at = [...terrain.inMetres(to), z];
    const ground = support(terrain, at);
    standing &&= ground >= z - maxStep - CONTACT;
    at = withZ(at, standing ? ground : Math.max(z, ground));
  }
  return { at, standing };
}

/**
 * Rises or falls for a tick, between the ground and the ceiling.
 * @type {(gait: Gait, terrain: Terrain, at: Point3, rising: number) => Pose}
 */
function fly(gait, terrain, at, rising) {
  const slower = Math.max(rising - gait.gravity * gait.tick_s, -TERMINAL_SPEED);
  const [free, ground] = [at[2] + ((rising + slower) / 2) * gait.tick_s, support(terrain, at)];
  const ceiling = terrain.surfaceUnder(at)?.ceiling ?? Infinity;
  const z = Math.min(free, Math.max(ceiling - (terrain.vertical?.headroom ?? 0), at[2]));
  return { at: withZ(at, Math.max(z, ground)), rising: z <= ground || z < free ? 0 : slower };
}

/**
 * The height at which a player comes to rest: on the ground, on what stands on it, or afloat.
 * @type {(terrain: Terrain, at: Point3) => number}
 */
function support(terrain, at) {
  const under = terrain.surfaceUnder(at);
  if (!under) return at[2];
  const top = under.z + topOf(under.tile);
  // One that an obstacle has been dropped on is inside it, and not on top.
  return isObstacle(under) && top <= at[2] + CONTACT ? top : (terrain.ground(at) ?? at[2]);
}

/**
 * Whether a player must get above it by a jump or a fall, and cannot step up.
 * @param {Surface} surface
 */
const isObstacle = ({ tile }) => tile.prop > 0 || tile.ground === "low";

/** @type {(at: Point3, z: number) => Point3} */
const withZ = ([x, y], z) => [x, y, z];

/** A pace is in steps of 2%. */
export const WHOLE_PACE = 50;

/**
 * The gait of a player whom statuses slow or hasten. One who cannot walk cannot jump.
 * @type {(gait: Gait, pace: number) => Gait}
 */
export function atPace(gait, pace) {
  const factor = Math.fround(pace * Math.fround(0.02));
  const [speed, crouch_speed, swim_speed] = [gait.speed, gait.crouch_speed, gait.swim_speed].map(
    (usual) => Math.fround(Math.fround(usual) * factor),
  );
  return { ...gait, speed, crouch_speed, swim_speed, jump_height: pace ? gait.jump_height : 0 };
}
