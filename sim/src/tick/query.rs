//! Questions that are answered between ticks, and change nothing.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Vec2, Vec3};
use serde::Serialize;
use throng_protocol::internal::degrees_of;
use throng_protocol::{Area, Cell, EntityId, LinkKind, Name, Position, Tick, Who};

use super::frame::pitch_deg;
use super::{Sim, SimState};
use crate::behaviour::actor::{Actor, Unreachable};
use crate::behaviour::decide::{Brain, RuleReading, evaluate_guard, explain};
use crate::behaviour::ruleset::Ruleset;
use crate::behaviour::sense::{SightResult, look, temper};
use crate::physics::crowd::share_overlapping;
use crate::rules::archetype::Temperament;
use crate::rules::machine::{Fact, Guard};
use crate::space::map::Map;
use crate::space::nav::{FoundPath, NavStats, PathRequester};
use crate::state::avatar::Kit;
use crate::state::enemy::{ActionPhase, Body, Life, Mind, Setback};
use crate::state::world::WorldView;
use crate::world::World;
use crate::world::validate::EntityClass;

/// An enemy from the outside. It serialises as a line of `--states`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct EnemyState {
    /// The tick that has just ended.
    pub tick: Tick,
    /// Its id.
    pub who: EntityId,
    /// Its name, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<Arc<str>>,
    /// What it is.
    pub archetype: Name,
    /// Where it is. On a flat map a walker has no z.
    pub at: Position,
    /// Where it faces.
    pub facing_deg: f32,
    /// How far above level a swimmer points.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pitch_deg: Option<f32>,
    /// The speed that it really achieved, without the push of its neighbours.
    pub speed: f32,
    /// The full path of its state.
    pub state: Name,
    /// Its health.
    pub health: f32,
}

/// An enemy from the inside.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Inspection {
    /// What anyone can see of it.
    #[serde(flatten)]
    pub outside: EnemyState,
    /// Its side.
    pub faction: String,
    /// Its health when whole.
    pub max_health: f32,
    /// The radius of its body.
    pub radius: f32,
    /// Where it spawned, or last arrived under orders.
    pub home: Vec3,
    /// Seconds since it entered its state.
    pub time_in_state: f32,
    /// What it can see.
    pub sight: SightCone,
    /// The target that it remembers.
    pub target: Option<TargetMemory>,
    /// The spot that it suspects.
    pub suspects: Option<Vec2>,
    /// From 0 to 100.
    pub awareness: f32,
    /// From 0 to 100.
    pub aggression: f32,
    /// From 0 to 100.
    pub fear: f32,
    /// What it bears.
    pub statuses: Vec<ActiveStatus>,
    /// The value that each of the world's counters has for it.
    pub counters: BTreeMap<String, f32>,
    /// Each that it has a grudge against, with its threat, the greatest first.
    pub threat: Vec<(EntityId, f32)>,
    /// Who summoned it.
    pub summoner: Option<EntityId>,
    /// The last of its actions that failed.
    pub failure: Option<FailedAction>,
    /// What is left of its path. Where the map has just changed under it, this is the repair that
    /// it is about to make.
    pub path: Vec<Vec2>,
    /// The height of each point of that path, in a 3D level.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub path_z: Vec<f32>,
    /// Every rule that applies to it, in the order in which they are tried, as it would be judged
    /// now.
    pub rules: Vec<RuleReading>,
}

/// A status on an enemy.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ActiveStatus {
    /// Which one.
    pub status: Name,
    /// How many stacks it has.
    pub stacks: u8,
    /// How long it has left, if it ends by itself.
    pub seconds: Option<f32>,
}

/// An action that failed.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FailedAction {
    /// Its state.
    pub state: Name,
    /// Why.
    pub cause: Setback,
    /// The same in words.
    pub reason: String,
    /// Whether it has only just failed, so that its state's `failed` applies now.
    pub is_fresh: bool,
}

/// The reach of an enemy's sight.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SightCone {
    /// In metres.
    pub range: f32,
    /// The full angle.
    pub fov_deg: f32,
    /// How high its eyes are, in metres.
    pub eye_height: f32,
}

/// What an enemy remembers of its target.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TargetMemory {
    /// Who it is.
    pub who: EntityId,
    /// Where it was last in sight.
    pub last_known: Vec3,
    /// Seconds since then.
    pub unseen_for: f32,
    /// The fact `sees`.
    pub sees: bool,
    /// How a look at it goes now; `None` if it has left the world.
    pub sighting: Option<SightResult>,
    /// Why the fact `reachable` is false, if it is.
    pub unreachable: Option<Unreachable>,
}

/// An off-mesh link, and whether it is open.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LinkState {
    /// What `set_link` calls it.
    pub name: Option<String>,
    /// How it is crossed.
    pub kind: LinkKind,
    /// Where it starts.
    pub from: Vec3,
    /// Where it ends.
    pub to: Vec3,
    /// Whether it can be crossed from its end too.
    pub two_way: bool,
    /// Whether it may be used now.
    pub open: bool,
}

/// How the planner has kept up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PathStats {
    /// Enemies that needed a path in the last tick, and did not get it.
    pub waiting: usize,
    /// The 99th percentile of all waits so far.
    pub wait_ticks_p99: u32,
    /// Paths of which only a stretch was planned again.
    pub partial_repaths: u64,
    /// Paths that were planned again in full.
    pub full_repaths: u64,
}

impl Sim {
    /// The id of whatever has this id or name.
    pub fn id_of(&self, who: &Who) -> Option<EntityId> {
        let SimState { world, enemies, .. } = &self.state;
        match who {
            Who::Id(id) => EntityClass::of(*id, world, enemies, &self.rules).map(|_| *id),
            Who::Name(name) => world.directory.id(name),
            Who::Many(_) => None,
        }
    }

    /// One enemy.
    pub fn state_of(&self, who: &Who) -> Option<EnemyState> {
        let (enemies, row) = (&self.state.enemies, self.row_of(who)?);
        Some(self.describe(&enemies.columns.bodies[row], &enemies.columns.minds[row]))
    }

    /// Every enemy, in id order.
    pub fn states(&self) -> Vec<EnemyState> {
        self.enemies_in(Area::new(Vec2::MIN, Vec2::MAX))
    }

    /// The enemies in an area, in id order.
    pub fn enemies_in(&self, area: Area) -> Vec<EnemyState> {
        let (bodies, minds) =
            (&self.state.enemies.columns.bodies, &self.state.enemies.columns.minds);
        let inside = bodies.iter().zip(minds).filter(|(body, _)| {
            area.contains(body.at)
                && body.life != Life::Gone
                && !self.state.world.is_ghost(body.id)
                && self.rules.stats[body.archetype.index()].has_body()
        });
        let mut states: Vec<_> = inside.map(|(body, mind)| self.describe(body, mind)).collect();
        states.sort_unstable_by_key(|state| state.who);
        states
    }

    /// One enemy's path, memory and guard values.
    pub fn inspect(&self, who: &Who) -> Option<Inspection> {
        let row = self.row_of(who)?;
        Some(self.as_copy(row, |me, brain| {
            let (world, requester) =
                (me.view.world, PathRequester { row: 0, id: me.body.id, at: me.footing() });
            *me.route = me.route.mended(&world.nav, &world.map, requester, world.tick);
            self.look_inside(me, brain)
        }))
    }

    /// Runs code as a copy of one enemy. Nothing that it does has any effect.
    pub(super) fn as_copy<T>(
        &self,
        row: usize,
        read: impl for<'a> FnOnce(&mut Actor<'a>, &'a Brain) -> T,
    ) -> T {
        let (SimState { world, enemies, .. }, Ruleset { stats, factions, brains, .. }) =
            (&self.state, &*self.rules);
        let (mut enemy, mut effects) = (enemies.columns.enemy(row), Vec::new());
        let (bodies, row_index) = (&enemies.columns.bodies, &enemies.row_index);
        let (view, brain) = (
            WorldView { world, bodies, row_index, stats, factions },
            &brains[enemy.body.archetype.index()],
        );
        read(&mut view.actor(row, &mut enemy, &mut effects), brain)
    }

    pub(super) fn look_inside(&self, me: &Actor, brain: &Brain) -> Inspection {
        let (view, world, rules) = (me.view, me.view.world, &*self.rules);
        let (body, stats, memory) = (me.body, me.stats, &*me.memory);
        let cone = (!(memory.sees && stats.sight.tracks)).then_some(stats.sight.cone);
        let target = memory.target.map(|who| TargetMemory {
            who,
            last_known: memory.last_known,
            unseen_for: me.seconds(memory.unseen_for),
            sees: memory.sees,
            sighting: view.creature(who).map(|target| {
                look(&world.map, body, stats, stats.sees_from(body, &target), cone, &target)
            }),
            unreachable: me.why_unreachable(),
        });
        let path = me.route.points(&world.nav, &world.map, me.footing());
        let statuses = world.encounter.statuses.of(body.id).iter().filter_map(|borne| {
            let seconds =
                borne.until.map(|until| until.since(world.tick) as f32 * world.rate.tick_s);
            Some(ActiveStatus {
                status: rules.catalog.statuses.get(&borne.status)?.name.clone(),
                stacks: borne.stacks,
                seconds,
            })
        });
        let counters = rules
            .facts
            .declared
            .iter()
            .zip(0..=u8::MAX)
            .filter(|(fact, _)| fact.owner.is_some())
            .map(|(fact, index)| {
                (
                    rules.facts.vocabulary.describe(Fact::Declared(index)).0.into(),
                    fact.value(world, Some(me.character)),
                )
            });
        let mut threat = me.character.extra(|extras| Vec::from_iter(extras.threat_table.grudges()));
        threat.sort_by(|a, b| b.1.total_cmp(&a.1));
        let failure = me.mind.setback.and_then(|(state, cause)| {
            let state = rules.names.get(brain.machine.states.get(state.index())?.path).clone();
            Some(FailedAction {
                state,
                cause,
                reason: cause.to_string(),
                is_fresh: me.mind.run == ActionPhase::Failed,
            })
        });
        Inspection {
            statuses: statuses.collect(),
            counters: counters.collect(),
            threat,
            summoner: me.character.origin.summoner,
            failure,
            outside: self.describe(body, me.mind),
            faction: rules.factions.name(body.faction).into(),
            max_health: stats.max_health,
            radius: stats.radius,
            home: me.home(),
            time_in_state: me
                .seconds(me.mind.ages[brain.machine.state(me.mind.state).lineage.len() - 1]),
            sight: SightCone {
                range: stats.sight_range(body),
                fov_deg: stats.sight.cone.full_angle_deg,
                eye_height: stats.sight.eye_height,
            },
            target,
            suspects: memory.suspicion().map(Vec3::truncate),
            awareness: memory.awareness * 100.0,
            aggression: temper(me, Temperament::AGGRESSION),
            fear: temper(me, Temperament::FEAR),
            path: path.iter().map(|point| point.truncate()).collect(),
            path_z: path.iter().map(|point| point.z).filter(|_| world.map.has_height()).collect(),
            rules: explain(me, brain, &rules.names),
        }
    }

    /// Whether a guard holds for an enemy, and each fact's value in words.
    pub(crate) fn evaluate_guard(&self, id: EntityId, guard: &Guard) -> Option<(bool, String)> {
        let row = self.state.enemies.row_index.row(id)?;
        Some(self.as_copy(row, |me, brain| evaluate_guard(me, brain, guard)))
    }

    #[doc(hidden)]
    pub fn name_of(&self, id: EntityId) -> Option<&str> {
        self.state.world.directory.name(id).map(|name| &**name)
    }

    /// The first column that stops a ray, if any does. Outside the map is wall.
    pub fn line_of_sight(&self, from: Vec3, to: Vec3) -> Option<Cell> {
        let map = &self.state.world.map;
        let astray =
            [from, to].into_iter().find(|end| !end.is_finite() || !map.contains(end.truncate()));
        astray.map(|end| map.column_at(end.truncate())).or_else(|| map.ray(from, to))
    }

    /// The map's links: the designer's, and the drops and jumps that the bake found.
    pub fn links(&self) -> Vec<LinkState> {
        let map = &self.state.world.map;
        let links = map.links().filter(|(_, link)| link.kind != LinkKind::Fly);
        let states = links.map(|(id, link)| LinkState {
            name: link.name.clone(),
            kind: link.kind,
            from: link.ends[0],
            to: link.ends[1],
            two_way: link.both_ways,
            open: map.is_link_open(id),
        });
        states.collect()
    }

    /// The world's files as they were last applied whole: at its start, or by a patch.
    pub fn world(&self) -> &World {
        &self.source
    }

    /// How often it has been patched since it was made or restored.
    #[doc(hidden)]
    pub fn patches(&self) -> u64 {
        self.patches
    }

    /// How a player moves.
    #[doc(hidden)]
    pub fn kit_of(&self, player: EntityId) -> Option<Kit> {
        Some(self.settings.player.kit(self.state.world.avatars.get(player)?.class))
    }

    /// The map as it is now.
    #[doc(hidden)]
    pub fn map(&self) -> &Map {
        &self.state.world.map
    }

    /// Of the enemies that stepped in the last tick, the share that began it nearer to another than
    /// `share` of the distance at which they touch.
    #[doc(hidden)]
    pub fn share_overlapping(&self, share: f32) -> f64 {
        share_overlapping(&self.state.world, share)
    }

    /// How many enemies stepped in the last tick, which is a measure of its work.
    #[doc(hidden)]
    pub fn stepped_count(&self) -> usize {
        self.state.world.grid.stepping.iter().map(Vec::len).sum()
    }

    /// How the planner has kept up.
    pub fn path_stats(&self) -> PathStats {
        let NavStats { waiting, waits, partial_repaths, full_repaths, .. } = self.nav_stats();
        PathStats { waiting, wait_ticks_p99: waits.p99, partial_repaths, full_repaths }
    }

    #[doc(hidden)]
    pub fn nav_stats(&self) -> NavStats {
        self.state.world.nav.stats()
    }

    /// The path that an enemy would get if it asked afresh for where it is going.
    #[doc(hidden)]
    pub fn fresh_path(&self, who: EntityId) -> Option<FoundPath> {
        let SimState { world, enemies, .. } = &self.state;
        let row = enemies.row_index.row(who)?;
        let (at, route) = (enemies.columns.bodies[row].position(), &enemies.columns.routes[row]);
        world.nav.path(&world.map, route.profile(), at, route.goal()?)
    }

    pub(super) fn row_of(&self, who: &Who) -> Option<usize> {
        self.state.enemies.row_index.row(self.id_of(who)?)
    }

    fn describe(&self, body: &Body, mind: &Mind) -> EnemyState {
        let (world, rules) = (&self.state.world, &*self.rules);
        let (stats, brain) =
            (&rules.stats[body.archetype.index()], &rules.brains[body.archetype.index()]);
        EnemyState {
            tick: Tick(world.tick.0.saturating_sub(1)),
            who: body.id,
            name: world.directory.name(body.id).cloned(),
            archetype: rules.names.get(stats.name).clone(),
            at: Position {
                xy: body.at,
                z: (world.map.has_height() || !stats.walks()).then_some(body.z),
            },
            facing_deg: degrees_of(body.facing),
            pitch_deg: stats.swims().then(|| pitch_deg(body.climb)),
            speed: body.speed,
            state: rules.names.get(brain.machine.state(mind.state).path).clone(),
            health: body.health,
        }
    }
}
