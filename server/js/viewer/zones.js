/** A world's zones: who leads each, how they are doing, and where their borders run. */

import { poll } from "./api.js";
import { figure, fill, html, part, plural } from "./dom.js";
import { ACCENT, FONT } from "./palette.js";

/** @import { Area, Info, Point } from "../src/types.js" */
/** @import { Api } from "./api.js" */
/** @import { Camera } from "./camera.js" */
/** @typedef {{area: Area, leader?: string, standbys: number, enemies?: number}} Zone */

const DOWN = "#ff5468";
/** Only so many zones are asked at once, the nearest first. */
const MAX_ASKED = 64;

/** @type {(a: Area, b: Area) => boolean} */
const meet = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];

export class Zones {
  /**
   * Empty unless the server is in a cluster.
   * @type {Zone[]}
   */
  all = [];
  /** The zone of the page's own server. */
  home = 0;
  #api;
  #camera;

  /**
   * @param {Api} api
   * @param {Camera} camera
   * @param {Info} info
   */
  constructor(api, camera, info) {
    this.#api = api;
    this.#camera = camera;
    if (!info.role) return;
    this.#take(info);
    api.others = () =>
      this.near(camera.area(), MAX_ASKED).flatMap((zone) =>
        zone === this.home ? [] : (this.all[zone].leader ?? []),
      );
    poll(700, () => this.#look());
  }

  /** Of the whole world, if it has zones. */
  get enemies() {
    return this.all.length > 1
      ? this.all.reduce((sum, { enemies = 0 }) => sum + enemies, 0)
      : undefined;
  }

  /**
   * Those that an area meets, the nearest to the camera first.
   * @type {(area: Area, most?: number) => number[]}
   */
  near(area, most = Infinity) {
    /** @param {number} zone */
    const gap = (zone) => {
      const [[left, top, right, bottom], { x, y }] = [this.all[zone].area, this.#camera];
      return Math.hypot(Math.max(left - x, x - right, 0), Math.max(top - y, y - bottom, 0));
    };
    const met = [...this.all.keys()].filter((zone) => meet(this.all[zone].area, area));
    return met.sort((a, b) => gap(a) - gap(b)).slice(0, most);
  }

  /** @type {(zone: number, at: Point) => boolean} */
  holds(zone, [x, y]) {
    return this.all.length < 2 || meet(this.all[zone].area, [x, y, x + 1e-3, y + 1e-3]);
  }

  /** @param {Info} info */
  #take({ zone = 0, zones, peers = [] }) {
    const { columns = 1, rows = 1, bounds = this.#camera.bounds } = zones ?? {};
    const [width, height] = [(bounds[2] - bounds[0]) / columns, (bounds[3] - bounds[1]) / rows];
    this.home = zone;
    this.all = Array.from({ length: columns * rows }, (_, index) => {
      const [x, y] = [
        bounds[0] + (index % columns) * width,
        bounds[1] + Math.floor(index / columns) * height,
      ];
      const own = peers.filter((peer) => peer.zone === index);
      const leaders = own.filter(({ leads }) => leads).map(({ url }) => url);
      // One that has just died is listed for a moment, beside the one that took over.
      const leader = leaders.find((url) => url !== this.all[index]?.leader) ?? leaders.at(0);
      const { enemies } = this.all[index] ?? {};
      return {
        area: [x, y, x + width, y + height],
        leader,
        standbys: own.length - leaders.length,
        enemies,
      };
    });
  }

  async #look() {
    /** @type {Info} */
    const info = await this.#api.get("api/info");
    this.#take(info);
    const count = async (/** @type {number} */ index) => {
      const zone = this.all[index];
      const ask = () =>
        this.#api.get(`${zone.leader}/api/info`, { signal: AbortSignal.timeout(1000) });
      zone.enemies = (
        index === this.home ? info : zone.leader && (await ask().catch(() => {}))
      )?.enemies;
    };
    await Promise.all(this.near(this.#camera.bounds, MAX_ASKED).map(count));
    part("cluster").hidden = false;
    fill(
      "zones",
      this.all.map((zone, index) => {
        const name = `Zone ${index}`;
        const link =
          index === this.home || !zone.leader
            ? html("b", {}, name)
            : html("a", { href: zone.leader, title: "Open this zone's own dashboard" }, name);
        return html(
          "li",
          { class: zone.enemies === undefined ? "down" : "" },
          link,
          html("span", {}, describe(zone)),
        );
      }),
    );
  }

  /**
   * In pixels.
   * @param {CanvasRenderingContext2D} pen
   */
  draw(pen) {
    const camera = this.#camera;
    if (this.all.length < 2) return;
    pen.save();
    for (const index of this.near(camera.area())) {
      const zone = this.all[index];
      const [[left, top, right, bottom], isDown] = [zone.area, zone.enemies === undefined];
      pen.beginPath();
      for (const [x, y] of [
        [left, top],
        [right, top],
        [right, bottom],
        [left, bottom],
      ])
        pen.lineTo(...camera.toScreen(x, y, camera.z));
      pen.closePath();
      pen.setLineDash([8, 6]);
      [pen.strokeStyle, pen.fillStyle, pen.lineWidth] = [isDown ? DOWN : ACCENT, `${DOWN}22`, 1.5];
      pen.stroke();
      if (isDown) pen.fill();
      if (camera.isOrbiting) continue;

      const [x, y] = camera.toScreen(left, top);
      pen.setLineDash([]);
      [pen.font, pen.textAlign, pen.fillStyle, pen.strokeStyle, pen.lineWidth] = [
        `12px ${FONT}`,
        "left",
        pen.strokeStyle,
        "#090c12",
        4,
      ];
      const words = [`Zone ${index} · ${describe(zone)}`, `Zone ${index}`].find(
        (text) => pen.measureText(text).width + 16 < (right - left) * camera.scale,
      );
      if (!words) continue;
      const end = camera.toScreen(right, bottom)[0] - pen.measureText(words).width - 8;
      /** @type {Point} */
      const place = [Math.max(x + 8, Math.min(8, end)), Math.max(y, 0) + 18];
      pen.strokeText(words, ...place);
      pen.fillText(words, ...place);
    }
    pen.restore();
  }
}

/** @param {Zone} zone */
function describe({ enemies, standbys }) {
  if (enemies === undefined) return "down";
  const spare = standbys ? `${standbys} ${plural(standbys, "standby")}` : "no standby";
  return `${figure(enemies)} ${plural(enemies, "enemy", "enemies")}, ${spare}`;
}
