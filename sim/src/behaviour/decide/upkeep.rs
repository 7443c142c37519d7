//! What an enemy does now and then, whatever its action: polled rules, periodic effects, auras, and
//! the passing of its lifetime and its grudges.

use throng_protocol::internal::Scale;

use super::facts::EnemyBlackboard;
use super::{Brain, Reaction, breach};
use crate::base::time::Ticks;
use crate::behaviour::actor::Actor;
use crate::rules::encounter::AURA_S;
use crate::rules::key::Effects;
use crate::rules::machine::Verdict;
use crate::state::enemy::{ActionPhase, Creature};
use crate::state::world::Effect;

/// Seconds between two tries of a polled rule.
const POLL_S: f32 = 0.25;
/// The same between two looks of one that knows where its foes are, or whose grudges fade.
const BEAT_S: f32 = 0.5;

fn has_polls(me: &Actor, brain: &Brain) -> bool {
    let leaf = me.mind.state;
    let waits_for_no_signal = |reaction: &Reaction| reaction.on.is_empty();
    brain.machine.state(leaf).has_polls
        || brain.state_actions[leaf.index()].reactions.iter().any(waits_for_no_signal)
}

pub(super) fn is_polling(me: &Actor, brain: &Brain) -> bool {
    has_polls(me, brain) && me.is_due(POLL_S)
}

/// Polled rules are also tried whenever the enemy would otherwise leave its state, so that they
/// keep their rank.
#[inline]
pub(super) fn blackboard<'w, 'a>(me: &'w Actor<'a>, brain: &'w Brain) -> EnemyBlackboard<'w, 'a> {
    let mut blackboard = EnemyBlackboard::new(me, &brain.facts);
    blackboard.polls = brain.machine.state(me.mind.state).has_polls
        && (me.is_due(POLL_S)
            || me.mind.run != ActionPhase::Running
            || brain.machine.choose(me.mind.state, &mut blackboard).is_some());
    blackboard
}

pub(super) fn judge(me: &Actor, brain: &Brain, reaction: &Reaction) -> Verdict {
    if !reaction.on.is_empty() && !reaction.on.meets(me.memory.signals) {
        Verdict::NoSignal
    } else if me.mind.is_cooling(reaction.cooldown_key) {
        Verdict::CoolingDown
    } else if reaction.on.is_empty() && !me.is_due(POLL_S) {
        Verdict::NotDue
    } else if brain.facts.hold(&reaction.guard, me, reaction.depth) {
        Verdict::Fires
    } else {
        Verdict::False
    }
}

/// Fires each rule that leads nowhere, and is true.
pub(super) fn react(me: &mut Actor, brain: &Brain) {
    for reaction in &brain.state_actions[me.mind.state.index()].reactions {
        if judge(me, brain, reaction) == Verdict::Fires {
            me.mind.start_cooldown(reaction.cooldown_key, reaction.cooldown);
            me.run(reaction.then);
        }
    }
}

/// Call it after the action, whose deadline it brings forward to its own.
#[inline(never)]
pub(super) fn keep_up(me: &mut Actor, brain: &Brain) {
    if !me.body.is_alive() {
        return;
    }
    let (stats, lineage) = (me.stats, &brain.machine.state(me.mind.state).lineage);
    if has_polls(me, brain) {
        is_due(me, POLL_S);
    }
    for (depth, state) in lineage.iter().enumerate() {
        repeat(me, &brain.state_actions[state.index()].effects.every, me.mind.ages[depth].0.into());
    }
    if !stats.traits.auras.is_empty() && is_due(me, AURA_S) {
        me.run(stats.traits.auras);
    }
    if !stats.traits.every.is_empty() || stats.traits.lifetime.is_some() {
        grow_older(me);
    }
    if let Some(half_life_s) = stats.threat.half_life_s
        && me.memory.aggrieved
        && is_due(me, BEAT_S)
    {
        me.character.extras().threat_table.fade(libm::exp2f(-BEAT_S / half_life_s));
    }
    if stats.sight.knows && !me.memory.sees && is_due(me, BEAT_S) {
        learn_of_the_nearest(me);
    }
    if stats.traits.breaches()
        && me.steering.follows_route()
        && me.view.world.props.may_have_barriers()
        && is_due(me, breach::LOOK_S)
    {
        breach::clear_the_way(me);
    }
}

/// Also sees to it that it is awake when this is next true.
fn is_due(me: &mut Actor, seconds: f32) -> bool {
    me.deadline = me.deadline.min(me.until_due(seconds));
    me.is_due(seconds)
}

/// Runs each list whenever an age passes a multiple of its period.
fn repeat(me: &mut Actor, every: &[(Ticks, Effects)], age: u64) {
    for &(Ticks(period), effects) in every {
        let past = (age % u64::from(period)) as u32;
        me.deadline = me.deadline.min(Ticks(period - past));
        if age >= period.into() && past < me.elapsed().0 {
            me.run(effects);
        }
    }
}

fn grow_older(me: &mut Actor) {
    let (traits, now) = (&me.stats.traits, me.tick());
    let age = now.since(*me.character.extras().born.get_or_insert(now));
    repeat(me, &traits.every, age);
    match traits.lifetime.map(|lifetime| u64::from(lifetime.0).saturating_sub(age)) {
        Some(0) => {
            me.run(traits.on_expire);
            me.cause(Effect::Decayed);
        }
        Some(left) => me.deadline = me.deadline.min(Ticks(left as u32)),
        None => {}
    }
}

fn learn_of_the_nearest(me: &mut Actor) {
    let (world, foes, at) = (me.view.world, me.view.factions.foes(me.body.faction), me.position());
    let is_prey =
        |one: &&Creature| one.alive && foes.contains(one.faction) && one.exposure != Scale::ZERO;
    let radii = std::iter::successors(Some(16.0), |&radius| {
        (radius < world.map.size().length()).then_some(radius * 2.0)
    });
    let nearest = { radii }.find_map(|radius| {
        let near = world.avatar_index.within(at.truncate(), radius).filter(is_prey);
        near.min_by(|a, b| a.at.distance(at).total_cmp(&b.at.distance(at)).then(a.id.cmp(&b.id)))
    });
    match nearest {
        Some(nearest) => {
            me.memory.behold(nearest);
            (me.memory.sees, me.memory.awareness, me.memory.unseen_for) = (false, 0.0, Ticks(1));
            // Its rules and its action have yet to hear of this.
            me.deadline = Ticks::ZERO;
        }
        None => me.memory.forget(),
    }
}
