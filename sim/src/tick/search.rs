//! Finds creatures by any text that the viewer shows of them.

use std::collections::BTreeMap;

use glam::Vec2;
use serde::Serialize;
use throng_protocol::{EntityId, Name, Position, Who};

use super::Sim;
use crate::rules::machine::StateId;
use crate::state::enemy::Life;

const MAX_MATCHES: usize = 12;

/// What the text of a [`Match`] is. Among equally good matches, they are listed in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum MatchField {
    Id,
    Name,
    Archetype,
    State,
}

/// One creature, or the nearest of all that have an archetype or a state.
#[derive(Clone, Debug, Serialize)]
pub struct Match {
    by: MatchField,
    label: String,
    count: u32,
    who: EntityId,
    /// `None` for a player or a target.
    archetype: Option<Name>,
    at: Position,
}

/// The enemies that share an archetype or a state.
#[derive(Clone, Copy, Default)]
struct Group {
    count: u32,
    /// With its distance, squared.
    nearest: Option<(f32, EntityId)>,
}

impl Group {
    fn join(&mut self, other: Group) {
        self.count += other.count;
        let both = self.nearest.into_iter().chain(other.nearest);
        self.nearest = both.min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    }
}

impl Sim {
    /// The best matches first. Case, outer spaces and a `#` before an id do not matter.
    #[doc(hidden)]
    pub fn search(&self, text: &str, near: Vec2) -> Vec<Match> {
        let text = text.trim();
        let wanted = text.to_lowercase();
        let rank = |label: &str| {
            let plain = label.to_lowercase();
            let start = plain.find(&wanted)?;
            let leaf = plain.rsplit('/').next().unwrap_or_default();
            Some((label != text, leaf != wanted, start > 0))
        };
        let id = Who::from(text.strip_prefix('#').unwrap_or(text));
        let id = self.id_of(&id).filter(|_| matches!(id, Who::Id(_)));
        let id = id.and_then(|who| self.one_match(MatchField::Id, &format!("#{who}"), 1, who));

        let directory = &self.state.world.directory;
        let named = directory.names().filter_map(|name| {
            let place = rank(name)?;
            Some((place, MatchField::Name, name, 1, directory.id(name)?))
        });
        let groups = self.groups(near).into_iter().filter_map(|((by, label), group)| {
            Some((rank(label)?, by, label, group.count, group.nearest?.1))
        });
        let mut found = Vec::from_iter(named.chain(groups));
        found.sort_unstable();
        let found = found
            .into_iter()
            .filter_map(|(_, by, label, count, who)| self.one_match(by, label, count, who));
        id.into_iter().chain(found).take(MAX_MATCHES).collect()
    }

    /// The living by archetype, and all by state.
    fn groups(&self, near: Vec2) -> BTreeMap<(MatchField, &str), Group> {
        let (enemies, rules) = (&self.state.enemies, &*self.rules);
        let blank =
            rules.brains.iter().map(|brain| vec![Group::default(); brain.machine.states.len()]);
        let mut by_state = Vec::from_iter(blank);
        for (body, mind) in enemies.columns.bodies.iter().zip(&enemies.columns.minds) {
            if body.life != Life::Gone {
                let one =
                    Group { count: 1, nearest: Some((body.at.distance_squared(near), body.id)) };
                by_state[body.archetype.index()][mind.state.index()].join(one);
            }
        }
        let mut groups = BTreeMap::<_, Group>::new();
        for ((stats, brain), own) in rules.stats.iter().zip(&rules.brains).zip(by_state) {
            for (index, (state, group)) in brain.machine.states.iter().zip(own).enumerate() {
                groups
                    .entry((MatchField::State, &**rules.names.get(state.path)))
                    .or_default()
                    .join(group);
                if index != StateId::DEAD.index() {
                    let archetype = &**rules.names.get(stats.name);
                    groups.entry((MatchField::Archetype, archetype)).or_default().join(group);
                }
            }
        }
        groups
    }

    /// `None` for what is no creature, such as a prop.
    fn one_match(&self, by: MatchField, label: &str, count: u32, who: EntityId) -> Option<Match> {
        let (archetype, at) = match self.state_of(&who.into()) {
            Some(enemy) => (Some(enemy.archetype), enemy.at),
            None => {
                let (at, map) = (self.state.world.avatars.get(who)?.at, self.map());
                (None, Position { xy: at.truncate(), z: map.has_height().then_some(at.z) })
            }
        };
        Some(Match { by, label: label.into(), count, who, archetype, at })
    }
}
