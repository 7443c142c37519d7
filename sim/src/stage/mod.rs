//! All of a world that is not an enemy, the view of it that enemies share while they think, and
//! the effects by which they change it.

mod claim;
mod directory;
mod effect;
mod work;

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec2;
use throng_protocol::{EntityId, Event, EventKind, NameId, Tick};

pub(crate) use claim::{Claim, Claims};
pub(crate) use directory::Directory;
pub(crate) use effect::{Blow, Deed, Effect, Stimulus};

use crate::crowd::{Grid, Muster, Tiling};
use crate::digest::Digest;
use crate::enemy::{Body, Creature, Roster, Traits};
use crate::faction::Factions;
use crate::hazard::{Fires, Projectile, Props, StaleCells, Wards};
use crate::map::Map;
use crate::nav::Nav;
use crate::pilot::{PilotIndex, Pilots, PlayerRules};
use crate::time::Rate;

pub(crate) struct Stage {
    /// The tick that is running, or that runs next.
    pub tick: Tick,
    pub rate: Rate,
    pub player: PlayerRules,
    pub map: Map,
    pub nav: Nav,
    pub directory: Directory,
    pub pilots: Pilots,
    pub fires: Fires,
    pub props: Props,
    pub wards: Wards,
    /// Where the map does not yet show its fires and wards as they are.
    pub stale_cells: StaleCells,
    /// In id order.
    pub projectiles: Vec<(EntityId, Projectile)>,
    /// Those that reach enemies at the start of the next tick.
    pub stimuli: Vec<Stimulus>,
    pub claims: Claims,
    /// When each pack that has lately given up did so.
    pub recalls: BTreeMap<EntityId, Tick>,
    /// The declared facts that were set for all enemies.
    pub facts: BTreeMap<NameId, f32>,

    // Built afresh from the above in each tick.
    pub tiling: Tiling,
    pub grid: Grid,
    /// The furthest that an enemy walks in a tick.
    pub longest_stride: f32,
    pub muster: Muster,
    pub pilot_index: PilotIndex,
    pub work: Arc<work::Work>,
}

impl Stage {
    pub fn new(map: Map, nav: Nav, rate: Rate, player: PlayerRules) -> Stage {
        let tiling = Tiling::new(map.bounds().min, map.size());
        Stage {
            tick: Tick(0),
            rate,
            player,
            map,
            nav,
            directory: Directory::default(),
            pilots: Pilots::default(),
            fires: Fires::default(),
            props: Props::default(),
            wards: Wards::default(),
            stale_cells: StaleCells::default(),
            projectiles: Vec::new(),
            stimuli: Vec::new(),
            claims: Claims::default(),
            recalls: BTreeMap::new(),
            facts: BTreeMap::new(),
            tiling,
            grid: Grid::new(tiling),
            longest_stride: 0.0,
            muster: Muster::new(tiling),
            pilot_index: PilotIndex::new(tiling),
            work: Arc::default(),
        }
    }

    /// A copy of all but what the next tick builds afresh.
    pub fn without_indices(&self) -> Stage {
        Stage {
            player: self.player.clone(),
            map: self.map.clone(),
            nav: self.nav.clone(),
            directory: self.directory.clone(),
            pilots: self.pilots.clone(),
            fires: self.fires.clone(),
            props: self.props.clone(),
            wards: self.wards.clone(),
            stale_cells: self.stale_cells.clone(),
            projectiles: self.projectiles.clone(),
            stimuli: self.stimuli.clone(),
            claims: self.claims.clone(),
            recalls: self.recalls.clone(),
            facts: self.facts.clone(),
            grid: Grid::new(self.tiling),
            muster: Muster::new(self.tiling),
            pilot_index: PilotIndex::new(self.tiling),
            work: Arc::default(),
            ..*self
        }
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

    pub fn event(&self, who: EntityId, at: Vec2, kind: EventKind) -> Event {
        let mut event = Event::new(self.tick, who, at, kind);
        event.name = self.directory.name(who).cloned();
        event
    }

    pub fn digest(&self, digest: &mut Digest) {
        // Every field is named, so that a new one cannot be left out by accident.
        let Stage {
            tick,
            map,
            nav,
            directory,
            pilots,
            fires,
            props,
            wards,
            stale_cells,
            projectiles,
            stimuli,
            claims,
            recalls,
            facts,
            rate: _,
            player: _,
            tiling: _,
            grid: _,
            longest_stride: _,
            muster: _,
            pilot_index: _,
            work: _,
        } = self;
        digest.put(&(tick, directory, pilots, fires, props, wards, stale_cells));
        digest.put(&(projectiles, stimuli, claims, recalls, facts));
        map.hash_into(digest);
        nav.hash_into(digest);
    }
}

/// What any enemy may read, while each writes only itself.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub stage: &'a Stage,
    pub bodies: &'a [Body],
    pub roster: &'a Roster,
    pub traits: &'a [Traits],
    pub factions: &'a Factions,
}

impl<'a> Scene<'a> {
    #[inline]
    pub fn traits_of(&self, body: &Body) -> &'a Traits {
        &self.traits[body.archetype.index()]
    }

    #[inline]
    pub fn enemy(&self, row: usize) -> Creature {
        self.bodies[row].as_creature(self.traits_of(&self.bodies[row]))
    }

    /// The creature with this id, where it truly is.
    pub fn creature(&self, id: EntityId) -> Option<Creature> {
        match self.stage.pilots.get(id) {
            Some(pilot) => Some(pilot.as_creature(&self.stage.map, self.stage.player.gait.radius)),
            None => self.roster.row(id).map(|row| self.enemy(row)),
        }
    }

    /// Visits the living creatures whose centres are within `radius`, and perhaps a few more, in
    /// no order.
    pub fn for_each_creature(&self, centre: Vec2, radius: f32, mut visit: impl FnMut(Creature)) {
        // The grid is from the start of the tick, and enemies have walked and been pushed since.
        let stride = self.stage.longest_stride + self.stage.grid.widest;
        let mut living = |creature: Creature| {
            if creature.alive {
                visit(creature);
            }
        };
        self.stage.grid.for_each(centre, radius + stride, |row, _| living(self.enemy(row)));
        let pilots = self.stage.pilot_index.within(centre, radius);
        pilots.filter_map(|pilot| self.creature(pilot.id)).for_each(living);
    }
}
