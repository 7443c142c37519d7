//! Runs an enemy's machine: at most one transition, and then one tick of its action.

mod breach;
mod evade;
mod explain;
mod facts;
mod nap;
mod transition;
mod upkeep;

use std::sync::Arc;

use throng_protocol::NameId;

pub use explain::{FactReading, RuleReading, SkipReason};
pub(crate) use explain::{evaluate_guard, explain, rehearse};
use facts::EnemyBlackboard;
pub(crate) use facts::{DeclaredFact, Facts, Owner};
pub(crate) use transition::{leave_all, stop_action};

use crate::base::time::Ticks;
use crate::behaviour::action::{Action, Choose, ConfiguredAction, Needs, Status};
use crate::behaviour::actor::{ActionSettings, Actor};
use crate::rules::key::Effects;
use crate::rules::machine::{Choice, Guard, Machine, Signals, StateEffects, StateId};
use crate::state::enemy::{ActionPhase, ForcedTransition, Setback};

/// Seconds before an action that failed and has nowhere to go starts again. It doubles each time.
const FIRST_BACK_OFF_S: f32 = 0.25;
const MAX_DOUBLINGS: u8 = 3;

/// One archetype's machine, with what each state does.
#[derive(Clone)]
pub(crate) struct Brain {
    pub machine: Machine,
    /// One for each state.
    pub state_actions: Vec<StateAction>,
    /// Whether any of them has `evade`.
    pub evades: bool,
    /// Whether it ever has anything to do but try its rules and run its action.
    pub has_upkeep: bool,
    pub facts: Arc<Facts>,
    pub reasons: BuiltInReasons,
}

impl Brain {
    /// Every name that it holds.
    pub fn names(&self) -> impl Iterator<Item = NameId> {
        let BuiltInReasons {
            spawned,
            died,
            done,
            failed,
            timeout,
            ordered,
            arrived,
            path_failed,
            forced,
            reloaded,
            became,
        } = self.reasons;
        ([
            spawned,
            died,
            done,
            failed,
            timeout,
            ordered,
            arrived,
            path_failed,
            forced,
            reloaded,
            became,
        ]
        .into_iter())
        .chain(self.machine.states.iter().map(|state| state.path))
        .chain(self.machine.rules().iter().flat_map(|rule| [rule.why, rule.cooldown_key]))
        .chain(self.state_actions.iter().flat_map(StateAction::names))
    }
}

#[derive(Clone)]
pub(crate) struct StateAction {
    /// `None` in a super-state, and in a leaf that only stands.
    pub action: Option<ConfiguredAction>,
    pub role: ActionSettings,
    pub on_enter: Option<Arc<dyn Action>>,
    pub on_exit: Option<Arc<dyn Action>>,
    pub effects: StateEffects,
    /// In a leaf: those of all the active states, and the machine's own, from the outside in.
    pub reactions: Vec<Reaction>,
}

/// A rule that has effects, and leads nowhere.
#[derive(Clone)]
pub(crate) struct Reaction {
    pub owner: Option<StateId>,
    /// Of the state whose age `time_in_state` is.
    pub depth: usize,
    pub why: NameId,
    pub on: Signals,
    pub guard: Guard,
    pub cooldown: Ticks,
    pub cooldown_key: NameId,
    pub then: Effects,
}

impl StateAction {
    fn names(&self) -> impl Iterator<Item = NameId> {
        let action = self.action.as_ref().map(|doing| &*doing.action as &dyn std::any::Any);
        let chosen = action
            .and_then(|action| action.downcast_ref::<Choose>())
            .map(|choose| &choose.alternatives);
        [self.role.cooldown_key, self.role.slot]
            .into_iter()
            .chain(chosen.into_iter().flatten().map(|one| one.slot))
            .chain(self.reactions.iter().flat_map(|one| [one.why, one.cooldown_key]))
    }

    pub fn needs(&self) -> Needs {
        self.action.as_ref().map_or(Needs::Nothing, |doing| doing.action.needs())
    }
}

/// The reasons of the transitions that no rule makes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BuiltInReasons {
    spawned: NameId,
    died: NameId,
    done: NameId,
    failed: NameId,
    timeout: NameId,
    ordered: NameId,
    arrived: NameId,
    path_failed: NameId,
    forced: NameId,
    reloaded: NameId,
    became: NameId,
}

impl BuiltInReasons {
    pub fn new(intern: &mut dyn FnMut(&str) -> NameId) -> BuiltInReasons {
        BuiltInReasons {
            spawned: intern("spawn"),
            died: intern("health <= 0%"),
            done: intern("done"),
            failed: intern("failed"),
            timeout: intern("timeout"),
            ordered: intern("move_to"),
            arrived: intern("arrived"),
            path_failed: intern("path_failed"),
            forced: intern("force_state"),
            reloaded: intern("reload"),
            became: intern("become"),
        }
    }
}

#[inline(always)]
pub(crate) fn decide<'a>(me: &mut Actor<'a>, brain: &'a Brain) {
    me.mind.pass_time(me.elapsed());
    let undisturbed =
        (me.mind.run == ActionPhase::Running) & me.mind.forced.is_none() & me.body.is_alive();
    let is_quiet = undisturbed
        && brain.machine.is_quiet(me.mind.state, &mut EnemyBlackboard::new(me, &brain.facts));
    if !is_quiet || (brain.has_upkeep && upkeep::is_polling(me, brain)) {
        reconsider(me, brain);
    }
    act(me, brain);
    if me.memory.in_ward && !me.mind.evading && evade::is_trapped(me) {
        evade::begin(me);
    }
    if me.mind.evading {
        evade::steer(me, &brain.state_actions[me.mind.state.index()]);
    }
    if brain.has_upkeep {
        upkeep::keep_up(me, brain);
    }
    (me.lod_state.nap, me.lod_state.vigil) = (nap::allowed(me, brain), nap::vigil(me, brain));
}

#[inline(never)]
fn reconsider<'a>(me: &mut Actor<'a>, brain: &'a Brain) {
    let is_hurt = me.memory.signals.meets(Signals::HURT) && me.body.is_alive();
    if is_hurt && (brain.evades || evade::fears_its_place(me)) {
        evade::begin(me);
    }
    let choice = match prepare(me, brain) {
        None => choose(me, brain),
        Some(SkipReason::Dead | SkipReason::Commanded) => overrule(me, brain),
        // Signals wait for as long as the rules do.
        Some(_) => None,
    };
    if let Some(choice) = choice {
        transition::take(me, brain, choice);
    }
}

/// Does all that comes before the rules are tried, and says why they are not, if they are not.
#[inline(always)]
fn prepare<'a>(me: &mut Actor<'a>, brain: &'a Brain) -> Option<SkipReason> {
    if let ActionPhase::Unborn(lost) = me.mind.run {
        transition::begin(me, brain, lost);
        // A spawn is not the tick's one transition, but the loss of a state is.
        if lost.is_some() {
            return Some(SkipReason::StateLost);
        }
    }
    let hindrance = hindrance(me, brain);
    if hindrance.is_none() && !me.memory.signals.is_empty() {
        me.mind.luck = me.dice().bits() as u16;
    }
    hindrance
}

#[inline(always)]
fn hindrance(me: &Actor, brain: &Brain) -> Option<SkipReason> {
    let state = me.mind.state;
    if !me.body.is_alive() || state == StateId::DEAD {
        Some(SkipReason::Dead)
    } else if me.mind.forced.is_some() || state.is_built_in() {
        Some(SkipReason::Commanded)
    } else if !me.mind.stunned_for.is_zero() {
        Some(SkipReason::Stunned)
    } else {
        let commits = brain.machine.state(state).commit || me.mind.progress.commits;
        let committed = commits && me.mind.run == ActionPhase::Running;
        committed.then_some(SkipReason::Committed)
    }
}

fn choose(me: &mut Actor, brain: &Brain) -> Option<Choice> {
    let (machine, state) = (&brain.machine, me.mind.state);
    if brain.has_upkeep {
        upkeep::react(me, brain);
    }
    let choice = match machine.choose(state, &mut upkeep::blackboard(me, brain)) {
        Some((rule, choice)) => {
            me.run(rule.then);
            me.mind.start_cooldown(rule.cooldown_key, rule.cooldown);
            Some(choice)
        }
        None if matches!(me.mind.run, ActionPhase::Done | ActionPhase::Failed) => {
            follow_on(me, brain)
        }
        None => None,
    };
    me.memory.signals = Signals::NONE;
    choice
}

/// Death, then a command, then the end of an order: all that outranks the rules.
fn overrule(me: &mut Actor, brain: &Brain) -> Option<Choice> {
    let Brain { machine, reasons, .. } = brain;
    let (state, forced) = (me.mind.state, me.mind.forced.take());
    let (target, why) = match (forced, me.mind.run) {
        _ if state == StateId::DEAD => return None,
        _ if !me.body.is_alive() => (StateId::DEAD, reasons.died),
        (Some(ForcedTransition::Order), _) => (StateId::ORDERED, reasons.ordered),
        (Some(ForcedTransition::Force(path)), _) => (machine.find(path)?, reasons.forced),
        (None, ActionPhase::Done) => (machine.initial, reasons.arrived),
        (None, ActionPhase::Failed) => (machine.initial, reasons.path_failed),
        (None, _) => return None,
    };
    if state == StateId::ORDERED {
        me.memory.signals = Signals::NONE;
        me.character.extras().history.clear();
    }
    Some(machine.force(state, target, why, &EnemyBlackboard::new(me, &brain.facts)))
}

/// The state's `done` or `failed`.
fn follow_on(me: &Actor, brain: &Brain) -> Option<Choice> {
    let state = brain.machine.state(me.mind.state);
    let (target, why) = match me.mind.run {
        ActionPhase::Done => (state.done?, brain.reasons.done),
        _ if state.timeout.is_some_and(|limit| me.mind.acting_for >= limit) => {
            (state.failed?, brain.reasons.timeout)
        }
        _ => (state.failed?, brain.reasons.failed),
    };
    brain.machine.admit(me.mind.state, target, why, &mut EnemyBlackboard::new(me, &brain.facts))
}

#[inline(always)]
fn act<'a>(me: &mut Actor<'a>, brain: &'a Brain) {
    if (me.mind.run != ActionPhase::Running || !me.mind.stunned_for.is_zero()) && !resume(me, brain)
    {
        return;
    }
    let state_action = &brain.state_actions[me.mind.state.index()];
    me.role = state_action.role;
    me.overslept = me.lod_state.nap.missed();
    me.deadline = if state_action.action.is_some() { Ticks::ZERO } else { Ticks::FOR_EVER };
    let status =
        state_action.action.as_ref().map_or(Status::Running, |doing| doing.action.tick(me));
    me.overslept = Ticks::ZERO;
    let timeout = brain.machine.state(me.mind.state).timeout;
    me.mind.run = match status {
        Status::Running if timeout.is_none_or(|limit| me.mind.acting_for < limit) => {
            ActionPhase::Running
        }
        _ => end(me, state_action, status),
    };
}

/// An action that is still running has timed out.
#[inline(never)]
fn end(me: &mut Actor, state_action: &StateAction, status: Status) -> ActionPhase {
    if status == Status::Done {
        me.run(state_action.effects.on_done);
        return ActionPhase::Done;
    }
    let wants_target = matches!(state_action.needs(), Needs::Path | Needs::TargetWithin(_));
    let setback = match me.setback.take() {
        _ if status == Status::Running => Setback::Timeout,
        Some(blamed) => blamed,
        None if wants_target && me.target().is_none() => Setback::NoTarget,
        None if me.route.has_failed() => Setback::NoPath,
        None if me.steering.stalled_s > 1.0 => Setback::Stuck,
        None if state_action.needs() == Needs::Path => Setback::NoPath,
        None if state_action.needs() == Needs::Surroundings && me.threat().is_none() => {
            Setback::NoTarget
        }
        None if state_action.action.as_ref().is_some_and(|doing| doing.is_built_in) => {
            Setback::NoPlace
        }
        None => Setback::Unknown,
    };
    me.mind.setback = Some((me.mind.state, setback));
    me.run(state_action.effects.on_failed);
    ActionPhase::Failed
}

/// Sees a stun or a back-off out, and says whether the action runs in this tick.
fn resume<'a>(me: &mut Actor<'a>, brain: &'a Brain) -> bool {
    let elapsed = me.elapsed();
    if !me.mind.stunned_for.is_zero() {
        me.mind.stunned_for.count_down(elapsed);
        if me.mind.run == ActionPhase::Running {
            stop_action(me, brain, Ticks::ZERO);
        }
        me.stand();
        return false;
    }
    match me.mind.run {
        // One that got something done goes straight on. One that ends as it starts would only spin.
        ActionPhase::Done if me.mind.acting_for > elapsed => {
            me.mind.retries = 0;
            stop_action(me, brain, Ticks::ZERO);
        }
        ActionPhase::Done => stop_action(me, brain, me.ticks(FIRST_BACK_OFF_S)),
        ActionPhase::Failed => {
            let rest = me.ticks(FIRST_BACK_OFF_S * f32::from(1_u8 << me.mind.retries));
            me.mind.retries = (me.mind.retries + 1).min(MAX_DOUBLINGS);
            stop_action(me, brain, rest);
        }
        _ => {}
    }
    let rested = if let ActionPhase::Resting(left) = &mut me.mind.run {
        left.count_down(elapsed)
    } else {
        false
    };
    if rested {
        transition::start_action(me, brain);
    }
    rested
}
