//! `[place.NAME]`: candidates in a ring, and the tests that score them.

use super::group::{Spot, Subject};

#[derive(Clone, Debug)]
pub(crate) struct PlaceRules {
    /// Never another place.
    pub around: Spot,
    pub ring: (f32, f32),
    /// A candidate must score at least a half in each.
    pub needs: Vec<(Criterion, Subject)>,
    pub preferences: Vec<(Criterion, Subject, f32)>,
}

/// Scores a candidate from 0 to 1 against some creatures.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Criterion {
    Near,
    Far,
    Apart,
    Above,
    Flank,
    Rear,
    Behind,
    Sees,
    Hidden,
}

impl Criterion {
    /// Each with its key and its meaning, the cheapest first.
    pub const ALL: [(&str, Criterion, &str); 9] = [
        ("near", Criterion::Near, "Close to the nearest of these."),
        ("far", Criterion::Far, "Far from the nearest of these."),
        ("apart", Criterion::Apart, "At least 2 m from each of these, and better 4 m."),
        ("above", Criterion::Above, "At least 1 m higher than the first of these, and better 2 m."),
        ("flank", Criterion::Flank, "To the side of the first of these, as that faces."),
        ("rear", Criterion::Rear, "At the back of the first of these."),
        ("behind", Criterion::Behind, "With one of these between it and the middle of the ring."),
        ("sees", Criterion::Sees, "With a clear view of one of these."),
        ("hidden", Criterion::Hidden, "Out of the view of all of these."),
    ];
}
