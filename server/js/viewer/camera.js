/** Which part of the map is on the screen. */

/** @import { Area, Point } from "../src/types.js" */

const MAX_SCALE = 120;
/** The time in which a flight covers most of its way, in milliseconds. */
const EASE_MS = 90;

export class Camera {
  /** The middle of the screen, in metres. */
  x = 0;
  y = 0;
  /** Pixels in a metre. */
  scale = 1;
  width = 1;
  height = 1;
  /** @type {{x: number, y: number, scale: number} | undefined} */
  #goal;

  /** @param {Area} bounds of the map, in metres */
  constructor(bounds) {
    const [left, top, right, bottom] = bounds;
    this.bounds = bounds;
    /** @type {Point} */
    this.size = [right - left, bottom - top];
    /** @type {Point} */
    this.middle = [(left + right) / 2, (top + bottom) / 2];
  }

  /** The scale at which the whole map fits. */
  get fit() {
    return Math.min(
      0.94 * (this.width / this.size[0]),
      0.94 * (this.height / this.size[1]),
      MAX_SCALE,
    );
  }

  /** From the middle to a corner, in metres. */
  get reach() {
    return Math.hypot(this.width, this.height) / 2 / this.scale;
  }

  /**
   * What is on the screen, and `margin` pixels round it.
   * @returns {Area}
   */
  area(margin = 0) {
    return [
      ...this.toMap(-margin, -margin),
      ...this.toMap(this.width + margin, this.height + margin),
    ];
  }

  /** @type {(x: number, y: number) => Point} */
  toMap = (x, y) => [
    this.x + (x - this.width / 2) / this.scale,
    this.y + (y - this.height / 2) / this.scale,
  ];

  /** @type {(x: number, y: number) => Point} */
  toScreen = (x, y) => [
    (x - this.x) * this.scale + this.width / 2,
    (y - this.y) * this.scale + this.height / 2,
  ];

  /**
   * Makes a pen draw in metres.
   * @param {CanvasRenderingContext2D} pen
   */
  aim(pen) {
    pen.translate(...this.toScreen(0, 0));
    pen.scale(this.scale, this.scale);
  }

  /** @type {(x: number, y: number, scale?: number) => void} */
  jump(x, y, scale = this.scale) {
    this.#goal = undefined;
    Object.assign(this, this.#allowed(x, y, scale));
  }

  /** @type {(x: number, y: number, scale?: number) => void} */
  fly(x, y, scale = this.#goal?.scale ?? this.scale) {
    this.#goal = this.#allowed(x, y, scale);
  }

  /**
   * Zooms, and keeps what is at a pixel there.
   * @type {(factor: number, x: number, y: number) => void}
   */
  zoom(factor, x, y) {
    const [[atX, atY], { scale }] = [this.toMap(x, y), this.#allowed(0, 0, this.scale * factor)];
    this.jump(atX - (x - this.width / 2) / scale, atY - (y - this.height / 2) / scale, scale);
  }

  /** @param {number} elapsedMs */
  glide(elapsedMs) {
    if (!this.#goal) return;
    const [{ x, y, scale }, share] = [this.#goal, 1 - Math.exp(-elapsedMs / EASE_MS)];
    this.x += (x - this.x) * share;
    this.y += (y - this.y) * share;
    this.scale *= (scale / this.scale) ** share;
    const left = Math.hypot(x - this.x, y - this.y) * scale;
    if (left < 0.3 && Math.abs(scale / this.scale - 1) < 0.002) this.jump(x, y, scale);
  }

  /** @type {(x: number, y: number, scale: number) => {x: number, y: number, scale: number}} */
  #allowed(x, y, scale) {
    return {
      x: clamp(x, this.bounds[0], this.bounds[2]),
      y: clamp(y, this.bounds[1], this.bounds[3]),
      scale: clamp(scale, this.fit / 2, MAX_SCALE),
    };
  }
}

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
