/** Finding, changing, undoing and playing, on a map that lies far from (0, 0). */

import assert from "node:assert/strict";
import { test } from "node:test";

import { clickMap, dragMap, open, pause, pixelsOf, post, started, timeout } from "./page.js";
import { here, start } from "./rig.js";

/** A place in the yard, measured from its corner. */
const at = (x, y) => [x - 5000, y + 2000];

async function openYard(t, hash = "") {
  const server = await start(t, ["serve", here("yard.toml")]);
  const opened = await open(t, server, hash);
  await started(opened.page);
  await opened.page.waitForFunction(() => viewer.client.terrain.tile(39, 9).ground === "floor");
  return { server, ...opened };
}

const hasEnemies = (page, words) => page.locator("#headline", { hasText: words }).waitFor();

test("whatever the page shows can be found, and a miss closes nothing", { timeout }, async (t) => {
  const { page, faults } = await openYard(t);
  await pause(page);
  await page.fill("#wanted", "i");
  await page.locator("#matches", { hasText: /Imp.*king.*goblin/ }).waitFor();
  const find = async (text) => {
    await page.fill("#wanted", text);
    await page.press("#wanted", "Enter");
  };
  const king = await page.evaluate(async () => (await viewer.api.get("api/enemies/king")).who);
  for (const [text, name] of [
    [`#${king}`, "king"],
    ["goblin", "Imp"],
    ["King ", "king"],
    ["imp", "Imp"],
    ["phase1", "king"],
  ]) {
    await find(text);
    await page.locator("#who", { hasText: name }).waitFor();
  }
  await find("nobody");
  await page.locator("#advice", { hasText: "matches “nobody”" }).waitFor();
  assert.equal(await page.innerText("#who"), "king");
  await page.keyboard.press("3");
  assert.equal(await page.getAttribute("[data-tool=wall]", "aria-pressed"), "true");

  await find("swimmer");
  await page.waitForFunction((x) => Math.abs(viewer.camera.x - x) < 0.1, at(1.5, 0)[0]);
  assert.deepEqual(faults, []);
});

test("each tool can be undone, and the legend takes its own clicks", { timeout }, async (t) => {
  const { page, faults } = await openYard(t);
  await pause(page);
  assert.equal(await page.textContent("#pause-word"), "Resume");
  const before = await page.evaluate(() => {
    const tile = (_, index) => viewer.client.terrain.tile(index % 40, Math.floor(index / 40));
    globalThis.tiles = () => JSON.stringify(Array.from({ length: 400 }, tile));
    return globalThis.tiles();
  });
  const isAsBefore = () => page.waitForFunction((before) => globalThis.tiles() === before, before);

  await page.click("[data-tool=wall]");
  await page.click("#legend");
  await dragMap(page, at(0.2, 0.2), at(30.5, 9.8));
  await page.waitForFunction(() => viewer.client.terrain.tile(30, 9).ground === "wall");
  await page.click("[data-tool=clear]");
  await clickMap(page, at(11.5, 4.5));
  await page.waitForFunction(() => viewer.client.terrain.tile(10, 3).ground === "floor");
  await page.keyboard.press("z");
  await page.keyboard.press("z");
  await isAsBefore();
  await page.locator("#undo:disabled").waitFor();

  await page.click("[data-tool=fire]");
  await clickMap(page, at(25.5, 5.5));
  await pixelsOf(page, [0xff, 0x6a, 0x1f], at(25.5, 5.5));
  await page.click("[data-tool=swarm]");
  await page.fill("#count", "12");
  await clickMap(page, at(30.5, 5.5));
  await hasEnemies(page, "enemies14");
  await page.click("text=Douse fire");
  await isAsBefore();
  await page.evaluate(() => {
    const { id } = viewer.shown.find(({ archetype }) => archetype === "swarm_spider");
    return viewer.api.post("api/commands", { cmd: "despawn", who: id });
  });
  await page.click("text=Remove 12 × swarm_spider");
  await hasEnemies(page, "enemies2");
  assert.deepEqual(faults, []);
});

test("a spawn that cannot be as asked says why", { timeout }, async (t) => {
  const { page } = await openYard(t);
  await pause(page);
  for (const [count, archetype, words] of [
    ["0", "guard", "from 1 to 100,000"],
    ["-5", "guard", "from 1 to 100,000"],
    ["3", "fish", "water"],
  ]) {
    await page.click("[data-tool=swarm]");
    await page.fill("#count", count);
    await page.selectOption("#archetype", archetype);
    await clickMap(page, at(30.5, 5.5));
    await page.locator("#advice", { hasText: words }).waitFor();
  }
});

test("the legend explains what is on the screen, in a fixed order", { timeout }, async (t) => {
  const { page } = await openYard(t);
  const things = /targetprop.*floorwalltreewatergrasslow obstacle$/;
  await page.locator("#legend", { hasText: things }).waitFor();
  assert.doesNotMatch(await page.textContent("#legend"), /player|fire|ward|swamp/);
  const states = await page.evaluate(() =>
    viewer.shown.filter(({ kind }) => kind === "enemy").map(({ state }) => state),
  );
  assert.equal(states.length, 2);
  for (const state of states)
    await page.locator("#legend", { hasText: state.split("/").at(-1) }).waitFor();
});

test("an enemy that dies stays in the inspector", { timeout }, async (t) => {
  const { server, page } = await openYard(t, "#enemy=Imp");
  await page.locator("#who", { hasText: "Imp" }).waitFor();
  await post(server, "commands", { cmd: "damage", who: "Imp", amount: 1e6 });
  await page.locator("#transitions", { hasText: "→ dead" }).waitFor();
  await post(server, "commands", { cmd: "despawn", who: "Imp" });
  await page.locator("#gone").waitFor();
  await hasEnemies(page, "enemy1");
  assert.match(await page.innerText("#transitions"), /→ dead/);
});

test("a player starts in view, and sees its misses, wounds and death", { timeout }, async (t) => {
  const { server, page, faults } = await openYard(t, `#view=${at(12.5, 7.5)},25`);
  await post(
    server,
    "commands",
    ["king", "Imp", "swimmer"].map((who) => ({ cmd: "despawn", who })),
  );
  await page.click("#play");
  const own = await (await page.waitForFunction(() => viewer.player.entity)).jsonValue();
  assert.deepEqual([own.x, own.y], at(12.5, 7.5));
  await page.locator("#life", { hasText: "40 / 40" }).waitFor();
  await page.evaluate(() => {
    const word = viewer.sparks.word.bind(viewer.sparks);
    globalThis.words = [];
    viewer.sparks.word = (at, text, colour) => (words.push(text), word(at, text, colour));
  });
  await page.keyboard.press("Space");
  await page.waitForFunction(() => words.includes("you missed"));

  // Its prediction stops at the map's edge, as the server's player does.
  await page.keyboard.down("s");
  await page.waitForFunction((y) => viewer.player.entity.y > y, at(0, 9.55)[1]);
  await page.keyboard.up("s");
  assert.ok((await page.evaluate(() => viewer.player.entity.y)) < at(0, 9.65)[1]);

  await post(server, "commands", { cmd: "spawn", archetype: "guard", at: at(10.5, 9.5) });
  await page.waitForFunction(() => words.some((word) => /^−\d+$/.test(word)));
  await page.locator("#death", { hasText: /You were killed by guard/ }).waitFor();
  await page.locator("#death").waitFor({ state: "hidden" });
  assert.deepEqual(faults, []);
});
