//! Discs among walls: moving them, and finding room for them.

use glam::{Vec2, Vec3};
use throng_protocol::internal::{CHUNK_SIDE, slide};
use throng_protocol::{Area, Cell};

use super::stack::Stack;
use super::{Floor, Map, Medium, cells_between};

/// A body may overlap a wall by this many cells and still fit, which absorbs rounding.
const GIVE: f32 = 2e-3;

/// A longer move is taken in parts of this many metres, so that it never outruns its floor.
const STAGE: f32 = 1.5;
const MAX_STAGES: f32 = 128.0;

/// The room that a body takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hull {
    /// What it moves through.
    pub medium: Medium,
    /// In metres.
    pub radius: f32,
    /// The room that it needs overhead.
    pub height: f32,
}

impl Hull {
    /// Of a walker that fits under every ceiling.
    pub fn walker(radius: f32) -> Hull {
        Hull { medium: Medium::Land, radius, height: 0.0 }
    }

    /// Whether the other fits wherever this does.
    pub fn holds(self, other: Hull) -> bool {
        self.medium == other.medium && self.radius >= other.radius && self.height >= other.height
    }
}

/// The heights between which a body can be at one place. For a walker they are the same.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Band {
    /// On the ground, or just clear of the bed.
    pub lowest: f32,
    /// Just under the surface or the ceiling.
    pub highest: f32,
}

impl Band {
    /// The nearest height to `z` that is in it.
    #[inline]
    pub fn clamp(self, z: f32) -> f32 {
        z.min(self.highest).max(self.lowest)
    }
}

impl Map {
    /// A place at the nearest height to `z` that a body can have there.
    pub fn at_height(&self, hull: Hull, place: Vec3, z: f32) -> Vec3 {
        place.with_z(self.floor_at(place).band(hull, place).clamp(z))
    }

    /// The point so high above a place, or just under the ceiling if that is lower.
    #[inline(always)]
    pub fn above(&self, place: Vec3, height: f32, medium: Medium) -> Vec3 {
        const GAP: f32 = 0.05;
        let has_room = |stack: &Stack| {
            medium == Medium::Land
                && height < stack.vertical.headroom - stack.vertical.max_step / 4.0
        };
        let ceiling = match self.stack.as_deref().is_none_or(has_room) {
            true => f32::INFINITY,
            false => self.span(self.cell_at(place)).map_or(f32::INFINITY, |(_, ceiling)| ceiling),
        };
        place.with_z(place.z + height.min(ceiling - GAP - place.z).max(0.0))
    }

    /// Where a move along the ground ends, from floor to floor. The result is on the ground.
    #[inline(always)]
    pub fn travel(&self, hull: Hull, at: Vec3, delta: Vec2) -> Vec3 {
        if self.has_height() {
            return self.travel_among_floors(hull, at, delta);
        }
        let (point, reach) = (at.truncate(), delta.abs().max_element() + hull.radius);
        if hull.medium == Medium::Land && self.has_room(self.column_at(point), reach) {
            return (point + delta).extend(0.0);
        }
        self.floor(0).slide_near_walls(hull.medium, point, delta, hull.radius).extend(0.0)
    }

    /// True only if the map is flat, a point has no fire or ward on it, and everything within `reach`
    /// of it along each axis can be walked.
    #[inline(always)]
    pub(crate) fn is_plain_ground(&self, point: Vec2, reach: f32) -> bool {
        let (cell, mark) = (self.column_at(point), self.mark(self.column_at(point)));
        self.has_room(cell, reach) & !(mark.is_burning() | mark.is_warded() | self.has_height())
    }

    #[inline]
    fn travel_among_floors(&self, hull: Hull, at: Vec3, delta: Vec2) -> Vec3 {
        let stages = delta.abs().element_sum() * (1.0 / STAGE);
        if stages >= 1.0 {
            let stages = stages.min(MAX_STAGES) as u32 + 1;
            return (0..stages)
                .fold(at, |at, _| self.travel_stage(hull, at, delta / stages as f32));
        }
        self.travel_stage(hull, at, delta)
    }

    #[inline(never)]
    fn travel_stage(&self, hull: Hull, at: Vec3, delta: Vec2) -> Vec3 {
        let (floor, end) = self.glide(self.floor_at(at), hull, at, delta);
        floor.place(end, at.z)
    }

    /// True only if everything within `reach` of a cell along each axis can be walked.
    #[inline(always)]
    fn has_room(&self, cell: Cell, reach: f32) -> bool {
        reach * self.cells_per_metre < f32::from(self.clearance(cell)) - 1.01
    }

    /// Where a short move ends, and on which floor. A flyer may go over an edge, and only some of
    /// the floors that have the ground under it go on beyond that.
    #[inline(always)]
    pub fn glide<'a>(
        &'a self,
        own: Floor<'a>,
        hull: Hull,
        at: Vec3,
        delta: Vec2,
    ) -> (Floor<'a>, Vec2) {
        let end = own.for_height(hull.height).slide(hull.medium, at.truncate(), delta, hull.radius);
        if hull.medium == Medium::Air
            && self.has_height()
            && end.distance(at.truncate() + delta) > 1e-3
        {
            return self
                .glide_on_any_floor(hull, own.cell_at(at.truncate()), at.truncate(), delta)
                .unwrap_or((own, end));
        }
        (own, end)
    }

    fn glide_on_any_floor(
        &self,
        hull: Hull,
        cell: Cell,
        at: Vec2,
        delta: Vec2,
    ) -> Option<(Floor<'_>, Vec2)> {
        let floors =
            std::iter::once(cell).chain(self.twins(cell)).filter(|&twin| self.is_at(twin, None));
        let moves = floors.map(|twin| self.floor_of(twin)).map(|floor| {
            (floor, floor.for_height(hull.height).slide(hull.medium, at, delta, hull.radius))
        });
        moves.min_by_key(|(_, end)| end.distance(at + delta).to_bits())
    }

    /// Whether a body fits on the floor at or just below a point.
    pub fn fits(&self, hull: Hull, at: Vec3) -> bool {
        self.floor_at(at).for_height(hull.height).fits(hull.medium, at.truncate(), hull.radius)
    }

    /// The nearest place to a point where a body fits, on the ground of whichever floor.
    pub fn nearest_free(&self, hull: Hull, at: Vec3) -> Option<Vec3> {
        let on = |floor: Floor| {
            let free = floor.for_height(hull.height).nearest_free(
                hull.medium,
                at.truncate(),
                hull.radius,
            )?;
            Some(floor.place(free, at.z))
        };
        let ground = at.with_z(self.ground(at));
        on(self.floor_at(at)).filter(|free| free.distance(ground) <= STAGE).or_else(|| {
            self.floors()
                .filter_map(on)
                .min_by(|a, b| a.distance(ground).total_cmp(&b.distance(ground)))
        })
    }
}

impl<'a> Floor<'a> {
    /// The heights that a body can have above or below a place.
    #[inline]
    pub fn band(&self, hull: Hull, place: Vec3) -> Band {
        let (ground, cell) =
            (self.place(place.truncate(), place.z).z, self.cell_at(place.truncate()));
        let (lowest, highest) = match hull.medium {
            Medium::Land => (ground, ground),
            Medium::Water => {
                let depth = self.map.tile(cell).depth();
                let margin = hull.radius.min(depth / 2.0);
                (ground + margin - depth, ground - margin)
            }
            Medium::Air => {
                let top = Some(self.map.tile(cell).top()).filter(|top| top.is_finite());
                let ceiling = self.map.span(cell).map_or(f32::INFINITY, |(_, ceiling)| ceiling);
                (ground + top.unwrap_or(0.0).max(0.0), ceiling - hull.height.max(2.0 * hull.radius))
            }
        };
        Band { lowest, highest }
    }

    /// Moves a disc by `delta`, sliding along the cells that are closed to it.
    #[inline(always)]
    pub fn slide(&self, medium: Medium, at: Vec2, delta: Vec2, radius: f32) -> Vec2 {
        let radius = self.map.berth(radius);
        if self.has_room(medium, at, delta.abs().max_element() + radius) {
            return at + delta;
        }
        self.slide_near_walls(medium, at, delta, radius)
    }

    /// Whether a disc overlaps no cell that is closed to it.
    pub fn fits(&self, medium: Medium, at: Vec2, radius: f32) -> bool {
        if !at.is_finite() || !self.admits(self.map.column_at(at), medium) {
            return false;
        }
        let radius = self.map.berth(radius);
        let (centre, reach) = (self.map.in_cells(at), radius * self.map.cells_per_metre - GIVE);
        let clear_of = |cell: Cell| {
            let nearest = centre.clamp(cell.corner(), cell.corner() + 1.0);
            self.admits(cell, medium) || nearest.distance_squared(centre) >= reach * reach
        };
        self.has_room(medium, at, radius)
            || cells_between(Cell::containing(centre - reach), Cell::containing(centre + reach))
                .all(clear_of)
    }

    /// `at` if a disc fits there, or else the nearest place where it does, to within half a cell.
    /// It looks at chunks in rings round `at`, and only into those that could hold a nearer place.
    pub fn nearest_free(&self, medium: Medium, at: Vec2, radius: f32) -> Option<Vec2> {
        if self.fits(medium, at, radius) {
            return Some(at);
        }
        if !self.map.has_any(medium) || !at.is_finite() {
            return None;
        }
        let at = at.clamp(self.map.bounds().min, self.map.bounds().max);
        let side = CHUNK_SIDE as i32;
        let chunk_of = |cell: Cell| Cell::new(cell.x / side, cell.y / side);
        let (middle, last) = (chunk_of(self.map.column_at(at)), chunk_of(self.placement.last()));
        let chunk_m = side as f32 * self.map.cell_size;
        // Most searches end right beside `at`, and a near place found first prunes all the rest.
        let beside = cells_between(
            self.map.column_at(at).offset(-1, -1),
            self.map.column_at(at).offset(1, 1),
        );
        let beside = beside.filter(|&cell| self.admits(cell, medium));
        let mut best =
            beside.fold(None, |best, cell| self.nearer_place_in(cell, medium, at, radius, best));
        if best.is_some_and(|(distance, _)| distance <= self.map.cell_size) {
            return best.map(|(_, place)| place);
        }
        for ring in 0..=last.x.max(last.y) + 1 {
            if best.is_some_and(|(distance, _)| distance <= (ring - 1) as f32 * chunk_m) {
                break;
            }
            for chunk in ring_of(middle, ring, last) {
                let first = Cell::new(chunk.x * side, chunk.y * side);
                let is_worth_a_look = |low: Cell, side_m: f32, best: Option<(f32, Vec2)>| {
                    let low = self.map.in_metres(low.corner());
                    best.is_none_or(|(least, _)| {
                        at.distance_squared(at.max(low).min(low + side_m)) < least * least
                    })
                };
                let has_room = self.map.chunk_has_any(self.cell(first), medium);
                if has_room && is_worth_a_look(first, chunk_m, best) {
                    for cell in cells_between(first, first.offset(side - 1, side - 1)) {
                        if self.admits(cell, medium)
                            && is_worth_a_look(cell, self.map.cell_size, best)
                        {
                            best = self.nearer_place_in(cell, medium, at, radius, best);
                        }
                    }
                }
            }
        }
        best.map(|(_, place)| place)
    }

    /// What is covered by each chunk that touches an area on the map and has any open cell.
    pub(crate) fn open_chunks(
        self,
        area: Area,
        medium: Medium,
    ) -> impl Iterator<Item = Area> + use<'a> {
        let side = CHUNK_SIDE as i32;
        let [low, high] = [area.min, area.max].map(|corner| self.map.column_at(corner));
        let chunks = cells_between(
            Cell::new(low.x / side, low.y / side),
            Cell::new(high.x / side, high.y / side),
        );
        chunks.filter_map(move |chunk| {
            let first = Cell::new(chunk.x * side, chunk.y * side);
            let corners =
                [first, first.offset(side, side)].map(|cell| self.map.in_metres(cell.corner()));
            self.map
                .chunk_has_any(self.cell(first), medium)
                .then(|| Area::new(corners[0], corners[1]))
        })
    }

    /// `best`, or a place in `cell` that fits and is nearer to `at`, with its distance.
    fn nearer_place_in(
        &self,
        cell: Cell,
        medium: Medium,
        at: Vec2,
        radius: f32,
        mut best: Option<(f32, Vec2)>,
    ) -> Option<(f32, Vec2)> {
        let inset = radius.clamp(0.05 * self.map.cell_size, 0.5 * self.map.cell_size);
        let (corner, centre) =
            (self.map.in_metres(cell.corner()), self.map.in_metres(cell.corner() + 0.5));
        let closest = at.max(corner + inset).min(corner + self.map.cell_size - inset);
        // A body that needs an even number of cells fits only on the lines between them.
        let edges = [Vec2::new(corner.x, centre.y), Vec2::new(centre.x, corner.y)];
        for place in [closest, centre, corner, edges[0], edges[1]] {
            let distance = place.distance(at);
            if best.is_none_or(|(least, _)| distance < least) && self.fits(medium, place, radius) {
                best = Some((distance, place));
            }
        }
        best
    }

    /// True only if everything within `reach` of the point along each axis is open.
    #[inline(always)]
    fn has_room(&self, medium: Medium, at: Vec2, reach: f32) -> bool {
        medium == Medium::Land && self.tall == 0.0 && self.map.has_room(self.cell_at(at), reach)
    }

    #[inline(always)]
    fn admits_all(&self, [a, b, c, d]: [Cell; 4], medium: Medium) -> bool {
        self.admits(a, medium)
            && self.admits(b, medium)
            && self.admits(c, medium)
            && self.admits(d, medium)
    }

    fn slide_near_walls(&self, medium: Medium, at: Vec2, delta: Vec2, radius: f32) -> Vec2 {
        let to = at + delta;
        let (low, high) =
            (self.map.column_at(at.min(to) - radius), self.map.column_at(at.max(to) + radius));
        let small = high.x.abs_diff(low.x) <= 1 && high.y.abs_diff(low.y) <= 1;
        let corners = [low, high, Cell::new(low.x, high.y), Cell::new(high.x, low.y)];
        if small && to.is_finite() && self.admits_all(corners, medium) {
            return to;
        }
        slide(
            #[inline(always)]
            |cell| self.admits(cell, medium),
            &self.map.terrain,
            at,
            delta,
            radius,
        )
    }
}

/// The cells exactly `ring` king's moves from `middle`, less most of those that are off the map.
fn ring_of(middle: Cell, ring: i32, last: Cell) -> impl Iterator<Item = Cell> {
    let (low, high) = (middle.offset(-ring, -ring), middle.offset(ring, ring));
    let rows = (low.x.max(0)..=high.x.min(last.x))
        .flat_map(move |x| [Cell::new(x, low.y), Cell::new(x, high.y)]);
    let columns = ((low.y + 1).max(0)..=(high.y - 1).min(last.y))
        .flat_map(move |y| [Cell::new(low.x, y), Cell::new(high.x, y)]);
    rows.chain(columns)
}
