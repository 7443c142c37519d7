/** The parts of the binary messages: entrances, events and the client's report. */

import { Malformed } from "./bytes.js";

/** @import { Reader } from "./bytes.js" */
/** @import { State } from "./delta.js" */
/** @import { EntityKind, GameEvent, Input, LinkKind } from "./types.js" */

/** @typedef {{id: number, kind: EntityKind, archetype: number}} Identity */

/**
 * An input as it travels, with the tick that was on the screen.
 * @typedef {{flags: number, x: number, y: number, rise: number, facing: number, buttons: number, seen: number}} WireInput
 */

export const MAX_SLOTS = 16384;
export const AXIS_STEPS = 127;
export const CROUCH = 1;
const STRIKE = 2;
const SHOOT = 4;
export const JUMP = 8;
const HAS_BUTTONS = 16;

/** @type {EntityKind[]} */
const KINDS = ["enemy", "player", "target", "projectile", "prop", "ward", "area"];
/** @type {LinkKind[]} */
const LINK_KINDS = ["jump", "drop", "climb", "teleport", "fly"];
const SHAPES = ["circle", "ring", "cone", "line"];
const DOORS = ["open", "shut", "locked"];

/**
 * The next entrance. One of a kind from a later release is not `known`.
 * @param {Reader} entrances
 * @returns {{slot: number, identity: Identity, state: State, known: boolean}}
 */
export function readEntrance(entrances) {
  const input = entrances.section();
  const slot = input.varint();
  const identity = { id: input.varint(), kind: KINDS[input.u8()], archetype: input.varint() };
  if (slot >= MAX_SLOTS) throw new Malformed("a slot is out of range");
  const state = {
    x: input.signed(),
    y: input.signed(),
    z: input.signed(),
    facing: input.u8(),
    pitch: (input.u8() << 24) >> 24,
    speed: input.varint(),
    state: input.varint(),
    statuses: input.varint(),
    health: input.varint(),
    radius: input.varint(),
    maxHealth: input.f32(),
    target: input.varint(),
  };
  return { slot, identity, state, known: identity.kind !== undefined };
}

/** @param {Reader} input */
const blow = (input) => ({ target: input.varint(), amount: input.f32() });

/** @param {Reader} input */
function hit(input) {
  const [fields, kind, health] = [blow(input), input.text(), input.f32()];
  return { ...fields, ...(kind && { damage_kind: kind }), ...(health >= 0 && { health }) };
}
/** @param {Reader} input */
const link = (input) => ({ kind: LINK_KINDS[input.u8()] ?? "other" });

/** @param {Reader} input */
const linkStart = (input) => ({
  ...link(input),
  to: [input.f32(), input.f32(), input.f32()],
  seconds: input.f32(),
});

/** @param {Reader} input */
function death(input) {
  const by = input.varint() || null;
  const damage = [];
  for (let count = input.varint(); count > 0; count--) {
    damage.push({ who: input.varint(), amount: input.f32() });
  }
  return { by, damage };
}

/** @param {Reader} input */
function windup(input) {
  const [target, telegraph] = [input.varint(), input.section()];
  if (telegraph.left === 0) return { target };
  const [seconds, x, y, z, facing_deg] = Array.from({ length: 5 }, () => telegraph.f32());
  const [fixed, form] = [telegraph.u8() !== 0, SHAPES[telegraph.u8() - 1]];
  const sizes = form ? [telegraph.f32(), telegraph.f32()] : [];
  const shape = form && { shape: { [form]: form === "circle" ? sizes[0] : sizes } };
  return { target, seconds, point: [x, y, z], facing_deg, ...shape, fixed };
}

/** @param {Reader} input */
const status = (input) => ({
  status: input.text(),
  stacks: input.u8(),
  seconds: input.f32() || null,
});

/**
 * Each kind of event, at the index of its code.
 * @type {[string, (input: Reader, name: () => string) => object][]}
 */
const EVENTS = [
  ["transition", (_, name) => ({ from: name() || null, to: name(), why: name() })],
  ["windup", windup],
  ["hit", hit],
  ["heal", blow],
  ["death", death],
  ["respawn", () => ({})],
  ["despawn", () => ({})],
  ["arrived", () => ({})],
  ["path_failed", () => ({})],
  ["repath", (input) => ({ kind: input.u8() ? "full" : "partial" })],
  ["ward_enter", (input) => ({ ward: input.varint() })],
  ["ward_exit", (input) => ({ ward: input.varint() })],
  ["link_start", linkStart],
  ["link_end", link],
  ["miss", () => ({})],
  ["cancel", () => ({})],
  ["cue", (input) => ({ cue: input.text() })],
  ["status", status],
  ["door", (input) => ({ door: DOORS[input.u8()] ?? "locked" })],
  ["refused", (input) => ({ cause: input.text() })],
  ["launch", (input) => ({ projectile: input.varint() })],
  ["join", () => ({})],
  ["leave", () => ({})],
  ["cleared", (input) => ({ territory: input.text() })],
  ["button", (input) => ({ button: input.text() })],
];

/** @param {{event: string}} stored */
export const isKnownEvent = (stored) => EVENTS.some(([word]) => word === stored.event);

/**
 * The next event; undefined if its kind is from a later release.
 * @param {Reader} message
 * @param {number} tick
 * @param {string[]} names
 * @param {boolean} hasHeight whether it is in a 3D level
 */
export function readEvent(message, tick, names, hasHeight) {
  const input = message.section();
  const kind = EVENTS[input.u8()];
  if (!kind) return undefined;
  const [who, name, slot] = [input.varint(), input.text(), input.text()];
  const at = [input.f32(), input.f32()];
  const fields = kind[1](input, () => names[input.varint()] ?? "");
  const about = JSON.parse(input.text() || "{}");
  if (hasHeight && input.left >= 4) at.push(input.f32());
  return /** @type {GameEvent} */ ({
    tick,
    event: kind[0],
    ...fields,
    ...(slot && { slot }),
    ...about,
    who,
    ...(name && { name }),
    at,
  });
}

/**
 * @param {Input} input
 * @param {number} seen
 * @param {string[]} known the world's buttons
 * @returns {WireInput}
 */
export function quantise(input, seen, known) {
  /** @param {number} value */
  const axis = (value) =>
    (Math.sign(value) * Math.round(Math.min(Math.abs(value), 1) * AXIS_STEPS)) | 0;
  const unknown = input.buttons?.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new RangeError(`the world has no button ${JSON.stringify(unknown)}`);
  const buttons = (input.buttons ?? []).reduce(
    (bits, name) => bits | (1 << known.indexOf(name)),
    0,
  );
  const [x, y] = input.walk ?? [0, 0];
  const length = Math.max(Math.hypot(x, y), 1);
  const facingDeg = input.facingDeg ?? (Math.atan2(y, x) * 180) / Math.PI;
  return {
    flags:
      (input.crouch ? CROUCH : 0) |
      (input.strike ? STRIKE : 0) |
      (input.shoot ? SHOOT : 0) |
      (input.jump ? JUMP : 0) |
      (buttons ? HAS_BUTTONS : 0),
    buttons,
    x: axis(x / length),
    y: axis(y / length),
    rise: axis(input.rise ?? 0),
    facing: Math.round((facingDeg * 65536) / 360) & 0xffff,
    seen,
  };
}

/**
 * The client's datagram.
 * @param {{sequence: number, applied: number, updates: number}} received
 * @param {WireInput[]} inputs
 * @param {number} lastNumber that of the last of them
 */
export function writeReport({ sequence, applied, updates }, inputs, lastNumber) {
  /** @param {number} value */
  const u16 = (value) => [value & 255, (value >>> 8) & 255];
  const bytes = [sequence, applied, applied >>> 16, updates].flatMap(u16);
  if (inputs.length > 0) bytes.push(...u16(lastNumber - inputs.length + 1));
  for (const { flags, x, y, rise, facing, buttons, seen } of inputs) {
    bytes.push(flags, x, y, rise, ...u16(facing));
    if (buttons) bytes.push(...u16(buttons));
    if (flags & (STRIKE | SHOOT))
      bytes.push(...u16(Math.floor(seen)), Math.floor((seen % 1) * 256));
  }
  return Uint8Array.from(bytes);
}
