//! What players can do with the world's own buttons, and which of that each class has.

use throng_protocol::Name;
use throng_protocol::internal::{Gait, Moves};

use crate::base::time::Ticks;
use crate::rules::encounter::Impact;
use crate::rules::key::{Effects, Key};

/// One for each button. Its place among them is its bit in an input.
#[derive(Clone, Debug)]
pub(crate) struct Ability {
    pub name: Name,
    pub act: Act,
    pub windup: Ticks,
    pub cooldown: Ticks,
    pub on_use: Effects,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Act {
    /// Only its event and its effects.
    Press,
    /// With its factor.
    Sprint(f32),
    Dash {
        speed: f32,
        ticks: u8,
    },
    /// Its shape lies so far ahead.
    Blow {
        ahead: f32,
        damage: f32,
        impact: Impact,
    },
    Shot {
        range: f32,
        speed: f32,
        damage: f32,
        impact: Impact,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Class {
    pub name: Name,
    pub health: f32,
    pub speed: f32,
    /// A bit for each button that it has.
    pub buttons: u16,
}

/// All that follows from a player's class.
#[derive(Clone, Copy, Debug)]
pub struct Kit {
    /// How it walks.
    pub gait: Gait,
    /// How it sprints and dashes.
    pub moves: Moves,
    pub(crate) health: f32,
    pub(crate) buttons: u16,
}

impl Ability {
    pub const MAX: usize = u16::BITS as usize;

    /// Of a button that means nothing to the world.
    pub fn plain(name: Name) -> Ability {
        let (windup, cooldown, on_use) = Default::default();
        Ability { name, act: Act::Press, windup, cooldown, on_use }
    }

    pub fn key(&self) -> Key {
        Key::of(&self.name)
    }
}

impl Kit {
    /// With no class, it has every ability.
    pub(super) fn new(
        gait: Gait,
        health: f32,
        abilities: &[Ability],
        class: Option<&Class>,
    ) -> Kit {
        let mut kit = Kit { gait, moves: Moves::default(), health, buttons: u16::MAX };
        if let Some(class) = class {
            (kit.gait.speed, kit.health, kit.buttons) = (class.speed, class.health, class.buttons);
        }
        let (moves, buttons) = (&mut kit.moves, kit.buttons);
        for (ability, bit) in with_bits(abilities).filter(|(_, bit)| buttons & bit != 0) {
            match ability.act {
                Act::Sprint(factor) => (moves.sprint_button, moves.sprint_factor) = (bit, factor),
                Act::Dash { speed, ticks } => {
                    (moves.dash_button, moves.dash_speed, moves.dash_ticks) = (bit, speed, ticks);
                    moves.dash_cooldown =
                        ability.cooldown.0.max(u32::from(ticks) + 1).try_into().unwrap_or(u16::MAX);
                }
                _ => {}
            }
        }
        kit
    }
}

pub(crate) fn with_bits(abilities: &[Ability]) -> impl Iterator<Item = (&Ability, u16)> {
    abilities.iter().zip((0..u16::BITS).map(|place| 1 << place))
}
