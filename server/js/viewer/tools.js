/** The toolbar, and the commands that its tools send. */

import { buttons, field, fill, html, part, press } from "./dom.js";
import { onKey } from "./gestures.js";

/** @import { Area, Point } from "../src/types.js" */
/** @import { Api, Vitals } from "./api.js" */
/** @import { Ground } from "./ground.js" */

/** Each tool's advice, and the side in cells of the square that a click covers. */
const TOOLS = new Map([
  [
    "inspect",
    { side: 0, advice: "Click an enemy to see what it thinks. Drag to pan, scroll to zoom." },
  ],
  [
    "fire",
    { side: 5, advice: "Click or drag to light a fire for 30 s, and watch paths bend round it." },
  ],
  ["wall", { side: 3, advice: "Click or drag to drop a wall. The right button pans." }],
  ["clear", { side: 3, advice: "Click or drag to make bare floor. The right button pans." }],
  ["swarm", { side: 11, advice: "Click or drag to spawn" }],
]);
const PLAYING = "W A S D walk, Space strikes, F shoots, C crouches, and G leaves.";
const FAILURE_MS = 6000;

export class Tools {
  tool = "inspect";
  #playing = false;
  #paused = false;
  #api;
  #ground;
  #onChange;
  #failureTimer = 0;

  /**
   * @param {Api} api
   * @param {Ground} ground
   * @param {() => void} onChange is called once the world has been changed
   */
  constructor(api, ground, onChange) {
    this.#api = api;
    this.#ground = ground;
    this.#onChange = onChange;
    for (const button of buttons("[data-tool]"))
      button.onclick = () => this.pick(button.dataset.tool ?? "");
    part("pause").onclick = () => this.attempt(this.#setPaused(this.#paused ? "resume" : "pause"));
    part("step").onclick = () => this.attempt(this.#setPaused("step"));
    onKey((key) => {
      const shortcut = (/** @type {Element} */ button) => button.firstChild?.textContent;
      buttons("#tools button")
        .find((button) => shortcut(button) === key.toUpperCase())
        ?.click();
    });
    this.pick(this.tool);
  }

  /** @param {string} tool */
  pick(tool) {
    this.tool = tool;
    for (const button of buttons("[data-tool]")) press(button, button.dataset.tool === tool);
    const advice = this.#playing && tool === "inspect" ? PLAYING : TOOLS.get(tool)?.advice;
    fill("advice", [new Text(advice)]);
    part("swarm").hidden = tool !== "swarm";
  }

  /** @param {boolean} playing */
  showPlaying(playing) {
    press(part("play"), (this.#playing = playing));
    this.pick("inspect");
  }

  /** @param {Vitals} vitals */
  show({ may_command, may_pause, tempo, archetypes }) {
    for (const button of buttons("#tools button:not([data-tool=inspect])")) {
      button.disabled = !(["pause", "step"].includes(button.id) ? may_pause : may_command);
      button.title = button.disabled ? "This needs a host's token, and a live world" : "";
    }
    this.#showPaused(tempo.speed === 0);
    const chosen = field("archetype").value || "swarm_spider";
    fill(
      "archetype",
      archetypes.map((name) => html("option", { value: name }, name)),
    );
    if (archetypes.includes(chosen)) field("archetype").value = chosen;
  }

  /** @param {Point} at */
  useAt([x, y]) {
    const half = (((TOOLS.get(this.tool)?.side ?? 1) - 1) / 2) * this.#ground.cellSize;
    this.useOn([x - half, y - half, x + half, y + half]);
  }

  /** @param {Area} marked */
  useOn(marked) {
    const area = this.#ground.cellsUnder(marked).map((edge) => edge * this.#ground.cellSize);
    if (area[0] >= area[2] || area[1] >= area[3]) return;
    const commands = {
      fire: { cmd: "put_fire", name: `viewer ${area}`, area, for: "30s" },
      wall: { cmd: "set_cells", area, terrain: "wall" },
      clear: { cmd: "set_cells", area, terrain: "floor" },
      swarm: {
        cmd: "spawn",
        area,
        archetype: field("archetype").value,
        count: Number(field("count").value),
      },
    };
    this.attempt(this.#send(commands[/** @type {keyof commands} */ (this.tool)]));
  }

  /**
   * Shows why `work` failed, if it does.
   * @param {Promise<unknown>} work
   */
  attempt(work) {
    work.catch((cause) => {
      fill("advice", [html("span", { class: "failure" }, cause.message)]);
      clearTimeout(this.#failureTimer);
      this.#failureTimer = setTimeout(() => this.pick(this.tool), FAILURE_MS);
    });
  }

  /** @param {object} command */
  async #send(command) {
    await this.#api.post("api/commands", command);
    // A command shows only once a tick has run.
    if (this.#paused) await this.#api.post("api/step");
    this.#onChange();
  }

  /** @param {"pause" | "resume" | "step"} verb */
  async #setPaused(verb) {
    await this.#api.post(`api/${verb}`);
    this.#showPaused(verb !== "resume");
    this.#onChange();
  }

  /** @param {boolean} paused */
  #showPaused(paused) {
    press(part("pause"), (this.#paused = paused));
  }
}
