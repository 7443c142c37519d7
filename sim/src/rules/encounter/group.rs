//! Whom and where an effect, an attack or a move is about.

use throng_protocol::Position;

use crate::rules::key::{Group, Key};
use crate::rules::machine::Guard;

/// What a group stands for.
#[derive(Clone, Debug)]
pub(crate) struct Query {
    pub source: Source,
    /// A member has one of these, if there are any.
    pub tags: Vec<Key>,
    pub within: Option<f32>,
    pub guard: Option<Guard>,
    pub order: Order,
    pub most: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Source {
    Foes,
    Allies,
    Everyone,
    Players,
    Pack,
    Summons,
    Corpses,
    Doors,
    Props,
}

impl Source {
    /// Each is also the name of the group of all of them.
    pub const ALL: [(&str, Source); 9] = [
        ("foes", Source::Foes),
        ("allies", Source::Allies),
        ("everyone", Source::Everyone),
        ("players", Source::Players),
        ("pack", Source::Pack),
        ("summons", Source::Summons),
        ("corpses", Source::Corpses),
        ("doors", Source::Doors),
        ("props", Source::Props),
    ];
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Order {
    Nearest,
    Farthest,
    Weakest,
    Strongest,
    Threat,
    Random,
}

impl Query {
    pub fn all_of(source: Source) -> Query {
        let (tags, order) = (Vec::new(), Order::Nearest);
        Query { source, tags, within: None, guard: None, order, most: usize::MAX }
    }
}

/// One or more entities, as seen from the one whose effect or action it is.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Subject {
    Itself,
    Target,
    Attacker,
    Victim,
    Summoner,
    Leader,
    Group(Group),
    Named(String),
}

impl Subject {
    pub const WORDS: [(&str, Subject); 6] = [
        ("self", Subject::Itself),
        ("target", Subject::Target),
        ("attacker", Subject::Attacker),
        ("victim", Subject::Victim),
        ("summoner", Subject::Summoner),
        ("leader", Subject::Leader),
    ];
}

/// One or more places.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Spot {
    Of(Subject),
    /// Where the strike landed.
    Point,
    Home,
    At(Position),
    /// The best of a `[place]`.
    Best(Key),
}
