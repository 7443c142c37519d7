//! A profile's view of its graph: where a body stands, and how near it can get to a goal.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use throng_protocol::Cell;

use super::graph::{BodyClass, BodyClassGraph, MAX_WIDTH, SIDE, centre_of, crossings, origin_of};
use crate::space::map::{Breach, Floor, LinkAccess, Map, Medium, cells_between};

/// A goal that cannot be reached is approached from no further than this many cells.
const MAX_WITHIN: f32 = 512.0;

/// How an archetype moves.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// The body's radius in metres.
    pub radius: f32,
    /// What it moves through.
    pub medium: Medium,
    /// A burning cell costs 1 + (its cost − 1) × this, so 0 ignores fire.
    pub fire_fear: f32,
    /// The room that it needs overhead.
    pub height: f32,
    /// The off-mesh links that it may use.
    pub links: LinkAccess,
    /// The doors and props that it can get through.
    pub breach: Breach,
}

impl Profile {
    /// Of a body that fits under every ceiling, and uses no link.
    pub const fn new(radius: f32, medium: Medium, fire_fear: f32) -> Profile {
        Profile {
            radius,
            medium,
            fire_fear,
            height: 0.0,
            links: LinkAccess::NONE,
            breach: Breach::NONE,
        }
    }
}

/// A [`Profile`] that a [`Nav`](super::Nav) knows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ProfileId(pub(super) u16);

/// What is worked out once for each profile.
#[derive(Clone, Copy, Debug)]
pub(super) struct ProfileData {
    pub profile: Profile,
    pub kind: BodyClass,
    pub graph: usize,
    margin: f32,
    /// From a node's coordinates to those of the body's centre, in cells.
    offset: f32,
    cells_per_metre: f32,
}

impl ProfileData {
    /// With `graph` left at 0.
    pub fn new(map: &Map, profile: Profile) -> ProfileData {
        let radius = (map.berth(profile.radius) / map.cell_size()).max(0.0);
        let width = ((2.0 * radius - 1e-3).ceil() as i32).clamp(1, MAX_WIDTH);
        let Profile { medium, links, breach, .. } = profile;
        let (fire_fear, tall) = (profile.fire_fear.max(0.0), map.tallness(profile.height));
        let kind = BodyClass { width, tall, medium, fire_fear, links, breach };
        let offset = (width - 1) as f32 / 2.0;
        let margin = (radius - offset).clamp(0.2, 0.49);
        ProfileData {
            profile,
            kind,
            graph: 0,
            margin,
            offset,
            cells_per_metre: map.cell_size().recip(),
        }
    }
}

/// A body on its map. A `Vec2` is in nodes unless a name says metres, and so lies on one floor.
#[derive(Clone, Copy)]
pub(super) struct Agent<'a> {
    pub map: &'a Map,
    pub graph: &'a BodyClassGraph,
    build: &'a ProfileData,
}

impl<'a> Agent<'a> {
    #[inline]
    pub fn new(
        map: &'a Map,
        build: &'a ProfileData,
        graphs: &'a [Arc<BodyClassGraph>],
    ) -> Agent<'a> {
        Agent { map, graph: &graphs[build.graph], build }
    }

    /// How far the body's centre keeps from nodes that are closed or dear.
    #[inline]
    pub fn margin(self) -> f32 {
        self.build.margin
    }

    pub fn radius(self) -> f32 {
        self.build.profile.radius
    }

    /// A distance that is given in nodes or in metres, whichever is longer.
    #[inline]
    pub fn nodes(self, distance: f32) -> f32 {
        distance * self.build.cells_per_metre.max(1.0)
    }

    /// On the floor at or just below the place.
    #[inline(always)]
    pub fn in_nodes(self, at: Vec3) -> Vec2 {
        if !self.map.has_height() {
            return self.map.in_cells(at.truncate()) - self.build.offset;
        }
        self.on_floor(self.map.floor_at(at), at.truncate())
    }

    #[inline(always)]
    fn on_floor(self, floor: Floor, metres: Vec2) -> Vec2 {
        self.map.in_cells(metres) - self.build.offset + floor.shift()
    }

    #[inline(always)]
    pub fn in_metres(self, point: Vec2) -> Vec2 {
        self.map.in_metres(self.flattened(point) + self.build.offset)
    }

    /// A point in metres, on its ground.
    pub fn place(self, point: Vec2) -> Vec3 {
        self.floor_of(point).place(self.in_metres(point), 0.0)
    }

    /// The cell under the body's centre.
    #[inline(always)]
    fn cell_under(self, point: Vec2) -> Cell {
        Cell::containing(point + self.build.offset)
    }

    #[inline(always)]
    pub fn floor_of(self, point: Vec2) -> Floor<'a> {
        if self.map.has_height() {
            self.map.floor_of(self.cell_under(point))
        } else {
            self.map.floor(0)
        }
    }

    /// A point as seen from above, so that distances between floors make sense.
    #[inline(always)]
    pub fn flattened(self, point: Vec2) -> Vec2 {
        if self.map.has_height() { point - self.floor_of(point).shift() } else { point }
    }

    /// How far apart two points are, as seen from above.
    #[inline]
    pub fn apart(self, a: Vec2, b: Vec2) -> f32 {
        self.flattened(a).distance(self.flattened(b))
    }

    /// The point above or below one, on the floor of `other`.
    #[inline(always)]
    pub fn onto(self, point: Vec2, other: Vec2) -> Vec2 {
        if !self.map.has_height() {
            return point;
        }
        point + (self.floor_of(other).shift() - self.floor_of(point).shift())
    }

    /// The same, if that floor has the very ground that the point is on.
    #[inline(always)]
    pub fn twin(self, point: Vec2, other: Vec2) -> Option<Vec2> {
        let twin = self.onto(point, other);
        let is_same = || {
            let (own, cell) =
                (self.cell_under(point), self.floor_of(other).cell_at(self.in_metres(point)));
            self.map.elevation(own).is_some_and(|z| self.map.elevation(cell) == Some(z))
        };
        (twin == point || is_same()).then_some(twin)
    }

    /// The first result of `test` for two points, as they lie on a floor that has both.
    #[inline(always)]
    pub fn on_one_floor<T>(
        self,
        from: Vec2,
        to: Vec2,
        test: impl Fn(Vec2, Vec2) -> Option<T>,
    ) -> Option<T> {
        let moved = self.twin(from, to);
        let found = moved.and_then(|from| test(from, to));
        if found.is_some() || moved == Some(from) {
            found
        } else {
            test(from, self.twin(to, from)?)
        }
    }

    /// The end of a line that the body can walk on plain nodes alone, on the floor that has the line.
    #[inline]
    pub fn sees(self, from: Vec2, to: Vec2) -> Option<Vec2> {
        self.on_one_floor(from, to, |from, to| {
            self.graph.plain.covers(from, to, self.margin()).then_some(to)
        })
    }

    /// Whether it can walk a line that meets no hazard, however dear the ground.
    pub fn is_safe(self, from: Vec2, to: Vec2) -> bool {
        let is_shunned = |node| self.graph.kind.shuns(self.map, self.cell_under(centre_of(node)));
        let safe = self.on_one_floor(from, to, |from, to| {
            let is_open = self.graph.open.covers(from, to, self.margin());
            (is_open && !crossings(from, to).any(|at| is_shunned(at.node))).then_some(())
        });
        safe.is_some()
    }

    /// The point itself if its node is open, or else the nearest open one that it can step to. A
    /// disc gets closer to a corner than its square does, and a crowd can push it anywhere.
    #[inline]
    pub fn footing(self, point: Vec2) -> Option<Vec2> {
        self.graph.open.node_at(point).map(|_| point).or_else(|| self.footing_nearby(point))
    }

    #[cold]
    fn footing_nearby(self, point: Vec2) -> Option<Vec2> {
        if !self.map.contains(self.in_metres(point)) {
            return None;
        }
        let (node, offset) = (Cell::containing(point), self.build.offset);
        let unwalled = |to: &Vec2| {
            let mut cells = crossings(point + offset, *to + offset).skip(1);
            cells.all(|at| self.map.is_open(at.node, self.graph.kind.medium))
        };
        let width = self.graph.kind.width;
        [1, width / 4 + 1, width + 1].into_iter().find_map(|reach| {
            cells_between(node.offset(-reach, -reach), node.offset(reach, reach))
                .filter_map(|node| self.graph.open.node_at(centre_of(node)))
                .map(|node| self.nearest_in(node, point))
                .filter(unwalled)
                .min_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point)))
        })
    }

    /// Where a trip from a footing ends: at the goal if a path leads there, or else as near as one
    /// leads, if that is near enough.
    #[inline]
    pub fn approach(self, from: Vec2, goal: Vec3, within_metres: f32) -> Option<Vec2> {
        let (components, point) = (&self.graph.components, self.in_nodes(goal));
        let component = components.of(Cell::new(from.x as i32, from.y as i32));
        let is_reached = |node| components.leads(component, components.of(node));
        if self.graph.open.node_at(point).is_some_and(is_reached) {
            return Some(point);
        }
        let within = within_metres.max(self.graph.kind.give(self.map)) * self.build.cells_per_metre;
        if !(goal.is_finite() && within > 0.0) {
            return None;
        }
        let (goal, mut reach) = (goal.with_z(self.map.ground(goal)), within.min(MAX_WITHIN));
        self.map
            .floors()
            .filter_map(|floor| self.nearest_on(floor, component, goal, &mut reach))
            .last()
    }

    /// The nearest point of one floor to which a component leads, if that is within `reach`, which
    /// it then lowers.
    fn nearest_on(
        self,
        floor: Floor,
        component: u32,
        place: Vec3,
        reach: &mut f32,
    ) -> Option<Vec2> {
        let (goal, [first, last]) = (self.on_floor(floor, place.truncate()), floor.corners());
        let low = Cell::containing((goal - *reach).max(first.corner()));
        let high = Cell::containing((goal + *reach).min(last.corner()));
        let distance = |point: Vec2| {
            let rise = self.map.elevation(self.cell_under(point)).unwrap_or(place.z) - place.z;
            (point - goal).extend(rise * self.build.cells_per_metre).length()
        };
        let mut nearest = None;
        for chunk in
            self.graph.chunks_over(low, high).filter(|_| low.x <= high.x && low.y <= high.y)
        {
            let origin = origin_of(chunk);
            let closest = goal.clamp(origin.corner(), origin.corner() + (SIDE as f32 - 0.01));
            if closest.distance_squared(goal) > *reach * *reach {
                continue;
            }
            let column = closest.x as i32 - origin.x;
            for region in self.graph.components.regions(chunk, component) {
                for (y, &row) in
                    (origin.y..).zip(region).filter(|at| (low.y..=high.y).contains(&at.0))
                {
                    let (before, onward) = (row & ((1 << column) - 1), row >> column << column);
                    let sides =
                        [before.checked_ilog2(), (onward != 0).then(|| onward.trailing_zeros())];
                    for x in sides.into_iter().flatten() {
                        let point = self.nearest_in(Cell::new(origin.x + x as i32, y), goal);
                        if point.distance_squared(goal) <= *reach * *reach
                            && distance(point) <= *reach
                        {
                            (*reach, nearest) = (distance(point), Some(point));
                        }
                    }
                }
            }
        }
        nearest
    }

    /// Moves a point within its open node, so that the body can stand right on it.
    #[inline]
    pub fn clear_of_walls(self, point: Vec2) -> Vec2 {
        let node = Cell::new(point.x as i32, point.y as i32);
        let open = self.graph.open.around(node);
        if open == 0b111_111_111 {
            return point;
        }
        let inner = self.nearest_in(node, point);
        let toward = |at: f32, inner: f32| i32::from(at > inner) - i32::from(at < inner);
        let (dx, dy) = (toward(point.x, inner.x), toward(point.y, inner.y));
        let closed = |dx: i32, dy: i32| open >> (4 + dx + 3 * dy) & 1 == 0;
        match (closed(dx, 0), closed(0, dy)) {
            (true, false) => point.with_x(inner.x),
            (false, true) => point.with_y(inner.y),
            (false, false) if !closed(dx, dy) => point,
            _ => inner,
        }
    }

    fn nearest_in(self, node: Cell, point: Vec2) -> Vec2 {
        point.max(node.corner() + self.margin()).min(node.corner() + (1.0 - self.margin()))
    }
}
