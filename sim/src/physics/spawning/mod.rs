//! Where creatures come from.

mod around;
mod scatter;
mod spread;
mod territory;

use std::sync::Arc;

use glam::{Vec2, Vec3};
use throng_protocol::EntityId;

pub(crate) use around::{Surroundings, is_in_view};
pub(crate) use scatter::Scatter;
pub(crate) use spread::{Newborn, make_room};
pub(crate) use territory::Territories;

use crate::base::random::Dice;
use crate::behaviour::ruleset::Ruleset;
use crate::rules::archetype::ArchetypeId;
use crate::rules::faction::Faction;
use crate::space::map::{Map, Medium};
use crate::space::nav::{ProfileId, Route};
use crate::state::enemy::{Body, Character, Enemy, LodState, Memory, Mind, Origin, Steering};

/// What the enemies of one spawn entry have in common.
pub(crate) struct SpawnGroup {
    pub archetype: ArchetypeId,
    pub faction: Faction,
    pub profile: ProfileId,
    pub origin: Arc<Origin>,
    /// Each faces anywhere if there is none.
    pub facing: Option<Vec2>,
    /// The height that the entry asks of a swimmer or a flyer.
    pub z: Option<f32>,
    /// Whether chance picks their places.
    pub is_scattered: bool,
}

impl SpawnGroup {
    /// One of them, whole and healthy, which enters its first state when it first decides.
    /// The caller finds it a free place on the ground.
    pub fn raise(
        &self,
        rules: &Ruleset,
        map: &Map,
        id: EntityId,
        place: Vec3,
        mut dice: Dice,
    ) -> Enemy {
        let (stats, machine) =
            (&rules.stats[self.archetype.index()], &rules.brains[self.archetype.index()].machine);
        let band = map.floor_at(place).band(stats.hull(), place);
        let z = band.clamp(match stats.medium {
            Medium::Air => {
                place.z + stats.altitude_for(map, place.with_z(self.z.unwrap_or(place.z)))
            }
            _ => self.z.unwrap_or((band.lowest + band.highest) / 2.0),
        });
        let body = Body {
            facing: self.facing.unwrap_or_else(|| dice.direction()),
            health: stats.max_health,
            ..Body::new(id, place.with_z(z), self.archetype, self.faction)
        };
        Enemy {
            body,
            lod_state: LodState::NEW,
            memory: Memory::default(),
            mind: Mind::new(machine.descend(machine.initial, |_| None)),
            steering: Steering { crossing: !stats.has_body(), ..Steering::new(self.profile) },
            route: Route::default(),
            character: Character::new(dice, body.position(), self.origin.clone()),
        }
    }
}
