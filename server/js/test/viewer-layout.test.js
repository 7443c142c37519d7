/** Where the viewer puts things, on a phone, a tablet and a laptop. */

import assert from "node:assert/strict";
import { test } from "node:test";

import { open, pause, started, timeout } from "./page.js";
import { here, start } from "./rig.js";

/** In the page: each way in which its layout is wrong. */
function flaws() {
  const found = [];
  const box = (element) => element.getBoundingClientRect();
  const parts = [...document.querySelectorAll("body > :not(dialog, [hidden]), #legend")];
  for (const a of parts) {
    if (box(a).left < 0 || box(a).right > innerWidth + 0.5) found.push(`${a.id} leaves the page`);
    if (a.scrollWidth > a.clientWidth + 1) found.push(`${a.id || a.tagName} is too wide`);
    for (const b of parts.filter((b) => !a.contains(b) && !b.contains(a))) {
      const across = Math.min(box(a).right, box(b).right) - Math.max(box(a).left, box(b).left);
      const down = Math.min(box(a).bottom, box(b).bottom) - Math.max(box(a).top, box(b).top);
      if (across > 0.5 && down > 0.5)
        found.push(`${a.id || a.tagName} covers ${b.id || b.tagName}`);
    }
  }
  if (document.documentElement.scrollWidth > innerWidth) found.push("the page scrolls sideways");
  for (const control of document.querySelectorAll("#tools button, #wanted, #follow, #dismiss")) {
    const { x, y, width, height } = box(control);
    if (!control.contains(document.elementFromPoint(x + width / 2, y + height / 2)))
      found.push(`${control.id || control.textContent} cannot be reached`);
  }
  const [map, { at }] = [document.getElementById("map"), viewer.inspector.enemy];
  const [x, y] = viewer.camera.toScreen(...at);
  if (document.elementFromPoint(box(map).x + x, box(map).y + y) !== map)
    found.push("the followed enemy is hidden");
  return found;
}

for (const width of [360, 800, 1280]) {
  test(
    `at ${width} px nothing covers anything, and the page is no wider`,
    { timeout },
    async (t) => {
      const server = await start(t, ["serve", here("yard.toml")]);
      const { page, faults } = await open(t, server, "#enemy=king", undefined, [width, 720]);
      await started(page);
      await page.locator("#follow[aria-pressed=true]").waitFor();
      await pause(page);
      await page.waitForFunction(
        () =>
          viewer.camera.scale >= 22 && Math.abs(viewer.camera.x - viewer.inspector.enemy.at[0]) < 1,
      );
      assert.deepEqual(await page.evaluate(flaws), []);

      await page.click("[data-tool=swarm]");
      await page.click("[data-layer=neighbours]");
      await page.route("**/api/vitals", async (route) => {
        const vitals = await (await route.fetch()).json();
        await route.fulfill({
          json: { ...vitals, tempo: { speed: 1, thinned: true }, budget_ms: 1e6 },
        });
      });
      await page.locator("#alarm", { hasText: "far entities are sent less" }).waitFor();
      await page.evaluate(() => scrollTo(0, 0));
      assert.deepEqual(await page.evaluate(flaws), []);
      await page.unrouteAll({ behavior: "wait" });
      assert.deepEqual(faults, []);
    },
  );
}
