//! All of a world that is not an enemy, the view of it that enemies share while they think, and
//! the effects by which they change it.

mod agenda;
mod components;
mod crossing;
mod directory;
mod effect;
mod encounter;
mod groups;
mod register;
mod reservation;
mod roster;
mod statuses;
mod view;
mod work;
mod zone;

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use throng_protocol::{EntityId, Event, EventKind, NameId, Tick};

pub(crate) use agenda::Firing;
pub(crate) use components::{Components, Resident};
pub(crate) use crossing::Crossing;
pub(crate) use directory::Directory;
pub(crate) use effect::{Blow, DeferredEffect, Effect, Launch, Stimulus};
pub(crate) use encounter::Encounter;
pub use groups::Member;
pub(crate) use groups::{Asker, Nature};
pub(crate) use register::{Absence, Marks, Register};
pub(crate) use reservation::{Reservation, Reservations};
pub(crate) use roster::Roster;
pub(crate) use statuses::{Borne, Statuses};
pub(crate) use view::WorldView;
pub(crate) use zone::{
    Act as ZoneAct, Channel, Culprit, Departure, Ghost, Interest, Subscription, Zone,
};

use crate::base::hash::StateHasher;
use crate::base::pages::release_free_memory;
use crate::base::time::TickRate;
use crate::rules::archetype::ArchetypeStats;
use crate::rules::encounter::Catalog;
use crate::space::map::Map;
use crate::space::nav::Nav;
use crate::state::avatar::{AvatarIndex, Avatars, PlayerRules};
use crate::state::enemy::Body;
use crate::state::hazard::{Fires, Props, StaleCells, Wards};
use crate::state::spatial::{FactionGrid, Grid, Tiling};

pub(crate) struct WorldState {
    /// The tick that is running, or that runs next.
    pub tick: Tick,
    pub rate: TickRate,
    pub seed: u64,
    pub player: PlayerRules,
    pub catalog: Arc<Catalog>,
    pub map: Map,
    pub nav: Nav,
    pub directory: Directory,
    pub avatars: Avatars,
    pub fires: Fires,
    pub props: Props,
    pub wards: Wards,
    /// Where the map does not yet show its fires and wards as they are.
    pub stale_cells: StaleCells,
    pub components: Components,
    /// Those that reach enemies at the start of the next tick.
    pub stimuli: Vec<Stimulus>,
    pub reservations: Reservations,

    /// When each pack that has lately given up did so.
    pub recalls: BTreeMap<EntityId, Tick>,
    /// The declared facts that were set for all enemies.
    pub facts: BTreeMap<NameId, f32>,
    pub encounter: Encounter,
    pub roster: Roster,
    pub register: Register,
    /// Whether harm is left to the host.
    pub host_decides: bool,
    /// `None` in a world that is whole.
    pub zone: Option<Box<Zone>>,

    // Built afresh from the above in each tick.
    pub tiling: Tiling,
    pub grid: Grid,
    /// The furthest that an enemy walks in a tick.
    pub longest_stride: f32,
    /// The same in one step of motion, but enough for pushes to work and crowds to flow alike at any rate.
    pub longest_step: f32,
    /// Whether any enemy is on a link.
    pub has_crossings: bool,
    pub faction_grid: FactionGrid,
    pub avatar_index: AvatarIndex,
    pub work: Arc<work::Work>,
}

impl WorldState {
    pub fn new(map: Map, nav: Nav, rate: TickRate, player: PlayerRules) -> WorldState {
        let at_hand = Some(map.at_hand()).filter(|&part| part != map.bounds());
        let tiling =
            Tiling::new(map.at_hand().min, at_hand.map_or(map.size(), |part| part.max - part.min));
        WorldState {
            tick: Tick(0),
            rate,
            player,
            map,
            nav,
            directory: Directory::default(),
            avatars: Avatars::default(),
            fires: Fires::default(),
            props: Props::default(),
            wards: Wards::default(),
            stale_cells: StaleCells::default(),
            components: Components::default(),
            stimuli: Vec::new(),
            reservations: Reservations::default(),

            recalls: BTreeMap::new(),
            facts: BTreeMap::new(),
            seed: 0,
            catalog: Arc::default(),
            encounter: Encounter::default(),
            roster: Roster::default(),
            register: Register::default(),
            host_decides: false,
            zone: None,
            tiling,
            grid: Grid::new(tiling),
            longest_stride: 0.0,
            longest_step: 0.0,
            has_crossings: false,
            faction_grid: FactionGrid::new(tiling),
            avatar_index: AvatarIndex::new(tiling),
            work: Arc::default(),
        }
    }

    /// A copy of all but what the next tick builds afresh.
    pub fn without_indices(&self) -> WorldState {
        WorldState {
            player: self.player.clone(),
            map: self.map.clone(),
            nav: self.nav.clone(),
            directory: self.directory.clone(),
            avatars: self.avatars.clone(),
            fires: self.fires.clone(),
            props: self.props.clone(),
            wards: self.wards.clone(),
            stale_cells: self.stale_cells.clone(),
            components: self.components.clone(),
            stimuli: self.stimuli.clone(),
            reservations: self.reservations.clone(),

            recalls: self.recalls.clone(),
            facts: self.facts.clone(),
            catalog: self.catalog.clone(),
            encounter: self.encounter.clone(),
            roster: self.roster.clone(),
            register: self.register.clone(),
            zone: self.zone.clone(),
            grid: Grid::new(self.tiling),
            faction_grid: FactionGrid::new(self.tiling),
            avatar_index: AvatarIndex::new(self.tiling),
            work: Arc::default(),
            ..*self
        }
    }

    /// Puts those who step in this tick in the grid, where they now stand.
    pub fn rebuild_grid(&mut self, bodies: &[Body], stats: &[ArchetypeStats]) {
        let avatars = self
            .avatar_index
            .all()
            .iter()
            .zip(self.avatars.iter().map(|avatar| avatar.is_player()));
        self.grid.rebuild(bodies, stats, avatars);
    }

    /// Shows fires and wards on the map, until that has taken this much work.
    pub fn paint_hazards(&mut self, mut budget: u64) {
        /// To change a cell is about this many times the work of one stroke.
        const CELL: u64 = 32;
        while budget > 0
            && let Some(mut canvas) = self.stale_cells.pop()
        {
            self.fires.paint(&mut self.map, &mut canvas);
            self.wards.paint(&mut self.map, &mut canvas);
            budget = budget.saturating_sub(canvas.strokes + CELL * canvas.patch.count());
        }
    }

    /// Folds all that is far from a zone, after work that has looked at the whole map.
    pub fn fold_all(&mut self) {
        if self.map.grid_at_hand().is_some() {
            for _ in 0..2 {
                self.map.fold_idle();
                self.nav.fold_idle();
            }
            release_free_memory();
        }
    }

    /// Whether an entity is only a copy of another zone's.
    #[inline]
    pub fn is_ghost(&self, id: EntityId) -> bool {
        self.zone.as_ref().is_some_and(|zone| zone.ghosts.contains_key(&id))
    }

    /// Leaves an act to the owner of its object, if that is another zone, and says whether it is.
    #[inline]
    pub fn leaves_to_owner(&mut self, id: EntityId, act: impl FnOnce() -> ZoneAct) -> bool {
        let zone = self.zone.as_mut().filter(|zone| zone.address_of(id).is_some());
        zone.map(|zone| zone.acts.push((id, act()))).is_some()
    }

    pub fn event(&self, who: EntityId, at: Vec3, kind: EventKind) -> Event {
        let mut event = Event::new(self.tick, who, at.truncate(), kind);
        event.z = self.map.has_height().then_some(at.z);
        event.name = self.directory.name(who).cloned();
        event.about = self.register.data_of(who).map(Arc::new);
        event
    }

    pub fn digest(&self, digest: &mut StateHasher) {
        // Every field is named, so that a new one cannot be left out by accident.
        let WorldState {
            tick,
            map,
            nav,
            directory,
            avatars,
            fires,
            props,
            wards,
            stale_cells,
            components,
            stimuli,
            reservations,
            recalls,
            facts,
            encounter,
            register,
            zone,
            host_decides: _,
            seed: _,
            catalog: _,
            roster: _,
            rate: _,
            player: _,
            tiling: _,
            grid: _,
            longest_stride: _,
            longest_step: _,
            has_crossings: _,
            faction_grid: _,
            avatar_index: _,
            work: _,
        } = self;
        digest.put(&(tick, directory, avatars, fires, props, wards, stale_cells));
        digest.put(&(components, stimuli, reservations, recalls, facts, encounter, register));
        zone.iter().for_each(|zone| digest.put(zone));
        map.hash_into(digest);
        nav.hash_into(digest);
    }
}
