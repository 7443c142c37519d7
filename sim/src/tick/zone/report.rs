//! What one zone tells another after a tick. Reports are journalled, so this is a stored format: a
//! [`Report`] is postcard and can never change, and its [`Surroundings`] are named MessagePack.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use throng_protocol::internal::Dash;
use throng_protocol::{Cell, EntityId, Tick};

use crate::base::time::Ticks;
use crate::rules::faction::{Faction, Factions};
use crate::rules::key::Key;
use crate::state::enemy::{Intent, Scales};
use crate::state::hazard::{BurningCell, Fire, Prop, Ward};
use crate::state::world::Stimulus;

pub(super) const FORMAT: u32 = 1;

/// Why a zone cannot take in a report.
#[derive(Debug, thiserror::Error)]
pub enum BorderError {
    /// Its bytes are no report.
    #[error("a neighbour's report cannot be decoded")]
    Garbled,
    /// It is not from another zone of this world.
    #[error("a report is from a zone, or in a format, that this world lacks")]
    Foreign,
    /// One of the two has gone back in time.
    #[error(
        "zone {0} and this one disagree on what has passed between them; restore all zones from backups of one stop"
    )]
    Rewound(u32),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Report {
    pub format: u32,
    pub from: u32,
    /// The tick that runs next there.
    pub tick: Tick,
    /// How many of the reader's parcels it has taken in.
    pub received: u64,
    /// How many of its own came before these.
    pub parcels_before: u64,
    pub parcels: Vec<Vec<u8>>,
    /// Its factions, by number.
    pub factions: Vec<String>,
    /// An archetype and the path of a state.
    pub looks: Vec<[String; 2]>,
    pub enemies: Vec<EnemyGhost>,
    pub avatars: Vec<AvatarGhost>,
    pub surroundings: Vec<u8>,
}

/// The bulk of a report, so it is in whole numbers that take few bytes.
#[derive(Serialize, Deserialize)]
pub(super) struct EnemyGhost {
    pub id: EntityId,
    pub look: u16,
    pub faction: Faction,
    /// In centimetres, and in centimetres a second.
    pub at: [i32; 3],
    pub velocity: [i16; 2],
    pub speed: u16,
    /// In 127ths: its facing, and the sine of its pitch.
    pub heading: [i8; 3],
    pub health: f32,
    pub intent: Intent,
    pub target: Option<EntityId>,
    pub summoner: Option<EntityId>,
    pub is_ordered: bool,
    /// `None` unless a status has changed them.
    pub scales: Option<Scales>,
}

/// It is exact, since its own client predicts from it.
#[derive(Serialize, Deserialize)]
pub(super) struct AvatarGhost {
    pub id: EntityId,
    pub faction: Faction,
    pub at: Vec3,
    pub velocity: Vec3,
    pub rising: f32,
    pub facing_deg: f32,
    pub speed: f32,
    pub crouching: bool,
    /// What it has, and had.
    pub health: Option<[f32; 2]>,
    pub scales: Scales,
    pub stunned_for: Ticks,
    pub class: Option<Key>,
    /// Of a player: its last input, and its dash.
    pub controls: Option<(u64, Dash)>,
    /// Whether a client may be looking from there.
    pub is_viewer: bool,
}

/// All that is few.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Surroundings {
    pub names: Vec<(EntityId, String)>,
    /// Each with its stacks.
    pub statuses: Vec<(EntityId, Key, u8)>,
    /// Each with its slot, its place and its velocity.
    pub shots: Vec<(EntityId, String, Vec3, Vec3)>,
    pub stimuli: Vec<Stimulus>,
    /// It changes seldom, and is not in every report.
    pub scenery: Option<Scenery>,
    /// Whether the report only shows one thing for a moment, and is no part of the exchange.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_portrait: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Scenery {
    pub props: Vec<(EntityId, Prop)>,
    pub wards: Vec<(EntityId, Ward)>,
    pub fires: Vec<(u64, Fire)>,
    pub embers: Vec<(Cell, BurningCell)>,
}

impl Scenery {
    /// Its props and wards.
    pub fn things(&self) -> impl Iterator<Item = EntityId> {
        self.props.iter().map(|one| one.0).chain(self.wards.iter().map(|one| one.0))
    }

    pub fn fire_keys(&self) -> impl Iterator<Item = u64> {
        self.fires.iter().map(|one| one.0)
    }

    pub fn is_empty(&self) -> bool {
        self.things().next().is_none() && self.fires.is_empty() && self.embers.is_empty()
    }
}

/// Our number for each of another zone's factions, if we have it.
pub(super) struct FactionMap(Vec<Option<Faction>>);

impl FactionMap {
    pub fn new(theirs: &[String], ours: &Factions) -> FactionMap {
        FactionMap(theirs.iter().map(|name| ours.find(name).ok()).collect())
    }

    pub fn get(&self, theirs: Faction) -> Option<Faction> {
        *self.0.get(theirs.index())?
    }
}
