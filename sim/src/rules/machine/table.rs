//! The flat tables of one archetype's machine, and the order in which its rules are tried.

use std::ops::Range;

use smallvec::SmallVec;
use throng_protocol::NameId;

use super::{
    Chart, ChartRule, Condition, Drift, Fact, Guard, IdleBounds, MAX_DEPTH, Signals, StateId,
};
use crate::base::keys::Span;
use crate::base::time::Ticks;
use crate::rules::key::Effects;

#[derive(Clone, Debug)]
pub(crate) struct Machine {
    pub initial: StateId,
    pub states: Vec<State>,
    rules: Vec<Rule>,
}

#[derive(Clone, Debug)]
pub(crate) struct State {
    pub path: NameId,
    /// Its ancestors from the outside in, and then itself.
    pub lineage: SmallVec<[StateId; MAX_DEPTH]>,
    /// How many ancestors it has.
    depth: u8,
    pub initial: Option<StateId>,
    pub resume: bool,
    pub commit: bool,
    pub timeout: Option<Ticks>,
    pub enter_if: Option<Guard>,
    pub done: Option<StateId>,
    pub failed: Option<StateId>,
    /// In a leaf: every rule that applies, in the order in which they are tried.
    candidates: Vec<Candidate>,
    quiet: IdleBounds,
    /// Whether any of them is polled.
    pub has_polls: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub guard: Guard,
    pub on: Signals,
    pub cooldown: Ticks,
    /// What its cooldown is kept under. It depends on no position, so it survives a reload.
    pub cooldown_key: NameId,
    pub to: StateId,
    pub why: NameId,
    pub then: Effects,
    /// Whether it waits for no signal and searches a group, and so is tried only now and then.
    pub is_polled: bool,
    /// The state whose list it is in; `None` for an any-state rule.
    pub owner: Option<StateId>,
    pub span: Span,
}

/// One rule, as it applies in one leaf.
#[derive(Clone, Copy, Debug)]
struct Candidate {
    rule: u16,
    /// The depth of the state whose age `time_in_state` is.
    depth: u8,
    /// If its target is already active: the first candidate of the next list.
    skip_to: Option<u16>,
}

/// A transition to take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Choice {
    pub leaf: StateId,
    /// How many of the active states, from the outside in, stay active.
    pub kept: usize,
    pub why: NameId,
}

/// What came of trying a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// None of its signals was raised.
    NoSignal,
    /// It fired too recently.
    CoolingDown,
    /// It searches a group, which it does four times a second, and not in this tick.
    NotDue,
    /// Its guard is false.
    False,
    /// The entry condition of a state that it leads to is false.
    EntryRefused,
    /// It is true, but its target is already active, so it blocks the rest of its list.
    Blocks,
    /// It fires.
    Fires,
    /// An earlier rule fired or blocked it, or the rules are deferred.
    NotTried,
}

/// The enemy for which a machine decides.
pub(crate) trait Blackboard {
    /// `depth` picks the active state whose age `time_in_state` is.
    fn fact(&mut self, fact: Fact, depth: usize) -> f32;
    fn signals(&self) -> Signals;
    fn is_cooling(&self, key: NameId) -> bool;
    /// The child in which it last left this super-state.
    fn left_in(&self, parent: NameId) -> Option<NameId>;
    /// Whether polled rules are tried.
    fn polls(&self) -> bool {
        true
    }

    /// Hears each verdict, for a judge that explains.
    fn note(&mut self, _rule: &Rule, _verdict: Verdict) {}
}

impl Machine {
    pub fn new<A>(
        chart: &Chart<A>,
        compile: &mut dyn FnMut(&Condition) -> Guard,
        intern: &mut dyn FnMut(&str) -> NameId,
    ) -> Machine {
        let mut rules = Vec::new();
        let mut add_list = |owner: Option<StateId>, list: &[ChartRule]| -> Range<usize> {
            let path = |id: StateId| &*chart.state(id).path.value;
            for rule in list {
                let key = format!("{}: {} -> {}", owner.map_or("", path), rule.text, path(rule.to));
                let guard = compile(&rule.condition);
                rules.push(Rule {
                    is_polled: rule.on.is_empty() && guard.reads_a_group(),
                    guard,
                    then: rule.then,
                    on: rule.on,
                    cooldown: rule.cooldown,
                    cooldown_key: intern(if rule.cooldown.is_zero() { "" } else { &key }),
                    to: rule.to,
                    why: intern(&rule.text),
                    owner,
                    span: rule.span,
                });
            }
            rules.len() - list.len()..rules.len()
        };
        let any_state = add_list(None, &chart.rules);
        let lists: Vec<_> =
            chart.ids().map(|id| add_list(Some(id), &chart.state(id).rules)).collect();

        let states = chart.ids().map(|id| {
            let (state, lineage) = (chart.state(id), chart.lineage(id));
            let mut candidates = Vec::new();
            if state.initial.is_none() && !id.is_built_in() {
                let inner =
                    lineage.iter().enumerate().map(|(depth, id)| (depth, &lists[id.index()]));
                for (depth, list) in [(lineage.len() - 1, &any_state)].into_iter().chain(inner) {
                    let end = (candidates.len() + list.len()) as u16;
                    candidates.extend(list.clone().map(|rule| Candidate {
                        rule: rule as u16,
                        depth: depth as u8,
                        skip_to: lineage.contains(&rules[rule].to).then_some(end),
                    }));
                }
            }
            State {
                path: intern(&state.path.value),
                depth: lineage.len() as u8 - 1,
                lineage: lineage.into(),
                initial: state.initial,
                resume: state.resume,
                commit: state.commit,
                timeout: state.timeout,
                enter_if: state.enter_if.as_ref().map(|(_, condition)| compile(condition)),
                done: state.done.as_ref().map(|exit| exit.value),
                failed: state.failed.as_ref().or(state.done.as_ref()).map(|exit| exit.value),
                has_polls: candidates.iter().any(|one| rules[usize::from(one.rule)].is_polled),
                candidates,
                quiet: IdleBounds::ALWAYS,
            }
        });
        let mut machine = Machine { initial: chart.initial, states: states.collect(), rules };
        chart.ids().for_each(|id| machine.states[id.index()].quiet = machine.quiet_in(id));
        machine
    }

    fn quiet_in(&self, leaf: StateId) -> IdleBounds {
        let (state, mut quiet) = (self.state(leaf), IdleBounds::ALWAYS);
        for (rule, depth) in self.rules_in(leaf) {
            if rule.on.is_empty() && !rule.is_polled && !state.lineage.contains(&rule.to) {
                let entry = self.state(rule.to).enter_if.iter().map(|entry| (entry, true));
                quiet.exclude(
                    [(&rule.guard, depth + 1 == state.lineage.len())].into_iter().chain(entry),
                );
            }
        }
        quiet
    }

    /// True only if [`Machine::choose`] would find nothing, polled rules apart. It is far quicker.
    #[inline(always)]
    pub fn is_quiet(&self, leaf: StateId, blackboard: &mut impl Blackboard) -> bool {
        let state = self.state(leaf);
        let depth = state.depth.into();
        let quiet = blackboard.signals().is_empty()
            & state.quiet.holds(
                #[inline(always)]
                |fact| blackboard.fact(fact, depth),
            );
        debug_assert!(!quiet || self.choose(leaf, blackboard).is_none());
        quiet
    }

    /// For how many more ticks it stays so, unless a signal is raised or a boolean fact changes.
    #[inline(always)]
    pub fn quiet_for(&self, leaf: StateId, blackboard: &mut impl Blackboard, drift: Drift) -> u32 {
        let (state, is_signalled) = (self.state(leaf), !blackboard.signals().is_empty());
        let ticks = state.quiet.holds_for(
            #[inline(always)]
            |fact| blackboard.fact(fact, state.depth.into()),
            drift,
        );
        if is_signalled { 0 } else { ticks }
    }

    /// Whether a leaf is quiet only for as long as the fact `in_fire` stays as it is.
    #[inline(always)]
    pub fn minds_fire(&self, leaf: StateId) -> bool {
        self.state(leaf).quiet.minds_fire()
    }

    #[inline]
    pub fn state(&self, id: StateId) -> &State {
        &self.states[id.index()]
    }

    pub fn find(&self, path: NameId) -> Option<StateId> {
        self.states.iter().position(|state| state.path == path).map(|index| StateId(index as u8))
    }

    /// The rules that apply in a leaf, in the order in which they are tried, each with the depth of
    /// its clock.
    pub fn rules_in(&self, leaf: StateId) -> impl Iterator<Item = (&Rule, usize)> {
        let candidates = self.state(leaf).candidates.iter();
        candidates
            .map(|candidate| (&self.rules[usize::from(candidate.rule)], candidate.depth.into()))
    }

    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// Each fact that a guard names, with what it is compared with.
    pub fn thresholds(&self) -> impl Iterator<Item = (Fact, f32)> {
        let entries = self.states.iter().filter_map(|state| state.enter_if.as_ref());
        self.rules.iter().map(|rule| &rule.guard).chain(entries).flat_map(Guard::thresholds)
    }

    /// Whether any guard names this fact.
    pub fn reads(&self, fact: Fact) -> bool {
        self.thresholds().any(|(named, _)| named == fact)
    }

    /// The first rule that fires: any-state rules, then each active state's from the outside in.
    #[inline]
    pub fn choose(
        &self,
        leaf: StateId,
        blackboard: &mut impl Blackboard,
    ) -> Option<(&Rule, Choice)> {
        let candidates = &self.state(leaf).candidates;
        let mut next = 0;
        while let Some(candidate) = candidates.get(next) {
            next += 1;
            let rule = &self.rules[usize::from(candidate.rule)];
            let depth = usize::from(candidate.depth);
            let verdict = if !rule.on.is_empty() && !rule.on.meets(blackboard.signals()) {
                Verdict::NoSignal
            } else if !rule.cooldown.is_zero() && blackboard.is_cooling(rule.cooldown_key) {
                Verdict::CoolingDown
            } else if rule.is_polled && !blackboard.polls() {
                Verdict::NotDue
            } else if !rule.guard.holds(|fact| blackboard.fact(fact, depth)) {
                Verdict::False
            } else if let Some(next_list) = candidate.skip_to {
                let admitted = self.admits(rule.to, depth, blackboard);
                next = if admitted { next_list.into() } else { next };
                if admitted { Verdict::Blocks } else { Verdict::EntryRefused }
            } else if let Some(choice) = self.admit(leaf, rule.to, rule.why, blackboard) {
                blackboard.note(rule, Verdict::Fires);
                return Some((rule, choice));
            } else {
                Verdict::EntryRefused
            };
            blackboard.note(rule, verdict);
        }
        None
    }

    /// The transition to `target`, if every state that it would enter admits the enemy.
    pub fn admit(
        &self,
        from: StateId,
        target: StateId,
        why: NameId,
        blackboard: &mut impl Blackboard,
    ) -> Option<Choice> {
        let choice = self.force(from, target, why, blackboard);
        let depth = self.state(from).lineage.len() - 1;
        let entered = &self.state(choice.leaf).lineage[choice.kept..];
        entered.iter().all(|&state| self.admits(state, depth, blackboard)).then_some(choice)
    }

    /// The transition to `target`, whatever its entry condition. An active target starts again.
    pub fn force(
        &self,
        from: StateId,
        target: StateId,
        why: NameId,
        blackboard: &impl Blackboard,
    ) -> Choice {
        let (active, wanted) = (&self.state(from).lineage, &self.state(target).lineage);
        let shared = active.iter().zip(wanted).take_while(|(a, b)| a == b).count();
        let leaf = self.descend(target, |parent| blackboard.left_in(parent));
        Choice { leaf, kept: shared.min(wanted.len() - 1), why }
    }

    /// The leaf in which a state starts. `left_in` recalls where a super-state resumes.
    pub fn descend(&self, mut id: StateId, left_in: impl Fn(NameId) -> Option<NameId>) -> StateId {
        while let Some(initial) = self.state(id).initial {
            let state = self.state(id);
            let resumed = state.resume.then(|| self.find(left_in(state.path)?));
            id = resumed.flatten().unwrap_or(initial);
        }
        id
    }

    fn admits(&self, id: StateId, depth: usize, blackboard: &mut impl Blackboard) -> bool {
        let entry = self.state(id).enter_if.as_ref();
        entry.is_none_or(|guard| guard.holds(|fact| blackboard.fact(fact, depth)))
    }
}
