/** The client in headless Chromium, against a real server. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { after, before, describe, test } from "node:test";

import { here, launch, newFolder, newKey, start } from "./rig.js";

const timeout = 60_000;
let browser;

before(async () => (browser = await launch()));
after(() => browser?.close());

const serve = (t, flags = [], addresses) =>
  start(t, ["serve", here("world.toml"), ...flags], addresses);

/** A page on the server's own origin, with `connect` and `until` as globals. */
async function visit(t, { addresses }, transport = "webtransport") {
  const page = await browser.newPage();
  t.after(() => page.close());
  page.on("pageerror", (error) => assert.fail(error));
  await page.goto(`http://${addresses[0]}/healthz`);
  await page.evaluate(async (transport) => {
    const client = await import("/client/throng.js");
    globalThis.connect = (url, options) => client.connect(url, { transport, ...options });
    globalThis.until = (client, kind, wanted = () => true) =>
      new Promise((resolve) => client.on(kind, (value) => wanted(value) && resolve(value)));
  }, transport);
  return page;
}

for (const transport of ["webtransport", "websocket"])
  describe(`over ${transport}`, () => {
    test("a player walks toward a guard, and is chased and struck", { timeout }, async (t) => {
      const page = await visit(t, await serve(t), transport);
      const seen = await page.evaluate(async () => {
        const client = await connect("/");
        await until(client, "tick", () => client.entity(client.playerId));
        const start = client.entity(client.playerId).x;
        const stop = client.on("tick", () => client.sendInput({ walk: [1, 0] }));
        const chase = await until(client, "event", (event) => event.to === "alert/chase");
        stop();
        const [walked, far] = [
          client.entity(client.playerId).x - start,
          client.entity(chase.who).x,
        ];
        const hit = await until(client, "event", (event) => event.event === "hit");
        const [me, guard] = [client.entity(client.playerId), client.entity(chase.who)];
        return { walked, far, hit, me, guard, ground: client.terrain.tile(3, 2).ground };
      });
      assert.ok(seen.walked > 5 && seen.far - seen.guard.x > 3, JSON.stringify(seen));
      assert.ok(Math.abs(seen.guard.x - seen.me.x) < 3);
      assert.deepEqual(
        [seen.hit.name, seen.hit.who, seen.hit.target, seen.guard.target],
        [undefined, seen.guard.id, seen.me.id, seen.me.id],
      );
      assert.deepEqual([seen.guard.archetype, seen.ground], ["sentinel", "floor"]);
    });

    test("a tab whose timers never fire stays connected and up to date", { timeout }, async (t) => {
      const page = await visit(t, await serve(t, ["--idle-ms", "2000"]), transport);
      const outcome = await page.evaluate(async () => {
        for (const timer of ["setTimeout", "setInterval", "requestAnimationFrame"])
          globalThis[timer] = () => 0;
        const client = await connect("/");
        const first = await until(client, "tick");
        const later = until(client, "tick", (tick) => tick > first + 5 * client.tickRate).then(
          () => "connected",
        );
        return Promise.race([later, until(client, "disconnected").then(String)]);
      });
      assert.equal(outcome, "connected");
    });

    test(
      "a host commands, an observer returns after a restart, and a goodbye is heard",
      { timeout },
      async (t) => {
        const first = await serve(t, ["--idle-ms", "2000", "--grace-ms", "600000"]);
        const page = await visit(t, first, transport);
        const answers = await page.evaluate(async () => {
          const [host, player] = [await connect("/", { role: "host" }), await connect("/")];
          globalThis.observer = await connect("/", { role: "observer" });
          await observer.watch([20, 2], 50);
          await until(observer, "tick", () => observer.entity(player.playerId));
          player.close();
          await until(observer, "left", (id) => id === player.playerId);

          await host.subscribe({ kinds: ["death"] });
          const death = until(host, "subscribed");
          const listed = await host.enemiesIn([0, 0, 40, 5]);
          await host.commands({ cmd: "damage", who: "gate", amount: 1000 });
          const refusal = await observer
            .commands({ cmd: "despawn", who: "gate" })
            .catch((error) => error.message);
          globalThis.back = until(observer, "reconnected").then(() => until(observer, "entered"));
          return [
            listed[0].name,
            (await death).name,
            await host.lineOfSight([2, 2], [2, 0.5]),
            refusal,
          ];
        });
        assert.deepEqual(answers, [
          "gate",
          "gate",
          [2, 0],
          "the server refused: the role observer may not ask that",
        ]);

        // The new server has a new certificate.
        first.child.kill();
        await once(first.child, "exit");
        await serve(t, [], first.addresses);
        assert.equal(await page.evaluate(async () => observer.entity(await back).health), 100);
      },
    );

    test("a token opens its own role and no other", { timeout }, async (t) => {
      const { key, tokenFor } = newKey(t);
      const token = tokenFor("player");
      const page = await visit(t, await serve(t, ["--key", key]), transport);
      const outcomes = await page.evaluate((token) => {
        const attempt = (options) =>
          connect("/", options).then(
            () => "in",
            (error) => error.message,
          );
        return Promise.all([{ token }, {}, { token, role: "host" }].map(attempt));
      }, token);
      assert.deepEqual(outcomes, [
        "in",
        "the server refused: this server needs a token",
        "the server closed the connection: the token is for the role player, and this needs host",
      ]);
    });
  });

test("a page from another origin can play only if it is allowed", { timeout }, async (t) => {
  const home = await serve(t);
  const [closed, open] = [
    await serve(t),
    await serve(t, ["--allow-origin", `http://${home.addresses[0]}`]),
  ];
  const page = await visit(t, home);
  const attempt = (server) =>
    page.evaluate(
      (url) =>
        connect(url).then(
          () => true,
          () => false,
        ),
      `http://${server.addresses[0]}`,
    );
  assert.deepEqual([await attempt(open), await attempt(closed)], [true, false]);

  // Knowing the certificate's hash does not help it.
  const info = await (await fetch(`http://${closed.addresses[0]}/api/info`)).json();
  const session = await page.evaluate(({ quic, cert_sha256 }) => {
    const value = Uint8Array.from(cert_sha256.match(/../g), (pair) => parseInt(pair, 16));
    const transport = new WebTransport(`https://${quic}`, {
      serverCertificateHashes: [{ algorithm: "sha-256", value }],
    });
    return Promise.all([transport.ready, transport.closed.catch(() => {})]).then(
      () => true,
      () => false,
    );
  }, info);
  assert.equal(session, false);

  const socket = await page.evaluate(
    (address) =>
      new Promise((resolve) => {
        const socket = new WebSocket(`ws://${address}/socket`);
        socket.onopen = socket.onerror = ({ type }) => resolve(type);
      }),
    closed.addresses[0],
  );
  assert.equal(socket, "error");
});

test("a WebSocket that breaks the rules is told why", { timeout }, async (t) => {
  const server = await serve(t, ["--handshake-ms", "1500"]);
  const page = await visit(t, server);
  const endings = await page.evaluate(() => {
    const ending = (message) =>
      new Promise((resolve) => {
        const socket = new WebSocket(`ws://${location.host}/socket`);
        socket.onopen = () => message && socket.send(message);
        socket.onclose = ({ code }) => resolve(code);
      });
    const long = Uint8Array.of(0, 0xff, 0xff, 0x7f);
    return Promise.all(["hello", new Uint8Array(), long, undefined].map(ending));
  });
  assert.deepEqual(endings, [4001, 4001, 4001, 4004]);
});

test("a batch with a key applies once, and its events are read back", { timeout }, async (t) => {
  const server = await serve(t, ["--data-dir", newFolder(t)]);
  const page = await visit(t, server);
  const { answers, live, stored } = await page.evaluate(async () => {
    const host = await connect("/", { role: "host" });
    await host.subscribe({ kinds: ["death"] });
    const death = until(host, "subscribed");
    const batch = [
      { cmd: "spawn", archetype: "guard", at: [9, 2] },
      { cmd: "damage", who: "gate", amount: 1000 },
    ];
    const answers = [await host.commands(batch, "once"), await host.commands(batch, "once")];
    const live = await death;
    await until(host, "durable", (tick) => tick > live.tick);
    return { answers, live, stored: await host.eventsAfter(null, { kinds: ["death"] }) };
  });
  assert.deepEqual(answers[1].ids, answers[0].ids);
  assert.deepEqual(
    stored.events.map(({ cursor }) => cursor),
    [live.cursor],
  );
  server.child.kill();
  await once(server.child, "exit");
});

test("a page on https joins by a QUIC address and a hash", { timeout }, async (t) => {
  const { key, tokenFor } = newKey(t);
  const token = tokenFor("host").trim();
  const { addresses } = await serve(t, ["--key", key, "--data-dir", newFolder(t)]);
  const headers = { authorization: `Bearer ${token}` };
  const info = await (await fetch(`http://${addresses[0]}/api/info`, { headers })).json();

  // The page and the client's modules come from the test, and any other request would fail.
  const page = await browser.newPage();
  t.after(() => page.close());
  await page.route("**", (route) => {
    const { origin, pathname } = new URL(route.request().url());
    if (origin !== "https://localhost") return route.abort();
    return route.fulfill(pathname === "/" ? { body: "" } : { path: here(`../src${pathname}`) });
  });
  // A player is asked for this when a public page reaches for a server on their own network.
  await page.context().grantPermissions(["local-network-access"]);
  await page.goto("https://localhost/");
  const seen = await page.evaluate(
    async ({ url, token, hash }) => {
      const { connect } = await import("/throng.js");
      const join = (certSha256) => connect(url, { role: "host", token, certSha256 });
      const refusals = ["0".repeat(64), undefined, "abc"].map((wrong) => join(wrong).catch(String));
      const host = await join(hash);
      const { resume } = await host.eventsAfter("9.0.0").catch((refusal) => refusal);
      const { epoch } = await host.eventsAfter(resume);
      return { transport: host.transport, resume, epoch, refusals: await Promise.all(refusals) };
    },
    { url: `quic://${addresses[1]}`, token, hash: info.cert_sha256 },
  );
  assert.deepEqual([seen.transport, seen.epoch], ["webtransport", 1]);
  assert.match(seen.resume, /^0\.0\.0\.[0-9a-f]{32}$/);
  assert.match(seen.refusals.join(), /connection failed.*connection failed.*64 hexadecimal/);
});
