/** What shows for a moment and fades: a repaired chunk, a blow, a death. */

import { ACCENT } from "./palette.js";

/** @import { Area, Point } from "../src/types.js" */
/** @typedef {(pen: CanvasRenderingContext2D, age: number, pixel: number) => void} Paint */

const MAX_SPARKS = 400;

export class Sparks {
  /** @type {{bornMs: number, lifeMs: number, paint: Paint}[]} */
  #alive = [];

  /** @param {Area} area */
  repair([left, top, right, bottom]) {
    this.#add(600, (pen, _, pixel) => {
      [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = [`${ACCENT}0a`, `${ACCENT}48`, pixel];
      pen.fillRect(left, top, right - left, bottom - top);
      pen.strokeRect(left, top, right - left, bottom - top);
    });
  }

  /** @type {(at: Point, colour: string, reach: number) => void} */
  ring([x, y], colour, reach) {
    this.#add(400, (pen, age, pixel) => {
      pen.beginPath();
      pen.arc(x, y, reach * (0.4 + 0.6 * age), 0, 2 * Math.PI);
      [pen.strokeStyle, pen.lineWidth] = [colour, 1.5 * pixel];
      pen.stroke();
    });
  }

  /** @type {(pen: CanvasRenderingContext2D, pixel: number) => void} */
  draw(pen, pixel) {
    const nowMs = performance.now();
    this.#alive = this.#alive.filter(({ bornMs, lifeMs }) => nowMs - bornMs < lifeMs);
    for (const { bornMs, lifeMs, paint } of this.#alive) {
      const age = (nowMs - bornMs) / lifeMs;
      pen.globalAlpha = 1 - age;
      paint(pen, age, pixel);
    }
    pen.globalAlpha = 1;
  }

  /** @type {(lifeMs: number, paint: Paint) => void} */
  #add(lifeMs, paint) {
    if (this.#alive.length < MAX_SPARKS)
      this.#alive.push({ bornMs: performance.now(), lifeMs, paint });
  }
}
