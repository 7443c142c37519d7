//! How long a mind can go without thinking, and miss nothing.

use super::Brain;
use super::facts::EnemyBlackboard;
use crate::behaviour::actor::Actor;
use crate::rules::machine::Drift;
use crate::state::enemy::{ActionPhase, Nap, Vigil};

/// One that has a target in sight looks at it in every tick, unless it is in the press of a crowd.
/// Then it looks once in this many seconds, and sooner if a rule could fire.
const IN_A_CROWD_S: f32 = 0.2;
/// The same for one that waits behind others.
const IN_A_QUEUE_S: f32 = 0.4;

#[inline(always)]
pub(super) fn vigil(me: &Actor, brain: &Brain) -> Vigil {
    match (me.memory.sees, brain.machine.minds_fire(me.mind.state)) {
        (true, _) => Vigil::None,
        (false, false) => Vigil::Foes,
        (false, true) => Vigil::FoesAndFire,
    }
}

/// The nap that its action, its memory and its rules all allow.
#[inline(always)]
pub(super) fn allowed(me: &Actor, brain: &Brain) -> Nap {
    let (memory, mind, rate) = (&*me.memory, &*me.mind, me.view.world.rate);
    let is_settled = mind.run == ActionPhase::Running
        && !(mind.evading | me.lod_state.dozing | memory.is_changing())
        && !(memory.target.is_some() && me.stats.leash.watched)
        && !(brain.machine.minds_fire(mind.state) && (memory.sees || me.in_fire()))
        && if memory.sees { me.steering.is_jostled } else { memory.mood == [0.0; 2] };
    if me.deadline.0 <= 1 || !is_settled {
        return Nap::NONE;
    }
    let by_memory = match memory.target {
        None => u32::MAX,
        Some(_) if memory.sees => {
            let grace = me.stats.sight.grace.0.saturating_sub(memory.unseen_for.0);
            grace.min(
                Nap::ticks(rate, if me.steering.is_queued { IN_A_QUEUE_S } else { IN_A_CROWD_S })
                    .into(),
            )
        }
        Some(_) => me.stats.memory.0.saturating_sub(memory.unseen_for.0),
    };
    let timeout = brain.machine.state(mind.state).timeout;
    let by_timeout = timeout
        .map_or(u32::MAX, |limit| limit.0.saturating_sub(mind.acting_for.0).saturating_sub(1));
    let drift = Drift {
        health: me.stats.regen_per_s * 100.0 / me.stats.max_health * rate.tick_s,
        distance: me.closing_speed() * rate.tick_s,
        time: rate.tick_s,
    };
    let by_rules =
        brain.machine.quiet_for(mind.state, &mut EnemyBlackboard::new(me, &brain.facts), drift);
    Nap::new((me.deadline.0 - 1).min(by_memory).min(by_timeout).min(by_rules))
}
