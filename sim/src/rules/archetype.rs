//! The numbers that all enemies of one archetype share.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use throng_protocol::{LinkKind, NameId};

use crate::base::time::Ticks;
use crate::rules::faction::Faction;
use crate::rules::key::{Effects, Key};
use crate::rules::resistance::Resistances;
use crate::space::map::{DoorSkill, Hull, Map, Medium};

/// An archetype's place in the rules. A reload may change it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ArchetypeId(pub u16);

impl ArchetypeId {
    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct ArchetypeStats {
    pub name: NameId,
    pub faction: Faction,
    pub radius: f32,
    /// In kilograms. It is 0 if it touches nobody.
    pub mass: f32,
    /// The height at which others aim.
    pub aim_height: f32,
    pub medium: Medium,
    /// The room that it needs overhead; 0 if the map's headroom is enough.
    pub height: f32,
    /// How high above the ground a flyer cruises.
    pub altitude: f32,
    /// The kinds of link that it can cross.
    pub links: Vec<LinkKind>,
    pub fire_fear: f32,
    /// The cosine and sine of the most that it turns in a step.
    pub turn: Vec2,
    pub max_health: f32,
    pub regen_per_s: f32,
    pub run_speed: f32,
    /// Of all its states.
    pub top_speed: f32,
    pub sight: Sight,
    pub memory: Ticks,
    pub suspicion: Ticks,
    pub threat: ThreatWeights,
    pub temper: Temperament,
    pub leash: Leash,
    /// How far `allies_near` counts.
    pub ally_radius: f32,
    /// How near `reachable` and `chase` must get.
    pub attack_range: f32,
    /// Of all its attacks.
    pub shortest_range: f32,
    /// Whether its machine ever goes after a target, so that its attacks keep up with one too.
    pub pursues: bool,
    /// Whether it has any attack.
    pub is_armed: bool,
    pub max_attackers: Option<u32>,
    pub corpse: Ticks,
    pub form: Form,
    pub traits: Box<Traits>,
}

/// What an archetype's members are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    Body,
    /// A disc of ground, with its radius.
    Area(f32),
    /// A machine alone, which no client sees.
    Director,
}

/// The part that an archetype plays in an encounter. A usual tick reads none of it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Traits {
    /// Its own name is one of them.
    pub tags: Vec<Key>,
    /// Those that were written, in words.
    pub tag_names: Vec<String>,
    pub resistances: Resistances,
    pub immunities: Vec<Key>,
    /// Whether its file names its faction, so that it does not take its summoner's.
    pub has_own_faction: bool,
    pub lifetime: Option<Ticks>,
    pub doors: DoorSkill,
    /// The damage that it does each second to a prop in its way.
    pub breaks: f32,
    pub auras: Effects,
    pub every: Vec<(Ticks, Effects)>,
    pub on_spawn: Effects,
    pub on_hurt: Effects,
    pub on_hit: Effects,
    pub on_kill: Effects,
    pub on_death: Effects,
    pub on_expire: Effects,
}

impl Traits {
    /// Whether its paths may lead through doors or props.
    pub fn breaches(&self) -> bool {
        self.doors != DoorSkill::None || self.breaks > 0.0
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Sight {
    pub range: f32,
    pub cone: Cone,
    pub eye_height: f32,
    pub grace: Ticks,
    /// Whether it skips the cone for a target that it already sees.
    pub tracks: bool,
    pub gradual: Option<GradualAwareness>,
    /// Whether it always knows where the nearest hostile player or target is.
    pub knows: bool,
}

/// Awareness that builds as a Gaussian of distance and angle.
#[derive(Clone, Debug)]
pub(crate) struct GradualAwareness {
    /// At point-blank range, straight ahead.
    pub gain_per_s: f32,
    pub decay_per_s: f32,
    pub sigma_m: f32,
    pub sigma_rad: f32,
}

/// How targets are ranked.
#[derive(Clone, Debug)]
pub(crate) struct ThreatWeights {
    /// These two are in metres of nearness.
    pub per_damage_percent: f32,
    pub margin: f32,
    /// If it ranks by damage alone: how many times its target's threat another needs.
    pub overtake: Option<f32>,
    /// The threat of each point by which one of its attackers is healed.
    pub per_healing: f32,
    pub half_life_s: Option<f32>,
}

/// Aggression and fear, in points from 0 to 100.
#[derive(Clone, Debug)]
pub(crate) struct Temperament {
    /// The least and greatest at rest: of aggression, then of fear.
    pub ranges: [(f32, f32); 2],
    pub aggression_per_hit: f32,
    pub fear_per_damage_percent: f32,
    pub fear_per_ally_death: f32,
    pub settle_per_s: f32,
}

impl Temperament {
    pub const AGGRESSION: usize = 0;
    pub const FEAR: usize = 1;
}

#[derive(Clone, Debug)]
pub(crate) struct Leash {
    pub distance: f32,
    pub unreachable: Ticks,
    /// Whether its machine asks, and so whether the clock must run.
    pub watched: bool,
}

/// A cone about the way that a body points.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cone {
    pub full_angle_deg: f32,
    pub cos_half: f32,
}

impl Cone {
    pub fn new(full_angle_deg: f32) -> Cone {
        // Rounding must leave no sliver behind a full circle, and must not close a needle.
        let cos_half = libm::cosf((full_angle_deg / 2.0).to_radians()).min(0.999_999);
        Cone { full_angle_deg, cos_half: if full_angle_deg >= 360.0 { -2.0 } else { cos_half } }
    }

    /// Whether `offset` lies in the cone about the unit vector `heading`.
    #[inline]
    pub fn holds(self, heading: Vec3, offset: Vec3) -> bool {
        heading.dot(offset) >= self.cos_half * offset.length()
    }
}

impl ArchetypeStats {
    /// The mass of one that no crowd can move. It is finite, so that shares of it can be worked out.
    pub const FIXED: f32 = 1e20;

    #[inline(always)]
    pub fn hull(&self) -> Hull {
        Hull { medium: self.medium, radius: self.radius, height: self.height }
    }

    #[inline(always)]
    pub fn has_body(&self) -> bool {
        matches!(self.form, Form::Body)
    }

    /// How far its groups of foes, allies and things reach, unless they say.
    pub fn group_radius(&self) -> f32 {
        match self.form {
            Form::Body => self.sight.range,
            Form::Area(radius) => radius,
            Form::Director => f32::INFINITY,
        }
    }

    #[inline]
    pub fn is_ghost(&self) -> bool {
        self.mass == 0.0
    }

    #[inline]
    pub fn walks(&self) -> bool {
        self.medium == Medium::Land
    }

    #[inline]
    pub fn swims(&self) -> bool {
        self.medium == Medium::Water
    }

    #[inline]
    pub fn flies(&self) -> bool {
        self.medium == Medium::Air
    }

    /// How high above the ground it flies to a place: as high as that is, unless it is on the ground.
    pub fn altitude_for(&self, map: &Map, place: Vec3) -> f32 {
        const GROUNDED: f32 = 0.5;
        Some(place.z - map.ground(place))
            .filter(|&height| height > GROUNDED)
            .unwrap_or(self.altitude)
    }
}
