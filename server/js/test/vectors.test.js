/** Replays the sessions that the Rust codec recorded. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { Deframer, Malformed } from "../src/bytes.js";
import { Replica } from "../src/replica.js";

function recorded(file) {
  const text = readFileSync(new URL(`../../../protocol/tests/${file}`, import.meta.url), "utf8");
  const [{ welcome }, ...steps] = text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  return { ...steps.pop(), welcome, steps };
}

const [flat, level] = ["vectors.jsonl", "vectors-3d.jsonl"].map(recorded);
const bytes = (hex) => Uint8Array.from(Buffer.from(hex, "hex"));

function assertClose(actual, expected, where) {
  if (typeof expected === "number") {
    assert.ok(Math.abs(actual - expected) < 2e-3, `${where}: ${actual} is not ${expected}`);
  } else if (expected && typeof expected === "object") {
    assert.deepEqual(Object.keys(actual).sort(), Object.keys(expected).sort(), where);
    for (const key in expected) assertClose(actual[key], expected[key], `${where}.${key}`);
  } else {
    assert.equal(actual ?? null, expected, where);
  }
}

const describe = (e) => [
  e.id,
  e.kind,
  e.archetype,
  e.state,
  Object.entries(e.statuses)
    .map(([name, stacks]) => (stacks > 1 ? `${name}:${stacks}` : name))
    .join(" "),
  e.target,
  [e.x, e.y, e.z, e.facingDeg, e.pitchDeg, e.speed, e.health, e.maxHealth, e.radius],
];

/** Checks each step of a session, and gives the terrain at its end. */
function replay({ welcome, steps }) {
  const changes = [];
  const replica = new Replica(welcome, (kind, value) => {
    if (kind === "event") changes.push(value);
    if (kind === "entered" || kind === "left") changes.push({ [kind]: value });
  });
  const deframer = new Deframer();
  for (const [number, step] of steps.entries()) {
    for (const datagram of step.datagrams) replica.receiveDatagram(bytes(datagram), step.now_s);
    for (const piece of step.stream.match(/.{1,14}/g) ?? []) {
      deframer.push(bytes(piece));
      for (let message; (message = deframer.pop());)
        replica.receiveMessage(message.tag, message.body);
    }
    const buttons = welcome.buttons.filter((_, bit) => (step.input.buttons >> bit) & 1);
    replica.pushInput({ ...step.input, buttons, facingDeg: step.input.facing_deg }, step.now_s);

    assertClose(changes.splice(0), step.changes, `${number}.changes`);
    assertClose(replica.predicted, step.predicted, `${number}.predicted`);
    assert.equal(Buffer.from(replica.report()).toString("hex"), step.report, `${number}.report`);
    if (step.latest) {
      const [tracks, time] = [
        replica.slots.filter((track) => track && replica.tracks.has(track.identity.id)),
        replica.clock.drawn(step.now_s + 0.01),
      ];
      assertClose(
        tracks.map((track) => describe(track.entity())),
        step.latest,
        `${number}.latest`,
      );
      assertClose(
        tracks.map((track) => describe(track.interpolate(time, 1 / 30))),
        step.drawn,
        `${number}.drawn`,
      );
    }
  }
  return replica.terrain;
}

test("it decodes, draws, predicts and reports as the Rust client does", () => {
  const terrain = replay(flat);
  for (const [x, y, { ground, level_dm, prop_dm, burning }] of flat.tiles) {
    assert.deepEqual(terrain.tile(x, y), {
      ground,
      level: level_dm / 10,
      prop: prop_dm / 10,
      burning,
    });
  }
});

test("in a 3D level it climbs, jumps, falls and finds the ground as the Rust client does", () => {
  const terrain = replay(level);
  for (const [point, ground, surfaces] of level.probes) {
    const found = terrain.surfaces(...terrain.inCells(point).map(Math.floor));
    const describe = ({ floor, tile, z, ceiling }) => [
      floor,
      tile.ground,
      z,
      ceiling < Infinity ? ceiling : null,
    ];
    assertClose([terrain.ground(point), found.map(describe)], [ground, surfaces], `${point}`);
  }
  assert.equal(terrain.ground([2, 0]), 603, "without a z, it is the bridge's");
});

test("a damaged datagram is applied or refused, and nothing else", () => {
  const { welcome, steps } = flat;
  let refused = 0;
  for (const datagram of steps.flatMap((step) => step.datagrams).map(bytes)) {
    for (const index of datagram.keys()) {
      try {
        new Replica(welcome, () => {}).receiveDatagram(datagram.with(index, ~datagram[index]), 0);
      } catch (error) {
        assert.ok(error instanceof Malformed, error);
        refused++;
      }
    }
  }
  assert.ok(refused > 0);
});
