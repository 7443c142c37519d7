//! Answers the vocabulary of queries.

use std::sync::PoisonError;

use glam::Vec3;
use rayon::prelude::*;
use throng_protocol::internal::degrees_of;
use throng_protocol::query::*;
use throng_protocol::replication::Figure;
use throng_protocol::{Area, EntityId, EntityKind, Position};

use super::{Refusal, Sim};
use crate::base::random::Dice;
use crate::physics::spawning::Surroundings;
use crate::space::map::{Hull, Map, Medium};
use crate::space::nav::{Nav, Profile, ProfileId};
use crate::state::world::Nature;

/// In one answer.
const MAX_LISTED: usize = 4096;
/// The height of a ray's end that names none: that of a standing target's chest.
const AIM_HEIGHT: f32 = 1.0;
/// A random point is tried so often in its circle, and then in each of some ever smaller ones.
const RANDOM_TRIES: i32 = 32;
const RANDOM_CIRCLES: i32 = 8;
/// How far above a point its ground may be.
const SUNK: f32 = 0.75;

/// The creatures along a ray as they were some ticks ago, if that is known.
pub type Past<'a> = &'a (dyn Fn(u32, Vec3, Vec3) -> Option<Vec<Figure>> + Sync);

fn position_on(map: &Map, at: Vec3) -> Position {
    Position { xy: at.truncate(), z: (map.has_height() || at.z != 0.0).then_some(at.z) }
}

pub(super) fn path_between(
    map: &Map,
    nav: &Nav,
    profile: ProfileId,
    medium: Medium,
    ends: [Position; 2],
) -> Answer {
    let [from, to] = ends.map(|end| map.resolve(end, medium));
    let corners = nav.path(map, profile, from, to).map(|path| path.corners);
    Answer::Path {
        length: corners
            .as_ref()
            .map(|corners| corners.windows(2).map(|leg| leg[0].distance(leg[1])).sum()),
        points: corners
            .map(|corners| corners.into_iter().map(|corner| position_on(map, corner)).collect()),
    }
}

impl Sim {
    /// An answer for each query, on the current rayon pool; or what is wrong with the first bad one.
    pub fn query(&self, queries: &[Query]) -> Result<Vec<Answer>, Refusal> {
        self.query_from(0, queries, &|_, _, _| None)
    }

    /// `first` is the number of the first of them in its batch.
    #[doc(hidden)]
    pub fn query_from(
        &self,
        first: usize,
        queries: &[Query],
        past: Past,
    ) -> Result<Vec<Answer>, Refusal> {
        let validator = self.validator();
        for (query, index) in queries.iter().zip(first..) {
            validator
                .check_query(query)
                .map_err(|fault| Refusal::new(index, query.word(), fault))?;
        }
        if queries.iter().any(|query| matches!(query, Query::Within(_) | Query::Ray(_))) {
            self.take_census();
        }
        let answers = queries.par_iter().enumerate().map(|(place, query)| {
            self.answer(query, first + place, past).ok_or_else(|| Refusal {
                index: first + place,
                command: query.word(),
                field: "ticks_ago",
                cause: "that tick is not kept; a server keeps those of its `--max-rewind-ms`"
                    .into(),
            })
        });
        answers.collect::<Vec<_>>().into_iter().collect()
    }

    /// `None` if it needs a past that is not known.
    fn answer(&self, query: &Query, number: usize, past: Past) -> Option<Answer> {
        let map = self.map();
        Some(match query {
            Query::Path(path) => self.path(path),
            Query::NearestWalkable(NearestWalkable { at, archetype, .. }) => {
                let (hull, bounds) = (self.body_of(archetype).0, map.bounds());
                let at = Position { xy: at.xy.clamp(bounds.min, bounds.max - 1e-3), ..*at };
                Answer::Point {
                    at: map
                        .nearest_free(hull, map.resolve(at, hull.medium))
                        .map(|at| self.position(at)),
                }
            }
            Query::RandomPoint(random) => Answer::Point { at: self.random_point(random, number) },
            Query::GroundHeight(GroundHeight { at, .. }) => {
                let at = map.resolve(*at, Medium::Land);
                let z = map.elevation(map.cell_at(at)).map(|_| map.ground(at));
                Answer::Ground { z: z.filter(|z| *z <= at.z + SUNK) }
            }
            Query::Ray(ray) => Answer::Ray { hit: self.ray(ray, past)? },
            Query::LineOfSight(LineOfSight { from, to, .. }) => Answer::Sight {
                clear: self.line_of_sight(self.aim_at(*from), self.aim_at(*to)).is_none(),
            },
            Query::Within(Within { who, .. }) => self.list(self.select(who, MAX_LISTED + 1)),
            Query::OneEntity(OneEntity { who, .. }) => Answer::Entity {
                entity: self.id_of(who).and_then(|id| self.find(id)).map(Box::new),
            },
            _ => self.list(self.state.world.avatars.iter().map(|avatar| avatar.id).collect()),
        })
    }

    fn position(&self, at: Vec3) -> Position {
        position_on(self.map(), at)
    }

    fn aim_at(&self, at: Position) -> Vec3 {
        at.or_at_height(self.map().ground(self.map().resolve(at, Medium::Land)) + AIM_HEIGHT)
    }

    pub(super) fn body_of(&self, archetype: &Option<String>) -> (Hull, Profile) {
        let (rules, radius) = (&self.rules, self.settings.player.gait.radius);
        match archetype.as_ref().and_then(|name| rules.archetype(name).ok()) {
            Some(id) => (rules.stats[id.index()].hull(), rules.profile(id, self.map())),
            None => (Hull::walker(radius), Profile::new(radius, Medium::Land, 1.0)),
        }
    }

    /// The world's own is part of its state, so a body that no enemy has gets a graph apart.
    pub(super) fn nav_for(&self, profile: Profile) -> (Nav, ProfileId) {
        let (map, guests) = (self.map(), &self.scratch.guests);
        let lock = || guests.lock().unwrap_or_else(PoisonError::into_inner);
        let own = &self.state.world.nav;
        let mut nav = match own.has_graph_for(map, profile) {
            true => own.clone(),
            false => lock().clone().unwrap_or_else(|| Nav::new(self.settings.nav)),
        };
        let (is_new, id) = (!nav.has_graph_for(map, profile), nav.profile(map, profile));
        if is_new {
            *lock() = Some(nav.clone());
        }
        (nav, id)
    }

    fn path(&self, Path { from, to, archetype, .. }: &Path) -> Answer {
        let (hull, profile) = self.body_of(archetype);
        let (nav, profile) = self.nav_for(profile);
        path_between(self.map(), &nav, profile, hull.medium, [*from, *to])
    }

    fn random_point(
        &self,
        RandomPoint { at, radius, archetype, seed, .. }: &RandomPoint,
        number: usize,
    ) -> Option<Position> {
        let (map, (hull, profile)) = (self.map(), self.body_of(archetype));
        let (nav, profile) = self.nav_for(profile);
        let own = || {
            self.scratch.random_points.fetch_add(1, std::sync::atomic::Ordering::Relaxed)
                ^ self.tick().0 << 24
                ^ (number as u64) << 48
        };
        let mut dice = Dice::new(self.settings.seed, seed.unwrap_or_else(own));
        let (middle, bounds) = (map.resolve(*at, hull.medium), map.bounds());
        let widest = radius.min(bounds.min.distance(bounds.max));
        (0..RANDOM_TRIES * RANDOM_CIRCLES)
            .find_map(|turn| {
                let ring = (0.0, widest / (1 << (turn / RANDOM_TRIES)) as f32);
                Surroundings { middle, ring, hull, profile }.draw(map, &nav, &mut dice)
            })
            .map(|at| self.position(at))
    }

    fn ray(&self, ray: &Ray, past: Past) -> Option<Option<Hit>> {
        let (world, from, to) = (&self.state.world, self.aim_at(ray.from), self.aim_at(ray.to));
        let figures = match ray.ticks_ago {
            Some(ticks @ 1..) => past(ticks, from, to)?,
            _ => {
                let near = self.creatures_near(Area::new(from.truncate(), to.truncate()));
                near.map(|one| Figure {
                    id: one.id,
                    kind: EntityKind::Enemy,
                    at: one.at,
                    radius: one.radius,
                })
                .collect()
            }
        };
        let ignored = ray.ignore.as_ref().and_then(|who| self.id_of(who));
        let met = figures.iter().filter(|one| Some(one.id) != ignored);
        let met = met.filter_map(|one| Some((one.meets(from, to, 0.0)?, Some(one.id))));

        let obstacle = world.map.ray_hit(from, to).map(|(share, column)| {
            let cell = world.map.floor_at(from.lerp(to, share)).cell(column);
            (share, world.props.first_in(&world.map, cell))
        });
        let first = met.chain(obstacle).min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        Some(first.map(|(share, who)| Hit { at: from.lerp(to, share).into(), who }))
    }

    fn list(&self, ids: Vec<EntityId>) -> Answer {
        let entities = ids.iter().take(MAX_LISTED).filter_map(|&id| self.find(id)).collect();
        Answer::Entities { entities, more: ids.len() > MAX_LISTED }
    }

    fn find(&self, id: EntityId) -> Option<Found> {
        let (view, world) = (self.view(), &self.state.world);
        let (member, avatar, enemy) =
            (view.member(id)?, world.avatars.get(id), self.state_of(&id.into()));
        let (kind, health) = match (member.nature, avatar) {
            (_, Some(avatar)) => (
                if avatar.is_player() { "player" } else { "target" },
                avatar.health.map(|health| health.now),
            ),
            (Nature::Prop(_), _) => ("prop", world.props.get(id)?.health.map(|(now, _)| now)),
            _ => ("enemy", enemy.as_ref().map(|enemy| enemy.health)),
        };
        let at = self.position(avatar.map_or(member.at, |avatar| avatar.at));
        let mut found = Found::new(id, kind, at, self.rules.about(&view, id));
        (found.name, found.state) =
            (self.name_of(id).map(Into::into), enemy.map(|enemy| enemy.state.to_string()));
        (found.facing_deg, found.health) = (degrees_of(member.facing), health);
        Some(found)
    }
}
