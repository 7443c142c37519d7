/** Opens the viewer in a browser, and uses it. */

import assert from "node:assert/strict";
import { after, before } from "node:test";

import { launch } from "./rig.js";

export const timeout = 120_000;
let browser;

before(async () => (browser = await launch()));
after(() => browser?.close());

/** Opens the viewer. `faults` gathers console errors, dialogs and requests to other hosts. */
export async function open(t, { addresses }, hash = "", prepare = () => {}, size = [1200, 640]) {
  const [page, faults] = [
    await browser.newPage({ viewport: { width: size[0], height: size[1] } }),
    [],
  ];
  t.after(() => page.close());
  page.setDefaultTimeout(timeout / 2);
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on(
    "request",
    (sent) => new URL(sent.url()).host !== addresses[0] && faults.push(sent.url()),
  );
  await page.addInitScript(prepare);
  await page.goto(`http://${addresses[0]}/${hash}`);
  return { page, faults };
}

export const started = (page) =>
  page.evaluate(async () => void (globalThis.viewer = (await import("/js/viewer/main.js")).viewer));

export async function clickMap(page, at) {
  const [x, y] = await page.evaluate((at) => viewer.camera.toScreen(...at), at);
  await page.click("#map", { position: { x, y } });
}

export async function post({ addresses }, route, body) {
  const sent = { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`http://${addresses[0]}/api/${route}`, sent);
  assert.ok(response.ok, await response.text());
}

/** Waits until a pixel of the map, within a metre of a point, has about this colour. */
export const pixelsOf = (page, colour, at) =>
  page.waitForFunction(
    ([colour, at]) => {
      const [[x, y], reach] = [viewer.camera.toScreen(...at), viewer.camera.scale];
      const pen = document.getElementById("map").getContext("2d");
      const { data } = pen.getImageData(x - reach, y - reach, 2 * reach, 2 * reach);
      const matches = (_, index) =>
        index % 4 === 0 && colour.every((part, c) => Math.abs(data[index + c] - part) < 24);
      return data.filter(matches).length;
    },
    [colour, at],
  );

export async function pause(page) {
  await page.click("#pause");
  await page.locator("#alarm", { hasText: "Paused" }).waitFor();
}

export async function dragMap(page, from, to) {
  const box = await page.locator("#map").boundingBox();
  const [start, end] = await page.evaluate(
    (ends) => ends.map((at) => viewer.camera.toScreen(...at)),
    [from, to],
  );
  await page.mouse.move(box.x + start[0], box.y + start[1]);
  await page.mouse.down();
  await page.mouse.move(box.x + end[0], box.y + end[1], { steps: 2 });
  await page.mouse.up();
}
