//! What one input makes a player do.

use throng_protocol::internal::Pose;
use throng_protocol::{EntityId, Input};

use crate::base::time::Ticks;
use crate::physics::combat::{Attack, Stage};
use crate::space::map::Map;
use crate::state::avatar::{Act, InputBuffer, Kit, PlayerRules, with_bits};

/// Where the input of this tick takes it. A dash waits for an input that is late, so that it goes
/// just as the client predicted.
pub(super) fn walk(
    controls: &mut InputBuffer,
    Kit { gait, moves, .. }: Kit,
    map: &Map,
    pose: Pose,
    mut input: Input,
) -> Pose {
    let mut dash = controls.dash;
    input.buttons &= if controls.is_repeating() { !moves.dash_button } else { u16::MAX };
    let (gait, input) = moves.apply(&mut dash, gait, input);
    match controls.is_repeating() && !controls.is_idle() {
        true if controls.dash.left > 0 => return pose,
        true => {}
        false => controls.dash = dash,
    }
    gait.step(map.terrain(), pose, &input)
}

/// The attacks that an input asks for and the cooldowns allow.
pub(super) fn ready_attacks(
    controls: &mut InputBuffer,
    rules: &PlayerRules,
    input: &Input,
    struck: Option<Vec<EntityId>>,
    is_free: bool,
) -> impl Iterator<Item = Attack> + use<> {
    let fires = |timer: &mut Ticks, wanted: bool, cooldown: Ticks| {
        let fires = timer.count_down(Ticks(1)) && wanted && is_free;
        if fires {
            *timer = cooldown;
        }
        fires
    };
    let strike = fires(&mut controls.strike_in, input.strike, rules.strike.cooldown)
        .then_some(Attack::Strike(struck));
    let rewound = controls.take_rewound();
    let shoot = fires(&mut controls.shot_in, input.shoot, rules.shot.cooldown)
        .then_some(Attack::Shoot(rewound));
    strike.into_iter().chain(shoot)
}

/// The same for the world's own buttons. `buttons` are those that its class has, and that are held.
pub(super) fn ready_abilities(
    controls: &mut InputBuffer,
    rules: &PlayerRules,
    buttons: u16,
    (is_free, has_dashed): (bool, bool),
) -> Vec<Attack> {
    let mut attacks = Vec::new();
    controls.cooling.retain_mut(|(_, left)| !left.count_down(Ticks(1)));
    if let Some((key, _)) =
        controls.winding.take_if(|(_, left)| left.count_down(Ticks(1)) || !is_free)
    {
        attacks.push(Attack::Ability(key, if is_free { Stage::Released } else { Stage::Broken }));
    }
    if controls.is_repeating() {
        return attacks;
    }

    let fresh = buttons & !std::mem::replace(&mut controls.held, buttons);
    for (ability, bit) in with_bits(&rules.abilities).filter(|(_, bit)| buttons & bit != 0) {
        let key = ability.key();
        let is_ready = is_free && controls.cooling.iter().all(|(cooling, _)| *cooling != key);
        let is_used = match ability.act {
            // The host hears of a plain button even from the dead.
            Act::Press if ability.cooldown.is_zero() && ability.on_use.is_empty() => {
                fresh & bit != 0
            }
            Act::Press => fresh & bit != 0 && is_ready,
            Act::Sprint(_) => fresh & bit != 0 && is_free,
            Act::Dash { .. } => has_dashed,
            Act::Blow { .. } | Act::Shot { .. } => is_ready && controls.winding.is_none(),
        };
        if is_used {
            controls.cooling.retain(|(cooling, _)| *cooling != key);
            controls.cooling.push((key, ability.cooldown));
            attacks.push(Attack::Ability(key, Stage::Pressed));
            match ability.windup.is_zero() {
                true => attacks.push(Attack::Ability(key, Stage::Released)),
                false => controls.winding = Some((key, ability.windup)),
            }
        }
    }
    attacks
}
