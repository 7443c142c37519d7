//! What an enemy does to anything but itself. Effects are queued, and applied in id order.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use throng_protocol::{EntityId, NameId, Position, RepathKind, Telegraph};

use super::Reservation;
use crate::base::time::Ticks;
use crate::rules::archetype::Cone;
use crate::rules::encounter::ImpactId;
use crate::rules::faction::{Faction, Factions};
use crate::rules::key::Effects;
use crate::space::map::Passage;
use crate::state::hazard::Projectile;

/// An effect and its author.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DeferredEffect {
    pub who: EntityId,
    pub row: u32,
    pub effect: Effect,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Effect {
    Transition {
        from: Option<NameId>,
        to: NameId,
        why: NameId,
    },
    /// With the slot that it is of, as is the next.
    Windup(EntityId, NameId, Telegraph),
    Cancel(NameId),
    Run(Effects),
    /// The harm of the fire that it stands in, which its statuses may change.
    Burnt(f32),
    OpenDoor(EntityId),
    /// It strikes a prop in its way.
    Batter(EntityId, f32),
    Leap {
        to: Vec3,
        duration: Ticks,
    },
    Arrived,
    PathFailed,
    Repath(RepathKind),
    WardEnter(EntityId),
    WardExit(EntityId),
    Died,
    /// Its corpse is due to go.
    Decayed,
    Strike(Blow),
    Shoot(Launch),
    Heal {
        target: EntityId,
        range: f32,
        amount: f32,
        slot: NameId,
    },
    Noise {
        radius: f32,
    },
    CallForHelp {
        radius: f32,
        spot: Vec3,
    },
    /// It stands at a link that its route crosses.
    Cross(Passage),
    Reserve {
        reservation: Reservation,
        room: u32,
        duration: Ticks,
    },
    /// Its whole pack gives up.
    Recall,
}

/// A blow or a spell, judged against where its victims truly are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Blow {
    /// These three are for one with no shape.
    pub target: EntityId,
    pub reach: f32,
    pub cone: Cone,
    pub damage: f32,
    pub impact: ImpactId,
    pub slot: NameId,
    /// Where its shape lies, and which way.
    pub point: Vec3,
    pub way: Vec2,
}

/// A shot that an enemy has aimed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Launch {
    pub toward: Vec3,
    pub mark: EntityId,
    pub speed: f32,
    pub range: f32,
    pub damage: f32,
    pub impact: ImpactId,
    pub slot: NameId,
}

/// Something that reaches every enemy in a region, without being looked for.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Stimulus {
    Noise {
        at: Position,
        radius: f32,
        maker: Option<EntityId>,
    },
    Help {
        at: Position,
        radius: f32,
        caller: EntityId,
        faction: Faction,
        spot: Position,
    },
    Death {
        at: Position,
        radius: f32,
        faction: Faction,
    },
    /// Those who have a grudge against the patient come to have one against the healer.
    Healing {
        at: Vec2,
        healer: EntityId,
        patient: EntityId,
        amount: f32,
    },
    /// A projectile, as it was launched.
    Shot(Projectile),
}

impl Stimulus {
    /// A disc that holds all whom it reaches.
    pub fn extent(&self) -> (Vec2, f32) {
        match *self {
            Stimulus::Noise { at, radius, .. }
            | Stimulus::Help { at, radius, .. }
            | Stimulus::Death { at, radius, .. } => (at.xy, radius),
            Stimulus::Healing { at, .. } => (at, Stimulus::HEALING_RADIUS),
            Stimulus::Shot(shot) => {
                let half = shot.range / 2.0;
                ((shot.at + shot.direction * half).truncate(), half + Stimulus::WARNING_MARGIN)
            }
        }
    }

    pub fn is_sound(&self, factions: &Factions) -> bool {
        let (centre, radius) = self.extent();
        let known = match self {
            Stimulus::Noise { .. } | Stimulus::Healing { .. } => true,
            Stimulus::Help { faction, .. } | Stimulus::Death { faction, .. } => {
                factions.knows(*faction)
            }
            Stimulus::Shot(shot) => shot.is_sound(factions),
        };
        known && centre.length() + radius.abs() < 1e9
    }

    /// A shot warns those whose bodies it passes this near, in metres.
    pub const WARNING_MARGIN: f32 = 0.6;
    const HEALING_RADIUS: f32 = 40.0;
}
