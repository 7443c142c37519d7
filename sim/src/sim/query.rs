//! Questions that are answered between ticks, and change nothing.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use serde::Serialize;
use throng_protocol::internal::degrees_of;
use throng_protocol::{Area, Cell, EntityId, Name, Position, Tick, Who};

use super::frame::pitch_deg;
use super::{Sim, State};
use crate::actor::{Actor, Unreachable};
use crate::decide::{Brain, RuleReading, explain, judge};
use crate::enemy::{Body, Life, Mind, Temper};
use crate::machine::Guard;
use crate::nav::{Asker, NavSettings, NavStats};
use crate::rules::Rules;
use crate::sense::{Sighting, look, temper};
use crate::stage::Scene;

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
    /// Where it is. Only a swimmer has a z.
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
    pub target: Option<Recollection>,
    /// The spot that it suspects.
    pub suspects: Option<Vec2>,
    /// From 0 to 100.
    pub awareness: f32,
    /// From 0 to 100.
    pub aggression: f32,
    /// From 0 to 100.
    pub fear: f32,
    /// What is left of its path. Where the map has just changed under it, this is the repair that it
    /// is about to make.
    pub path: Vec<Vec2>,
    /// Every rule that applies to it, in the order of trial, as it would be judged now.
    pub rules: Vec<RuleReading>,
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
pub struct Recollection {
    /// Who it is.
    pub who: EntityId,
    /// Where it was last in sight.
    pub last_known: Vec3,
    /// Seconds since then.
    pub unseen_for: f32,
    /// The fact `sees`.
    pub sees: bool,
    /// How a look at it goes now; `None` if it has left the world.
    pub sighting: Option<Sighting>,
    /// Why the fact `reachable` is false, if it is.
    pub unreachable: Option<Unreachable>,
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
    /// One enemy.
    pub fn state_of(&self, who: &Who) -> Option<EnemyState> {
        let (enemies, row) = (&self.state.enemies, self.row_of(who)?);
        Some(self.describe(&enemies.column::<Body>()[row], &enemies.column::<Mind>()[row]))
    }

    /// Every enemy, in id order.
    pub fn states(&self) -> Vec<EnemyState> {
        self.enemies_in(Area::new(Vec2::MIN, Vec2::MAX))
    }

    /// The enemies in an area, in id order.
    pub fn enemies_in(&self, area: Area) -> Vec<EnemyState> {
        let (bodies, minds) =
            (self.state.enemies.column::<Body>(), self.state.enemies.column::<Mind>());
        let inside = bodies
            .iter()
            .zip(&*minds)
            .filter(|(body, _)| area.contains(body.at) && body.life != Life::Gone);
        let mut states: Vec<_> = inside.map(|(body, mind)| self.describe(body, mind)).collect();
        states.sort_unstable_by_key(|state| state.who);
        states
    }

    /// One enemy's path, memory and guard values.
    pub fn inspect(&self, who: &Who) -> Option<Inspection> {
        self.as_copy(self.row_of(who)?, |me, brain| {
            let (stage, asker) = (me.scene.stage, Asker { row: 0, id: me.body.id, at: me.body.at });
            *me.route = me.route.mended(&stage.nav, &stage.map, asker, stage.tick);
            self.look_inside(me, brain)
        })
    }

    /// Runs code as a copy of one enemy. Nothing that it does has any effect.
    pub(super) fn as_copy<T>(
        &self,
        row: usize,
        read: impl for<'a> FnOnce(&mut Actor<'a>, &'a Brain) -> T,
    ) -> Option<T> {
        let (State { stage, enemies, .. }, Rules { traits, factions, brains, .. }) =
            (&self.state, &*self.rules);
        let (mut enemy, mut deeds) = (enemies.copies(row..row + 1).next()?, Vec::new());
        let (bodies, roster) = (&*enemies.column::<Body>(), &enemies.roster);
        let (scene, brain) = (
            Scene { stage, bodies, roster, traits, factions },
            &brains[enemy.body.archetype.index()],
        );
        Some(read(&mut scene.actor(row, &mut enemy, &mut deeds), brain))
    }

    pub(super) fn look_inside(&self, me: &Actor, brain: &Brain) -> Inspection {
        let (scene, stage, rules) = (me.scene, me.scene.stage, &*self.rules);
        let (body, traits, memory) = (me.body, me.traits, &*me.memory);
        let cone = (!(memory.sees && traits.sight.tracks)).then_some(traits.sight.cone);
        let target = memory.target.map(|who| Recollection {
            who,
            last_known: memory.last_known,
            unseen_for: me.seconds(memory.unseen_for),
            sees: memory.sees,
            sighting: scene
                .creature(who)
                .map(|target| look(&stage.map, body, traits, traits.sight.range, cone, &target)),
            unreachable: me.why_unreachable(),
        });
        Inspection {
            outside: self.describe(body, me.mind),
            faction: rules.factions.name(body.faction).into(),
            max_health: traits.max_health,
            radius: traits.radius,
            home: me.home(),
            time_in_state: me
                .seconds(me.mind.ages[brain.machine.state(me.mind.state).lineage.len() - 1]),
            sight: SightCone {
                range: traits.sight.range,
                fov_deg: traits.sight.cone.full_angle_deg,
                eye_height: traits.sight.eye_height,
            },
            target,
            suspects: memory.suspicion(),
            awareness: memory.awareness * 100.0,
            aggression: temper(me, Temper::AGGRESSION),
            fear: temper(me, Temper::FEAR),
            path: me.route.points(&stage.nav, &stage.map, body.at),
            rules: explain(me, brain, &rules.names),
        }
    }

    /// Whether a guard holds for an enemy, and each fact's value in words.
    pub(crate) fn judge(&self, id: EntityId, guard: &Guard) -> Option<(bool, String)> {
        self.as_copy(self.state.enemies.roster.row(id)?, |me, brain| judge(me, brain, guard))
    }

    pub(crate) fn name_of(&self, id: EntityId) -> Option<&str> {
        self.state.stage.directory.name(id).map(|name| &**name)
    }

    /// The first cell that stops a ray, if any does. Outside the map is wall.
    pub fn line_of_sight(&self, from: Vec3, to: Vec3) -> Option<Cell> {
        let map = &self.state.stage.map;
        let astray =
            [from, to].into_iter().find(|end| !end.is_finite() || !map.contains(end.truncate()));
        astray.map(|end| map.cell_at(end.truncate())).or_else(|| map.ray(from, to))
    }

    /// How the planner has kept up.
    pub fn path_stats(&self) -> PathStats {
        let NavStats { waiting, waits, partial_repaths, full_repaths, .. } = self.nav_stats();
        PathStats { waiting, wait_ticks_p99: waits.p99, partial_repaths, full_repaths }
    }

    #[doc(hidden)]
    pub fn nav_stats(&self) -> NavStats {
        self.state.stage.nav.stats()
    }

    /// Makes the planner also count what each partial repair would have taken in full.
    #[doc(hidden)]
    pub fn audit_repairs(&mut self) {
        self.state.stage.nav.set_settings(NavSettings { audit_repairs: true, ..self.settings.nav });
    }

    pub(super) fn row_of(&self, who: &Who) -> Option<usize> {
        self.state.enemies.roster.row(self.id_of(who)?)
    }

    fn describe(&self, body: &Body, mind: &Mind) -> EnemyState {
        let (stage, rules) = (&self.state.stage, &*self.rules);
        let (traits, brain) =
            (&rules.traits[body.archetype.index()], &rules.brains[body.archetype.index()]);
        EnemyState {
            tick: Tick(stage.tick.0.saturating_sub(1)),
            who: body.id,
            name: stage.directory.name(body.id).cloned(),
            archetype: rules.names.get(traits.name).clone(),
            at: Position { xy: body.at, z: traits.swims().then_some(body.z) },
            facing_deg: degrees_of(body.facing),
            pitch_deg: traits.swims().then(|| pitch_deg(body.climb)),
            speed: body.speed,
            state: rules.names.get(brain.machine.state(mind.state).path).clone(),
            health: body.health,
        }
    }
}
