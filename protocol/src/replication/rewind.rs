//! Turns a player's reports into commands, judging each strike by what the player saw.

use std::collections::VecDeque;
use std::sync::Arc;

use glam::{Vec2, Vec3};

use super::quantised::QuantisedFrame;
use crate::command::PlayerInput;
use crate::geometry::direction_of;
use crate::movement::{Gait, Pose, overhang};
use crate::moves::Moves;
use crate::wire::{NumberedInput, expand};
use crate::{Avatar, EntityId, EntityKind, Frame, Input};

/// More than the sim keeps waiting for one player.
const MAX_WAITING: usize = 16;
/// Nothing that walks moves further between two frames, in metres.
const SEARCH_MARGIN_M: f32 = 4.0;
/// No enemy has a greater radius.
const WIDEST_M: f32 = 8.0;
const MAX_STRUCK: usize = 32;

/// What a player's blow can touch.
#[derive(Clone, Copy, Debug)]
pub struct StrikeReach {
    /// In metres, from centre to centre.
    pub range: f32,
    /// The full angle.
    pub cone_deg: f32,
    /// Of its shot, in metres a second.
    pub shot_speed: f32,
}

/// One player's inputs, on their way to the sim.
pub struct InputQueue {
    player: EntityId,
    gait: Gait,
    /// How the player sprints and dashes.
    pub moves: Moves,
    reach: StrikeReach,
    /// The latest that were passed on, of which the sim may not have applied all.
    recent: VecDeque<(u64, Input)>,
    last: u64,
}

impl InputQueue {
    /// For a player whose last input had the number `last`.
    pub fn new(player: EntityId, last: u64, gait: Gait, reach: StrikeReach) -> InputQueue {
        InputQueue { player, gait, moves: Moves::default(), reach, recent: VecDeque::new(), last }
    }

    /// The number of the last input that was passed on.
    pub fn last(&self) -> u64 {
        self.last
    }

    /// Whether this is not a repeat, and not overtaken.
    pub fn is_new(&self, sent: &NumberedInput) -> bool {
        expand(sent.number, self.last) > self.last
    }

    /// The command for a new input. `frames` are as far back as a strike may be judged, oldest
    /// first.
    pub fn accept(&mut self, sent: &NumberedInput, frames: &[Arc<QuantisedFrame>]) -> PlayerInput {
        self.last = expand(sent.number, self.last);
        if self.recent.len() == MAX_WAITING {
            self.recent.pop_front();
        }
        self.recent.push_back((self.last, sent.input));
        let struck = if sent.input.strike { self.judge(sent, frames) } else { None };
        let (shot_ticks, shot) =
            sent.input.shoot.then(|| self.judge_shot(sent, frames)).flatten().unzip();
        PlayerInput {
            who: self.player.into(),
            seq: self.last,
            input: sent.input,
            struck,
            shot_ticks,
            shot: shot.flatten(),
        }
    }

    /// Where the player's own prediction stood.
    fn standpoint(&self, present: &Frame) -> Option<Vec3> {
        let &Avatar { at, rising, last_input, pace, mut dash, .. } = present.avatar(self.player)?;
        let waiting = self.recent.iter().filter(|(number, _)| *number > last_input);
        let step = |pose, &(_, input): &(u64, Input)| {
            let (gait, input) = self.moves.apply(&mut dash, self.gait.at_pace(pace), input);
            gait.step(&present.terrain, pose, &input)
        };
        Some(waiting.fold(Pose { at, rising }, step).at)
    }

    /// Flies a shot through the frames since the one that the player saw. Gives how many ticks
    /// those are, and the first creature that it meets.
    fn judge_shot(
        &self,
        sent: &NumberedInput,
        frames: &[Arc<QuantisedFrame>],
    ) -> Option<(u8, Option<EntityId>)> {
        const MUZZLE: f32 = 1.2;
        const SHOT_RADIUS: f32 = 0.1;
        let present = &frames.last()?.frame;
        let seen =
            expand(sent.seen.0, present.tick.0).clamp(frames[0].frame.tick.0, present.tick.0);
        let muzzle = self.standpoint(present)? + Vec3::Z * MUZZLE;
        let stride = direction_of(sent.input.facing_deg).extend(0.0)
            * self.reach.shot_speed
            * self.gait.tick_s;
        let mut from = muzzle;
        let met = frames.iter().filter(|later| later.frame.tick.0 > seen).find_map(|later| {
            let to = muzzle + stride * (later.frame.tick.0 - seen) as f32;
            let start = std::mem::replace(&mut from, to);
            let others = later.figures_along(start, to).filter(|one| one.id != self.player);
            let met = others.filter_map(|one| Some((one.meets(start, to, SHOT_RADIUS)?, one.id)));
            met.min_by(|a, b| a.0.total_cmp(&b.0))
        });
        Some(((present.tick.0 - seen).min(255) as u8, met.map(|(_, id)| id)))
    }

    /// Whom the blow touches, nearest first, from where the player's own prediction stood.
    fn judge(&self, sent: &NumberedInput, frames: &[Arc<QuantisedFrame>]) -> Option<Vec<EntityId>> {
        let present = &frames.last()?.frame;
        let from = self.standpoint(present)?;
        let seen = expand(sent.seen.0, present.tick.0);
        let index =
            frames.partition_point(|quantised| quantised.frame.tick.0 <= seen).saturating_sub(1);
        let (before, after) = (&frames[index], frames.get(index + 1).unwrap_or(&frames[index]));
        let elapsed = seen as f64 + f64::from(sent.seen.1) / 256.0 - before.frame.tick.0 as f64;
        let share =
            (elapsed / after.frame.tick.since(before.frame.tick).max(1) as f64).clamp(0.0, 1.0);

        let mut struck: Vec<(f32, EntityId)> = Vec::new();
        let range =
            |radius| self.reach.range + overhang(self.reach.range, self.gait.radius + radius);
        for index in before.near(from.truncate(), range(WIDEST_M) + SEARCH_MARGIN_M).flatten() {
            let row = &before.rows[index];
            let living = row.state.health > 0 && row.identity.id != self.player;
            let Some(later) = after.find(row.handle, row.identity.id).filter(|_| living) else {
                continue;
            };
            let away = row.state.at().lerp(after.rows[later].state.at(), share as f32) - from;
            if away.length() <= range(row.state.radius())
                && self.is_in_cone(away.truncate(), sent.input.facing_deg)
            {
                struck.push((away.length(), row.identity.id));
            }
        }
        struck.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        Some(struck.into_iter().take(MAX_STRUCK).map(|(_, id)| id).collect())
    }

    fn is_in_cone(&self, away: Vec2, facing_deg: f32) -> bool {
        away.dot(direction_of(facing_deg))
            >= away.length() * direction_of(self.reach.cone_deg / 2.0).x
    }
}

/// A living creature as a ray meets it: an upright cylinder.
#[derive(Clone, Copy, Debug)]
pub struct Figure {
    /// Who it is.
    pub id: EntityId,
    /// What sort.
    pub kind: EntityKind,
    /// Its feet.
    pub at: Vec3,
    /// In metres.
    pub radius: f32,
}

impl Figure {
    /// The share of a line after which that comes within `margin` of it, unless it starts there.
    pub fn meets(&self, from: Vec3, to: Vec3, margin: f32) -> Option<f32> {
        /// From a little below its feet, since a flyer's are its middle.
        const HEIGHTS: std::ops::RangeInclusive<f32> = -0.3..=2.0;
        let (along, offset) = ((to - from).truncate(), (from - self.at).truncate());
        let (square, half) = (along.length_squared(), along.dot(offset));
        let outside = offset.length_squared() - (self.radius + margin).powi(2);
        let share = (-half - (half * half - square * outside).sqrt()) / square;
        let is_level = || HEIGHTS.contains(&(from.lerp(to, share).z - self.at.z));
        ((0.0..=1.0).contains(&share) && is_level()).then_some(share)
    }
}

impl QuantisedFrame {
    /// The living creatures that a line may meet.
    pub fn figures_along(&self, from: Vec3, to: Vec3) -> impl Iterator<Item = Figure> {
        let rows =
            self.near(from.midpoint(to).truncate(), from.distance(to) / 2.0 + WIDEST_M).flatten();
        rows.map(|index| &self.rows[index]).filter_map(|row| {
            let (id, kind) = (row.identity.id, row.identity.kind);
            let is_immortal = kind == EntityKind::Target && row.state.max_health == 0;
            let is_creature =
                matches!(kind, EntityKind::Enemy | EntityKind::Player | EntityKind::Target);
            (is_creature && (row.state.health > 0 || is_immortal)).then(|| Figure {
                id,
                kind,
                at: row.state.at(),
                radius: row.state.radius(),
            })
        })
    }
}
