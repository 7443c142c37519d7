/** Draws entities one by one, in a path for each colour. */

import { heightOf, isCrate } from "./figures.js";
import { ACCENT, FONT, PLAYER, PROP, SHOT, WARD, leafOf, stateColour } from "./palette.js";

/** @import { Entity } from "../src/types.js" */
/** @import { Camera } from "./camera.js" */

/** Pixels in a metre from which bodies point, show their wounds, and are labelled. */
const [POINTED, WOUNDS, LABELLED] = [5, 14, 30];
const MAX_LABELS = 200;
const TURN = 2 * Math.PI;

/** @type {(pen: CanvasRenderingContext2D, camera: Camera, entities: Entity[]) => void} */
export function drawCrowd(pen, camera, entities) {
  const pixel = 1 / camera.scale;
  /** @type {Map<string, Entity[]>} */
  const byState = new Map([["dead", []]]);
  for (const entity of entities) {
    if (entity.kind === "ward") drawWard(pen, entity, pixel);
    if (entity.kind === "prop") (isCrate(entity) ? drawProp : drawBarrier)(pen, entity, pixel);
    if (entity.kind !== "enemy") continue;
    if (!byState.get(entity.state)?.push(entity)) byState.set(entity.state, [entity]);
  }
  for (const [state, enemies] of byState) {
    const pointed = camera.scale >= POINTED && state !== "dead";
    pen.beginPath();
    for (const enemy of enemies)
      body(pen, enemy, Math.max(enemy.radius, (pointed ? 2.6 : 1.7) * pixel), pointed);
    pen.fillStyle = stateColour(state);
    pen.fill();
    if (camera.scale < WOUNDS) continue;
    [pen.strokeStyle, pen.lineWidth] = ["#090c12", pixel];
    pen.stroke();
  }
  for (const entity of entities) {
    if (entity.kind === "projectile") drawShot(pen, entity, pixel);
    if (entity.kind === "player" || entity.kind === "target") drawAvatar(pen, entity, pixel);
    if (camera.scale >= WOUNDS) drawWounds(pen, entity, pixel);
  }
}

/**
 * In pixels: what the 3D view's figures lack.
 * @type {(pen: CanvasRenderingContext2D, camera: Camera, entities: Entity[]) => void}
 */
export function drawOverheads(pen, camera, entities) {
  const pixel = 1 / camera.scale;
  for (const entity of entities) {
    const { kind, x, y, z, radius, health, maxHealth } = entity;
    if (kind === "ward") camera.inMetres(pen, () => drawWard(pen, entity, pixel), z);
    if (camera.scale < WOUNDS || health >= maxHealth) continue;
    const [left, top] = camera.toScreen(x, y, z + heightOf(entity));
    drawWounds(pen, { ...entity, x: left, y: top, radius: radius * camera.scale }, 1);
  }
}

/**
 * In pixels.
 * @type {(pen: CanvasRenderingContext2D, camera: Camera, entities: Entity[], but?: number) => void}
 */
export function drawLabels(pen, camera, entities, but) {
  const enemies = entities.filter(
    ({ kind, id, health }) => kind === "enemy" && id !== but && health > 0,
  );
  if (camera.scale < LABELLED || enemies.length > MAX_LABELS) return;
  [pen.font, pen.textAlign, pen.fillStyle] = [`10px ${FONT}`, "center", "#aab8cf"];
  const places = entities.map(({ id, x, y, z }) => ({ id, at: camera.toScreen(x, y, z) }));
  for (const { id, x, y, z, radius, archetype, state } of enemies) {
    const [left, middle] = camera.toScreen(x, y, z);
    const top = middle + radius * camera.scale;
    // In a scrum, labels would only hide each other.
    const inTheWay = (/** @type {typeof places[0]} */ other) =>
      other.id !== id && Math.abs(other.at[0] - left) < 90 && Math.abs(other.at[1] - top) < 40;
    if (places.some(inTheWay)) continue;
    pen.fillText(`${archetype} · ${leafOf(state)}`, left, top + 15);
  }
}

/**
 * A disc, drawn out to a point where it faces.
 * @type {(pen: CanvasRenderingContext2D, entity: Entity, radius: number, pointed: boolean) => void}
 */
function body(pen, { x, y, facingDeg }, radius, pointed) {
  const [facing, nose] = [(facingDeg * Math.PI) / 180, pointed ? 1.75 : 1];
  const shoulder = Math.acos(1 / nose);
  pen.moveTo(x + Math.cos(facing) * radius * nose, y + Math.sin(facing) * radius * nose);
  pen.arc(x, y, radius, facing + shoulder, facing + TURN - shoulder);
  if (pointed)
    pen.lineTo(x + Math.cos(facing) * radius * nose, y + Math.sin(facing) * radius * nose);
}

/** @type {(pen: CanvasRenderingContext2D, entity: Entity, pixel: number) => void} */
function drawAvatar(pen, avatar, pixel) {
  const radius = Math.max(avatar.radius, 3 * pixel);
  pen.save();
  pen.globalAlpha *= avatar.state === "dead" ? 0.25 : 1;
  pen.beginPath();
  pen.arc(avatar.x, avatar.y, radius * 1.75 + 2 * pixel, 0, TURN);
  [pen.strokeStyle, pen.lineWidth] = [
    avatar.kind === "player" ? ACCENT : `${PLAYER}80`,
    1.3 * pixel,
  ];
  pen.stroke();
  pen.beginPath();
  body(pen, avatar, radius, true);
  pen.fillStyle = PLAYER;
  pen.fill();
  pen.restore();
}

/** @type {(pen: CanvasRenderingContext2D, entity: Entity, pixel: number) => void} */
function drawWounds(pen, { x, y, radius, health, maxHealth }, pixel) {
  if (health <= 0 || health >= maxHealth) return;
  const [left, top, width] = [x - radius * 1.2, y - radius * 1.75 - 5 * pixel, radius * 2.4];
  pen.fillStyle = "#000a";
  pen.fillRect(left, top, width, 2.5 * pixel);
  pen.fillStyle = health > maxHealth / 3 ? "#5fdc9a" : "#ff5468";
  pen.fillRect(left, top, (width * health) / maxHealth, 2.5 * pixel);
}

/** @type {(pen: CanvasRenderingContext2D, entity: Entity, pixel: number) => void} */
function drawShot(pen, { x, y, facingDeg }, pixel) {
  const [facing, length] = [(facingDeg * Math.PI) / 180, Math.max(0.8, 6 * pixel)];
  pen.beginPath();
  pen.moveTo(x, y);
  pen.lineTo(x - Math.cos(facing) * length, y - Math.sin(facing) * length);
  [pen.strokeStyle, pen.lineWidth] = [SHOT, Math.max(0.08, 1.5 * pixel)];
  pen.stroke();
}

/** @type {(pen: CanvasRenderingContext2D, entity: Entity, pixel: number) => void} */
function drawProp(pen, { x, y, radius, state }, pixel) {
  pen.beginPath();
  pen.rect(x - radius, y - radius, 2 * radius, 2 * radius);
  pen.fillStyle = state === "burning" ? "#a8431a" : "#54412c";
  pen.fill();
  pen.lineTo(x + radius, y + radius);
  [pen.strokeStyle, pen.lineWidth] = [PROP, pixel];
  pen.stroke();
}

/**
 * A door or a breakable prop, as a bar along its longer side. The ground shows its cells.
 * @type {(pen: CanvasRenderingContext2D, entity: Entity, pixel: number) => void}
 */
function drawBarrier(pen, { x, y, radius, facingDeg, state }, pixel) {
  const [dx, dy] = facingDeg === 0 ? [radius, 0] : [0, radius];
  pen.beginPath();
  pen.moveTo(x - dx, y - dy);
  pen.lineTo(x + dx, y + dy);
  pen.setLineDash(state === "open" ? [3 * pixel, 3 * pixel] : []);
  [pen.strokeStyle, pen.lineWidth] = [
    state === "locked" ? "#ff5468" : PROP,
    (state === "open" ? 1.5 : 4) * pixel,
  ];
  pen.stroke();
  pen.setLineDash([]);
}

/** @type {(pen: CanvasRenderingContext2D, entity: Entity, pixel: number) => void} */
function drawWard(pen, { x, y, radius }, pixel) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, TURN);
  [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = [`${WARD}14`, `${WARD}88`, pixel];
  pen.fill();
  pen.stroke();
}
