/** Estimates the server's clock from when its datagrams arrive, and how far behind it to draw. */

const MIN_DELAY_TICKS = 1.5;
const MAX_DELAY_S = 0.5;
/** How much faster or slower than real time the drawn time may run while it adjusts. */
const MAX_SLEW = 0.1;
/** An error greater than this is a stall or a pause, and the clock jumps. */
const JUMP_S = 1;
const MAX_LEAD_TICKS = 2;
/** The fastest that a recording is played. */
const MAX_SPEED = 8;

export class Clock {
  #fullRate;
  #tickRate;
  #paused = false;
  /** @type {{tick: number, atS: number} | undefined} */
  #newest;
  /** The tick that arrives at time 0, on average. */
  #offset = 0;
  #jitter = 0;
  #gaps = 0;
  /** The tick that is drawn at time 0. */
  #drawnOffset = 0;

  /** @param {number} tickRate */
  constructor(tickRate) {
    this.#fullRate = this.#tickRate = tickRate;
  }

  /**
   * From now on ticks come at this share of their rate. The drawn time does not jump.
   * @param {number} speed
   */
  setSpeed(speed) {
    this.#paused = !(speed > 0);
    const rate = this.#fullRate * (this.#paused ? 1 : Math.min(speed, MAX_SPEED));
    const shift = (this.#newest?.atS ?? 0) * (this.#tickRate - rate);
    this.#offset += shift;
    this.#drawnOffset += shift;
    this.#tickRate = rate;
  }

  /** The newest tick for which state has arrived. */
  get tick() {
    return this.#newest?.tick;
  }

  /**
   * Notes an arrival, and returns whether its tick is the newest yet.
   * @param {number} tick
   * @param {number} nowS
   */
  observe(tick, nowS) {
    if (this.#newest && tick <= this.#newest.tick) return false;
    const error = tick - nowS * this.#tickRate - this.#offset;
    if (this.#newest && Math.abs(error) < JUMP_S * this.#tickRate) {
      this.#drawnOffset = this.#drawnOffsetAt(nowS);
      this.#offset += error / 16;
      this.#jitter += (Math.abs(error) - this.#jitter) / 16;
      this.#gaps += (Math.min(tick - this.#newest.tick - 1, 4) - this.#gaps) / 32;
    } else {
      this.#offset += error;
      this.#drawnOffset = this.#offset - this.#delay();
    }
    this.#newest = { tick, atS: nowS };
    return true;
  }

  #delay() {
    return Math.min(
      MIN_DELAY_TICKS + 3 * this.#jitter + 4 * this.#gaps,
      MAX_DELAY_S * this.#tickRate,
    );
  }

  /** @param {number} nowS */
  #drawnOffsetAt(nowS) {
    const slew = Math.max((nowS - (this.#newest?.atS ?? nowS)) * this.#tickRate * MAX_SLEW, 0);
    const error = this.#offset - this.#delay() - this.#drawnOffset;
    return this.#drawnOffset + Math.min(Math.max(error, -slew), slew);
  }

  /**
   * The tick to draw, with its fraction.
   * @param {number} nowS
   */
  drawn(nowS) {
    if (this.#paused) return this.#newest?.tick ?? 0;
    const limit = this.#newest ? this.#newest.tick + MAX_LEAD_TICKS : 0;
    return Math.max(Math.min(nowS * this.#tickRate + this.#drawnOffsetAt(nowS), limit), 0);
  }
}
