/** The panel that tells why the chosen enemy does what it does. */

import { Refusal, poll } from "./api.js";
import { figure, fill, html, part, press, reading, swatch } from "./dom.js";
import { drawMachine } from "./machine.js";
import { leafOf, stateColour } from "./palette.js";

/** @import { Api, Enemy, Fact } from "./api.js" */

const UNITS = new Map(Object.entries({ distance: " m", duration: " s", percent: "%" }));

export class Inspector {
  /** @type {Enemy | undefined} */
  enemy;
  #following = false;
  #api;
  #tickRate;
  /** Whether the chosen enemy has left the world. */
  isGone = false;
  /** Rises with each choice, so that a late answer about anyone else is dropped. */
  #choices = 0;

  /**
   * @param {Api} api
   * @param {number} tickRate
   */
  constructor(api, tickRate) {
    this.#api = api;
    this.#tickRate = tickRate;
    this.hurry = poll(120, () => this.#refresh());
    part("dismiss").onclick = () => this.dismiss();
    part("follow").onclick = () => (this.following = !this.following);
  }

  get following() {
    return this.#following;
  }

  set following(on) {
    press(part("follow"), (this.#following = on));
  }

  /**
   * If there is no such enemy it fails, and the panel stays as it was.
   * @param {number | string} who
   */
  async choose(who) {
    const choice = ++this.#choices;
    const enemy = await this.#api.get(`api/enemies/${encodeURIComponent(who)}`);
    if (choice !== this.#choices) return;
    this.#showGone(false);
    this.#show((this.enemy = enemy));
  }

  /** One that was gone may be there at the tick to which a recording has leapt. */
  lookAgain() {
    this.#showGone(false);
  }

  dismiss() {
    this.#choices++;
    [this.enemy, this.following, part("inspector").hidden] = [undefined, false, true];
  }

  /** It asks by id, since a name can pass to another. */
  async #refresh() {
    const who = this.enemy?.who;
    if (who === undefined || this.isGone) return;
    try {
      const enemy = await this.#api.get(`api/enemies/${who}`);
      if (who === this.enemy?.who) this.#show((this.enemy = enemy));
    } catch (cause) {
      if (!(cause instanceof Refusal && cause.status === 404)) throw cause;
      if (who === this.enemy?.who) this.#showGone(true);
    }
  }

  /** @param {boolean} isGone */
  #showGone(isGone) {
    [this.isGone, part("gone").hidden, part("follow").hidden] = [isGone, !isGone, isGone];
    if (isGone) this.following = false;
  }

  /** @param {Enemy} enemy */
  #show(enemy) {
    const { target, sight } = enemy;
    const memory = target && (target.sees ? "in sight" : `lost ${figure(target.unseen_for, 1)} s`);
    part("inspector").hidden = false;
    fill("who", [new Text(enemy.name ?? enemy.archetype)]);
    fill("outside", [
      html("p", {}, `${enemy.archetype} #${enemy.who} · faction ${enemy.faction}`),
      html(
        "div",
        {},
        swatch(stateColour(enemy.state)),
        html("b", {}, enemy.state),
        html("small", {}, ` for ${figure(enemy.time_in_state, 1)} s`),
      ),
      html(
        "dl",
        {},
        reading("health", `${figure(enemy.health)} / ${figure(enemy.max_health)}`),
        reading("sight", `${figure(sight.range)} m, ${figure(sight.fov_deg)}°`),
        enemy.at[2] !== undefined && reading("height", `${figure(enemy.at[2], 1)} m`),
        reading("target", target ? `#${target.who}, ${memory}` : "none"),
        ...circumstances(enemy).map(([term, value]) => reading(term, value)),
      ),
    ]);
    fill("machine", [drawMachine(enemy)]);
    fill("rules", orNone(enemy.rules.map(rule), "None applies in this state."));
    const transitions = enemy.transitions.map(({ tick, from, to, why }) =>
      html(
        "li",
        { title: `Tick ${tick}: ${from} → ${to}` },
        html("small", {}, `${figure(Math.min(tick - enemy.tick, 0) / this.#tickRate, 1)} s`),
        html(
          "span",
          {},
          swatch(stateColour(to)),
          `${leafOf(from ?? "")} → ${leafOf(to)}`,
          html("em", {}, why),
        ),
      ),
    );
    fill("transitions", orNone(transitions, "None lately."));
  }
}

/**
 * Those of its statuses, counters, threats, summoner and last failure that it has.
 * @param {Enemy} enemy
 */
function circumstances({ statuses, counters, threat, summoner, failure }) {
  const borne = statuses.map(
    ({ status, stacks, seconds }) =>
      `${status}${stacks > 1 ? ` ×${stacks}` : ""}${seconds === null ? "" : ` ${figure(seconds, 1)} s`}`,
  );
  const readings = [
    ["statuses", borne.join(", ")],
    ...Object.entries(counters).map(([name, value]) => [name, figure(value, value % 1 ? 1 : 0)]),
    [
      "threat",
      threat
        .slice(0, 3)
        .map(([who, amount]) => `#${who} ${figure(amount)}`)
        .join(", "),
    ],
    ["summoner", summoner ? `#${summoner}` : ""],
    ["last failure", failure ? `${leafOf(failure.state)}: ${failure.reason}` : ""],
  ];
  return readings.filter(([, value]) => value !== "");
}

/** @type {(items: HTMLElement[], words: string) => HTMLElement[]} */
const orNone = (items, words) => (items.length > 0 ? items : [html("small", {}, words)]);

/** @param {Enemy["rules"][number]} reading */
function rule({ rule, to, then, verdict, facts }) {
  const once = new Map(facts.map((fact) => [fact.fact, valueOf(fact)]));
  const values = [...once].flatMap(([name, value]) => [`${name} `, html("b", {}, value), " "]);
  return html(
    "li",
    { class: verdict },
    html(
      "p",
      {},
      html("code", {}, rule),
      html("span", {}, `→ ${leafOf(to)}${then ? ` / ${then}` : ""}`),
    ),
    html("p", {}, html("small", {}, ...values), html("small", {}, verdict.replaceAll("_", " "))),
  );
}

/** @param {Fact} fact */
function valueOf({ unit, value }) {
  if (value === null) return "∞";
  if (unit === "boolean") return String(value !== 0);
  return figure(value, value % 1 && unit !== "percent" ? 1 : 0) + (UNITS.get(unit) ?? "");
}
