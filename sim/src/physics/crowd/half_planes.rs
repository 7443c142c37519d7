//! The step nearest to a wished one that some limits allow, for a batch of enemies.
//!
//! It goes toward its wish until it meets a limit, and slides along that, and then along the next.

use glam::Vec2;

use crate::base::lanes::{Lanes, choose, greater, in_lanes, lanes};

const ROUNDING: f32 = 1e-5;

in_lanes! {
    /// The most that a step may go in one direction. That is never negative, so standing still is
    /// always allowed.
    pub(super) struct Limit {
        pub normal: Vec2,
        pub room: f32,
    }
}

in_lanes! {
    /// A straight part of a step.
    struct Slide {
        from: Vec2,
        by: Vec2,
    }
}

in_lanes! {
    /// The first limit that a slide meets, and the share of it that comes before.
    struct Hit {
        normal: Vec2,
        share: f32,
    }
}

#[derive(Default)]
pub(super) struct Solver {
    slides: Lanes<Slide>,
    hits: Lanes<Hit>,
}

impl Solver {
    /// Replaces the first `count` wishes with their steps. Each rank of limits comes with its width.
    #[inline(always)]
    pub fn solve<'a>(
        &mut self,
        wishes: &mut Lanes<Vec2>,
        count: usize,
        ranks: impl Iterator<Item = (&'a Lanes<Limit>, usize)> + Clone,
        slides: u32,
    ) {
        const CLEAR: Hit = Hit { normal: Vec2::ZERO, share: 1.0 };
        for lane in lanes(count) {
            self.slides.set(lane, Slide { from: Vec2::ZERO, by: wishes.get(lane) });
            self.hits.set(lane, CLEAR);
        }
        for _ in 0..=slides {
            for (limits, width) in ranks.clone() {
                meet(&self.slides, limits, width, &mut self.hits);
            }
            for lane in lanes(count) {
                let (Slide { from, by }, Hit { normal, share }) =
                    (self.slides.get(lane), self.hits.get(lane));
                let is_stopped = share < 1.0;
                let share =
                    choose(is_stopped, greater(share - ROUNDING / normal.dot(by), 0.0), 1.0);
                let (from, line) = (from + by * share, normal.perp());
                self.slides.set(lane, Slide { from, by: line * line.dot(wishes.get(lane) - from) });
                self.hits.set(lane, CLEAR);
            }
        }
        lanes(count).for_each(|lane| wishes.set(lane, self.slides.get(lane).from));
    }
}

#[inline(always)]
fn meet(slides: &Lanes<Slide>, limits: &Lanes<Limit>, width: usize, hits: &mut Lanes<Hit>) {
    for lane in lanes(width) {
        let (Slide { from, by }, Limit { normal, room }) = (slides.get(lane), limits.get(lane));
        let left = greater(room - normal.dot(from), 0.0) + ROUNDING;
        let (share, first) = (left / greater(normal.dot(by), 1e-9), hits.get(lane));
        let is_first = share < first.share;
        let normal = choose(is_first, normal, first.normal);
        hits.set(lane, Hit { normal, share: choose(is_first, share, first.share) });
    }
}

/// The greatest share of a step, up to all of it, that some limits allow with some `slack`.
#[inline(always)]
pub(super) fn allowed_share(step: Vec2, limits: impl Iterator<Item = Limit>, slack: f32) -> f32 {
    limits
        .map(|limit| (limit.room + slack) / greater(limit.normal.dot(step), 1e-9))
        .fold(1.0, f32::min)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::lanes::BATCH;
    use crate::base::random::Dice;

    #[test]
    fn the_step_is_allowed_and_no_allowed_step_is_nearer() {
        let mut dice = Dice::new(1, 0);
        for count in 0..12 {
            let mut ranks = Vec::from_iter((0..count).map(|_| Lanes::<Limit>::ZERO));
            let (wishes, mut steps) = ([(); BATCH].map(|()| dice.in_disc()), Lanes::ZERO);
            for (lane, &wish) in wishes.iter().enumerate() {
                steps.set(lane, wish);
                for rank in &mut ranks {
                    let room = dice.between(-0.2, 1.0).max(0.0);
                    rank.set(lane, Limit { normal: dice.direction(), room });
                }
            }
            Solver::default().solve(
                &mut steps,
                BATCH,
                ranks.iter().map(|rank| (rank, BATCH)),
                count,
            );
            for (lane, &wish) in wishes.iter().enumerate() {
                let (step, limits) = (steps.get(lane), ranks.iter().map(|rank| rank.get(lane)));
                assert_eq!(allowed_share(step, limits.clone(), 1e-3), 1.0);
                let others = (0..50).map(|_| dice.in_disc());
                for other in
                    others.filter(|&other| allowed_share(other, limits.clone(), 0.0) == 1.0)
                {
                    assert!(step.distance(wish) <= other.distance(wish) + 1e-3);
                }
            }
        }
    }
}
