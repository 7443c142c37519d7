/** Sprints and dashes: the server's rule, so that a client can predict them. */

import { AXIS_STEPS, CROUCH, JUMP } from "./messages.js";

/** @import { WireInput } from "./messages.js" */
/** @import { Gait, Moves, Point } from "./types.js" */
/** @typedef {{left: number, readyIn: number, way: Point}} Dash It counts inputs. */

/**
 * The gait and the input by which a player takes its next step. It brings `dash` up to date.
 * @type {(moves: Moves, dash: Dash, gait: Gait, input: WireInput) => [Gait, WireInput]}
 */
export function applyMoves(moves, dash, gait, input) {
  dash.readyIn = Math.max(dash.readyIn - 1, 0);
  if (gait.speed === 0) {
    dash.left = 0;
  } else if (input.buttons & moves.dash_button && dash.readyIn === 0 && dash.left === 0) {
    const facing = (input.facing * 2 * Math.PI) / 65536;
    const angle = input.x || input.y ? Math.atan2(input.y, input.x) : facing;
    [dash.left, dash.readyIn] = [moves.dash_ticks, moves.dash_cooldown];
    dash.way = [Math.cos(angle), Math.sin(angle)];
  }

  if (dash.left > 0) {
    dash.left--;
    const [x, y] = dash.way.map((part) => part * AXIS_STEPS);
    return [
      { ...gait, speed: moves.dash_speed },
      { ...input, x, y, flags: input.flags & ~(CROUCH | JUMP) },
    ];
  }
  const isSprinting = input.buttons & moves.sprint_button;
  return [isSprinting ? { ...gait, speed: gait.speed * moves.sprint_factor } : gait, input];
}
