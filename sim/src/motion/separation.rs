//! How an enemy's neighbours press on it.
//!
//! All neighbours in range are summed, four at a time and with no branch, which is both quicker and
//! truer than picking the nearest few. Only exactly rounded operations are used, in a fixed order,
//! so vector and scalar builds agree to the bit.

use glam::{Vec2, Vec4};
use throng_protocol::{EntityId, Tick};

use crate::crowd::{Grid, LANES};
use crate::random::Dice;

/// Of one strip's neighbours, this many are felt. It only bites in a pile-up, which it keeps linear.
const MAX_IN_SPAN: usize = 32;
/// The share of an overlap that each of the two undoes in a tick.
const STIFFNESS: f32 = 0.35;
/// The most that a push moves anyone in a tick, in radii.
const MAX_PUSH: f32 = 0.5;

pub(super) struct Press {
    /// Each overlap, as a vector away from that neighbour.
    overlap: Vec2,
    /// The overlaps of those in front, each scaled by how squarely in front.
    pub ahead: f32,
    /// Whether another stands on the very same point, and so in no direction.
    twinned: bool,
}

impl Press {
    #[inline(always)]
    pub fn on(grid: &Grid, at: Vec2, radius: f32, heading: Vec2, id: EntityId) -> Press {
        const LANE: Vec4 = Vec4::new(0.0, 1.0, 2.0, 3.0);
        let (mut sum_x, mut sum_y, mut ahead, mut twins) =
            (Vec4::ZERO, Vec4::ZERO, Vec4::ZERO, Vec4::ZERO);
        let mut crowded = false;
        for mut span in grid.spans(at, radius + grid.widest) {
            if let Some(excess @ 1..) = (span.end - span.start).checked_sub(MAX_IN_SPAN) {
                span.start += id.get() as usize % (excess + 1);
                (span.end, crowded) = (span.start + MAX_IN_SPAN, true);
            }
            let mut left = Vec4::splat((span.end - span.start) as i32 as f32);
            let mut index = span.start;
            // The first round runs even on an empty span: a branch would cost more than it saves.
            loop {
                let [xs, ys, radii] = span.lanes(index).map(Vec4::from_slice);
                let (real, dx, dy) = (LANE.cmplt(left), at.x - xs, at.y - ys);
                let distance = (dx * dx + dy * dy).sqrt();
                let overlap =
                    Vec4::select(real, (radii + radius - distance).max(Vec4::ZERO), Vec4::ZERO);
                let scale = overlap / distance.max(Vec4::splat(1e-6));
                let (away_x, away_y) = (dx * scale, dy * scale);
                (sum_x, sum_y) = (sum_x + away_x, sum_y + away_y);
                ahead -= (away_x * heading.x + away_y * heading.y).min(Vec4::ZERO);
                twins += Vec4::select(real & distance.cmpeq(Vec4::ZERO), Vec4::ONE, Vec4::ZERO);
                (index, left) = (index + LANES, left - LANES as f32);
                if index >= span.end {
                    break;
                }
            }
        }
        // `element_sum` adds in another order with vector instructions than without.
        let total = |lanes: Vec4| (lanes.x + lanes.y) + (lanes.z + lanes.w);
        let twinned = total(twins) > if crowded { 0.0 } else { 1.0 };
        Press { overlap: Vec2::new(total(sum_x), total(sum_y)), ahead: total(ahead), twinned }
    }

    /// How far the neighbours move it in one step.
    #[inline(always)]
    pub fn push(&self, radius: f32, id: EntityId, tick: Tick) -> Vec2 {
        let mut push = self.overlap * STIFFNESS;
        if self.twinned {
            push += Dice::new(tick.0, id.get()).in_disc() * radius;
        }
        // Below this it has come to rest, and would only cost its clients bytes.
        if push.length_squared() < 1e-6 * radius * radius {
            Vec2::ZERO
        } else {
            push.clamp_length_max(MAX_PUSH * radius)
        }
    }
}
