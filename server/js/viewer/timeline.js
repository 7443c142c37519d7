/** The timeline of a recording: it scrubs, steps back, changes speed, and has marks to click. */

import { poll } from "./api.js";
import { field, figure, fill, html, part } from "./dom.js";
import { onKey } from "./gestures.js";
import { leafOf, stateColour } from "./palette.js";

/** @import { GameEvent } from "../src/types.js" */
/** @import { Api, Vitals } from "./api.js" */

export class Timeline {
  #api;
  #attempt;
  #onMove;
  /** @type {Vitals["recording"]} */
  #ticks = null;
  #now = 0;
  /**
   * Where the user last asked to go, until the server is there.
   * @type {number | undefined}
   */
  #goal;
  /** @type {Promise<unknown>} */
  #journey = Promise.resolve();
  /**
   * Whose transitions are marked: 0 for nobody's.
   * @type {number | undefined}
   */
  #marked;

  /**
   * @param {Api} api
   * @param {object} page
   * @param {() => number | undefined} page.chosen the enemy that is inspected
   * @param {(work: Promise<unknown>) => unknown} page.attempt shows why something failed
   * @param {() => void} page.onMove
   */
  constructor(api, { chosen, attempt, onMove }) {
    this.#api = api;
    this.#attempt = attempt;
    this.#onMove = onMove;
    field("scrub").oninput = () => this.goTo(field("scrub").valueAsNumber);
    part("back").onclick = () => this.goTo((this.#goal ?? this.#now) - 1);
    part("speed").onchange = () =>
      attempt(api.post(`api/speed?speed=${field("speed").value}`).then(onMove));
    onKey((key) => key === "," && this.#ticks && part("back").click());
    poll(300, () => this.#mark(chosen() ?? 0));
  }

  /** @param {Vitals} vitals */
  show({ recording, status, playback_speed }) {
    [this.#ticks, this.#now, part("timeline").hidden] = [recording, status.tick, !recording];
    if (!recording) return;
    Object.assign(field("scrub"), { min: recording.start + 1, max: recording.end });
    if (this.#goal === undefined && !part("scrub").matches(":active"))
      field("scrub").valueAsNumber = status.tick;
    if (document.activeElement !== part("speed")) field("speed").value = String(playback_speed);
  }

  /**
   * Pauses with this tick as the next. Of all that are asked for meanwhile, only the last counts.
   * @param {number} tick
   */
  goTo(tick) {
    const isUnderWay = this.#goal !== undefined;
    this.#goal = Math.max(tick, 0);
    if (!isUnderWay) this.#journey = Promise.resolve(this.#attempt(this.#travel()));
    return this.#journey;
  }

  async #travel() {
    try {
      for (let asked; asked !== this.#goal;) {
        asked = this.#goal;
        this.#now = (await this.#api.post(`api/seek?tick=${asked}`)).tick;
        this.#onMove();
      }
    } finally {
      this.#goal = undefined;
    }
  }

  /** @param {number} who */
  async #mark(who) {
    const ticks = this.#ticks;
    if (!ticks || who === this.#marked) return;
    /** @type {Record<"deaths" | "transitions", GameEvent[]>} */
    const { deaths, transitions } = await this.#api.get(`viewer/marks${who ? `?who=${who}` : ""}`);
    this.#marked = who;

    /** @param {GameEvent} event */
    const mark = (event) => {
      const isDeath = event.event !== "transition";
      const words = isDeath
        ? `${event.name ?? `#${event.who}`} dies`
        : `→ ${leafOf(event.to)}: ${event.why}`;
      const title = `Tick ${figure(event.tick)}: ${words}`;
      const left = `${(100 * (event.tick - ticks.start)) / Math.max(ticks.end - ticks.start - 1, 1)}%`;
      const style = { left, background: isDeath ? "#ff5468" : stateColour(event.to) };
      const onclick = () => this.goTo(event.tick + 1);
      return html("button", {
        class: isDeath ? "death" : "transition",
        title,
        "aria-label": title,
        style,
        onclick,
      });
    };
    fill("marks", [...deaths, ...transitions].map(mark));
  }
}
