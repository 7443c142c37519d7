/** The side panel's figures. */

import { figure, fill, html, svg } from "./dom.js";
import { stateColour } from "./palette.js";
import { Timing } from "./timing.js";

/** @import { Troubled, Vitals } from "./api.js" */
/** @import { Layer } from "./work.js" */

const STATES_LISTED = 10;
const KEPT_SAMPLES = 60;
/** Rates are taken over this many samples, since each client's bytes are counted once a second. */
const RATE_SAMPLES = 6;

export class Dashboard {
  #timing;
  #visit;
  /** @type {{atS: number, bytes: number, repairs: number, values: number[]}[]} */
  #samples = [];

  /**
   * @param {(layer: Layer) => void} showLayer
   * @param {(who: number) => void} visit
   */
  constructor(showLayer, visit) {
    this.#timing = new Timing(showLayer);
    this.#visit = visit;
  }

  /** @param {Vitals} vitals */
  show(vitals) {
    this.#timing.show(vitals);
    showPopulation(vitals.states);
    this.#showGauges(vitals);
    fill("troubled", [
      this.#troubled("stuck", vitals.stuck),
      this.#troubled("flapping", vitals.flapping),
    ]);
  }

  /** @param {Vitals} vitals */
  #showGauges({ paths, status, sent_bytes }) {
    const now = {
      atS: performance.now() / 1000,
      bytes: sent_bytes,
      repairs: paths.partial_repaths + paths.full_repaths,
    };
    const then = this.#samples.at(-RATE_SAMPLES) ?? this.#samples.at(0) ?? now;
    /** @param {"bytes" | "repairs"} key */
    const rate = (key) => Math.max(now[key] - then[key], 0) / (now.atS - then.atS || 1);
    const values = [paths.waiting, rate("repairs"), status.clients, rate("bytes") / 1000];
    this.#samples = [...this.#samples.slice(1 - KEPT_SAMPLES), { ...now, values }];
    const gauges = [
      ["Path queue", ""],
      ["Path repairs", " /s"],
      ["Clients", ""],
      ["Sent", " kB/s"],
    ];
    const gauge = (/** @type {string[]} */ [name, unit], /** @type {number} */ index) =>
      html(
        "div",
        {},
        html("small", {}, name),
        html("b", {}, figure(values[index]) + unit),
        sparkline(this.#samples.map((sample) => sample.values[index])),
      );
    fill("gauges", gauges.map(gauge));
  }

  /** @type {(word: string, troubled: Troubled) => HTMLElement} */
  #troubled(word, { count, some }) {
    const links = some
      .slice(0, 3)
      .map((who) => html("button", { onclick: () => this.#visit(who) }, `#${who}`));
    return html("p", {}, `${figure(count)} ${word} `, ...links);
  }
}

/** @param {Iterable<[string, number]>} counts */
const commonest = (counts) => [...counts].sort((a, b) => b[1] - a[1]);

/** @param {Vitals["states"]} states */
function showPopulation(states) {
  const all = commonest(Object.entries(states));
  const rest = all.splice(all.length > STATES_LISTED ? STATES_LISTED - 1 : STATES_LISTED);
  const rows = all.map(([state, count]) => ({ state, count, colour: stateColour(state) }));
  const count = rest.reduce((sum, [, count]) => sum + count, 0);
  if (count > 0) rows.push({ state: `${rest.length} others`, count, colour: "#4d5566" });
  const most = Math.max(...rows.map(({ count }) => count));
  const bars = rows.map(({ state, count, colour }) =>
    html(
      "li",
      {},
      html("span", { title: state }, state),
      html(
        "span",
        {},
        html("i", { style: { background: colour, width: `${(100 * count) / most}%` } }),
      ),
      html("span", {}, figure(count)),
    ),
  );
  fill("population", bars);
}

/** @param {number[]} values */
function sparkline(values) {
  const [most, last] = [Math.max(...values, 1) * 1.15, Math.max(values.length - 1, 1)];
  const points = values.map((value, index) => `L${index / last} ${1 - value / most}`);
  const d = `M-1 2${points.join("")}L2 2`;
  return svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, svg("path", { d }));
}
