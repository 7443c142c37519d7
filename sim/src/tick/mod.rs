//! A running world, and its tick.

mod agenda;
mod answer;
mod apply;
mod avatars;
mod census;
mod checkpoint;
mod controls;
mod crossings;
mod effects;
mod encounter;
mod frame;
mod hash;
mod index;
mod labels;
pub(crate) mod overview;
mod patch;
mod phases;
mod query;
mod reload;
mod report;
pub(crate) mod search;
mod spawn;
pub(crate) mod survey;
mod triggers;
mod why;
mod zone;

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, OnceLock};

use throng_protocol::command::{Patch, Reload};
use throng_protocol::{EntityId, Event, Tick};

pub use apply::{Outcome, Refusal};
pub use checkpoint::{Checkpoint, CheckpointBuffers, IMAGE_FORMAT, ImageError, RULES_VERSION};
pub use hash::Difference;
pub use query::{
    ActiveStatus, EnemyState, FailedAction, Inspection, LinkState, PathStats, SightCone,
    TargetMemory,
};
pub use report::TickReport;
pub use why::{Explanation, SightCheck};
pub use zone::{BorderError, BorderMessage, Chart, Plot, Whereabouts, ZoneStats};

use self::census::Census;
use self::labels::Labels;
use crate::base::random::Dice;
use crate::behaviour::action::Registry;
use crate::behaviour::actor::ActorQuery;
use crate::behaviour::ruleset::Ruleset;
use crate::load::world_file::Settings;
use crate::physics::combat::{Attack, Combat};

use crate::physics::spawning::{Newborn, Territories};
use crate::rules::faction::FactionSet;
use crate::space::nav::{Nav, PathRequester, ProfileId, RepathNotice};
use crate::state::enemy::Enemies;
use crate::state::spatial::{Grid, Lod, RowOrder};
use crate::state::world::{DeferredEffect, WorldState, Zone};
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
    source: World,
    patches: u64,
    settings: Arc<Settings>,
    registry: Arc<Registry>,
    rules: Arc<Ruleset>,
    state: SimState,
    scratch: Scratch,
    report: TickReport,
}

/// All that changes.
struct SimState {
    world: WorldState,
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
    /// The enemies that have yet to be given room.
    newborn: Vec<Newborn>,
    /// Those of the tick that is running, or of the commands that wait for it.
    events: Vec<Event>,
    /// Where the rules came from, unless they are still the world's own.
    reloaded: Option<Arc<Reload>>,
    /// Where all else came from, likewise.
    patched: Option<Arc<Patch>>,
}

/// Buffers that mean nothing between ticks, and are kept so that a steady tick allocates nothing.
#[derive(Default)]
struct Scratch {
    /// One of each for each block of rows.
    outboxes: Vec<Vec<DeferredEffect>>,
    asking: Vec<Vec<PathRequester>>,
    thinking: Vec<Vec<u16>>,
    /// Each effect's author, that one's row, and its place in that block's outbox.
    agenda: Vec<(EntityId, u32, u32)>,
    requesters: Vec<PathRequester>,

    notices: Vec<RepathNotice>,
    attacks: Vec<(EntityId, Attack)>,
    decayed: Vec<EntityId>,
    died: Vec<EntityId>,
    /// A grid with nobody in it.
    vacant: Option<Grid>,
    labels: Mutex<Labels>,
    census: OnceLock<Census>,
    /// Navigation for the bodies that queries ask about and no enemy has.
    guests: Mutex<Option<Nav>>,
    /// How many have been drawn with no seed.
    random_points: AtomicU64,
    /// In a zone: those who step, with the ghosts that are left out while the others think and move.
    with_ghosts: Vec<Vec<u16>>,
    /// By row, and then its own rows that a neighbour may need to be told of.
    is_ghost: Vec<bool>,
    near_border: Vec<usize>,
}

impl Sim {
    /// The world before its first tick, with all that its file spawns.
    pub fn new(world: &World) -> Sim {
        Sim::start(world, None)
    }

    fn start(world: &World, zone: Option<Zone>) -> Sim {
        let mut sim = Sim {
            source: world.clone(),
            patches: 0,
            settings: Arc::new(world.settings.clone()),
            registry: world.registry.clone(),
            rules: world.rules.clone(),
            state: SimState::empty(world, &world.rules),
            scratch: Scratch::default(),
            report: TickReport::default(),
        };
        sim.state.world.zone = zone.map(Box::new);
        sim.placing(|sim| world.setup.iter().for_each(|entry| sim.set_up(&entry.setup)));
        sim.raise_directors();
        sim.restock();
        sim.state.world.paint_hazards(u64::MAX);
        sim.settle_map();
        sim.state.order.tidy(&mut sim.state.enemies, sim.state.world.tiling);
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
        self.scratch.census.take();
        self.move_ghosts();
        phase!(self, "hazards", self.spread_hazards());
        phase!(self, "players", self.move_avatars());
        phase!(self, "population", self.restock());
        phase!(self, "index", self.index());
        self.leave_out_the_far();
        phase!(self, "separate", self.separate());
        self.leave_out_ghosts();
        phase!(self, "sense", self.sense());
        probe(self);
        phase!(self, "decide", self.decide());

        phase!(self, "advance", self.advance());
        phase!(self, "plan", self.plan());
        self.swap_ghosts();
        phase!(self, "combat", self.resolve());
        self.hand_over();
        self.fold_when_due();
        self.report.end(&mut self.state.events);
        self.state.world.tick = self.tick() + 1;
        &self.report
    }

    /// The tick that runs next.
    pub fn tick(&self) -> Tick {
        self.state.world.tick
    }

    /// How many enemies there are, corpses included.
    pub fn enemy_count(&self) -> usize {
        let ghosts = self.state.world.zone.as_ref().map_or(0, |zone| zone.ghost_rows);
        self.state.enemies.count() - self.state.world.roster.bodiless.len() - ghosts
    }
}

impl SimState {
    /// A world's map, with nothing on it.
    fn empty(loaded: &World, rules: &Ruleset) -> SimState {
        let Settings { nav, rate, player, seed, host_combat, .. } = &loaded.settings_under(rules);
        let mut world =
            WorldState::new(loaded.map.working_copy(), Nav::new(*nav), *rate, player.clone());
        (world.seed, world.catalog, world.host_decides) =
            (*seed, rules.catalog.clone(), *host_combat);
        SimState {
            lod: Lod::new(world.tiling),
            world,
            enemies: Enemies::default(),
            territories: Territories::default(),
            order: RowOrder::default(),
            dice: Dice::new(*seed, 0),
            profiles: vec![None; rules.stats.len()],
            factions: FactionSet::default(),
            walled_in: false,
            newborn: Vec::new(),
            events: Vec::new(),
            reloaded: None,
            patched: None,
        }
    }

    fn actors<'a>(&'a mut self, rules: &'a Ruleset) -> ActorQuery<'a> {
        let Enemies { columns, row_index, .. } = &mut self.enemies;
        ActorQuery {
            columns,
            world: &self.world,
            row_index,
            stats: &rules.stats,
            factions: &rules.factions,
        }
    }

    fn combat<'a>(&'a mut self, rules: &'a Ruleset, settings: &Settings) -> Combat<'a> {
        let Enemies { columns, row_index, .. } = &mut self.enemies;
        Combat {
            world: &mut self.world,
            columns,
            row_index,
            rules,
            events: &mut self.events,
            host_decides: settings.host_combat,
        }
    }
}
