/** The recent states of one entity: its baselines, and what is interpolated. */

import { HISTORY_TICKS } from "./delta.js";

/** @import { State } from "./delta.js" */
/** @import { Identity } from "./messages.js" */
/** @import { Entity } from "./types.js" */
/** @typedef {{tick: number, state: State}} Sample */

/** A jump this much longer than its speed explains is not smoothed, in metres. */
const TELEPORT_M = 4;
const MAX_EXTRAPOLATION_TICKS = 3;

/** @type {Readonly<Record<string, number>>} */
const NO_STATUSES = Object.freeze({});

/**
 * @param {string | undefined} text such as "burning chilled:3"
 * @returns {Readonly<Record<string, number>>}
 */
function statusesIn(text) {
  if (!text) return NO_STATUSES;
  const words = text.split(" ").map((word) => word.split(":"));
  return Object.fromEntries(words.map(([name, stacks = 1]) => [name, Number(stacks)]));
}

export class Track {
  /** @type {(Sample | undefined)[]} */
  #samples = Array(HISTORY_TICKS);
  #latest;
  #names;

  /**
   * @param {Identity} identity
   * @param {Sample} first
   * @param {string[]} names
   */
  constructor(identity, first, names) {
    this.identity = identity;
    this.entered = first.tick;
    this.#latest = this.#samples[first.tick % HISTORY_TICKS] = first;
    this.#names = names;
  }

  /**
   * The sample of exactly this tick.
   * @param {number} tick
   */
  exact(tick) {
    const sample = this.#samples[tick % HISTORY_TICKS];
    return sample?.tick === tick ? sample : undefined;
  }

  /**
   * Keeps a sample, unless a newer one has its place.
   * @param {Sample} sample
   */
  record(sample) {
    const place = sample.tick % HISTORY_TICKS;
    if (sample.tick > (this.#samples[place]?.tick ?? -1)) this.#samples[place] = sample;
    if (sample.tick > this.#latest.tick) this.#latest = sample;
  }

  /**
   * @param {Sample} sample
   * @returns {Entity}
   */
  entity({ state } = this.#latest) {
    return {
      id: this.identity.id,
      kind: this.identity.kind,
      archetype: this.#names[this.identity.archetype] ?? "",
      state: this.#names[state.state] ?? "",
      statuses: statusesIn(this.#names[state.statuses]),
      x: state.x / 40,
      y: state.y / 40,
      z: state.z / 64,
      facingDeg: (state.facing * 360) / 256,
      pitchDeg: (state.pitch * 360) / 256,
      speed: state.speed / 10,
      health: (state.health * state.maxHealth) / 1000,
      maxHealth: state.maxHealth,
      radius: state.radius / 100,
      target: state.target || null,
    };
  }

  /**
   * The samples on either side of a tick.
   * @param {number} tick
   */
  #around(tick) {
    if (tick >= this.#latest.tick) return { before: this.#latest };
    let [before, after] = [this.exact(tick), this.exact(tick + 1) ?? this.#latest];
    if (before && after.tick === tick + 1) return { before, after };
    for (const sample of this.#samples) {
      if (!sample) continue;
      if (sample.tick <= tick && sample.tick > (before?.tick ?? -1)) before = sample;
      if (sample.tick > tick && sample.tick < after.tick) after = sample;
    }
    return { before, after };
  }

  /**
   * The entity at `time`, which is in ticks.
   * @param {number} time
   * @param {number} tickS
   */
  interpolate(time, tickS) {
    const { before, after } = this.#around(Math.floor(time));
    if (!before) return this.entity(after);
    const from = this.entity(before);
    if (!after) {
      const reach = from.speed * Math.min(time - before.tick, MAX_EXTRAPOLATION_TICKS) * tickS;
      from.x += Math.cos((from.facingDeg * Math.PI) / 180) * reach;
      from.y += Math.sin((from.facingDeg * Math.PI) / 180) * reach;
      return from;
    }

    // Nothing is sent about one that stands still, so it set off only just before `after`.
    const start = from.speed === 0 ? after.tick - 1 : before.tick;
    const [to, ticks] = [this.entity(after), after.tick - start];
    const distance = Math.hypot(to.x - from.x, to.y - from.y, to.z - from.z);
    if (distance > TELEPORT_M + Math.max(from.speed, to.speed) * ticks * tickS) return from;
    const share = Math.max((time - start) / ticks, 0);
    const turn = ((to.facingDeg - from.facingDeg + 540) % 360) - 180;
    from.facingDeg = (from.facingDeg + turn * share + 360) % 360;
    for (const key of /** @type {const} */ (["x", "y", "z", "pitchDeg", "speed"])) {
      from[key] += (to[key] - from[key]) * share;
    }
    return from;
  }
}
