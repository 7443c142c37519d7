//! How a body moves among walls. The server and a predicting client run the same code.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::relief::CONTACT;
use crate::scale::Scale;
use crate::{Cell, Ground, Surface, Terrain};

/// What a player asks for during one tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Input {
    /// Where to walk, in map axes. A length of 1 or more is full speed.
    pub walk: Vec2,
    /// In water: from -1 to dive to 1 to rise.
    pub rise: f32,
    /// Where to face, strike and shoot.
    pub facing_deg: f32,
    /// Crouch: slower, and lower to see.
    pub crouch: bool,
    /// Strike a melee blow, if the cooldown allows.
    pub strike: bool,
    /// Launch a shot, if the cooldown allows.
    pub shoot: bool,
    /// Jump, if it is on the ground.
    pub jump: bool,
    /// The world's own buttons that are held, a bit for each. A client's `button` gives the bit of a name.
    #[serde(skip_serializing_if = "is_zero")]
    pub buttons: u16,
}

fn is_zero(buttons: &u16) -> bool {
    *buttons == 0
}

impl Input {
    /// Walks in a direction, facing the same way.
    pub fn walking(walk: Vec2) -> Input {
        Input { walk, facing_deg: crate::geometry::degrees_of(walk), ..Input::default() }
    }
}

/// The rules by which a world moves its players.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gait {
    /// The body's radius.
    pub radius: f32,
    /// Metres a second, upright on land.
    pub speed: f32,
    /// Metres a second while crouching.
    pub crouch_speed: f32,
    /// Metres a second in water.
    pub swim_speed: f32,
    /// How high a jump goes, in metres.
    #[serde(default)]
    pub jump_height: f32,
    /// Metres a second gained in each second of a fall.
    #[serde(default)]
    pub gravity: f32,
    /// Seconds in a tick.
    pub tick_s: f32,
}

/// Where a player is, and how it is moving through the air.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pose {
    /// Its feet.
    pub at: Vec3,
    /// Metres a second upward; 0 on the ground.
    pub rising: f32,
}

impl Pose {
    /// Neither rising nor falling.
    pub fn resting(at: Vec3) -> Pose {
        Pose { at, rising: 0.0 }
    }
}

/// A fall gets no faster than this, in metres a second.
const TERMINAL_SPEED: f32 = 50.0;
/// A head may be this far into a ceiling, since smoothing lifts the feet on a slope.
const STOOP: f32 = 0.3;
/// A body's disc may overlap ground that rises this many metres in a metre.
const OVERLAP_SLOPE: f32 = 1.5;
/// The most parts in which a step on a slope is taken.
const MAX_PARTS: f32 = 16.0;

impl Gait {
    /// That of a player whom statuses slow or hasten. One who cannot walk cannot jump.
    pub fn at_pace(&self, pace: Scale) -> Gait {
        let [speed, crouch_speed, swim_speed] =
            [self.speed, self.crouch_speed, self.swim_speed].map(|speed| speed * pace.get());
        let jump_height = if pace == Scale::ZERO { 0.0 } else { self.jump_height };
        Gait { speed, crouch_speed, swim_speed, jump_height, ..*self }
    }

    /// Where one input takes a player. No input is faster than the rules allow.
    pub fn step(&self, terrain: &Terrain, pose: Pose, input: &Input) -> Pose {
        let is_grounded = pose.at.z <= 0.0 && pose.rising <= 0.0 && !input.jump;
        match terrain.vertical() {
            None if is_grounded => Pose::resting(self.step_on_the_flat(terrain, pose.at, input)),
            _ => self.step_with_height(terrain, pose, input),
        }
    }

    /// What `step_with_height` comes to on the ground of a flat map, with fewer look-ups.
    fn step_on_the_flat(&self, terrain: &Terrain, at: Vec3, input: &Input) -> Vec3 {
        let tile_at = |point| terrain.tile(terrain.cell_at(point));
        let delta = self.stride(input, tile_at(at.truncate()).is_swimmable());
        let open = |cell| terrain.tile(cell).top() <= 0.0;
        let xy = slide(open, terrain, at.truncate(), delta.truncate(), self.radius);
        xy.extend((at.z + delta.z).max(self.radius - tile_at(xy).depth()).min(0.0))
    }

    fn step_with_height(&self, terrain: &Terrain, pose: Pose, input: &Input) -> Pose {
        let under = terrain.surface_under(pose.at);
        let water = under.filter(|under| under.tile.is_swimmable() && pose.at.z <= under.z);
        let delta = self.stride(input, water.is_some());
        let standing = pose.rising <= 0.0 && pose.at.z <= support(terrain, pose.at) + CONTACT;
        let has_footing = standing && water.is_none() && !under.is_some_and(is_steep);
        let jumps = input.jump && has_footing && self.jump_height > 0.0;

        // A swimmer climbs out from the surface, however deep it is.
        let start = pose.at.with_z(water.map_or(pose.at.z, |water| water.z));
        let (at, standing) = self.walk(terrain, start, delta.truncate(), standing && !jumps);
        if !standing {
            let take_off = (2.0 * self.gravity * self.jump_height).sqrt();
            return self.fly(terrain, at, if jumps { take_off } else { pose.rising });
        }
        let swum = |water: Surface| {
            (pose.at.z + delta.z).max(water.z + self.radius - water.tile.depth()).min(water.z)
        };
        let water = terrain.surface_under(at).filter(|under| under.tile.is_swimmable());
        Pose::resting(at.with_z(water.map_or(at.z, swum)))
    }

    /// How far an input asks to go.
    fn stride(&self, input: &Input, swimming: bool) -> Vec3 {
        let speed = match (swimming, input.crouch) {
            (true, _) => self.swim_speed,
            (false, true) => self.crouch_speed,
            (false, false) => self.speed,
        };
        let wish = input.walk.extend(if swimming { input.rise } else { 0.0 });
        let wish = if wish.is_finite() { wish.clamp_length_max(1.0) } else { Vec3::ZERO };
        wish * speed * self.tick_s
    }

    /// Moves along walls. One that is `standing` follows the ground, and says if it still does.
    fn walk(
        &self,
        terrain: &Terrain,
        mut at: Vec3,
        delta: Vec2,
        mut standing: bool,
    ) -> (Vec3, bool) {
        let (max_step, headroom, inset, parts) = match terrain.vertical() {
            Some(own) => {
                let cells = (delta.length() / terrain.cell_size()).ceil();
                (own.max_step, own.headroom - STOOP, own.inset, cells.clamp(1.0, MAX_PARTS))
            }
            None => (0.0, 0.0, 0.0, 1.0),
        };
        let radius = (self.radius - inset).max(0.0);
        for _ in 0..parts as u32 {
            let from = at;
            let admits = |cell: Cell, climb: f32| {
                terrain.surfaces(cell).any(|surface| {
                    let top = surface.z + surface.tile.top();
                    top <= from.z + CONTACT + if is_obstacle(surface) { 0.0 } else { climb }
                        && surface.ceiling >= from.z.max(top) + headroom
                })
            };
            let open = |cell: Cell| {
                let apart = (terrain.centre(cell) - from.truncate()).abs().max_element();
                let beyond = (apart - 1.5 * terrain.cell_size()).max(0.0);
                admits(cell, if max_step > 0.0 { max_step + beyond * OVERLAP_SLOPE } else { 0.0 })
            };
            let to = slide(open, terrain, from.truncate(), delta / parts, radius);
            // A push could carry the centre into ground that only the rim may overlap.
            let cell = terrain.cell_at(to);
            if cell == terrain.cell_at(from.truncate()) || admits(cell, max_step) {
                at = to.extend(from.z);
            }
            let ground = support(terrain, at);
            standing &= ground >= at.z - max_step - CONTACT;
            at.z = if standing { ground } else { at.z.max(ground) };
        }
        (at, standing)
    }

    /// Rises or falls for a tick, between the ground and the ceiling.
    fn fly(&self, terrain: &Terrain, at: Vec3, rising: f32) -> Pose {
        let slower = (rising - self.gravity * self.tick_s).max(-TERMINAL_SPEED);
        let (z, ground) = (at.z + (rising + slower) / 2.0 * self.tick_s, support(terrain, at));
        let headroom = terrain.vertical().map_or(0.0, |vertical| vertical.headroom);
        let ceiling = terrain.surface_under(at).map_or(f32::INFINITY, |under| under.ceiling);
        match z.min((ceiling - headroom).max(at.z)) {
            z if z <= ground => Pose::resting(at.with_z(ground)),
            stopped if stopped < z => Pose::resting(at.with_z(stopped)),
            z => Pose { at: at.with_z(z), rising: slower },
        }
    }
}

fn is_steep(surface: Surface) -> bool {
    surface.tile.ground == Ground::Low && surface.tile.top() == 0.0
}

/// Whether a player must get above it by a jump or a fall, and cannot step up.
fn is_obstacle(surface: Surface) -> bool {
    surface.tile.prop_dm > 0 || surface.tile.ground == Ground::Low
}

/// The height at which a player comes to rest: on the ground, on what stands on it, or afloat.
fn support(terrain: &Terrain, at: Vec3) -> f32 {
    let Some(under) = terrain.surface_under(at) else { return at.z };
    let top = under.z + under.tile.top();
    // One that an obstacle has been dropped on is inside it, and not on top.
    let is_on_top = is_obstacle(under) && top <= at.z + CONTACT;
    if is_on_top { top } else { terrain.ground(at).unwrap_or(at.z) }
}

/// The share of its range at which an attacker likes to stand.
pub const STANCE: f32 = 0.75;

/// What a range gains between bodies whose centres are `touch` apart when they touch. It is 0
/// unless they are so wide that they could not otherwise get well inside that range.
#[inline]
pub fn overhang(range: f32, touch: f32) -> f32 {
    const ELBOW_ROOM: f32 = 0.05;
    (touch + ELBOW_ROOM - STANCE * range).max(0.0)
}

/// The longest part of a move, in cells, that is tested at once. Below a half, nothing tunnels.
const STRIDE: f32 = 0.45;
/// A longer move is cut short.
const MAX_STRIDES: u32 = 256;
/// The widest body that is kept clear of walls, in cells.
const MAX_RADIUS: f32 = 16.0;

/// Moves a disc by `delta`, sliding along the cells that are not `open`. A centre that starts in an
/// open cell ends in one, and never passes between two closed cells that touch at a corner.
#[inline]
pub fn slide(
    open: impl Fn(Cell) -> bool,
    terrain: &Terrain,
    at: Vec2,
    delta: Vec2,
    radius: f32,
) -> Vec2 {
    let (origin, cell_size) = (terrain.origin(), terrain.cell_size());
    let scale = cell_size.recip();
    let (delta, radius) = (delta * scale, (radius * scale).min(MAX_RADIUS));
    let strides = ((delta.abs().max_element() / STRIDE) as u32).saturating_add(1);
    let stride = delta / strides as f32;

    // Judged in metres, as callers will judge it, since scaling back and forth can cross a border.
    let in_metres = |point: Vec2| point * cell_size + origin;
    let cell_of = |point: Vec2| Cell::containing((in_metres(point) - origin) * scale);
    let mut here = (at - origin) * scale;
    let (mut from, mut result) = (Cell::containing(here), at);
    for _ in 0..strides.min(MAX_STRIDES) {
        let legal = |point: &Vec2| {
            let to = cell_of(*point);
            let beside = || open(Cell::new(to.x, from.y)) || open(Cell::new(from.x, to.y));
            let near = to.x.abs_diff(from.x) <= 1 && to.y.abs_diff(from.y) <= 1;
            to == from || (near && open(to) && beside())
        };
        let attempts = [stride, Vec2::new(stride.x, 0.0), Vec2::new(0.0, stride.y)];
        let Some(moved) = attempts.into_iter().map(|step| here + step).find(legal) else { break };
        here = Some(push_clear(&open, moved, radius)).filter(legal).unwrap_or(moved);
        (from, result) = (cell_of(here), in_metres(here));
    }
    result
}

/// Pushes a disc out of the closed cells that it overlaps, the deepest first, so that the seams of
/// a flat wall do not catch it.
#[inline]
fn push_clear(open: &impl Fn(Cell) -> bool, mut centre: Vec2, radius: f32) -> Vec2 {
    for _ in 0..2 {
        let (low, high) = (Cell::containing(centre - radius), Cell::containing(centre + radius));
        let (mut nearest, mut overlaps) = (Vec2::splat(radius), 0);
        for y in low.y..=high.y {
            for cell in (low.x..=high.x).map(|x| Cell::new(x, y)).filter(|&cell| !open(cell)) {
                let away = centre - centre.max(cell.corner()).min(cell.corner() + 1.0);
                overlaps += u32::from(away.length_squared() < radius * radius);
                if away.length_squared() < nearest.length_squared() {
                    nearest = away;
                }
            }
        }
        let distance = nearest.length();
        if overlaps == 0 || distance < 1e-6 {
            break;
        }
        centre += nearest * ((radius - distance).min(STRIDE) / distance);
        if overlaps == 1 {
            break;
        }
    }
    centre
}
