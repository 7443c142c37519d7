//! Sprints and dashes. The server and a predicting client run the same code.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::geometry::direction_of;
use crate::movement::{Gait, Input};

/// The movement abilities of one player. Each button is a bit of [`Input::buttons`], or 0 for none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Moves {
    /// While it is held, the upright speed is multiplied.
    pub sprint_button: u16,
    /// By this.
    pub sprint_factor: f32,
    /// It starts a dash.
    pub dash_button: u16,
    /// In metres a second.
    pub dash_speed: f32,
    /// For how many inputs a dash lasts.
    pub dash_ticks: u8,
    /// How many there are from the start of one to the next.
    pub dash_cooldown: u16,
}

/// How far a player has got with its dash. It counts inputs, so that a late one changes nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dash {
    /// The steps that are still to be taken.
    pub left: u8,
    /// The inputs until it can dash again.
    pub ready_in: u16,
    /// A unit vector, while any steps are left.
    pub way: Vec2,
}

impl Moves {
    /// The gait and the input by which a player takes its next step.
    pub fn apply(&self, dash: &mut Dash, gait: Gait, input: Input) -> (Gait, Input) {
        dash.ready_in = dash.ready_in.saturating_sub(1);
        if gait.speed == 0.0 {
            dash.left = 0;
        } else if input.buttons & self.dash_button != 0 && dash.ready_in == 0 && dash.left == 0 {
            let way = input.walk.try_normalize().unwrap_or(direction_of(input.facing_deg));
            *dash = Dash { left: self.dash_ticks, ready_in: self.dash_cooldown, way };
        }

        if dash.left > 0 {
            dash.left -= 1;
            let gait = Gait { speed: self.dash_speed, ..gait };
            (gait, Input { walk: dash.way, crouch: false, jump: false, ..input })
        } else if input.buttons & self.sprint_button != 0 {
            (Gait { speed: gait.speed * self.sprint_factor, ..gait }, input)
        } else {
            (gait, input)
        }
    }
}
