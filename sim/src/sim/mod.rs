//! A running world, and its tick.

mod apply;
mod checkpoint;
mod deeds;
mod frame;
mod hash;
mod index;
mod phases;
mod pilots;
mod query;
mod reload;
mod report;
pub(crate) mod search;
mod spawn;
pub(crate) mod survey;
mod why;

use std::sync::Arc;

use throng_protocol::command::Reload;
use throng_protocol::{EntityId, Event, Tick};

pub use apply::{Outcome, Refusal};
pub use checkpoint::{BadImage, Checkpoint, IMAGE_FORMAT, RULES_VERSION, Spare};
pub use hash::Difference;
pub use query::{EnemyState, Inspection, PathStats, Recollection, SightCone};
pub use report::TickReport;
pub use why::{Explanation, Look};

use crate::action::Registry;
use crate::actor::Troupe;
use crate::combat::{Attack, Battle};
use crate::config::Settings;
use crate::crowd::{Grid, Lod, RowOrder};
use crate::enemy::Enemies;
use crate::faction::FactionSet;
use crate::motion::Presses;
use crate::nav::{Asker, Nav, Notice, ProfileId};
use crate::population::Territories;
use crate::random::Dice;
use crate::rules::Rules;
use crate::stage::{Deed, Stage};
use crate::world::World;

/// Runs one phase of the tick in a span of its own, and times it. No result depends on the time.
macro_rules! phase {
    ($sim:ident, $name:literal, $work:expr) => {{
        let started = std::time::Instant::now();
        tracing::info_span!($name).in_scope(|| $work);
        $sim.report.time($name, started.elapsed());
    }};
}

/// A world in motion.
///
/// The same world, seed and commands give the same [`hash`](Sim::hash) on any number of threads.
pub struct Sim {
    settings: Arc<Settings>,
    registry: Arc<Registry>,
    rules: Arc<Rules>,
    state: State,
    scratch: Scratch,
    report: TickReport,
}

/// All that changes.
struct State {
    stage: Stage,
    enemies: Enemies,
    territories: Territories,
    order: RowOrder,
    lod: Lod,
    /// For what belongs to no one entity, such as where the next is scattered.
    dice: Dice,
    /// For each archetype, once one has spawned.
    profiles: Vec<Option<ProfileId>>,
    /// Those that any enemy has belonged to.
    factions: FactionSet,
    /// Whether a cell has closed, or a body changed, since all were last freed from walls.
    walled_in: bool,
    /// Those of the tick that is running, or of the commands that wait for it.
    events: Vec<Event>,
    /// Where the rules came from, unless they are still the world's own.
    reloaded: Option<Arc<Reload>>,
}

/// Buffers that mean nothing between ticks, and are kept so that a steady tick allocates nothing.
#[derive(Default)]
struct Scratch {
    /// One of each for each block of rows.
    outboxes: Vec<Vec<Deed>>,
    asking: Vec<Vec<Asker>>,
    /// Each deed's author, outbox and place in it.
    agenda: Vec<(EntityId, u32, u32)>,
    askers: Vec<Asker>,
    presses: Presses,
    notices: Vec<Notice>,
    attacks: Vec<(EntityId, Attack)>,
    decayed: Vec<EntityId>,
    /// A grid with nobody in it.
    vacant: Option<Grid>,
}

impl Sim {
    /// The world before its first tick, with all that its file spawns.
    pub fn new(world: &World) -> Sim {
        let mut sim = Sim {
            settings: Arc::new(world.settings.clone()),
            registry: world.registry.clone(),
            rules: world.rules.clone(),
            state: State::empty(world, &world.rules),
            scratch: Scratch::default(),
            report: TickReport::default(),
        };
        world.setup.iter().for_each(|entry| sim.set_up(&entry.setup));
        sim.restock();
        sim.state.stage.paint_hazards(u64::MAX);
        sim.settle_map();
        sim.state.order.tidy(&mut sim.state.enemies, sim.state.stage.tiling);
        sim
    }

    /// Runs one tick, on the current rayon pool.
    pub fn step(&mut self) -> &TickReport {
        self.step_with(|_| {})
    }

    /// `probe` sees the world just as its enemies are about to decide.
    fn step_with(&mut self, probe: impl FnOnce(&Sim)) -> &TickReport {
        let _tick = tracing::info_span!("tick", tick = self.tick().0).entered();
        self.report.begin(self.tick());
        phase!(self, "hazards", self.spread_hazards());
        phase!(self, "players", self.move_pilots());
        phase!(self, "population", self.restock());
        phase!(self, "index", self.index());
        phase!(self, "sense", self.sense());
        probe(self);
        phase!(self, "decide", self.decide());
        phase!(self, "separate", self.separate());
        phase!(self, "advance", self.advance());
        phase!(self, "plan", self.plan());
        phase!(self, "combat", self.resolve());
        self.report.end(&mut self.state.events);
        self.state.stage.tick = self.tick() + 1;
        &self.report
    }

    /// The tick that runs next.
    pub fn tick(&self) -> Tick {
        self.state.stage.tick
    }

    /// How many enemies there are, corpses included.
    pub fn enemy_count(&self) -> usize {
        self.state.enemies.count()
    }
}

impl State {
    /// A world's map, with nothing on it.
    fn empty(world: &World, rules: &Rules) -> State {
        let Settings { nav, rate, player, seed, .. } = &world.settings;
        let stage = Stage::new((*world.map).clone(), Nav::new(*nav), *rate, player.clone());
        State {
            lod: Lod::new(stage.tiling),
            stage,
            enemies: Enemies::default(),
            territories: Territories::default(),
            order: RowOrder::default(),
            dice: Dice::new(*seed, 0),
            profiles: vec![None; rules.traits.len()],
            factions: FactionSet::default(),
            walled_in: false,
            events: Vec::new(),
            reloaded: None,
        }
    }

    fn troupe<'a>(&'a mut self, rules: &'a Rules) -> Troupe<'a> {
        let (columns, roster) = self.enemies.columns();
        Troupe {
            columns,
            stage: &self.stage,
            roster,
            traits: &rules.traits,
            factions: &rules.factions,
        }
    }

    fn battle<'a>(&'a mut self, rules: &'a Rules, settings: &Settings) -> Battle<'a> {
        let (columns, roster) = self.enemies.columns();
        Battle {
            stage: &mut self.stage,
            columns,
            roster,
            rules,
            events: &mut self.events,
            host_decides: settings.host_combat,
        }
    }
}
