//! Finds the creatures that a selection takes in, between two ticks.
//!
//! The grid of neighbours will not do: it holds only those who stepped, and a restored world has none.

use glam::{Vec2, Vec3};
use rayon::prelude::*;
use throng_protocol::{Area, EntityId, Selection};

use super::Sim;
use crate::rules::key::Key;
use crate::space::map::Medium;
use crate::state::enemy::Body;
use crate::state::world::{Member, Nature};

/// Rows in a run, and runs in a block. Rows are in spatial order, so each has a small box.
const FAN: usize = 32;
/// A shape with a z takes in those who stand up to this many metres above or below it.
const STOREY: f32 = 2.5;
/// A body of up to this radius is in a shape if its centre is. A wider one is by its excess.
const SLIM: f32 = 0.4;

/// A box round the bodies of each run of rows, and of each block of runs. No result depends on it.
pub(super) struct Census {
    runs: Vec<Area>,
    blocks: Vec<Area>,
}

fn join(areas: impl Iterator<Item = Area>) -> Area {
    let nothing = Area { min: Vec2::MAX, max: Vec2::MIN };
    areas.fold(nothing, |all, one| Area { min: all.min.min(one.min), max: all.max.max(one.max) })
}

impl Census {
    fn of(bodies: &[Body]) -> Census {
        let point = |body: &Body| Area { min: body.at, max: body.at };
        let runs: Vec<_> = bodies
            .par_chunks(FAN)
            .with_min_len(256)
            .map(|run| join(run.iter().map(point)))
            .collect();
        Census { blocks: runs.chunks(FAN).map(|block| join(block.iter().copied())).collect(), runs }
    }

    /// Some may be past the last row.
    fn rows_near(&self, area: Area) -> impl Iterator<Item = usize> {
        let touches =
            move |other: &Area| other.min.cmple(area.max).all() && other.max.cmpge(area.min).all();
        let within = |place: usize| place * FAN..(place + 1) * FAN;
        let blocks = (0..self.blocks.len()).filter(move |&block| touches(&self.blocks[block]));
        blocks
            .flat_map(within)
            .filter(move |&run| self.runs.get(run).is_some_and(touches))
            .flat_map(within)
    }
}

impl Sim {
    /// Call it before any parallel work that asks, so that no thread waits for another that helps it.
    pub(super) fn take_census(&self) -> &Census {
        self.scratch.census.get_or_init(|| Census::of(&self.state.enemies.columns.bodies))
    }

    /// The living creatures whose bodies may touch an area.
    pub(super) fn creatures_near(&self, area: Area) -> impl Iterator<Item = Member> {
        let (view, bodies) = (self.view(), &self.state.enemies.columns.bodies);
        let widest = self
            .rules
            .stats
            .iter()
            .map(|stats| stats.radius)
            .fold(self.settings.player.gait.radius, f32::max);
        let area = Area { min: area.min - widest, max: area.max + widest };
        let enemies = self.take_census().rows_near(area).filter_map(|row| bodies.get(row));
        let enemies = enemies.filter(move |body| {
            area.contains(body.at) && body.is_alive() && view.stats_of(body).has_body()
        });
        let avatars = self
            .state
            .world
            .avatars
            .iter()
            .filter(move |one| area.contains(one.at.truncate()) && one.is_alive());
        enemies
            .map(move |body| view.enemy_member(body))
            .chain(avatars.map(move |avatar| view.avatar_member(avatar)))
    }

    /// No more than `most`, the nearest first. The selection has been checked.
    pub(super) fn select(&self, selection: &Selection, most: usize) -> Vec<EntityId> {
        let (map, shape) = (self.map(), selection.shapes().next());
        let around =
            shape.map(|(shape, at, _)| Area::around(at.xy, shape.reach())).or(selection.r#box);
        let point = shape.map(|(_, at, _)| map.resolve(at, Medium::Land));
        let is_in_place = |one: &Member| {
            let is_covered = shape.is_none_or(|(shape, at, way)| {
                shape.covers(one.at.truncate() - at.xy, way, (one.radius - SLIM).max(0.0))
                    && at.z.is_none_or(|z| (one.at.z - z).abs() <= STOREY)
            });
            let is_seen = |from: Vec3| self.line_of_sight(from + Vec3::Z, one.aim()).is_none();
            is_covered
                && selection.r#box.is_none_or(|area| area.contains(one.at.truncate()))
                && selection.z.is_none_or(|_| map.is_at(map.cell_at(one.at), selection.z))
                && selection
                    .in_sight
                    .zip(point)
                    .is_none_or(|(wanted, from)| is_seen(from) == wanted)
        };

        let middle = shape.map(|(_, at, _)| at.xy).or(around.map(|area| area.centre()));
        let rank = |one: Member| {
            (middle.map_or(0.0, |middle| middle.distance_squared(one.at.truncate())), one.id)
        };
        let is_of_sort = self.sort_test(selection);
        let near =
            self.creatures_near(around.unwrap_or(Area::new(Vec2::splat(-1e9), Vec2::splat(1e9))));
        let mut found =
            Vec::from_iter(near.filter(|one| is_of_sort(one) && is_in_place(one)).map(rank));
        let order =
            |a: &(f32, EntityId), b: &(f32, EntityId)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        let most = selection.most.map_or(most, |own| most.min(own as usize));
        if most < found.len() {
            found.select_nth_unstable_by(most, order);
            found.truncate(most);
        }
        found.sort_unstable_by(order);
        found.into_iter().map(|(_, id)| id).collect()
    }

    fn sort_test(&self, selection: &Selection) -> impl Fn(&Member) -> bool {
        let (view, rules) = (self.view(), &*self.rules);
        let archetype = selection.archetype.as_ref().and_then(|name| rules.archetype(name).ok());
        let faction = selection.faction.as_ref().and_then(|name| rules.factions.find(name).ok());
        let tag = selection.tag.as_deref().map(Key::of);
        move |one| {
            let is_inside = |path: &str, wanted: &str| {
                path.strip_prefix(wanted)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            };
            archetype.is_none_or(|archetype| one.nature == Nature::Enemy(archetype))
                && tag.is_none_or(|tag| view.is(one.id, one.nature, tag))
                && faction.is_none_or(|faction| {
                    view.creature(one.id).is_some_and(|one| one.faction == faction)
                })
                && selection.state.as_ref().is_none_or(|wanted| {
                    self.state_of(&one.id.into())
                        .is_some_and(|enemy| is_inside(&enemy.state, wanted))
                })
        }
    }
}
