//! What must get from one zone to another exactly once. It is stored, as named MessagePack.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use throng_protocol::{Cell, EntityId, NameId, Tick};

use super::report::Scenery;
use crate::behaviour::ruleset::Ruleset;
use crate::state::avatar::Avatar;
use crate::state::hazard::{Fire, Projectile, Prop, Ward};
use crate::state::world::{Borne, Marks, Resident, ZoneAct};
use crate::tick::checkpoint::columns::EnemyColumns;
use crate::tick::patch::Placing;

#[derive(Serialize, Deserialize)]
pub(super) struct Parcel {
    /// The sender's, for the times in its contents.
    pub tick: Tick,
    /// What the sender's numbers stand for.
    pub names: BTreeMap<NameId, String>,
    pub factions: Vec<String>,
    pub contents: Contents,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Contents {
    Entity(Box<Migrant>),
    Fire(u64, Fire),
    Act(EntityId, ZoneAct),
    /// As JSON.
    Command(String),
    /// The key of a fire that was put out, with all that has spread from it.
    Douse(u64),
    /// That of whoever is behind the command that follows.
    Portrait(Vec<u8>),
    /// The plots of whose obstacles the sender wants to be told.
    Interest(Vec<Cell>),
    /// All of the sender's in a plot, or `None` if it will tell of them no more.
    Obstacles(Cell, Option<Scenery>),
}

/// An entity that is being handed over.
#[derive(Serialize, Deserialize)]
pub(super) struct Migrant {
    pub id: EntityId,
    pub name: Option<Arc<str>>,
    pub statuses: Vec<Borne>,
    pub marks: Option<Arc<Marks>>,
    pub seat: Option<Vec<u8>>,
    /// The zone of its summoner.
    pub summoned_from: Option<u32>,
    pub placing: Option<Placing>,
    pub form: Form,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Form {
    Enemy(Box<MigrantEnemy>),
    Avatar(Avatar),
    Shot(Projectile),
    Prop(Prop),
    Ward(Ward),
}

#[derive(Serialize, Deserialize)]
pub(super) struct MigrantEnemy {
    pub archetype: String,
    pub state: String,
    pub signals: Vec<String>,
    pub territory: Option<Resident>,
    /// As a snapshot has them: what every release reads, and what only the same rules do.
    pub portable: EnemyColumns,
    pub rules_version: u32,
    pub working: Vec<u8>,
}

impl Parcel {
    /// `names` are all that its contents hold.
    pub fn seal(
        contents: Contents,
        names: impl IntoIterator<Item = NameId>,
        rules: &Ruleset,
        tick: Tick,
    ) -> Vec<u8> {
        let names = names.into_iter().map(|id| (id, rules.names.get(id).to_string())).collect();
        let parcel = Parcel { tick, names, factions: rules.factions.names().to_vec(), contents };
        rmp_serde::to_vec_named(&parcel).expect("a parcel is plain data")
    }
}
