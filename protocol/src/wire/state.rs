//! An entity as the wire knows it: in whole numbers, so that both ends predict alike.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use glam::Vec3;

use super::HISTORY_TICKS;
use crate::{Entity, EntityId, EntityKind, NameId};

// Half a step in each of x, y and z makes an error of at most 1.94 cm.
const XY_STEPS_PER_M: f32 = 40.0;
const Z_STEPS_PER_M: f32 = 64.0;
const ANGLE_STEPS_PER_DEG: f32 = 256.0 / 360.0;
const SPEED_STEPS_PER_M_S: f32 = 10.0;
const HEALTH_STEPS: f32 = 1000.0;
const RADIUS_STEPS_PER_M: f32 = 100.0;

/// What never changes about an entity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Identity {
    pub id: EntityId,
    pub kind: EntityKind,
    pub archetype: NameId,
}

/// All that can change about an entity. It is packed, so that a frame's row fits a cache line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(Rust, packed(4))]
pub struct State {
    pub x: i32,
    pub y: i32,
    pub z: i32,
    pub target: Option<EntityId>,
    /// The bits of an `f32`.
    pub max_health: u32,
    pub speed: u16,
    pub state: u16,
    pub statuses: u16,
    /// In thousandths of `max_health`.
    pub health: u16,
    pub radius: u16,
    pub facing: u8,
    pub pitch: i8,
}

/// `f32::round` is a library call on baseline x86-64.
#[inline]
fn round(value: f32) -> i32 {
    (value + 0.5_f32.copysign(value)) as i32
}

impl State {
    #[inline]
    pub fn of(entity: &Entity) -> State {
        let unsigned = |value: f32| round(value).clamp(0, u16::MAX.into()) as u16;
        let share = unsigned(entity.health / entity.max_health * HEALTH_STEPS);
        State {
            x: round(entity.at.x * XY_STEPS_PER_M),
            y: round(entity.at.y * XY_STEPS_PER_M),
            z: round(entity.at.z * Z_STEPS_PER_M),
            facing: round(entity.facing_deg * ANGLE_STEPS_PER_DEG) as u8,
            pitch: round(entity.pitch_deg * ANGLE_STEPS_PER_DEG) as i8,
            speed: unsigned(entity.speed * SPEED_STEPS_PER_M_S),
            state: entity.state.0,
            statuses: entity.statuses.0,
            // The living never look dead.
            health: share.max(u16::from(entity.health > 0.0)),
            max_health: entity.max_health.to_bits(),
            radius: unsigned(entity.radius * RADIUS_STEPS_PER_M),
            target: entity.target,
        }
    }

    #[inline]
    pub fn at(&self) -> Vec3 {
        let (x, y) = (self.x as f32 / XY_STEPS_PER_M, self.y as f32 / XY_STEPS_PER_M);
        Vec3::new(x, y, self.z as f32 / Z_STEPS_PER_M)
    }

    /// The field, by value, since it is not aligned.
    #[inline]
    pub fn target(&self) -> Option<EntityId> {
        self.target
    }

    #[inline]
    pub fn radius(&self) -> f32 {
        f32::from(self.radius) / RADIUS_STEPS_PER_M
    }

    #[inline]
    pub fn to_entity(self, identity: Identity) -> Entity {
        let max_health = f32::from_bits(self.max_health);
        Entity {
            archetype: identity.archetype,
            state: NameId(self.state),
            statuses: NameId(self.statuses),
            facing_deg: f32::from(self.facing) / ANGLE_STEPS_PER_DEG,
            pitch_deg: f32::from(self.pitch) / ANGLE_STEPS_PER_DEG,
            speed: f32::from(self.speed) / SPEED_STEPS_PER_M_S,
            health: f32::from(self.health) * max_health / HEALTH_STEPS,
            max_health,
            radius: self.radius(),
            target: self.target,
            ..Entity::new(identity.id, identity.kind, self.at())
        }
    }
}

/// Carries a state forward along its facing, at its speed.
#[derive(Clone, Copy)]
pub struct Predictor {
    /// Position steps in a tick at one step of speed, times 1,024.
    stride: i64,
    /// Times 1,024.
    cosines: &'static [i16; 256],
}

impl Predictor {
    pub fn new(tick_rate: u32) -> Predictor {
        static COSINES: LazyLock<[i16; 256]> = LazyLock::new(|| {
            std::array::from_fn(|step| {
                (libm::cos(step as f64 * TAU / 256.0) * 1024.0).round() as i16
            })
        });
        let steps_per_s = (XY_STEPS_PER_M / SPEED_STEPS_PER_M_S) as i64;
        Predictor { stride: steps_per_s * 1024 / i64::from(tick_rate.max(1)), cosines: &COSINES }
    }

    /// How far something moves in x and y over `ticks`.
    #[inline]
    pub fn travel(&self, speed: u16, facing: u8, ticks: u64) -> (i32, i32) {
        let reach = i64::from(speed) * ticks.min(HISTORY_TICKS) as i64 * self.stride;
        let along = |angle: u8| {
            ((reach * i64::from(self.cosines[usize::from(angle)]) + (1 << 19)) >> 20) as i32
        };
        (along(facing), along(facing.wrapping_sub(64)))
    }
}
