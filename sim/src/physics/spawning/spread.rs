//! Gives newborn enemies room before anyone sees them, so that no tick starts with a pile.
//!
//! One whose place is taken moves to the nearest free point of a hexagonal lattice. The lattice is
//! flooded outward along the ground, so a crowd fills its room before it spills through the door.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use glam::{IVec2, IVec3, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use throng_protocol::{Area, EntityId};

use crate::physics::crowd::CORE;
use crate::rules::archetype::ArchetypeStats;
use crate::space::map::{Hull, Map};
use crate::state::enemy::{Columns, RowIndex};
use crate::state::spatial::is_level_with;
use crate::state::world::WorldState;

/// The lattice's spacing, in diameters.
const SPACING: f32 = 1.05;
/// A wall may move a point of the lattice by this share of the spacing.
const SNAP: f32 = 0.45;
/// Those whose places lie in one cube of this side, in metres, share a flood.
const SHARED_WITHIN: f32 = 4.0;
/// Each of them lets it try this many more points. Where that finds no room, the crowd pushes apart.
const TRIES_EACH: usize = 64;

/// They are given room in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Newborn {
    pub is_scattered: bool,
    pub id: EntityId,
}

/// Moves those whose places are taken, and their homes. Says whether any moved.
pub(crate) fn make_room(
    mut newborn: Vec<Newborn>,
    world: &WorldState,
    (columns, row_index): (&mut Columns, &RowIndex),
    stats: &[ArchetypeStats],
) -> bool {
    newborn.sort_unstable();
    newborn.dedup();
    let rows = Vec::from_iter(newborn.iter().filter_map(|one| row_index.row(one.id)));
    if rows.is_empty() {
        return false;
    }
    let mut taken =
        Taken { world, is_elsewhere: vec![false; columns.bodies.len()], placed: HashMap::new() };
    rows.iter().for_each(|&row| taken.is_elsewhere[row] = true);
    let (mut floods, mut any_moved) = (HashMap::<_, Flood>::new(), false);
    for row in rows {
        let body = &mut columns.bodies[row];
        let (stats, start, map) = (&stats[body.archetype.index()], body.position(), &world.map);
        if stats.is_ghost() || !body.is_alive() {
            continue;
        }
        let has_room = taken.has_room(start, stats.radius, CORE);
        if !has_room {
            let key: (IVec3, _) = ((start / SHARED_WITHIN).floor().as_ivec3(), body.archetype.0);
            let (hull, height) = (stats.hull(), start.z - map.ground(start));
            let flood = floods.entry(key).or_insert_with(|| Flood::new(start, hull));
            if !flood.is_beside(map, start) {
                *flood = Flood::new(start, hull);
            }
            flood.tries += TRIES_EACH;
            let mut places = std::iter::from_fn(|| flood.next(map))
                .map(|ground| map.at_height(hull, ground, ground.z + height));
            if let Some(place) = places.find(|&place| taken.has_room(place, stats.radius, CORE)) {
                // One that has come from elsewhere keeps its home.
                let home = &mut columns.characters[row].home;
                (*home, any_moved) = (if *home == start { place } else { *home }, true);
                body.move_to(place);
            }
        }
        match has_room && !taken.is_crowded(start, stats.radius) {
            true => taken.is_elsewhere[row] = false,
            false => taken.add(body.position(), stats.radius),
        }
    }
    any_moved
}

/// The bodies that have their places. Its maps are never iterated.
struct Taken<'a> {
    world: &'a WorldState,
    /// For each row, whether the grid has it in a place that is not its own, or not yet.
    is_elsewhere: Vec<bool>,
    /// Those who have moved or are hard to find there, in each square metre that they touch.
    placed: HashMap<IVec2, SmallVec<[(Vec3, f32); 3]>>,
}

impl Taken<'_> {
    fn add(&mut self, at: Vec3, radius: f32) {
        squares(at, radius)
            .for_each(|square| self.placed.entry(square).or_default().push((at, radius)));
    }

    /// Whether a search of the grid round a place is long, as it is in a pile.
    fn is_crowded(&self, at: Vec3, radius: f32) -> bool {
        let mut ranges = self.world.grid.ranges(Area::around(at.truncate(), radius));
        ranges.any(|range| range.len() > 32)
    }

    /// Whether nobody is nearer than this share of the distance at which they would touch.
    fn has_room(&self, at: Vec3, radius: f32, share: f32) -> bool {
        let is_clear_of = |(other, other_radius): (Vec3, f32)| {
            let touch = radius + other_radius;
            !is_level_with(at.z - other.z, touch)
                || at.truncate().distance(other.truncate()) >= touch * share
        };
        let (grid, placed) =
            (&self.world.grid, squares(at, radius).filter_map(|square| self.placed.get(&square)));
        placed.flatten().copied().all(is_clear_of)
            && grid.spans(Area::around(at.truncate(), radius + grid.widest)).flatten().all(
                |other| {
                    is_clear_of((other.at.extend(other.z), other.radius))
                        || other.mass == 0.0
                        || other.is_avatar()
                        || self.is_elsewhere[other.row as usize]
                },
            )
    }
}

fn squares(at: Vec3, radius: f32) -> impl Iterator<Item = IVec2> {
    let [low, high] = [-radius, radius].map(|offset| (at.truncate() + offset).floor().as_ivec2());
    (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| IVec2::new(x, y)))
}

/// The points of a lattice that a body can get to from its origin, nearest first.
struct Flood {
    origin: Vec3,
    hull: Hull,
    tries: usize,
    /// Each point's squared distance in spacings, and its place in `found`.
    frontier: BinaryHeap<Reverse<(i32, usize)>>,
    found: Vec<(IVec2, Vec3)>,
    seen: HashSet<IVec2>,
}

impl Flood {
    const STEPS: [[i32; 2]; 6] = [[1, 0], [0, 1], [-1, 1], [-1, 0], [0, -1], [1, -1]];

    fn new(origin: Vec3, hull: Hull) -> Flood {
        let (frontier, seen) = ([Reverse((0, 0))].into(), [IVec2::ZERO].into());
        Flood { origin, hull, tries: 0, frontier, found: vec![(IVec2::ZERO, origin)], seen }
    }

    /// Whether no wall parts a place from the origin.
    fn is_beside(&self, map: &Map, place: Vec3) -> bool {
        let end = map.travel(self.hull, self.origin, (place - self.origin).truncate());
        end.distance(place.with_z(map.ground(place))) < self.hull.radius
    }

    /// The next point, on the ground.
    fn next(&mut self, map: &Map) -> Option<Vec3> {
        self.tries = self.tries.checked_sub(1)?;
        let ((point, place), spacing) =
            (self.found[self.frontier.pop()?.0.1], 2.0 * self.hull.radius * SPACING);
        for next in Flood::STEPS.map(|step| point + IVec2::from(step)) {
            if self.seen.contains(&next) {
                continue;
            }
            let offset = Vec2::X * next.x as f32 + Vec2::new(0.5, 0.866_025_4) * next.y as f32;
            let wanted = self.origin.truncate() + offset * spacing;
            let end = map.travel(self.hull, place, wanted - place.truncate());
            if end.truncate().distance(wanted) < spacing * SNAP {
                self.seen.insert(next);
                self.frontier
                    .push(Reverse((next.length_squared() + next.x * next.y, self.found.len())));
                self.found.push((next, end));
            }
        }
        Some(place.with_z(map.ground(place)))
    }
}
