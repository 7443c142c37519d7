//! Rules out a whole leaf's rules at once.
//!
//! In most ticks no rule fires. For each leaf, the compiler finds bounds on a few cheap facts
//! inside which none can, and the evaluator runs only outside them. This changes no result.

use glam::Vec4;

use super::{Comparison, Fact, Guard};
use crate::base::lanes::lesser;

/// The boolean facts that can be bounded, by bit, and the numeric ones, by lane.
const FLAGS: [Fact; 5] =
    [Fact::Sees, Fact::Suspicious, Fact::Remembers, Fact::InWard, Fact::InFire];
const NUMBERS: [Fact; 3] = [Fact::Health, Fact::Distance, Fact::TimeInState];

/// While no signal is raised and the facts are within these bounds, no rule fires.
#[derive(Clone, Copy, Debug)]
pub(crate) struct IdleBounds {
    must_be_true: u8,
    must_be_false: u8,
    least: Vec4,
    most: Vec4,
}

/// The most by which each of the numeric facts changes in a tick. Only the distance falls.
#[derive(Clone, Copy)]
pub(crate) struct Drift {
    pub health: f32,
    pub distance: f32,
    pub time: f32,
}

impl IdleBounds {
    /// For a leaf with no rule.
    pub const ALWAYS: IdleBounds = IdleBounds {
        must_be_true: 0,
        must_be_false: 0,
        least: Vec4::NEG_INFINITY,
        most: Vec4::INFINITY,
    };

    /// `fact` is given only constants, so each call compiles to the reading of one fact.
    #[inline(always)]
    pub fn holds(&self, fact: impl FnMut(Fact) -> f32) -> bool {
        self.numbers_if_within(fact).is_some()
    }

    /// For how many more ticks it surely holds, if no flag changes.
    #[inline(always)]
    pub fn holds_for(&self, fact: impl FnMut(Fact) -> f32, drift: Drift) -> u32 {
        let Some(numbers) = self.numbers_if_within(fact) else { return 0 };
        // An infinite distance stays so, and makes no bound.
        let ticks = |room: f32, drift: f32| lesser(room / drift, f32::MAX);
        let (above, below) = (self.most - numbers, numbers - self.least);
        let by_distance = lesser(ticks(above.y, drift.distance), ticks(below.y, drift.distance));
        let by_the_rest = lesser(ticks(above.x, drift.health), ticks(above.z, drift.time));
        // A little is kept back for rounding.
        (lesser(by_distance, by_the_rest) - 0.1) as u32
    }

    #[inline(always)]
    pub fn minds_fire(&self) -> bool {
        (self.must_be_true | self.must_be_false) >> 4 != 0
    }

    #[inline(always)]
    fn numbers_if_within(&self, mut fact: impl FnMut(Fact) -> f32) -> Option<Vec4> {
        let fire = if self.minds_fire() { fact(FLAGS[4]) } else { 0.0 };
        let flags = [fact(FLAGS[0]), fact(FLAGS[1]), fact(FLAGS[2]), fact(FLAGS[3]), fire];
        let flags = (0..FLAGS.len()).fold(0, |bits, bit| bits | u8::from(flags[bit] != 0.0) << bit);
        let numbers = Vec4::new(fact(NUMBERS[0]), fact(NUMBERS[1]), fact(NUMBERS[2]), 0.0);
        let within = (numbers.cmpge(self.least) & numbers.cmple(self.most)).all();
        (within & (flags & self.must_be_false | !flags & self.must_be_true == 0)).then_some(numbers)
    }

    /// Narrows the bounds until one of a rule's guards must be false. `leaf_clock` says whether its
    /// `time_in_state` is the leaf's.
    pub fn exclude<'a>(&mut self, guards: impl IntoIterator<Item = (&'a Guard, bool)>) {
        let way = guards.into_iter().find_map(|(guard, leaf_clock)| {
            // A boolean is the better bet to stay as it is.
            guard.way_to_false(|fact| match fact {
                Fact::TimeInState if !leaf_clock => None,
                _ => FLAGS.contains(&fact).then_some(1).or(NUMBERS.contains(&fact).then_some(3)),
            })
        });
        let Some(way) = way else {
            // No enemy can meet both.
            (self.must_be_true, self.must_be_false) = (1, 1);
            return;
        };
        for (fact, comparison, threshold, outcome) in way {
            if let Some(bit) = FLAGS.iter().position(|&flag| flag == fact) {
                *if outcome { &mut self.must_be_true } else { &mut self.must_be_false } |= 1 << bit;
            } else if let Some(lane) = NUMBERS.iter().position(|&number| number == fact) {
                let (least, most) = bounds(comparison, threshold, outcome);
                (self.least[lane], self.most[lane]) =
                    (self.least[lane].max(least), self.most[lane].min(most));
            }
        }
    }
}

/// One range of values in which a comparison has this outcome.
fn bounds(comparison: Comparison, threshold: f32, outcome: bool) -> (f32, f32) {
    let [below, at, above] = [-1.0, 0.0, 1.0].map(|side| comparison.holds(side, 0.0) == outcome);
    match (below, above) {
        (_, true) => (if at { threshold } else { threshold.next_up() }, f32::INFINITY),
        (true, _) => (f32::NEG_INFINITY, if at { threshold } else { threshold.next_down() }),
        _ => (threshold, threshold),
    }
}
