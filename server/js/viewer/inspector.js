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
  /**
   * Whom the user wants. A late answer about anyone else is dropped.
   * @type {number | string | undefined}
   */
  #wanted;

  /**
   * @param {Api} api
   * @param {number} tickRate
   */
  constructor(api, tickRate) {
    this.#api = api;
    this.#tickRate = tickRate;
    this.hurry = poll(120, async () => this.#wanted !== undefined && this.#ask(this.#wanted));
    part("dismiss").onclick = () => this.dismiss();
    part("follow").onclick = () => (this.following = !this.following);
  }

  get following() {
    return this.#following;
  }

  set following(on) {
    press(part("follow"), (this.#following = on));
  }

  /** @param {number | string} who */
  async choose(who) {
    await this.#ask((this.#wanted = who));
  }

  dismiss() {
    this.#wanted = undefined;
    [this.enemy, this.following, part("inspector").hidden] = [undefined, false, true];
  }

  /** @param {number | string} who */
  async #ask(who) {
    try {
      const enemy = await this.#api.get(`api/enemies/${encodeURIComponent(who)}`);
      if (who === this.#wanted) this.#show((this.enemy = enemy));
    } catch (cause) {
      if (who === this.#wanted && cause instanceof Refusal && cause.status === 404) this.dismiss();
      throw cause;
    }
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
        reading("target", target ? `#${target.who}, ${memory}` : "none"),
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

/** @type {(items: HTMLElement[], words: string) => HTMLElement[]} */
const orNone = (items, words) => (items.length > 0 ? items : [html("small", {}, words)]);

/** @param {Enemy["rules"][number]} reading */
function rule({ rule, to, verdict, facts }) {
  const once = new Map(facts.map((fact) => [fact.fact, valueOf(fact)]));
  const values = [...once].flatMap(([name, value]) => [`${name} `, html("b", {}, value), " "]);
  return html(
    "li",
    { class: verdict },
    html("p", {}, html("code", {}, rule), html("span", {}, `→ ${leafOf(to)}`)),
    html("p", {}, html("small", {}, ...values), html("small", {}, verdict.replaceAll("_", " "))),
  );
}

/** @param {Fact} fact */
function valueOf({ unit, value }) {
  if (value === null) return "∞";
  if (unit === "boolean") return String(value !== 0);
  return figure(value, value % 1 && unit !== "percent" ? 1 : 0) + (UNITS.get(unit) ?? "");
}
