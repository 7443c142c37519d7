/** The dashboard's tick times: the latest by phase, and the waterfall of the slowest. */

import { figure, fill, html, part, plural, sharpen, swatch } from "./dom.js";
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
  ["advance", "neighbours"],
]);
const BARS = 120;
/** Above the tallest bar, for the marks of late ticks and for words. */
const HEADROOM_PX = 22;
const ALARM = "#ff5468";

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
  show({ latest, slowest, budget_ms, late_lately }) {
    const share = (100 * medianMs(latest)) / budget_ms;
    part("budget").textContent = `${figure(share)}% of the ${figure(budget_ms, 1)} ms budget`;
    chart(latest, budget_ms);
    const late = `${figure(late_lately)} late ${plural(late_lately, "tick")} in the last minute`;
    fill("late", [
      html("span", { class: late_lately ? "late" : "" }, `▼ ${late}`),
      html("span", {}, "means in ms:"),
    ]);
    /** @type {Map<string, number>} */
    const totals = new Map();
    for (const [name, ms] of latest.flatMap(({ phases }) => phases))
      totals.set(name, (totals.get(name) ?? 0) + ms);
    const means = [...totals].map(([name, ms]) =>
      html("li", {}, swatch(phaseColour(name)), name, html("b", {}, figure(ms / latest.length, 2))),
    );
    fill("phases", means);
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
 * The tallest tick sets the scale. The budget is in view unless all are so far below it that their
 * phases could not be told apart.
 * @type {(ticks: TickTimes[], budgetMs: number) => void}
 */
function chart(ticks, budgetMs) {
  const canvas = /** @type {HTMLCanvasElement} */ (part("ticks"));
  const [pen, width, height] = [sharpen(canvas), canvas.clientWidth, canvas.clientHeight];
  const tallMs = Math.max(...ticks.map(({ ms }) => ms), 0.01);
  const markMs = tallMs > budgetMs / 4 ? budgetMs : 2 ** Math.ceil(Math.log2(tallMs));
  const [perMs, bar] = [(height - HEADROOM_PX) / Math.max(markMs, tallMs), width / BARS];
  pen.clearRect(0, 0, width, height);
  ticks.forEach(({ phases, ms, late }, index) => {
    const left = width - (ticks.length - index) * bar;
    // Beside a spike, the others keep a pixel.
    const scale = Math.max(perMs, 1 / (ms || 1));
    let top = height;
    for (const [name, ms] of phases) {
      pen.fillStyle = phaseColour(name);
      pen.fillRect(left, (top -= ms * scale), bar - 0.4, ms * scale);
    }
    pen.fillStyle = ALARM;
    if (late) pen.fill(new Path2D(`M${left + bar / 2} 7l-4-7h8z`));
  });
  const y = Math.round(height - markMs * perMs) - 1;
  pen.fillStyle = markMs === budgetMs ? ALARM : "#8c9ab1";
  for (let x = 0; x < width; x += 6) pen.fillRect(x, y, 3, 1);
  [pen.font, pen.strokeStyle, pen.lineWidth] = [`10px ${FONT}`, "#10151e", 3];
  /** @type {(words: string, x: number, y: number, align: CanvasTextAlign) => void} */
  const label = (words, x, y, align) => {
    pen.textAlign = align;
    pen.strokeText(words, x, y);
    pen.fillText(words, x, y);
  };
  label(markMs === budgetMs ? "budget" : `${markMs} ms`, 0, y - 4, "left");
  if (tallMs > budgetMs) label(`worst ${figure(tallMs)} ms`, width, HEADROOM_PX - 4, "right");
}
