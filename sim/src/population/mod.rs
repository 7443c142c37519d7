//! Where creatures come from.

mod scatter;
mod territory;

use std::sync::Arc;

use glam::Vec2;
use throng_protocol::{EntityId, Position};

pub(crate) use scatter::Scatter;
pub(crate) use territory::Territories;

use crate::enemy::{ArchetypeId, Body, Character, Enemy, Memory, Mind, Origin, Pace, Steering};
use crate::faction::Faction;
use crate::map::Map;
use crate::motion::depths;
use crate::nav::{ProfileId, Route};
use crate::random::Dice;
use crate::rules::Rules;

/// What the enemies of one spawn entry have in common.
pub(crate) struct Litter {
    pub archetype: ArchetypeId,
    pub faction: Faction,
    pub profile: ProfileId,
    pub origin: Arc<Origin>,
    /// Each faces anywhere if there is none.
    pub facing: Option<Vec2>,
}

impl Litter {
    /// One of them, whole and healthy, which enters its first state when it first decides.
    /// The caller finds it a free place.
    pub fn raise(
        &self,
        rules: &Rules,
        map: &Map,
        id: EntityId,
        place: Position,
        mut dice: Dice,
    ) -> Enemy {
        let (traits, machine) =
            (&rules.traits[self.archetype.index()], &rules.brains[self.archetype.index()].machine);
        let at = place.xy;
        let (lowest, highest) = depths(map, at, traits.radius);
        let z = if traits.swims() {
            place.z.unwrap_or((lowest + highest) / 2.0).clamp(lowest, highest)
        } else {
            0.0
        };
        let body = Body {
            facing: self.facing.unwrap_or_else(|| dice.direction()),
            health: traits.max_health,
            ..Body::new(id, at.extend(z), self.archetype, self.faction)
        };
        Enemy {
            body,
            pace: Pace::NEW,
            memory: Memory::default(),
            mind: Mind::new(machine.descend(machine.initial, |_| None)),
            steering: Steering::new(self.profile),
            route: Route::default(),
            character: Character::new(dice, body.position(), self.origin.clone()),
        }
    }
}
