//! `[status.NAME]`.

use throng_protocol::Name;

use crate::base::time::Ticks;
use crate::rules::key::{Effects, Key};

#[derive(Clone, Debug)]
pub(crate) struct StatusRules {
    pub name: Name,
    /// `None` for one that lasts until it is cleansed.
    pub duration: Option<Ticks>,
    pub max_stacks: u8,
    /// Each stack multiplies by these.
    pub speed: f32,
    pub damage: f32,
    pub sight: f32,
    pub harm: f32,
    pub exposure: f32,
    /// Each stack adds these.
    pub damage_per_s: f32,
    pub heal_per_s: f32,
    pub shield: f32,
    pub kind: Key,
    pub stuns: bool,
    pub immunities: Vec<Key>,
    pub ends_when_hurt: bool,
    pub ends_on_attack: bool,
    pub on_start: Effects,
    pub on_end: Effects,
}

impl StatusRules {
    /// Whether it does nothing but be there for guards to ask about. A corpse can bear such a one.
    pub fn is_mark(&self) -> bool {
        [self.speed, self.damage, self.sight, self.harm, self.exposure] == [1.0; 5]
            && !(self.pulses() || self.stuns || self.shield > 0.0)
            && self.on_start.is_empty()
    }

    pub fn pulses(&self) -> bool {
        self.damage_per_s + self.heal_per_s > 0.0
    }
}
