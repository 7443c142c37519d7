/** Joins the parts of the viewer, and draws each frame. */

import { Refusal, poll } from "./api.js";
import { Camera } from "./camera.js";
import { drawCrowd, drawLabels } from "./crowd.js";
import { Dashboard, alarm } from "./dashboard.js";
import { field, part, press, sharpen } from "./dom.js";
import { listen, onKey } from "./gestures.js";
import { Ground } from "./ground.js";
import { Inspector } from "./inspector.js";
import { drawCone, drawPath, drawTags } from "./mind.js";
import { ACCENT } from "./palette.js";
import { Player } from "./player.js";
import { Scenery } from "./scenery.js";
import { Scope } from "./scope.js";
import { Sparks } from "./sparks.js";
import { Tools } from "./tools.js";
import { Work } from "./work.js";

/** @import { Client } from "../src/throng.js" */
/** @import { Area, Entity, Point } from "../src/types.js" */
/** @import { Api } from "./api.js" */

/** Pixels in a metre at the start, and for a close look at somebody. */
const [OPENING_SCALE, CLOSE_SCALE] = [8, 22];
const PICK_PX = 16;

export class Viewer {
  /**
   * What the last frame showed.
   * @type {Entity[]}
   */
  shown = [];
  #canvas = /** @type {HTMLCanvasElement} */ (part("map"));
  #sparks = new Sparks();
  #flashes = true;
  #lastFrameMs = 0;
  /** @type {Area | undefined} */
  #draft;
  #scenery;
  #work;

  /**
   * @param {Api} api
   * @param {Client} client an observer
   * @param {() => Promise<Client>} join connects a player
   * @param {number[]} view the x, y and scale to start at, if they are given
   */
  constructor(api, client, join, view) {
    const ground = new Ground(client.terrain);
    const camera = new Camera([ground.width * ground.cellSize, ground.height * ground.cellSize]);
    [camera.width, camera.height] = [this.#canvas.clientWidth, this.#canvas.clientHeight];
    const [
      x = camera.size[0] / 2,
      y = camera.size[1] / 2,
      scale = Math.max(camera.fit, OPENING_SCALE),
    ] = view;
    camera.jump(x, y, scale);

    this.client = client;
    this.ground = ground;
    this.camera = camera;
    this.scope = new Scope(client, api, camera, ground);
    this.inspector = new Inspector(api, client.tickRate);
    this.player = new Player();
    this.#scenery = new Scenery(ground);
    this.#work = new Work(api, camera);
    const dashboard = new Dashboard(
      (layer) => this.#work.show(layer),
      (who) => this.visit(who),
    );
    const refresh = poll(500, async () => {
      const vitals = await api.get("api/vitals").catch((cause) => {
        alarm(cause instanceof Refusal ? cause.message : "The server does not answer");
        throw cause;
      });
      dashboard.show(vitals, client.transport);
      this.tools.show(vitals);
    });
    this.tools = new Tools(api, ground, () =>
      [refresh, this.inspector.hurry].forEach((hurry) => hurry()),
    );
    this.#hearServer();
    this.#hearUser(join);
    requestAnimationFrame(this.#frame);
  }

  /**
   * Inspects an enemy, and goes to it.
   * @param {number | string} who
   */
  visit(who) {
    const go = () => {
      const at = this.inspector.enemy?.at;
      if (at) this.camera.fly(at[0], at[1], Math.max(this.camera.scale, CLOSE_SCALE));
      this.inspector.following = true;
    };
    this.tools.attempt(this.inspector.choose(who).then(go));
  }

  #hearServer() {
    const { client, ground } = this;
    client.on("terrain", (cells) => {
      if (ground.takeChunk(client.terrain, cells) && this.#flashes)
        this.#sparks.repair(/** @type {Area} */ (cells.map((edge) => edge * ground.cellSize)));
    });
    client.on("event", (event) => {
      const victim = event.event === "hit" && client.entity(event.target);
      if (victim) this.#sparks.ring([victim.x, victim.y], "#ff5468", victim.radius + 0.6);
      if (event.event === "despawn" && event.who === this.inspector.enemy?.who)
        this.inspector.dismiss();
      if (event.event === "death") this.#sparks.ring(event.at, "#e3e9f3", 1.6);
    });
  }

  /** @param {() => Promise<Client>} join */
  #hearUser(join) {
    const { camera, inspector, player, tools } = this;
    listen(this.#canvas, camera, {
      draws: () => tools.tool !== "inspect",
      onDraft: (area) => (this.#draft = area),
      onArea: (area) => tools.useOn(area),
      onClick: (at) => (tools.tool === "inspect" ? this.#pick(at) : tools.useAt(at)),
      onPan: () => (inspector.following = false),
    });
    onKey(
      (key) =>
        key === "Escape" &&
        (tools.tool === "inspect" ? inspector.dismiss() : tools.pick("inspect")),
    );
    const play = async () => {
      if (player.playing) player.leave();
      else player.join(await join());
      if (player.playing) camera.fly(camera.x, camera.y, Math.max(camera.scale, CLOSE_SCALE));
      tools.showPlaying(player.playing);
      this.#canvas.focus();
    };
    part("play").onclick = () => tools.attempt(play());
    part("flashes").onclick = () => press(part("flashes"), (this.#flashes = !this.#flashes));
    part("fit").onclick = () => {
      inspector.following = false;
      camera.fly(camera.size[0] / 2, camera.size[1] / 2, camera.fit);
    };
    part("find").onsubmit = (event) => {
      event.preventDefault();
      if (field("wanted").value) this.visit(field("wanted").value);
    };
  }

  /** @param {Point} at */
  #pick([x, y]) {
    if (!this.scope.close)
      return this.camera.fly(x, y, Math.max(this.camera.scale * 3, OPENING_SCALE));
    /** @param {Entity} entity */
    const gap = (entity) => Math.hypot(entity.x - x, entity.y - y) - entity.radius;
    const near = this.shown.filter(
      (entity) => entity.kind === "enemy" && gap(entity) * this.camera.scale < PICK_PX,
    );
    const nearest = near.sort((a, b) => gap(a) - gap(b)).at(0);
    if (nearest) this.tools.attempt(this.inspector.choose(nearest.id));
    else this.inspector.dismiss();
  }

  /** @param {number} nowMs */
  #frame = (nowMs) => {
    requestAnimationFrame(this.#frame);
    const { camera, inspector, player } = this;
    const [elapsedMs, own, pose] = [nowMs - this.#lastFrameMs, player.entity, this.#pose()];
    this.#lastFrameMs = nowMs;
    [camera.width, camera.height] = [this.#canvas.clientWidth || 1, this.#canvas.clientHeight || 1];
    player.steer(elapsedMs);
    const followed = own ?? (inspector.following ? pose : undefined);
    if (followed) camera.fly(followed.x, followed.y);
    camera.glide(elapsedMs);

    const [left, top, right, bottom] = camera.area(20);
    this.shown = (this.scope.close ? this.client.entities() : [])
      .map((entity) => (entity.id === own?.id ? own : entity))
      .filter(
        ({ x, y, radius: r }) => x + r > left && x - r < right && y + r > top && y - r < bottom,
      );
    this.#draw(nowMs, pose);
    showRuler(camera.scale);
  };

  /** Where the chosen enemy is drawn: as the client has it, or else as it was last asked for. */
  #pose() {
    const { enemy } = this.inspector;
    if (!enemy) return undefined;
    const { at, facing_deg, state } = enemy;
    return this.client.entity(enemy.who) ?? { x: at[0], y: at[1], facingDeg: facing_deg, state };
  }

  /** @type {(nowMs: number, pose: import("./mind.js").Pose | undefined) => void} */
  #draw(nowMs, pose) {
    const { camera, scope } = this;
    const [pen, pixel, enemy] = [sharpen(this.#canvas), 1 / camera.scale, this.inspector.enemy];
    /** @param {() => void} draw */
    const inMetres = (draw) => {
      pen.save();
      camera.aim(pen);
      draw();
      pen.restore();
    };
    pen.clearRect(0, 0, camera.width, camera.height);
    inMetres(() => this.#scenery.drawGround(pen, camera, scope.close, nowMs));
    if (scope.close) this.#work.draw(pen, camera);
    inMetres(() => {
      if (enemy && pose) drawCone(pen, this.ground, enemy, pose, pixel);
      this.#scenery.drawFires(pen, camera, scope.close, nowMs);
      if (!scope.close) scope.density.draw(pen, camera);
      if (enemy && pose) drawPath(pen, enemy, pose, pixel);
      drawCrowd(pen, camera, this.shown);
      this.#sparks.draw(pen, pixel);
      if (!this.#draft) return;
      const [left, top, right, bottom] = this.ground
        .cellsUnder(this.#draft)
        .map((edge) => edge * this.ground.cellSize);
      [pen.strokeStyle, pen.lineWidth] = [ACCENT, 1.5 * pixel];
      pen.strokeRect(left, top, right - left, bottom - top);
    });
    if (!scope.close) this.#work.draw(pen, camera);
    drawLabels(pen, camera, this.shown, enemy?.who);
    if (enemy && pose) drawTags(pen, camera, enemy, pose);
  }
}

/** @param {number} scale */
function showRuler(scale) {
  const power = 10 ** Math.floor(Math.log10(100 / scale));
  const metres = power * ([5, 2].find((step) => step * power * scale <= 100) ?? 1);
  const [ruler, width] = [part("ruler"), `${Math.round(metres * scale)}px`];
  if (ruler.style.width !== width) [ruler.style.width, ruler.textContent] = [width, `${metres} m`];
}
