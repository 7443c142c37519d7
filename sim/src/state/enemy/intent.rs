//! What an enemy shows its neighbours of its intent, so that they can settle who gives way.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::base::lanes::{choose, in_lanes};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Intent {
    pub urge: Urge,
    /// The direction that it wants to go in, in 127ths. Zero while it stands.
    way: [i8; 2],
    /// For how many more ticks it keeps its velocity, unless something wakes it.
    #[serde(default)]
    pub coasts_for: u8,
    /// The claim that it holds, or gives way to.
    pub claim: Claim,
}

/// How much it wants the room in front of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Urge {
    /// It stands, or strolls back to its post.
    #[default]
    Idle,
    /// It holds its place in a fight or a queue, and asks nobody to move.
    Waiting,
    Walking,
    /// It backs away from one that has the right of way, and passes that on to those behind it.
    Yielding,
    /// It has the right of way over all but much heavier bodies.
    Claiming,
    /// It has been stuck for so long that it has the right of way over those too.
    Insisting,
}

/// A right of way. All who share one count its age together, and the older of two wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[repr(C, packed)]
pub(crate) struct Claim {
    /// In steps of motion; 0 for no claim.
    pub age: u16,
    /// Steps until it lapses.
    pub left: u16,
    /// Through how many neighbours it has been passed on.
    pub hops: u8,
}

impl Claim {
    /// One step later.
    pub fn aged(self) -> Claim {
        Claim { age: self.age.saturating_add(1), left: self.left.saturating_sub(1), ..self }
    }

    /// As a neighbour bears it one step later, for so many steps.
    pub fn passed_on(self, left: u16) -> Claim {
        Claim { left, hops: self.hops.saturating_add(1), ..self.aged() }
    }

    /// The greater has the right of way.
    #[inline]
    pub fn rank(self) -> u32 {
        u32::from(self.age) << 8 | u32::from(!self.hops)
    }
}

impl Intent {
    pub const NONE: Intent = Intent {
        urge: Urge::Idle,
        way: [0; 2],
        coasts_for: 0,
        claim: Claim { age: 0, left: 0, hops: 0 },
    };

    #[inline(always)]
    pub fn way(self) -> Vec2 {
        Vec2::from(self.way.map(f32::from)) * (1.0 / 127.0)
    }

    /// `way` is of unit length, or zero.
    #[inline(always)]
    pub fn new(urge: Urge, way: Vec2, claim: Claim) -> Intent {
        // The sum is a whole number, and its low bits are the part's. That is quicker than a cast.
        let rounded = |part: f32| (part * 127.0 + 12_582_912.0).to_bits() as i8;
        Intent { urge, way: [rounded(way.x), rounded(way.y)], coasts_for: 0, claim }
    }

    #[inline(always)]
    pub fn unclaimed(urge: Urge, way: Vec2) -> Intent {
        Intent::new(urge, way, Claim::default())
    }

    /// Whether it has the right of way itself.
    #[inline(always)]
    pub fn claims(self) -> bool {
        self.urge >= Urge::Claiming
    }
}

in_lanes! {
    /// All of an intent but its claim, in one word.
    pub(crate) struct Stance {
        bits: u32,
    }
}

impl Stance {
    #[inline(always)]
    pub fn of(Intent { urge, way, coasts_for, .. }: Intent) -> Stance {
        Stance { bits: u32::from_le_bytes([urge as u8, way[0] as u8, way[1] as u8, coasts_for]) }
    }

    #[inline(always)]
    pub fn way(self) -> Vec2 {
        let part = |shift: u32| ((self.bits << shift) as i32 >> 24) as f32;
        Vec2::new(part(16), part(8)) * (1.0 / 127.0)
    }

    #[inline(always)]
    pub fn coasts_for(self) -> f32 {
        (self.bits >> 24) as i32 as f32
    }

    #[inline(always)]
    pub fn is(self, urge: Urge) -> bool {
        self.bits & 0xff == urge as u32
    }

    #[inline(always)]
    pub fn is_at_least(self, urge: Urge) -> bool {
        self.bits & 0xff >= urge as u32
    }

    /// Whether it goes its own way.
    #[inline(always)]
    pub fn walks_on(self) -> bool {
        self.is(Urge::Walking) | self.is_at_least(Urge::Claiming)
    }

    /// Its mass counts this many times when it meets another body.
    #[inline(always)]
    pub fn eagerness(self) -> f32 {
        let in_a_jam = choose(self.is(Urge::Yielding), 8.0, 12.0);
        choose(self.is_at_least(Urge::Yielding), in_a_jam, choose(self.is(Urge::Idle), 1.0, 4.0))
    }
}
