//! Exits states from the inside out and enters them from the outside in, each exactly once.

use std::sync::Arc;

use throng_protocol::NameId;

use super::Brain;
use crate::base::time::Ticks;
use crate::behaviour::action::Action;
use crate::behaviour::actor::Actor;
use crate::rules::machine::{Choice, StateId};
use crate::state::enemy::{ActionPhase, Nap, Progress, Steering};
use crate::state::world::Effect;

/// Enters the first state. `lost` is the one that a reload took away, if that is the cause.
pub(super) fn begin<'a>(me: &mut Actor<'a>, brain: &'a Brain, lost: Option<NameId>) {
    let has_become =
        me.character.extras.as_mut().is_some_and(|extras| std::mem::take(&mut extras.has_become));
    let why = match lost {
        _ if has_become => brain.reasons.became,
        Some(_) => brain.reasons.reloaded,
        None => brain.reasons.spawned,
    };
    if why != brain.reasons.reloaded {
        me.run(me.stats.traits.on_spawn);
    }
    enter(me, brain, lost, Choice { leaf: me.mind.state, kept: 0, why });
}

pub(super) fn take<'a>(me: &mut Actor<'a>, brain: &'a Brain, choice: Choice) {
    let from = brain.machine.state(me.mind.state).path;
    leave(me, brain, choice.kept);
    if choice.leaf == StateId::DEAD {
        me.mind.stunned_for = Ticks::ZERO;
    }
    enter(me, brain, Some(from), choice);
}

/// Exits every active state, as the enemy or its state is about to vanish.
pub(crate) fn leave_all<'a>(me: &mut Actor<'a>, brain: &'a Brain) {
    if !matches!(me.mind.run, ActionPhase::Unborn(_)) {
        leave(me, brain, 0);
        me.mind.run = ActionPhase::Unborn(Some(brain.machine.state(me.mind.state).path));
    }
}

fn leave<'a>(me: &mut Actor<'a>, brain: &'a Brain, kept: usize) {
    stop_action(me, brain, Ticks::ZERO);
    let lineage = &brain.machine.state(me.mind.state).lineage;
    for (depth, &id) in lineage.iter().enumerate().skip(kept).rev() {
        let state = brain.machine.state(id);
        if let (true, Some(&child)) = (state.resume, lineage.get(depth + 1)) {
            let history = &mut me.character.extras().history;
            history.retain(|(parent, _)| *parent != state.path);
            history.push((state.path, brain.machine.state(child).path));
        }
        run_hook(me, &brain.state_actions[id.index()].on_exit);
        me.run(brain.state_actions[id.index()].effects.on_exit);
    }
}

fn enter<'a>(me: &mut Actor<'a>, brain: &'a Brain, from: Option<NameId>, choice: Choice) {
    let state = brain.machine.state(choice.leaf);
    me.cause(Effect::Transition { from, to: state.path, why: choice.why });
    (me.mind.state, me.mind.retries, me.mind.luck) = (choice.leaf, 0, me.dice().bits() as u16);
    me.mind.ages[choice.kept..].fill(Ticks::ZERO);
    for id in &state.lineage[choice.kept..] {
        let state_action = &brain.state_actions[id.index()];
        me.role = state_action.role;
        run_hook(me, &state_action.on_enter);
        me.run(state_action.effects.on_enter);
    }
    start_action(me, brain);
}

/// A hook is an action that gets one tick.
fn run_hook(me: &mut Actor, hook: &Option<Arc<dyn Action>>) {
    if let Some(action) = hook {
        me.mind.progress = Progress::default();
        action.enter(me);
        action.tick(me);
        action.exit(me);
        halt(me);
        me.deadline = Ticks::ZERO;
    }
}

pub(super) fn start_action<'a>(me: &mut Actor<'a>, brain: &'a Brain) {
    let state_action = &brain.state_actions[me.mind.state.index()];
    (me.mind.run, me.mind.acting_for, me.mind.progress) =
        (ActionPhase::Running, Ticks::ZERO, Progress::default());
    (me.role, me.lod_state.nap) = (state_action.role, Nap::NONE);
    state_action.action.iter().for_each(|doing| doing.action.enter(me));
}

/// Exits the action, if it is entered, so that it starts again after a rest.
pub(crate) fn stop_action<'a>(me: &mut Actor<'a>, brain: &'a Brain, rest: Ticks) {
    if matches!(me.mind.run, ActionPhase::Running | ActionPhase::Done | ActionPhase::Failed) {
        let state_action = &brain.state_actions[me.mind.state.index()];
        me.role = state_action.role;
        state_action.action.iter().for_each(|doing| doing.action.exit(me));
        (me.mind.run, me.mind.progress.commits) = (ActionPhase::Resting(rest), false);
        halt(me);
    }
}

fn halt(me: &mut Actor) {
    me.stand();
    let Steering { crossing, post, .. } = *me.steering;
    *me.steering = Steering { crossing, post, ..Steering::new(me.steering.profile) };
}
