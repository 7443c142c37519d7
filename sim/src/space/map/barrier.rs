//! Doors and breakable props, as planners see them.

use serde::{Deserialize, Serialize};
use throng_protocol::DoorState;

/// What it takes to get through the prop in a cell. Of two, the greater is the harder.
///
/// From the top, it holds 7 bits of health on a scale of logarithms, 7 of its owner and 2 of its door.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Barrier(pub u16);

/// What an enemy can do with doors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Serialize, Deserialize)]
pub enum DoorSkill {
    /// They are walls to it.
    #[default]
    None,
    /// It opens those that are shut.
    Opens,
    /// It opens those that are locked too.
    Unlocks,
}

impl DoorSkill {
    pub(crate) fn opens(self, door: Option<DoorState>) -> bool {
        match door {
            Some(DoorState::Shut) => self >= DoorSkill::Opens,
            Some(DoorState::Locked) => self == DoorSkill::Unlocks,
            _ => false,
        }
    }
}

/// How a kind of body gets through barriers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Breach {
    pub(crate) doors: DoorSkill,
    /// How far it could walk while it takes one point of health off a prop; 0 if it breaks none.
    pub(crate) metres_per_point: f32,
    /// A bit for each faction whose props it leaves alone.
    pub(crate) spares: u64,
}

impl Breach {
    /// It gets through none.
    pub const NONE: Breach = Breach { doors: DoorSkill::None, metres_per_point: 0.0, spares: 0 };
}

/// The detour that is as good as opening a door, in metres.
const DOOR_METRES: f32 = 1.0;

impl Barrier {
    /// A prop that nobody gets through. A cell holds that as none.
    pub const SOLID: Barrier = Barrier(u16::MAX);

    /// `health` is that of one cell's thickness, and `owner` the index of a faction.
    pub fn new(door: Option<DoorState>, health: Option<f32>, owner: Option<usize>) -> Barrier {
        let door = u16::from(door == Some(DoorState::Shut))
            | u16::from(door == Some(DoorState::Locked)) << 1;
        let health =
            health.map_or(0, |health| (4.0 * libm::log2f(health.max(1.0))) as u16 + 1).min(126);
        match door | health {
            0 => Barrier::SOLID,
            _ => Barrier(health << 9 | owner.map_or(0, |owner| owner as u16 + 1) << 2 | door),
        }
    }

    /// The detour that is as good as getting through, if this kind of body can.
    pub fn metres(self, breach: Breach) -> Option<f32> {
        let (health, owner) = (self.0 >> 9, self.0 >> 2 & 127);
        let door =
            [None, Some(DoorState::Shut), Some(DoorState::Locked), None][usize::from(self.0 & 3)];
        if breach.doors.opens(door) {
            return Some(DOOR_METRES);
        }
        let is_spared = (1..=64).contains(&owner) && breach.spares >> (owner - 1) & 1 == 1;
        (health > 0 && breach.metres_per_point > 0.0 && !is_spared)
            .then(|| libm::exp2f(f32::from(health) / 4.0) * breach.metres_per_point)
    }
}
