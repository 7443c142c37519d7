//! Runs the evaluator that decides, and writes down what it finds.

use serde::Serialize;
use throng_protocol::{Name, NameId, Names};

use super::facts::EnemyBlackboard;
use super::{Brain, hindrance, prepare, upkeep};
use crate::base::keys::kind::Unit;
use crate::behaviour::actor::Actor;
use crate::rules::machine::{Blackboard, Fact, Guard, Rule, Signals, Verdict};

/// One rule that applies to an enemy, and how it stands.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RuleReading {
    /// The state whose list it is in; `None` for an any-state rule.
    pub state: Option<Name>,
    /// The rule in words.
    pub rule: Name,
    /// Where it leads. One that only has effects names the state that it stays in.
    pub to: Name,
    /// The `cmd` of each of its effects, with commas between.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub then: String,
    /// What comes of trying it.
    pub verdict: Verdict,
    /// Each fact that its guard, or its target's entry condition, names.
    pub facts: Vec<FactReading>,
}

/// The value of a fact in a guard.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FactReading {
    /// The fact's name.
    pub fact: String,
    /// What it measures.
    pub unit: Unit,
    /// Its value. An infinite distance is `null` in JSON.
    pub value: f32,
    /// What the guard compares it with, unless it is a boolean.
    pub threshold: Option<f32>,
}

/// Why an enemy does not try its rules in a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SkipReason {
    /// It is far from all that matters, and does not step.
    Dozing,
    /// It has no health.
    Dead,
    /// `move_to` or `force_state` outranks its rules.
    Commanded,
    /// It is stunned.
    Stunned,
    /// Its state has `commit`, or its telegraph is fixed, and its action has not ended.
    Committed,
    /// A reload took its state away, and it starts afresh.
    StateLost,
}

struct RuleTracer<'w, 'a> {
    blackboard: EnemyBlackboard<'w, 'a>,
    verdicts: Vec<(*const Rule, Verdict)>,
}

impl Blackboard for RuleTracer<'_, '_> {
    fn fact(&mut self, fact: Fact, depth: usize) -> f32 {
        self.blackboard.fact(fact, depth)
    }

    fn signals(&self) -> Signals {
        self.blackboard.signals()
    }

    fn polls(&self) -> bool {
        self.blackboard.polls
    }

    fn is_cooling(&self, key: NameId) -> bool {
        self.blackboard.is_cooling(key)
    }

    fn left_in(&self, parent: NameId) -> Option<NameId> {
        self.blackboard.left_in(parent)
    }

    fn note(&mut self, rule: &Rule, verdict: Verdict) {
        self.verdicts.push((rule, verdict));
    }
}

/// Takes a copy of an enemy that is about to decide up to where its rules are tried.
pub(crate) fn rehearse<'a>(me: &mut Actor<'a>, brain: &'a Brain) -> Option<SkipReason> {
    me.mind.pass_time(me.elapsed());
    prepare(me, brain)
}

/// Every rule that applies to the enemy, in the order in which they are tried, as it would be
/// judged now.
pub(crate) fn explain(me: &Actor, brain: &Brain, names: &Names) -> Vec<RuleReading> {
    let (machine, leaf) = (&brain.machine, me.mind.state);
    let mut tracer = RuleTracer { blackboard: upkeep::blackboard(me, brain), verdicts: Vec::new() };
    if hindrance(me, brain).is_none() {
        machine.choose(leaf, &mut tracer);
    }
    let path = |state| names.get(machine.state(state).path).clone();
    let read = |guard: &Guard, depth| {
        Vec::from_iter(guard.thresholds().map(|(fact, threshold)| {
            let (name, unit) = brain.facts.vocabulary.describe(fact);
            let value = EnemyBlackboard::new(me, &brain.facts).fact(fact, depth);
            FactReading {
                fact: name.into(),
                unit,
                value,
                threshold: (unit != Unit::Boolean).then_some(threshold),
            }
        }))
    };
    let reactions =
        brain.state_actions[leaf.index()].reactions.iter().map(|reaction| RuleReading {
            state: reaction.owner.map(path),
            rule: names.get(reaction.why).clone(),
            to: path(leaf),
            then: me.view.world.catalog.summary(reaction.then),
            verdict: hindrance(me, brain)
                .map_or_else(|| upkeep::judge(me, brain, reaction), |_| Verdict::NotTried),
            facts: read(&reaction.guard, reaction.depth),
        });
    let rules = machine.rules_in(leaf).map(|(rule, depth)| {
        let noted = tracer.verdicts.iter().find(|(noted, _)| std::ptr::eq(*noted, rule));
        let guards = [&rule.guard].into_iter().chain(&machine.state(rule.to).enter_if);
        RuleReading {
            state: rule.owner.map(path),
            rule: names.get(rule.why).clone(),
            to: path(rule.to),
            then: me.view.world.catalog.summary(rule.then),
            verdict: noted.map_or(Verdict::NotTried, |&(_, verdict)| verdict),
            facts: guards.flat_map(|guard| read(guard, depth)).collect(),
        }
    });
    reactions.chain(rules).collect()
}

/// Whether a guard that is not in its machine holds for the enemy, and each fact's value in words.
pub(crate) fn evaluate_guard(me: &Actor, brain: &Brain, guard: &Guard) -> (bool, String) {
    let depth = brain.machine.state(me.mind.state).lineage.len() - 1;
    let read = |fact| EnemyBlackboard::new(me, &brain.facts).fact(fact, depth);
    let words = guard.thresholds().map(|(fact, _)| match brain.facts.vocabulary.describe(fact) {
        (name, Unit::Boolean) => format!("{name} is {}", read(fact) != 0.0),
        (name, _) => format!("{name} is {:.2}", read(fact)),
    });
    (guard.holds(read), words.collect::<Vec<_>>().join(", "))
}
