//! One effect: a command with gaps, which are filled in when it is carried out.

use throng_protocol::Command;

use super::group::{Spot, Subject};
use crate::base::time::Ticks;
use crate::rules::key::Key;
use crate::rules::machine::Guard;

#[derive(Clone, Debug)]
pub(crate) struct Directive {
    /// Its `cmd`.
    pub word: &'static str,
    pub verb: Verb,
    /// It is carried out for each of these, or else at each of the spots, or else once.
    pub who: Option<Subject>,
    pub at: Option<Spot>,
    pub from: Subject,
    pub after: Ticks,
    /// From 0 to 1.
    pub chance: f32,
    pub guard: Option<Guard>,
}

#[derive(Clone, Debug)]
pub(crate) enum Verb {
    /// One that `renews` adds no stack to a status that is there already.
    Apply {
        status: Key,
        stacks: u8,
        duration: Option<Ticks>,
        renews: bool,
    },
    Damage(Portion, Key),
    Heal(Portion),
    /// Metres away from its source.
    Push(f32),
    /// Its `who`, its `from` and its place are still to be filled in.
    Command(Box<Command>),
}

/// An amount of health.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Portion {
    Points(f32),
    /// Of a creature's whole health, from 0 to 1.
    Share(f32),
}

impl Portion {
    pub fn of(self, max_health: f32) -> f32 {
        match self {
            Portion::Points(points) => points,
            Portion::Share(share) => share * max_health,
        }
    }
}
