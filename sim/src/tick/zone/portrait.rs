//! A *portrait* is a report of one thing, however far away. It gives another zone a ghost of that for
//! a moment, so that a command which names it there acts as it would in a whole world.

use throng_protocol::EntityId;

use super::report::{Report, Scenery, Surroundings};
use crate::state::hazard::{Fire, Ward};
use crate::tick::{Sim, SimState};

/// Long enough for a command, and for a death that it causes.
const KEPT_S: f32 = 1.0;
/// A ghost that was told of in so many ticks will stay for a few more by itself.
const FRESH_TICKS: u64 = 2;

#[doc(hidden)]
impl Sim {
    /// For [`Sim::receive`] in the zone `to`. `None` if there is no such entity here, nor a ghost of it.
    pub fn portrait(&self, id: EntityId, to: u32) -> Option<Vec<u8>> {
        let SimState { world, enemies, .. } = &self.state;
        let (zone, id) = (world.zone.as_ref()?, self.id_of(&id.into())?);
        let mut report = self.bare_report(zone, to);
        report.from = zone.address_of(id).filter(|&owner| owner != to).unwrap_or(zone.index);
        self.add_creatures(
            &mut report,
            enemies.row_index.row(id).into_iter(),
            world.avatars.get(id).into_iter(),
        );
        // Else it would count as a summon of the reader's.
        report.enemies.iter_mut().for_each(|enemy| enemy.summoner = None);
        let scenery = Scenery {
            props: Vec::from_iter(world.props.get(id).map(|prop| (id, *prop))),
            wards: Vec::from_iter(
                world.wards.get(id).map(|ward| (id, Ward { left: None, ..*ward })),
            ),
            ..Scenery::default()
        };
        Some(seal(report, scenery, self.details(&[id])))
    }

    /// The same for a fire.
    pub fn portrait_of_fire(&self, name: &str, to: u32) -> Option<Vec<u8>> {
        let (zone, fires) = (self.state.world.zone.as_ref()?, &self.state.world.fires);
        let (key, fire) = fires.sources().find(|(key, _)| Some(*key) == fires.key_of(name))?;
        let fires = vec![(key, Fire { wander: None, left: None, ..fire.clone() })];
        Some(seal(
            self.bare_report(zone, to),
            Scenery { fires, ..Scenery::default() },
            Surroundings::default(),
        ))
    }
}

impl Sim {
    pub(super) fn show_portrait(&mut self, report: &Report, surroundings: Surroundings) {
        let things = surroundings.scenery.iter().flat_map(Scenery::things);
        let creatures =
            report.enemies.iter().map(|one| one.id).chain(report.avatars.iter().map(|one| one.id));
        let (id, now) = (creatures.chain(things).next(), self.tick());
        let ghost = id.and_then(|id| self.state.world.zone.as_ref()?.ghosts.get(&id));
        if ghost.is_some_and(|ghost| now.since(ghost.heard) < FRESH_TICKS) {
            return;
        }
        self.show_ghosts(report, surroundings);
        let world = &mut self.state.world;
        if let Some(ghost) = id.and_then(|id| world.zone.as_mut()?.ghosts.get_mut(&id)) {
            ghost.kept_until = ghost.kept_until.max(now + world.rate.ticks(KEPT_S).0);
        }
    }
}

fn seal(report: Report, scenery: Scenery, details: Surroundings) -> Vec<u8> {
    const PLAIN: &str = "a report is plain data";
    let surroundings = Surroundings { scenery: Some(scenery), is_portrait: true, ..details };
    let surroundings = rmp_serde::to_vec_named(&surroundings).expect(PLAIN);
    postcard::to_stdvec(&Report { parcels: Vec::new(), surroundings, ..report }).expect(PLAIN)
}
