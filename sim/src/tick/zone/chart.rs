//! Answers a `path` query that leads through other zones. It changes nothing in any of them.

use std::collections::BTreeSet;
use std::sync::Arc;

use throng_protocol::{Answer, Cell, Position};

use super::interest::Plot;
use super::parcel::{Contents, Parcel};
use super::report::{BorderError, FactionMap, Scenery};
use crate::behaviour::ruleset::Ruleset;
use crate::space::map::{Map, Medium};
use crate::space::nav::{Nav, ProfileId};
use crate::state::hazard::{Fires, Prop, Props, StaleCells, Wards};
use crate::tick::Sim;
use crate::tick::answer::path_between;

/// A copy of what a zone knows of the ground, for one kind of body, that can be told of more.
pub struct Chart {
    map: Map,
    nav: Nav,
    profile: ProfileId,
    medium: Medium,
    props: Props,
    wards: Wards,
    fires: Fires,
    rules: Arc<Ruleset>,
}

#[doc(hidden)]
impl Sim {
    /// Those whose obstacles the paths among some answers may have missed.
    pub fn plots_on(&self, answers: &[Answer]) -> BTreeSet<Plot> {
        let Some(zone) = &self.state.world.zone else { return BTreeSet::new() };
        let paths = answers.iter().filter_map(|answer| match answer {
            Answer::Path { points, .. } => points.as_ref(),
            _ => None,
        });
        let lines = paths.flat_map(|path| path.windows(2)).map(|leg| [leg[0].xy, leg[1].xy]);
        self.plots_under(zone, lines)
    }

    /// For [`Chart::learn`] in another zone. `None` if it has none there.
    pub fn obstacles(&self, plot: Cell) -> Option<Vec<u8>> {
        let scenery = Some(self.obstacles_in(plot)).filter(|all| !all.is_empty())?;
        Some(Parcel::seal(Contents::Obstacles(plot, Some(scenery)), [], &self.rules, self.tick()))
    }

    pub fn chart(&self, archetype: &Option<String>) -> Chart {
        let (world, (hull, profile)) = (&self.state.world, self.body_of(archetype));
        let (nav, profile) = self.nav_for(profile);
        Chart {
            map: world.map.clone(),
            nav,
            profile,
            medium: hull.medium,
            props: world.props.clone(),
            wards: world.wards.clone(),
            fires: world.fires.clone(),
            rules: self.rules.clone(),
        }
    }
}

impl Chart {
    /// Takes in what [`Sim::obstacles`] gave.
    pub fn learn(&mut self, told: &[Vec<u8>]) -> Result<(), BorderError> {
        let (map, mut stale) = (&mut self.map, StaleCells::default());
        for bytes in told {
            let Ok(Parcel { contents: Contents::Obstacles(_, Some(scenery)), factions, .. }) =
                rmp_serde::from_slice(bytes)
            else {
                return Err(BorderError::Garbled);
            };
            let (Scenery { props, wards, fires, .. }, factions) =
                (scenery, FactionMap::new(&factions, &self.rules.factions));
            for (id, prop) in props {
                let faction = prop.faction.and_then(|faction| factions.get(faction));
                self.props.put(map, id, Prop { faction, ..prop });
            }
            wards.into_iter().for_each(|(id, ward)| self.wards.put(map, &mut stale, id, ward));
            fires.into_iter().for_each(|(key, fire)| self.fires.put_as(map, &mut stale, key, fire));
        }
        self.props.paint(map);
        while let Some(mut canvas) = stale.pop() {
            self.fires.paint(map, &mut canvas);
            self.wards.paint(map, &mut canvas);
        }
        let changes = map.commit();
        self.nav.update(map, &changes);
        Ok(())
    }

    /// As a `path` query for its kind of body.
    pub fn path(&self, ends: [Position; 2]) -> Answer {
        path_between(&self.map, &self.nav, self.profile, self.medium, ends)
    }
}
