/** Plays in the world with the keyboard, over a connection of its own. */

import { onKey } from "./gestures.js";

/** @import { Client } from "../src/throng.js" */

const KEYS = ["KeyW", "KeyA", "KeyS", "KeyD", "KeyF", "KeyC", "Space"];
/** After a stall, no more inputs than this are made up for. */
const MAX_OWED = 4;

export class Player {
  /** @type {Client | undefined} */
  #client;
  /** @type {Set<string>} */
  #held = new Set();
  /**
   * Those pressed since the last input, so that a quick tap is not missed.
   * @type {Set<string>}
   */
  #tapped = new Set();
  #facingDeg = 0;
  #owed = 0;

  /** @param {() => void} onStrike */
  constructor(onStrike) {
    onKey((_, event) => {
      if (!this.#client || !KEYS.includes(event.code)) return;
      event.preventDefault();
      if (event.code === "Space" && !event.repeat) onStrike();
      this.#held.add(event.code);
      this.#tapped.add(event.code);
    });
    addEventListener("keyup", ({ code }) => this.#held.delete(code));
    addEventListener("blur", () => this.#held.clear());
    addEventListener("pagehide", () => this.leave());
  }

  get playing() {
    return this.#client !== undefined;
  }

  /** Where its inputs have taken it. */
  get entity() {
    return this.#client?.entity(this.#client.playerId);
  }

  /** @param {Client} client */
  join(client) {
    this.leave();
    this.#client = client;
  }

  leave() {
    this.#client?.close();
    this.#client = undefined;
  }

  /**
   * Sends an input for each tick that has passed.
   * @param {number} elapsedMs
   */
  steer(elapsedMs) {
    const client = this.#client;
    if (!client) return;
    const ticks = (elapsedMs / 1000) * client.tickRate * client.tempo.speed;
    for (this.#owed = Math.min(this.#owed + ticks, MAX_OWED); this.#owed >= 1; this.#owed--) {
      const [up, left, down, right, shoot, crouch, strike] = KEYS.map(
        (code) => this.#held.has(code) || this.#tapped.has(code),
      );
      this.#tapped.clear();
      const [x, y] = [Number(right) - Number(left), Number(down) - Number(up)];
      if (x || y) this.#facingDeg = (Math.atan2(y, x) * 180) / Math.PI;
      client.sendInput({ walk: [x, y], facingDeg: this.#facingDeg, shoot, crouch, strike });
    }
  }
}
