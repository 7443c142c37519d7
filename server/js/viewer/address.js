/** Keeps what the viewer shows in the page's address, so that it can be given to someone else. */

import { figure } from "./dom.js";

/** @import { Transport } from "../src/types.js" */
/** @import { Viewer } from "./viewer.js" */

const DEGREE = Math.PI / 180;

export class Address {
  #fields = new URLSearchParams(location.hash.slice(1));
  /** The address as this page last left it. One that the user has typed since must not be overwritten. */
  #hash = location.hash;

  get transport() {
    return /** @type {Transport | undefined} */ (this.#fields.get("transport") ?? undefined);
  }

  /** The x, y and scale to start at, as far as they are given. */
  get view() {
    return this.#numbers("view");
  }

  /** @param {string} key */
  #numbers(key) {
    return this.#fields.get(key)?.split(",").map(Number).filter(Number.isFinite) ?? [];
  }

  /** A token is taken out, so that it is not passed on with the rest. */
  takeToken() {
    const token = this.#fields.get("token");
    this.#set({ token: undefined });
    return token;
  }

  /**
   * Goes to the floor, the angle, the enemy and the tick that the address names.
   * @param {Viewer} viewer
   */
  async open(viewer) {
    const [enemy, follow, tick] = ["enemy", "follow", "tick"].map((key) => this.#fields.get(key));
    const [[cut = Infinity], [yaw, tilt]] = [this.#numbers("cut"), this.#numbers("orbit")];
    viewer.stage?.floors.cutAt(cut);
    const orbit = async () => viewer.stage?.orbit(yaw * DEGREE, tilt * DEGREE);
    if (tilt) await viewer.tools.attempt(orbit());
    if (tick && /^\d+$/.test(tick)) await viewer.tools.attempt(reach(viewer, Number(tick)));
    if (!enemy) return;
    const stays = this.view.length > 0 && follow !== "1";
    await (stays ? viewer.tools.attempt(viewer.inspector.choose(enemy)) : viewer.visit(enemy));
  }

  /** @param {Viewer} viewer */
  keep({ camera, inspector, stage, status }) {
    const [{ enemy, following }, { vitals }] = [inspector, status];
    const isMoment = vitals && (vitals.recording || vitals.tempo.speed === 0);
    this.#set({
      view: [camera.x, camera.y, camera.scale].map((value) => Number(value.toFixed(2))).join(),
      cut: stage && stage.level.cut < Infinity ? String(stage.level.cut) : undefined,
      orbit: camera.isOrbiting
        ? [camera.yaw, camera.tilt].map((angle) => Math.round(angle / DEGREE)).join()
        : undefined,
      enemy: enemy && (enemy.name ?? String(enemy.who)),
      follow: enemy && following ? "1" : undefined,
      tick: isMoment ? String(vitals.status.tick) : undefined,
    });
  }

  /** @param {Record<string, string | undefined>} fields */
  #set(fields) {
    for (const [key, value] of Object.entries(fields)) {
      if (value === undefined) this.#fields.delete(key);
      else this.#fields.set(key, value);
    }
    const hash = `#${this.#fields}`.replaceAll("%2C", ",");
    if (hash === location.hash || this.#hash !== location.hash) return;
    history.replaceState(null, "", hash);
    this.#hash = location.hash;
  }
}

/**
 * Only a recording can go to a tick.
 * @type {(viewer: Viewer, tick: number) => Promise<unknown>}
 */
async function reach({ api, tools, timeline }, tick) {
  const { recording, status } = await api.get("api/vitals");
  if (recording) return timeline.goTo(tick);
  if (status.tick === tick) return;
  const [then, now] = [tick, status.tick].map((at) => figure(at));
  tools.tell(`This link was made at tick ${then}, and the world is at tick ${now}.`);
}
