/** The dashboard's tick times: the latest by phase, and the waterfall of the slowest. */

import { figure, fill, html, part, sharpen, swatch } from "./dom.js";
import { FONT, phaseColour } from "./palette.js";

/** @import { TickTimes, Vitals } from "./api.js" */
/** @import { Layer } from "./work.js" */

/**
 * The layer of the map that shows where a phase spends its time.
 * @type {Map<string, Layer>}
 */
const LAYERS = new Map([
  ["sense", "rays"],
  ["plan", "nodes"],
  ["separate", "neighbours"],
]);
const BARS = 120;

export class Timing {
  #showLayer;
  /**
   * The slow tick that was clicked. It stays when it is no longer among the slowest.
   * @type {TickTimes | undefined}
   */
  #pinned;

  /** @param {(layer: Layer) => void} showLayer */
  constructor(showLayer) {
    this.#showLayer = showLayer;
  }

  /** @param {Vitals} vitals */
  show({ latest, slowest, budget_ms }) {
    const share = (100 * medianMs(latest)) / budget_ms;
    part("budget").textContent = `${figure(share)}% of the ${figure(budget_ms, 1)} ms budget`;
    chart(latest, budget_ms);
    const phases = latest.at(-1)?.phases ?? [];
    fill(
      "phases",
      phases.map(([name]) => html("li", {}, swatch(phaseColour(name)), name)),
    );
    this.#waterfall(slowest);
  }

  /** @param {TickTimes[]} slowest */
  #waterfall(slowest) {
    const shown = this.#pinned ?? slowest.at(0);
    const pinned =
      this.#pinned && !slowest.some(({ tick }) => tick === shown?.tick) ? [this.#pinned] : [];
    const choices = [...pinned, ...slowest].slice(0, slowest.length).map((times) => {
      const onclick = () => {
        this.#pinned = this.#pinned?.tick === times.tick ? undefined : times;
        this.#waterfall(slowest);
      };
      const traits = {
        title: `Tick ${times.tick}`,
        "aria-pressed": times.tick === shown?.tick,
        onclick,
      };
      return html("button", traits, `${figure(times.ms, times.ms < 100 ? 1 : 0)} ms`);
    });
    fill("slowest", choices);

    let startMs = 0;
    const spans = shown?.phases.map(([name, ms]) => {
      const [layer, percent] = [LAYERS.get(name), 100 / shown.ms];
      const style = {
        background: phaseColour(name),
        width: `${ms * percent}%`,
        "margin-left": `${startMs * percent}%`,
      };
      startMs += ms;
      const label = layer
        ? html(
            "button",
            { title: `Show the ${layer} on the map`, onclick: () => this.#showLayer(layer) },
            name,
          )
        : html("span", {}, name);
      return html(
        "li",
        {},
        label,
        html("span", {}, html("i", { style })),
        html("span", {}, `${figure(ms, ms < 100 ? 2 : 0)} ms`),
      );
    });
    fill("waterfall", spans ?? []);
  }
}

/** @param {TickTimes[]} ticks */
export const medianMs = (ticks) =>
  ticks.map(({ ms }) => ms).sort((a, b) => a - b)[ticks.length >> 1] ?? 0;

/**
 * The budget is in view unless the ticks are so far below it that their phases could not be told apart.
 * @type {(ticks: TickTimes[], budgetMs: number) => void}
 */
function chart(ticks, budgetMs) {
  const canvas = /** @type {HTMLCanvasElement} */ (part("ticks"));
  const [pen, width, height] = [sharpen(canvas), canvas.clientWidth, canvas.clientHeight];
  const tallMs = Math.min(Math.max(...ticks.map(({ ms }) => ms), 0.01), 3 * medianMs(ticks) || 1);
  const markMs = tallMs > budgetMs / 4 ? budgetMs : 2 ** Math.ceil(Math.log2(tallMs));
  const [perMs, bar] = [(height - 14) / Math.max(markMs, tallMs), width / BARS];
  pen.clearRect(0, 0, width, height);
  ticks.forEach(({ phases }, index) => {
    let top = height;
    for (const [name, ms] of phases) {
      pen.fillStyle = phaseColour(name);
      pen.fillRect(
        width - (ticks.length - index) * bar,
        (top -= ms * perMs),
        bar - 0.4,
        ms * perMs,
      );
    }
  });
  const y = Math.round(height - markMs * perMs);
  pen.fillStyle = "#10151e";
  pen.fillRect(0, y - 1, width, 3);
  pen.fillStyle = markMs === budgetMs ? "#ff5468" : "#8c9ab1";
  for (let x = 0; x < width; x += 6) pen.fillRect(x, y, 3, 1);
  [pen.font, pen.strokeStyle, pen.lineWidth] = [`10px ${FONT}`, "#10151e", 3];
  const label = markMs === budgetMs ? "budget" : `${markMs} ms`;
  pen.strokeText(label, 0, y - 4);
  pen.fillText(label, 0, y - 4);
}
