/** The viewer, used with a mouse and a keyboard. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { clickMap, open, pause, pixelsOf, post, started, timeout } from "./page.js";
import { here, newFolder, newKey, start, throng } from "./rig.js";

const HOSTILE = "<img src=x onerror=alert(1)>";
const [PATH, FLAME] = [
  [0x6f, 0xd3, 0xff],
  [0xff, 0x6a, 0x1f],
];

/** In the page: the middle of a cell with no fire and no prop near, away from the demo's shrine. */
function clearGround() {
  const taken = (x, y) =>
    viewer.client.terrain.tile(x, y).burning || viewer.client.terrain.tile(x, y).prop;
  const along = (from, count) => Array.from({ length: count }, (_, index) => from + index);
  for (const y of along(115, 50))
    for (const x of along(145, 40))
      if (!along(y - 8, 17).some((row) => along(x - 12, 25).some((column) => taken(column, row))))
        return [x + 0.5, y + 0.5];
}

const transports = {
  WebTransport: () => {},
  // As on a plain-HTTP address that is not loopback.
  WebSocket: () => delete globalThis.WebTransport,
};

for (const [transport, prepare] of Object.entries(transports)) {
  test(`over ${transport}, the demo moves, and a fire bends a path`, { timeout }, async (t) => {
    const server = await start(t, ["serve", "--threads", "1"]);
    const { page, faults } = await open(t, server, "#view=165,140,10", prepare);
    await started(page);
    await page.locator("#headline", { hasText: transport }).waitFor();
    await page.waitForFunction(() => {
      globalThis.first ??= new Map();
      const enemies = viewer.shown.filter(({ kind }) => kind === "enemy");
      for (const enemy of enemies) if (!first.has(enemy.id)) first.set(enemy.id, enemy);
      const moved = ({ id, x, y }) => Math.hypot(x - first.get(id).x, y - first.get(id).y) > 1;
      return enemies.filter(moved).length >= 5;
    });

    // Ticks now run only when asked for. One enemy gets a walled yard, where no fire has strayed.
    await pause(page);
    const [x, y] = await page.evaluate(clearGround);
    await page.evaluate(([x, y]) => viewer.camera.jump(x - 4, y, 16), [x, y]);
    const yard = (rim, terrain) => {
      const area = [x - 10 - rim, y - 6 - rim, x + 10 + rim, y + 6 + rim];
      return { cmd: "set_cells", area, terrain };
    };
    await post(server, "commands", yard(1, "wall"));
    await post(server, "step");
    await post(server, "commands", [
      yard(0, "floor"),
      { cmd: "spawn", archetype: "guard", name: HOSTILE, at: [x - 7, y] },
      { cmd: "move_to", who: HOSTILE, at: [x + 7, y] },
    ]);
    await post(server, "step");
    await page.click("#step");
    await page.waitForFunction(() => viewer.shown.some(({ state }) => state === "ordered"));
    await clickMap(page, [x - 7, y]);
    await page.locator("#machine .leaf.active text", { hasText: "ordered" }).waitFor();
    assert.equal(await page.textContent("#who"), HOSTILE);
    assert.equal(await page.locator("main img").count(), 0);
    await page.locator("#transitions", { hasText: /→ ordered.*move_to/ }).waitFor();

    const detour = () =>
      page.evaluate((y) => viewer.inspector.enemy.path.find((at) => Math.abs(at[1] - y) > 2), y);
    await pixelsOf(page, PATH, [x, y]);
    assert.equal(await detour(), undefined);
    await page.click("[data-tool=fire]");
    await clickMap(page, [x, y]);
    await pixelsOf(page, FLAME, [x, y]);
    await page.evaluate((name) => viewer.inspector.choose(name), HOSTILE);
    const corner = await detour();
    assert.ok(corner, "the path did not bend at once");
    await pixelsOf(page, PATH, corner);

    await page.click("#dismiss");
    await page.click("#fit");
    await page.waitForFunction(() => !viewer.scope.close && viewer.shown.length === 0);
    await page.click("[data-layer=neighbours]");
    await page.locator("#peak").waitFor();
    assert.match(await page.textContent("#waterfall"), /sense[\d.]+ ms/);
    assert.deepEqual(faults, []);
  });
}

test("in the demo, a player who walks away from a guard is hit", { timeout }, async (t) => {
  const server = await start(t, ["serve", "--threads", "1"]);
  const { page, faults } = await open(t, server, "#view=20.5,20.5,22");
  await started(page);
  await page.click("[data-tool=wall]");
  await page.evaluate(() => viewer.tools.useOn([0, 0, 320, 320]));
  await page.locator("#advice", { hasText: "320 × 320 cells" }).waitFor();
  await page.click("[data-tool=inspect]");

  // A street of its own, so that nobody else joins in.
  const street = { cmd: "set_cells", area: [14, 19, 120, 22], terrain: "floor" };
  await post(server, "commands", { ...street, area: [13, 18, 121, 23], terrain: "wall" });
  await page.waitForFunction(() => viewer.client.terrain.tile(20, 20).ground === "wall");
  await post(server, "commands", street);
  await page.waitForFunction(() => viewer.client.terrain.tile(20, 20).ground === "floor");
  await page.click("#play");
  await page.waitForFunction(() => viewer.player.entity);
  await page.keyboard.down("d");
  const blows = page.evaluate(async () => {
    const at = [viewer.player.entity.x - 3, 20.5];
    const spawn = { cmd: "spawn", archetype: "guard", name: "chaser", at };
    const [[guard]] = (await viewer.api.post("api/commands", spawn)).ids;
    const places = [];
    await new Promise((resolve) =>
      viewer.client.on("event", ({ event, who, target }) => {
        const own = viewer.player.entity;
        if (event === "hit" && who === guard && target === own.id && places.push(own.x) === 3)
          resolve();
      }),
    );
    return places;
  });
  const [first, second, third] = await blows;
  assert.ok(first < second && second < third && third < 119, `${[first, second, third]}`);
  assert.doesNotMatch(await page.textContent("#life"), /300 \/ 300/);
  assert.deepEqual(
    faults.filter((fault) => !fault.includes("400")),
    [],
  );
});

test("a host plays, spawns a swarm and drops a wall", { timeout }, async (t) => {
  const server = await start(t, ["serve", here("world.toml")]);
  const { page, faults } = await open(t, server, "#transport=websocket");
  await started(page);
  await pause(page);
  await page.click("[data-tool=wall]");
  await clickMap(page, [20.5, 2.5]);
  await page.waitForFunction(() => viewer.client.terrain.tile(20, 2).ground === "wall");
  await page.click("[data-tool=swarm]");
  await page.fill("#count", "12");
  await clickMap(page, [30.5, 2.5]);
  await page.locator("#headline", { hasText: "enemies13" }).waitFor();

  await page.click("#pause");
  await page.evaluate(() => viewer.camera.jump(2.5, 2.5));
  await page.click("#play");
  const startX = await (await page.waitForFunction(() => viewer.player.entity?.x)).jsonValue();
  await page.keyboard.down("d");
  await page.waitForFunction(
    (x) => viewer.client.entity(viewer.player.entity.id)?.x > x + 2,
    startX,
  );
  await page.keyboard.press("g");
  await page.waitForFunction(() => !viewer.client.entities().some(({ kind }) => kind === "player"));
  assert.deepEqual(faults, []);
});

test(
  "where UDP is lost, an observer with a token watches and cannot act",
  { timeout },
  async (t) => {
    const deaf = createSocket("udp4");
    t.after(() => deaf.close());
    await new Promise((bound) => deaf.bind(0, "127.0.0.1", bound));
    const { key, tokenFor } = newKey(t);
    const advertise = ["--advertise", `127.0.0.1:${deaf.address().port}`];
    const server = await start(t, ["serve", here("world.toml"), "--key", key, ...advertise]);
    const { page } = await open(t, server, "#enemy=gate");
    await page.fill("#token", tokenFor("observer"));
    await page.press("#token", "Enter");
    await page.locator("#headline", { hasText: "WebSocket" }).waitFor();
    await page.locator("#who", { hasText: "gate" }).waitFor();
    assert.ok((await page.isDisabled("[data-tool=fire]")) && (await page.isDisabled("#pause")));

    const headers = { authorization: `Bearer ${tokenFor("observer").trim()}` };
    const status = async (method, route, headers) =>
      (await fetch(`http://${server.addresses[0]}/${route}`, { method, headers })).status;
    for (const route of ["api/pause", "api/resume", "api/step"])
      assert.equal(await status("POST", route, headers), 403);
    assert.equal(await status("PUT", "api/log-filter", headers), 403);
    for (const route of [
      "api/vitals",
      "viewer/terrain",
      "viewer/density",
      "viewer/work",
      "viewer/find",
    ])
      assert.equal(await status("GET", route), 401);
    for (const route of ["viewer/present", "viewer/restoring"])
      assert.equal(await status("POST", route), 401);

    const refusal = await page.evaluate(async (token) => {
      const { connect } = await import("/client/throng.js");
      const options = { token, at: [9, 2], transport: "websocket" };
      return connect("/", options).then(() => "it was let in", String);
    }, tokenFor("player"));
    assert.match(refusal, /only a host's token may choose where a player starts/);
  },
);

test("a recording has a length, a past and an end, and is not changed", { timeout }, async (t) => {
  const [folder, { key, tokenFor }] = [newFolder(t), newKey(t)];
  const [recording, script] = [join(folder, "run.throng"), join(folder, "script.jsonl")];
  writeFileSync(script, `{"tick": 2690, "cmd": "move_to", "who": "gate", "at": [30.5, 2.5]}\n`);
  const run = ["run", here("world.toml"), "--ticks", "9000", "--script", script];
  execFileSync(throng, [...run, "--record", recording]);
  const play = async (from, hash) => {
    const server = await start(t, ["replay", recording, "--serve", "--from", from, "--key", key]);
    const opened = await open(t, server, `#token=${tokenFor("observer").trim()}&${hash}`);
    await started(opened.page);
    return opened;
  };

  const { page, faults } = await play("2700", "enemy=gate");
  await page.locator("#transitions", { hasText: /→ ordered.*move_to/ }).waitFor();
  const isAt = (tick) =>
    page.waitForFunction((tick) => viewer.status.vitals.status.tick === tick, tick);
  await isAt(2700);
  assert.match(await page.textContent("#source"), /1:30 \/ 5:00$/);
  await page.keyboard.press(",");
  await isAt(2699);
  await page.locator("#marks .transition[title*=ordered]").first().dispatchEvent("click");
  await isAt(2691);
  assert.ok((await page.isDisabled("[data-tool=fire]")) && (await page.isDisabled("#play")));

  const tick = await page.evaluate(() => viewer.status.vitals.status.tick);
  await page.evaluate((hash) => void (location.hash = hash), `#tick=${tick + 40}&enemy=gate`);
  await page.waitForURL(new RegExp(`tick=${tick + 40}.*follow=1`));
  const reloaded = page.waitForEvent("load");
  await page.evaluate(() => void (location.hash = "#tick=7"));
  await reloaded;
  await started(page);
  await page.waitForFunction(() => viewer.status.vitals?.status.tick < 10);
  await page.locator("#scrub").fill("6000");
  await isAt(6000);
  assert.deepEqual(faults, []);

  const ending = (await play("8990", "")).page;
  await ending.selectOption("#speed", "4");
  await ending.click("#pause");
  await ending.locator("#alarm", { hasText: "The recording has ended" }).waitFor();
  await ending.locator("#step:disabled").waitFor();
});
