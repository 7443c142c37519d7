/** Lets the viewer in, with a token if the server wants one, and keeps its view in the address. */

import { connect } from "../src/throng.js";
import { Api, Refusal } from "./api.js";
import { alarm } from "./dashboard.js";
import { field, part } from "./dom.js";
import { Viewer } from "./viewer.js";

/** @import { Options, Transport } from "../src/types.js" */

const RETRY_MS = 2000;
const TOKEN_KEY = "throng token";

const api = new Api();
const address = new URLSearchParams(location.hash.slice(1));
api.token = address.get("token") ?? sessionStorage.getItem(TOKEN_KEY) ?? "";
address.delete("token");
history.replaceState(null, "", `#${address}`);

/** @param {Options["role"]} role */
function connectAs(role) {
  const transport = /** @type {Transport | undefined} */ (address.get("transport") ?? undefined);
  return connect(api.base, {
    role,
    transport,
    token: api.token || undefined,
    reconnectForMs: Infinity,
  });
}

/** @param {string} refusal */
async function askForToken(refusal) {
  [part("refusal").textContent, part("gate").hidden] = [`The server says: ${refusal}.`, false];
  field("token").focus();
  await new Promise(
    (resolve) => (part("gate").onsubmit = (event) => resolve(event.preventDefault())),
  );
  // Anything else could not be put in a header.
  api.token = field("token").value.replace(/[^!-~]/g, "");
  part("gate").hidden = true;
}

async function enter() {
  for (;;) {
    try {
      alarm("Connecting");
      await api.get("api/vitals");
      sessionStorage.setItem(TOKEN_KEY, api.token);
      return await connectAs("observer");
    } catch (cause) {
      if (cause instanceof Refusal && [401, 403].includes(cause.status)) {
        alarm("");
        await askForToken(cause.message);
      } else {
        alarm(cause instanceof Error ? cause.message : "");
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  }
}

function keepAddress() {
  const [{ x, y, scale }, { enemy }] = [viewer.camera, viewer.inspector];
  address.set("view", [x, y, scale].map((value) => Number(value.toFixed(2))).join());
  if (enemy) address.set("enemy", String(enemy.who));
  else address.delete("enemy");
  const hash = `#${address}`.replaceAll("%2C", ",");
  if (hash !== location.hash) history.replaceState(null, "", hash);
}

const client = await enter();
const view = address.get("view")?.split(",").map(Number).filter(Number.isFinite) ?? [];
export const viewer = new Viewer(api, client, () => connectAs("player"), view);
const enemy = address.get("enemy");
if (enemy && view.length > 0) viewer.tools.attempt(viewer.inspector.choose(enemy));
else if (enemy) viewer.visit(enemy);
setInterval(keepAddress, 1000);
addEventListener("pagehide", () => client.close());
addEventListener("hashchange", () => location.reload());
// A server that comes back may hold another map, and one that refuses may want a new token.
client.on("reconnected", () => {
  const [now, then] = [client.terrain, viewer.ground];
  if (now.width !== then.width || now.height !== then.height || now.cellSize !== then.cellSize)
    location.reload();
});
client.on("closed", () => setTimeout(() => location.reload(), RETRY_MS));
