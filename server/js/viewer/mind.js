/** Draws on the map what the chosen enemy sees, remembers and intends. */

import { TREE, WALL } from "./ground.js";
import { ACCENT, FONT, MARK, stateColour } from "./palette.js";

/** @import { Terrain } from "../src/terrain.js" */
/** @import { Enemy } from "./api.js" */
/** @import { Camera } from "./camera.js" */
/** @import { Ground } from "./ground.js" */
/** @typedef {{x: number, y: number, facingDeg: number, state: string}} Pose */

const RAYS = 120;
const STEPS = 160;
const MAX_LABEL_CHARS = 48;

/** @type {(pen: CanvasRenderingContext2D, enemy: Enemy, pose: Pose, pixel: number) => void} */
export function drawPath(pen, enemy, pose, pixel) {
  pen.beginPath();
  pen.moveTo(pose.x, pose.y);
  for (const [x, y] of enemy.path) pen.lineTo(x, y);
  [pen.strokeStyle, pen.lineWidth, pen.lineJoin] = [ACCENT, 2 * pixel, "round"];
  pen.stroke();
  pen.fillStyle = ACCENT;
  for (const [x, y] of enemy.path) {
    pen.beginPath();
    pen.arc(x, y, 3 * pixel, 0, 2 * Math.PI);
    pen.fill();
  }
}

/** @type {(pen: CanvasRenderingContext2D, ground: Ground, terrain: Terrain, enemy: Enemy, pose: Pose, pixel: number) => void} */
export function drawCone(
  pen,
  ground,
  terrain,
  { sight, health },
  { x, y, facingDeg, state },
  pixel,
) {
  if (health <= 0 || sight.range <= 0) return;
  /** @type {(x: number, y: number) => boolean} */
  const blocks = (x, y) => {
    const [column, row] = terrain.inCells([x, y]).map(Math.floor);
    const tile = terrain.tile(column, row);
    const top = Math.max(tile.prop, tile.ground === "low" ? tile.level : 0);
    return [WALL, TREE].includes(ground.at(column, row)) || (top > 0 && top >= sight.eye_height);
  };
  pen.beginPath();
  if (sight.fov_deg < 360) pen.moveTo(x, y);
  for (let ray = 0; ray <= RAYS; ray++) {
    const angle = ((facingDeg + (ray / RAYS - 0.5) * sight.fov_deg) * Math.PI) / 180;
    const [dx, dy] = [Math.cos(angle), Math.sin(angle)].map((part) => (part * sight.range) / STEPS);
    let steps = 0;
    while (steps < STEPS && !blocks(x + dx * steps, y + dy * steps)) steps++;
    for (let half = 0.5, blocked = steps < STEPS; blocked && half > 0.03; half /= 2)
      if (blocks(x + dx * (steps - half), y + dy * (steps - half))) steps -= half;
    pen.lineTo(x + dx * steps, y + dy * steps);
  }
  pen.closePath();
  const [light, colour] = [
    pen.createRadialGradient(x, y, 0, x, y, sight.range),
    stateColour(state),
  ];
  light.addColorStop(0, `${colour}60`);
  light.addColorStop(1, `${colour}18`);
  [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = [light, `${colour}70`, pixel];
  pen.fill();
  pen.stroke();
}

/**
 * In pixels, over everything else.
 * @type {(pen: CanvasRenderingContext2D, camera: Camera, enemy: Enemy, pose: Pose) => void}
 */
export function drawTags(pen, camera, enemy, pose) {
  /** @type {(at: number[], text: string) => void} */
  const mark = (at, text) => {
    const [x, y] = camera.toScreen(at[0], at[1]);
    pen.beginPath();
    for (const [dx, dy] of [
      [0, -12],
      [12, 0],
      [0, 12],
      [-12, 0],
    ])
      pen.lineTo(x + dx, y + dy);
    pen.closePath();
    [pen.strokeStyle, pen.lineWidth] = [MARK, 1.5];
    pen.stroke();
    tag(pen, text, x, y + 26, MARK);
  };
  if (enemy.target) mark(enemy.target.last_known, "last known position");
  else if (enemy.suspects) mark(enemy.suspects, "suspects");

  const [[x, y], radius] = [
    camera.toScreen(pose.x, pose.y),
    enemy.radius * 1.75 * camera.scale + 6,
  ];
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  [pen.strokeStyle, pen.lineWidth] = [ACCENT, 2];
  pen.stroke();
  const name = (enemy.name ?? enemy.archetype).slice(0, MAX_LABEL_CHARS);
  tag(pen, `${name} · ${pose.state}`, x, y - radius - 14, stateColour(pose.state));
}

/** @type {(pen: CanvasRenderingContext2D, text: string, x: number, y: number, colour: string) => void} */
function tag(pen, text, x, y, colour) {
  [pen.font, pen.textAlign] = [`600 11px ${FONT}`, "center"];
  const width = pen.measureText(text).width + 14;
  pen.beginPath();
  pen.roundRect(x - width / 2, y - 10, width, 19, 6);
  pen.fillStyle = "#090c12e0";
  pen.fill();
  pen.fillStyle = colour;
  pen.fillText(text, x, y + 3.5);
}
