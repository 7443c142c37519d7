/** The form that asks for a token, at the start, when one runs out, and when the user wants another. */

import { Refusal } from "./api.js";
import { field, part } from "./dom.js";

/** @import { Api } from "./api.js" */

const STORED_AS = "throng token";
/** A JSON Web Token is written in these alone. */
const STRANGER = /[^\w.-]/u;

export class Gate {
  /** Is called once a new token has been accepted. */
  onChange = () => {};
  /** Whether the page cannot go on without a new token. */
  isDemanding = false;
  #api;
  #dialog = /** @type {HTMLDialogElement} */ (part("gate"));

  /**
   * @param {Api} api
   * @param {string | null} linked the token that came in the address
   */
  constructor(api, linked) {
    this.#api = api;
    const token = linked?.trim() ?? sessionStorage.getItem(STORED_AS) ?? "";
    this.#keep(STRANGER.test(token) ? "" : token);
    part("role").onclick = () => this.#show("Paste another token.");
    part("token-form").onsubmit = (event) => {
      event.preventDefault();
      const token = field("token").value.replace(/^\s*bearer\s|\s/gi, "");
      field("token").value = "";
      this.#try(token).catch((cause) => {
        const refused = cause instanceof Refusal;
        this.#show(refused ? `The server says: ${cause.message}.` : "The server does not answer.");
      });
    };
    this.#dialog.onclose = () => this.isDemanding && this.#dialog.showModal();
  }

  /**
   * Completes once the server has accepted a token.
   * @param {string} why
   * @returns {Promise<void>}
   */
  demand(why) {
    if (!this.isDemanding) this.#show(why);
    this.isDemanding = true;
    return new Promise((resolve) => {
      this.#dialog.addEventListener("accepted", () => resolve(), { once: true });
    });
  }

  /** @param {string} words */
  #show(words) {
    part("refusal").textContent = words;
    if (!this.#dialog.open) this.#dialog.showModal();
    field("token").focus();
  }

  /** @param {string} token */
  async #try(token) {
    const stranger = STRANGER.exec(token)?.[0];
    if (stranger) return this.#show(`A token has no “${stranger}” in it. Copy all of it again.`);
    await this.#api.get("api/vitals", { headers: { authorization: `Bearer ${token}` } });
    this.#keep(token);
    this.isDemanding = false;
    this.#dialog.close();
    this.#dialog.dispatchEvent(new Event("accepted"));
    this.onChange();
  }

  /** @param {string} token */
  #keep(token) {
    sessionStorage.setItem(STORED_AS, (this.#api.token = token));
  }
}
