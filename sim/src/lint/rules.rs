//! Rules that never fire, and rules that undo one another.

use super::warn;
use super::what_if::{Budget, Samples, WhatIf};
use crate::authoring::kind::Unit;
use crate::authoring::{Complaint, Reader, quoted};
use crate::machine::{Chart, Fact, Judge, Machine, Quirk, Rule, StateId, Vocabulary};

/// The most rules in a loop that is looked for.
const MAX_LOOP: usize = 8;

struct Linter<'a, A> {
    chart: &'a Chart<A>,
    machine: &'a Machine,
    vocabulary: &'a Vocabulary,
    samples: Samples,
    budget: &'a Budget,
    reader: &'a Reader,
}

/// `machine` is `chart` with one archetype's numbers.
pub(crate) fn lint_rules<A>(
    chart: &Chart<A>,
    machine: &Machine,
    vocabulary: &Vocabulary,
    budget: &Budget,
    reader: &Reader,
) {
    let samples = Samples::new(machine, vocabulary);
    let linter = Linter { chart, machine, vocabulary, samples, budget, reader };
    machine.rules().iter().for_each(|rule| linter.check_that_it_counts(rule));
    linter.leaves().for_each(|leaf| linter.check_for_flapping(leaf));
}

impl<'a, A> Linter<'a, A> {
    fn leaves(&self) -> impl Iterator<Item = StateId> {
        self.chart.ids().filter(|&id| !id.is_built_in() && self.chart.state(id).initial.is_none())
    }

    fn check_that_it_counts(&self, rule: &'a Rule) {
        let mut judge = WhatIf::new(&self.samples);
        let applies = |leaf: &StateId| {
            rule.owner.is_none_or(|owner| self.machine.state(*leaf).lineage.contains(&owner))
        };
        let mut instead = None;
        for leaf in self.leaves().filter(applies) {
            let depth = self.machine.rules_in(leaf).find(|(known, _)| std::ptr::eq(*known, rule));
            let depth = depth.map_or(0, |(_, depth)| depth);
            for signal in rule.on.each_or_none() {
                (judge.signals, judge.watched) = (signal, Some((rule, false)));
                let counted = judge.search(self.budget, |judge| {
                    if rule.guard.holds(|fact| judge.fact(fact, depth)) {
                        let fired = self.machine.choose(leaf, judge).map(|(fired, _)| fired);
                        instead = Some(fired.or(instead.flatten()));
                    }
                    judge.watched.filter(|(_, counts)| *counts)
                });
                if !matches!(counted, Ok(None)) {
                    return;
                }
            }
        }
        let named = format!("the rule {}", self.in_words(rule));
        let complaint = match instead {
            None => Complaint::new(format!("{named} can never be true")),
            Some(Some(first))
                if first.owner != rule.owner
                    || std::ptr::from_ref(first) < std::ptr::from_ref(rule) =>
            {
                Complaint::new(format!("{named} is shadowed, and never fires"))
                    .help(format!("the rule {} is tried first", self.in_words(first)))
            }
            Some(_) => Complaint::new(format!("{named} is shadowed, and never fires"))
                .help("whenever it is true, an earlier rule or an `enter_if` stops it"),
        };
        warn(self.reader, self.chart, rule.span, complaint);
    }

    fn check_for_flapping(&self, leaf: StateId) {
        let mut judge = WhatIf::new(&self.samples);
        judge.fresh = true;
        let at_once = judge.search(self.budget, |judge| {
            let (first, next) = self.step(leaf, judge)?;
            Some((self.way_back(first, next, leaf, judge)?, None))
        });
        let on_the_edge = || {
            let found = judge.search(self.budget, |judge| {
                let (first, next) = self.step(leaf, judge)?;
                let (back, fact) = self.way_back_for_a_hair(first, next, leaf, judge)?;
                Some((vec![first, back], Some(fact)))
            });
            found.ok()?
        };
        let Some((mut rules, fact)) = at_once.ok().flatten().or_else(on_the_edge) else { return };

        // Every state of the loop finds it, and all must tell it alike for it to be told once.
        let start = (0..rules.len()).min_by_key(|&place| rules[place].span).unwrap_or(0);
        rules.rotate_left(start);
        let named: Vec<_> = rules.iter().map(|rule| self.in_words(rule)).collect();
        let complaint =
            Complaint::new(format!("the rules {} have no hysteresis", named.join(" and ")));
        let mend = match fact {
            Some(fact) => format!(
                "both turn on the same `{}`, so an enemy right on it flaps: leave a gap between them",
                self.vocabulary.describe(fact).0
            ),
            None => "they can be true at once, so an enemy flaps every tick: tighten a guard, or add a `cooldown`".into(),
        };
        warn(self.reader, self.chart, rules[0].span, complaint.help(mend));
    }

    /// The rule that fires at once in a leaf, and the leaf that it leads to.
    fn step(&self, leaf: StateId, judge: &mut WhatIf) -> Option<(&'a Rule, StateId)> {
        let state = self.machine.state(leaf);
        let excused =
            state.lineage.iter().any(|&id| self.chart.state(id).allowed.contains(&Quirk::Flapping));
        let (rule, choice) =
            self.machine.choose(leaf, judge).filter(|_| !state.commit && !excused)?;
        Some((rule, choice.leaf))
    }

    /// The rules that lead round to `home` while no fact changes.
    fn way_back(
        &self,
        first: &'a Rule,
        mut at: StateId,
        home: StateId,
        judge: &mut WhatIf,
    ) -> Option<Vec<&'a Rule>> {
        let mut rules = vec![first];
        while at != home {
            let (rule, next) = self.step(at, judge).filter(|_| rules.len() < MAX_LOOP)?;
            rules.push(rule);
            at = next;
        }
        Some(rules)
    }

    /// The rule that leads straight back once a number that both rules read has barely changed.
    fn way_back_for_a_hair(
        &self,
        first: &Rule,
        at: StateId,
        home: StateId,
        judge: &mut WhatIf,
    ) -> Option<(&'a Rule, Fact)> {
        let drifts = |fact: &Fact| {
            *fact != Fact::Chance
                && matches!(self.vocabulary.describe(*fact).1, Unit::Distance | Unit::Percent)
        };
        let facts = first.guard.thresholds().map(|(fact, _)| fact).filter(drifts);
        let found = facts.flat_map(|fact| [(fact, -1.0), (fact, 1.0)]).find_map(|(fact, way)| {
            judge.nudge = Some((fact, way));
            let (back, _) = self.step(at, judge).filter(|(_, next)| *next == home)?;
            back.guard.thresholds().any(|(read, _)| read == fact).then_some((back, fact))
        });
        judge.nudge = None;
        found
    }

    fn in_words(&self, rule: &Rule) -> String {
        let list = rule.owner.map_or(&self.chart.rules, |owner| &self.chart.state(owner).rules);
        let written = list.iter().find(|written| written.span == rule.span);
        let text = written.map_or("", |written| &written.text);
        quoted(&format!("{text} → {}", self.chart.state(rule.to).path.value))
    }
}
