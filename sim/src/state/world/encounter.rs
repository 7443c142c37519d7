//! What the world keeps for its encounters.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use throng_protocol::{EntityId, NameId};

use super::agenda::Agenda;
use super::statuses::Statuses;
use crate::rules::key::Key;
use crate::state::enemy::{Pack, Scales};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Encounter {
    pub statuses: Statuses,
    /// The greatest speed and sight that statuses have given to any enemy.
    pub peaks: Scales,
    pub agenda: Agenda,
    pub pack_counters: BTreeMap<Pack, BTreeMap<NameId, f32>>,
    /// Who is in each trigger.
    pub occupants: BTreeMap<Key, BTreeSet<EntityId>>,
    /// The triggers that go off once, and have.
    pub spent: BTreeSet<Key>,
}
