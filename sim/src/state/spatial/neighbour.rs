//! What the grid keeps of a body.

use glam::Vec2;

use crate::rules::archetype::{ArchetypeId, ArchetypeStats};
use crate::rules::faction::Faction;
use crate::state::enemy::{Body, Creature, Intent, Life};

/// One body in the grid.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Neighbour {
    pub at: Vec2,
    pub velocity: Vec2,
    pub radius: f32,
    pub mass: f32,
    pub row: u32,
    pub intent: Intent,
    pub faction: Faction,
    pub archetype: ArchetypeId,
    pub z: f32,
    pub is_ordered: bool,
    /// Whether it has lost any health.
    pub wounded: bool,
}

impl Neighbour {
    /// What these have in place of a row.
    pub const PLAYER: u32 = u32::MAX - 1;
    const TARGET: u32 = u32::MAX;

    /// Nobody, who is out of everybody's reach.
    pub const FAR: Neighbour = Neighbour {
        at: Vec2::splat(1e9),
        z: 0.0,
        velocity: Vec2::ZERO,
        radius: 0.0,
        mass: 1.0,
        intent: Intent::NONE,
        row: 0,
        archetype: ArchetypeId(0),
        faction: Faction::MONSTERS,
        wounded: false,
        is_ordered: false,
    };

    #[inline(always)]
    pub fn of(body: &Body, stats: &ArchetypeStats, row: u32) -> Neighbour {
        Neighbour {
            at: body.at,
            z: body.z,
            velocity: body.velocity,
            radius: stats.radius,
            mass: stats.mass,
            intent: body.intent,
            row,
            archetype: body.archetype,
            faction: body.faction,
            is_ordered: body.life == Life::Ordered,
            wounded: body.health < stats.max_health,
        }
    }

    /// No enemy can push an avatar.
    pub(super) fn of_avatar((avatar, is_player): (&Creature, bool)) -> Neighbour {
        Neighbour {
            at: avatar.at.truncate(),
            z: avatar.at.z,
            velocity: avatar.velocity.truncate(),
            radius: avatar.radius,
            mass: ArchetypeStats::FIXED,
            row: if is_player { Neighbour::PLAYER } else { Neighbour::TARGET },
            ..Neighbour::FAR
        }
    }

    #[inline(always)]
    pub fn is_fixed(&self) -> bool {
        self.mass == ArchetypeStats::FIXED
    }

    #[inline(always)]
    pub fn is_avatar(&self) -> bool {
        self.row >= Neighbour::PLAYER
    }

    pub fn is_target(&self) -> bool {
        self.row == Neighbour::TARGET
    }
}
