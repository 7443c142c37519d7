/** The client in Node, which has no WebTransport. Node 20 needs `--experimental-websocket`. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { connect } from "../src/throng.js";
import { here, newFolder, newKey, start } from "./rig.js";

const options = { timeout: 60_000 };
const next = (client, kind) => new Promise((resolve) => client.on(kind, resolve));

test("a host with a token sends a command, and hears its event", options, async (t) => {
  const { key, tokenFor } = newKey(t);
  const { addresses } = await start(t, ["serve", here("world.toml"), "--key", key]);
  const host = await connect(`http://${addresses[0]}`, { role: "host", token: tokenFor("host") });
  t.after(() => host.close());
  assert.equal(host.transport, "websocket");

  await host.subscribe({ kinds: ["death"] });
  const heard = next(host, "subscribed");
  await host.commands([{ cmd: "damage", who: "gate", amount: 1000 }]);
  const { event, name } = await heard;
  assert.deepEqual({ event, name }, { event: "death", name: "gate" });
});

test("in a 3D level, a host knows the ground and hears a link crossed", options, async (t) => {
  const { addresses } = await start(t, ["serve", here("bridge.toml")]);
  const host = await connect(`http://${addresses[0]}`, { role: "host" });
  t.after(() => host.close());
  await host.watch([0, 0], 30);
  while (!(host.terrain.ground([6, 0]) > 3)) await next(host, "terrain");
  assert.deepEqual(
    [
      [6, 0],
      [6, 0, 2],
    ].map((at) => Math.round(host.terrain.ground(at))),
    [4, 0],
  );

  const heard = [];
  host.on("event", (event) => event.event.startsWith("link_") && heard.push(event));
  await host.commands({ cmd: "move_to", who: "below", at: [8, -1, 4] });
  while (heard.length < 2) await next(host, "tick");
  const told = heard.map(({ event, kind, at }) => [event, kind, Math.round(at[2])]);
  assert.deepEqual(told, [
    ["link_start", "climb", 0],
    ["link_end", "climb", 4],
  ]);
  assert.ok(Math.abs(heard[0].to[2] - 4) < 0.1 && heard[0].seconds > 0);
});

test("a host reconnects to a server that has restarted", options, async (t) => {
  const serve = ["serve", here("world.toml")];
  const { child, addresses } = await start(t, serve);
  const host = await connect(`http://${addresses[0]}`, { role: "host" });
  t.after(() => host.close());

  const back = next(host, "reconnected");
  child.kill("SIGKILL");
  await once(child, "exit");
  await start(t, serve, addresses);
  await back;
  assert.equal((await host.enemiesIn([0, 0, 40, 5])).length, 1);
});

test("it makes each call that every client makes", options, async (t) => {
  const world = here("../../../client/examples/coop.toml");
  const { addresses } = await start(t, ["serve", world, "--data-dir", newFolder(t)]);
  const host = await connect(`http://${addresses[0]}`, { role: "host" });
  t.after(() => host.close());
  const calls = {
    commands: (json) => host.commands(JSON.parse(json)),
    commands_once: (json) => host.commands(JSON.parse(json), "key"),
    put_targets: (name) => host.putTargets([{ name, at: [2, 4] }]),
    query: (json) => host.query(JSON.parse(json)).catch(String),
    subscribe: (json) => host.subscribe(JSON.parse(json)),
    events_after: (json) => host.eventsAfter(null, JSON.parse(json)),
    watch: () => host.watch([4, 4], 30),
  };
  for (const line of readFileSync(here("../../../client/calls.tsv"), "utf8")
    .trim()
    .split(/\r?\n/)) {
    const [call, argument, expected] = line.split("\t");
    const answer = JSON.stringify((await calls[call](argument)) ?? "");
    assert.ok(answer.includes(expected), `${line} was answered by ${answer}`);
  }
});
