/** What the viewer says when the server is late, silent or another, and when a token fails. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";

import { open, pause, started, timeout } from "./page.js";
import { here, newKey, start } from "./rig.js";

/** In the page: the top of the tallest bar of a colour in the chart of ticks, as a share of it. */
function tallest(colour) {
  const canvas = document.getElementById("ticks");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const index = data.findIndex(
    (_, at) =>
      at % 4 === 0 && [...colour, 255].every((part, c) => Math.abs(data[at + c] - part) < 8),
  );
  return index < 0 ? 0 : 1 - index / data.length;
}

test(
  "a spike is tall, in the colour of its phase, and phases have means",
  { timeout },
  async (t) => {
    const { page } = await open(t, await start(t, ["serve", here("world.toml")]));
    const times = (tick, plan) => ({
      tick,
      ms: 1 + plan,
      late: false,
      phases: [
        ["sense", 1],
        ["plan", plan],
      ],
    });
    const latest = Array.from({ length: 100 }, (_, tick) => times(tick, tick === 50 ? 1000 : 0));
    await page.route("**/api/vitals", async (route) =>
      route.fulfill({ json: { ...(await (await route.fetch()).json()), latest } }),
    );
    await page.locator("#phases", { hasText: "sense1.00plan10.00" }).waitFor();
    assert.ok((await page.evaluate(tallest, [0xff, 0xb8, 0x77])) > 0.7);
    assert.ok((await page.evaluate(tallest, [0xff, 0xe0, 0x66])) < 0.05);
    await page.unrouteAll({ behavior: "wait" });
  },
);

test("a stopped server looks stale, and its late ticks are marked", { timeout }, async (t) => {
  const server = await start(t, ["serve", here("world.toml")]);
  t.after(() => server.child.kill("SIGCONT"));
  const { page } = await open(t, server);
  await page.locator("#headline", { hasText: "enemy1" }).waitFor();
  server.child.kill("SIGSTOP");
  await page.locator(".stale #alarm", { hasText: "The server does not answer" }).waitFor();
  assert.ok((await page.isDisabled("[data-tool=wall]")) && (await page.isDisabled("#pause")));
  server.child.kill("SIGCONT");
  await page.locator("#late .late", { hasText: /[1-9]\d* late tick/ }).waitFor();
  await page.locator("#headline .late").waitFor();
  assert.ok((await page.evaluate(tallest, [0xff, 0x54, 0x68])) > 0.95);
  await page.locator("body:not(.stale) [data-tool=wall]:enabled").waitFor();
});

test(
  "a link keeps the name, Follow and the tick, and outlives a restart",
  { timeout },
  async (t) => {
    const server = await start(t, ["serve", here("yard.toml")]);
    const { page } = await open(t, server, "#enemy=king&transport=websocket");
    await started(page);
    await pause(page);
    await page.waitForURL(/(?=.*enemy=king)(?=.*follow=1)(?=.*tick=\d+)(?=.*view=-49)/);
    await page.click("#slowest button");

    server.child.kill();
    await once(server.child, "exit");
    const reloaded = page.waitForEvent("load");
    await start(t, ["serve", here("yard.toml")], server.addresses);
    await reloaded;
    await page.locator("#who", { hasText: "king" }).waitFor();
    await page.locator("#follow[aria-pressed=true]").waitFor();
  },
);

test(
  "a bad token is cleared, a good one can be changed, and an old one asks",
  { timeout },
  async (t) => {
    const { key, tokenFor } = newKey(t);
    const { page } = await open(t, await start(t, ["serve", here("world.toml"), "--key", key]));
    const paste = async (token) => {
      await page.locator("#token").pressSequentially(token.trim());
      await page.keyboard.press("Enter");
    };
    await paste(`${tokenFor("host").slice(0, 30)}…`);
    await page.locator("#refusal", { hasText: "A token has no “…”" }).waitFor();
    await paste("not.a.token");
    await page.locator("#refusal", { hasText: "The server says" }).waitFor();
    await paste(tokenFor("observer"));
    await page.click("#role:has-text('observer')");
    await paste(tokenFor("host"));
    await page.locator("#role", { hasText: "host" }).waitFor();
    await page.locator("[data-tool=wall]:enabled").waitFor();

    await started(page);
    await page.route("**/api/vitals", (route) =>
      route.fulfill({ status: 401, json: { error: "the token has expired" } }),
    );
    await page.locator("#gate[open] #refusal", { hasText: "expired" }).waitFor();
    assert.equal(await page.evaluate(() => viewer.client.transport), undefined);
    await page.unrouteAll({ behavior: "wait" });
    await paste(tokenFor("observer"));
    await page.locator("body:not(.stale) #role", { hasText: "observer" }).waitFor();
  },
);
