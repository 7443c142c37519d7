/** Lets the viewer in, and starts it afresh when its server is another. */

import { connect } from "../src/throng.js";
import { Address } from "./address.js";
import { Api, isDenial } from "./api.js";
import { alarm } from "./status.js";
import { Gate } from "./token.js";
import { Viewer } from "./viewer.js";

/** @import { Options } from "../src/types.js" */

const RETRY_MS = 2000;

const [api, address] = [new Api(), new Address()];
const gate = new Gate(api, address.takeToken());

/** @param {Options} options */
const connectAs = (options) =>
  connect(api.base, {
    transport: address.transport,
    token: () => api.token,
    reconnectForMs: Infinity,
    ...options,
  });

async function enter() {
  for (;;) {
    try {
      alarm("Connecting");
      await api.get("api/vitals");
      return await connectAs({ role: "observer" });
    } catch (cause) {
      if (isDenial(cause)) {
        alarm("");
        await gate.demand(`The server says: ${cause.message}.`);
      } else {
        alarm(cause instanceof Error ? cause.message : "");
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  }
}

function startAfresh() {
  address.keep(viewer);
  location.reload();
}

const client = await enter();
export const viewer = new Viewer(api, client, address.view, {
  join: (at) => connectAs({ role: "player", at }),
  onDenial(cause) {
    client.close();
    viewer.player.leave();
    gate.demand(`The server says: ${cause.message}.`);
  },
  onRestart() {
    // An id may now be somebody else's.
    if (!viewer.inspector.enemy?.name) viewer.inspector.dismiss();
    startAfresh();
  },
});
gate.onChange = startAfresh;
address.open(viewer).finally(() => setInterval(() => address.keep(viewer), 500));
addEventListener("pagehide", () => client.close());
addEventListener("hashchange", () => location.reload());
client.on("closed", () => setTimeout(() => gate.isDemanding || startAfresh(), RETRY_MS));
