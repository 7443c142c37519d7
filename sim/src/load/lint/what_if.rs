//! Puts a machine in every situation that its guards can tell apart.
//!
//! The machine decides with its real evaluator. Each fact gets a value only when a guard first asks
//! for it, and the choices are then tried depth first, so that few situations need be played.

use std::cell::Cell;

use throng_protocol::NameId;

use crate::base::keys::Span;
use crate::base::keys::kind::Unit;
use crate::rules::machine::{Blackboard, Fact, Rule, Signals, Verdict, Vocabulary};

/// How many more situations one world's lints may play. Past that, they stay silent.
pub(crate) struct Budget(Cell<u32>);

impl Default for Budget {
    fn default() -> Budget {
        Budget(Cell::new(1 << 20))
    }
}

/// One question stops after this many, so that it leaves some of the budget to the others.
const MAX_SITUATIONS: u32 = 1 << 14;

/// The least change to a number that the lints tell from none.
pub(super) fn hair(value: f32) -> f32 {
    value.abs().max(1.0) * 1e-5
}

/// For each fact that a machine or its actions read, a value on each threshold and one just to
/// either side.
pub(super) struct Samples(Vec<(Fact, Vec<f32>)>);

impl Samples {
    pub fn new(thresholds: impl Iterator<Item = (Fact, f32)>, vocabulary: &Vocabulary) -> Samples {
        let mut samples: Vec<(Fact, Vec<f32>)> = Vec::new();
        for (fact, threshold) in thresholds {
            let (least, most, step) = match (fact, vocabulary.describe(fact).1) {
                (_, Unit::Boolean) => (0.0, 1.0, 1.0),
                (_, Unit::Percent) => (0.0, 100.0, hair(threshold)),
                (Fact::Custom(_) | Fact::Declared(_), _) => (f32::MIN, f32::MAX, hair(threshold)),
                _ => (0.0, f32::MAX, hair(threshold)),
            };
            let values = [threshold - step, threshold, threshold + step]
                .map(|value| value.clamp(least, most));
            match samples.iter_mut().find(|(known, _)| *known == fact) {
                Some((_, known)) => known.extend(values),
                None => samples.push((fact, values.into())),
            }
        }
        for (_, values) in &mut samples {
            values.sort_by(f32::total_cmp);
            values.dedup();
        }
        Samples(samples)
    }

    fn of(&self, fact: Fact) -> &[f32] {
        self.0.iter().find(|(known, _)| *known == fact).map_or(&[0.0], |(_, values)| values)
    }
}

/// An imagined enemy.
pub(super) struct WhatIf<'a> {
    samples: &'a Samples,
    /// Each fact asked for so far, with the depth of its clock and the place of its sample.
    trail: Vec<(Fact, usize, usize)>,
    pub signals: Signals,
    /// The one rule that is not cooling down, and whether it has been found true.
    pub watched: Option<(&'a Rule, bool)>,
    /// Whether every state has only just been entered.
    pub fresh: bool,
    /// A fact that has moved by a hair since it was first read, and which way.
    pub nudge: Option<(Fact, f32)>,
    /// The last rule that stopped the rest of its list.
    pub blocked_by: Option<Span>,
}

impl<'a> WhatIf<'a> {
    pub fn new(samples: &'a Samples) -> WhatIf<'a> {
        WhatIf {
            samples,
            trail: Vec::new(),
            signals: Signals::NONE,
            watched: None,
            fresh: false,
            nudge: None,
            blocked_by: None,
        }
    }

    /// Plays situations until `found` gives something. The error is that it gave up.
    pub fn search<T>(
        &mut self,
        budget: &Budget,
        mut found: impl FnMut(&mut Self) -> Option<T>,
    ) -> Result<Option<T>, ()> {
        self.trail.clear();
        for _ in 0..MAX_SITUATIONS {
            budget.0.set(budget.0.get().checked_sub(1).ok_or(())?);
            if let Some(found) = found(self).filter(|_| self.is_possible()) {
                return Ok(Some(found));
            }
            let samples = self.samples;
            while self
                .trail
                .pop_if(|(fact, _, place)| *place + 1 == samples.of(*fact).len())
                .is_some()
            {}
            let Some((_, _, place)) = self.trail.last_mut() else { return Ok(None) };
            *place += 1;
        }
        Err(())
    }

    /// Some facts bind others: what it sees, can reach or is near it remembers, and sight ends
    /// suspicion.
    fn is_possible(&self) -> bool {
        let is = |fact, truth: bool| {
            let asked = self.trail.iter().find(|asked| asked.0 == fact);
            asked.is_some_and(|asked| (self.samples.of(fact)[asked.2] != 0.0) == truth)
        };
        let distances = self.samples.of(Fact::Distance).len();
        let near =
            self.trail.iter().any(|asked| asked.0 == Fact::Distance && asked.2 + 1 < distances);
        let forgotten = is(Fact::Remembers, false)
            && (is(Fact::Sees, true) || is(Fact::Reachable, true) || near);
        !(forgotten || (is(Fact::Sees, true) && is(Fact::Suspicious, true)))
    }
}

impl Blackboard for WhatIf<'_> {
    fn fact(&mut self, fact: Fact, depth: usize) -> f32 {
        let clock = match fact {
            Fact::TimeInState if self.fresh => return 0.0,
            Fact::TimeInState => depth,
            _ => 0,
        };
        let asked = self.trail.iter().find(|asked| (asked.0, asked.1) == (fact, clock));
        let place = asked.map(|asked| asked.2).unwrap_or_else(|| {
            self.trail.push((fact, clock, 0));
            0
        });
        let value = self.samples.of(fact)[place];
        match self.nudge {
            Some((nudged, way)) if nudged == fact => value + way * 3.0 * hair(value),
            _ => value,
        }
    }

    fn signals(&self) -> Signals {
        self.signals
    }

    fn is_cooling(&self, key: NameId) -> bool {
        self.watched.is_none_or(|(rule, _)| rule.cooldown_key != key)
    }

    fn left_in(&self, _: NameId) -> Option<NameId> {
        None
    }

    fn note(&mut self, rule: &Rule, verdict: Verdict) {
        if verdict == Verdict::Blocks {
            self.blocked_by = Some(rule.span);
        }
        if let Some((watched, counts)) = &mut self.watched {
            *counts |=
                std::ptr::eq(*watched, rule) && matches!(verdict, Verdict::Fires | Verdict::Blocks);
        }
    }
}
