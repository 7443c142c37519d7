//! Rules that never fire, and rules that undo one another.

use throng_protocol::NameId;

use super::warn;
use super::what_if::{Budget, Samples, WhatIf};
use crate::base::keys::kind::Unit;
use crate::base::keys::{Diagnostic, Reader, Span, quoted};
use crate::behaviour::action::Needs;
use crate::behaviour::decide::Brain;
use crate::rules::archetype::ArchetypeStats;
use crate::rules::machine::{
    AllowedLint, Blackboard, Chart, Fact, Machine, Rule, StateId, Vocabulary,
};

/// The most rules in a loop that is looked for.
const MAX_LOOP: usize = 8;

/// One way out of a leaf.
#[derive(Clone, Copy)]
enum Step<'a> {
    Rule(&'a Rule),
    /// The action of a leaf ends as it starts, and this key of the leaf is followed.
    End {
        leaf: StateId,
        key: &'static str,
        to: StateId,
        span: Span,
    },
}

impl Step<'_> {
    fn span(self) -> Span {
        match self {
            Step::Rule(rule) => rule.span,
            Step::End { span, .. } => span,
        }
    }
}

struct Linter<'a, A> {
    chart: &'a Chart<A>,
    brain: &'a Brain,
    attack_range: f32,
    /// Whether its health rises by itself.
    regenerates: bool,
    machine: &'a Machine,
    vocabulary: &'a Vocabulary,
    samples: Samples,
    budget: &'a Budget,
    reader: &'a Reader,
}

/// `brain` is `chart` with the numbers of the archetype that has these `stats`.
pub(crate) fn lint_rules<A>(
    chart: &Chart<A>,
    brain: &Brain,
    &ArchetypeStats { attack_range, regen_per_s, .. }: &ArchetypeStats,
    budget: &Budget,
    reader: &Reader,
) {
    let (machine, vocabulary) = (&brain.machine, &brain.facts.vocabulary);
    let ranges = brain.state_actions.iter().filter_map(|state_action| match state_action.needs() {
        Needs::Path => Some(attack_range),
        Needs::TargetWithin(range) => Some(range),
        _ => None,
    });
    let needed = ranges.map(|range| (Fact::Distance, range)).chain([(Fact::Reachable, 1.0)]);
    let samples = Samples::new(machine.thresholds().chain(needed), vocabulary);
    let linter = Linter {
        chart,
        brain,
        attack_range,
        regenerates: regen_per_s > 0.0,
        machine,
        vocabulary,
        samples,
        budget,
        reader,
    };
    machine.rules().iter().for_each(|rule| linter.check_that_it_counts(rule));
    linter.leaves().for_each(|leaf| linter.check_for_flapping(leaf));
}

impl<'a, A> Linter<'a, A> {
    fn leaves(&self) -> impl Iterator<Item = StateId> {
        self.chart.ids().filter(|&id| !id.is_built_in() && self.chart.state(id).initial.is_none())
    }

    fn check_that_it_counts(&self, rule: &'a Rule) {
        let mut blackboard = WhatIf::new(&self.samples);
        let applies = |leaf: &StateId| {
            rule.owner.is_none_or(|owner| self.machine.state(*leaf).lineage.contains(&owner))
        };
        let (mut instead, mut blocker) = (None, None);
        for leaf in self.leaves().filter(applies) {
            let depth = self.machine.rules_in(leaf).find(|(known, _)| std::ptr::eq(*known, rule));
            let depth = depth.map_or(0, |(_, depth)| depth);
            for signal in rule.on.each_or_none() {
                (blackboard.signals, blackboard.watched) = (signal, Some((rule, false)));
                let counted = blackboard.search(self.budget, |blackboard| {
                    if rule.guard.holds(|fact| blackboard.fact(fact, depth)) {
                        let fired = self.machine.choose(leaf, blackboard).map(|(fired, _)| fired);
                        instead = Some(fired.or(instead.flatten()));
                        blocker = blocker.or(blackboard.blocked_by.take());
                    }
                    blackboard.watched.filter(|(_, counts)| *counts)
                });
                if !matches!(counted, Ok(None)) {
                    return;
                }
            }
        }
        let named = format!("the rule {}", self.in_words(rule));
        let diagnostic = match instead {
            None => Diagnostic::new(format!("{named} can never be true")),
            Some(Some(first))
                if first.owner != rule.owner
                    || std::ptr::from_ref(first) < std::ptr::from_ref(rule) =>
            {
                Diagnostic::new(format!("{named} is shadowed, and never fires"))
                    .help(match first.owner == rule.owner {
                        true => format!("the rule {} is tried first: put this one before it", self.in_words(first)),
                        false => format!("the rule {} is tried first", self.in_words(first)),
                    })
            }
            Some(_) if let Some(first) = self.machine.rules().iter().find(|one| Some(one.span) == blocker) => {
                Diagnostic::new(format!("{named} is shadowed, and never fires")).help(format!(
                    "whenever it is true, so is the rule {}, which stops the rest of the list: put this one first",
                    self.in_words(first)
                ))
            }
            Some(_) => Diagnostic::new(format!("{named} is shadowed, and never fires"))
                .help("whenever it is true, an earlier rule or an `enter_if` stops it"),
        };
        warn(self.reader, self.chart, rule.span, diagnostic);
    }

    fn check_for_flapping(&self, leaf: StateId) {
        let mut blackboard = WhatIf::new(&self.samples);
        blackboard.fresh = true;
        let at_once = blackboard
            .search(self.budget, |blackboard| Some((self.way_round(leaf, blackboard)?, None)));
        let on_the_edge = || {
            let found = blackboard.search(self.budget, |blackboard| {
                let (first, next) = self.fire(leaf, blackboard)?;
                let (back, fact) = self.way_back_for_a_hair(first, next, leaf, blackboard)?;
                Some((vec![Step::Rule(first), Step::Rule(back)], Some(fact)))
            });
            found.ok()?
        };
        let Some((mut steps, fact)) = at_once.ok().flatten().or_else(on_the_edge) else { return };

        // Every state of the loop finds it, and all must tell it alike for it to be told once.
        let start = (0..steps.len()).min_by_key(|&place| steps[place].span()).unwrap_or(0);
        steps.rotate_left(start);
        let named: Vec<_> = steps.iter().map(|&step| self.step_in_words(step)).collect();
        let diagnostic =
            Diagnostic::new(format!("the rules {} have no hysteresis", named.join(" and ")));
        let ending = steps.iter().find_map(|&step| match step {
            Step::End { leaf, .. } => self.brain.state_actions[leaf.index()].action.as_ref(),
            Step::Rule(_) => None,
        });
        let mend = match (fact, ending) {
            (Some(Fact::Health), _) => "its health regenerates, so an enemy right on the threshold flaps: leave a gap between them, or set `health.regen_per_s = 0`".into(),
(Some(fact), _) => format!(
                "both turn on the same `{}`, so an enemy right on it flaps: leave a gap between them",
                self.vocabulary.describe(fact).0
            ),
            (_, Some(doing)) => format!(
                "`{}` can end as it starts, so an enemy flaps every tick: enter it only when it can \
                 run, or wait on the way back",
                doing.name
            ),
            _ => "they can be true at once, so an enemy flaps every tick: tighten a guard, or add a `cooldown`".into(),
        };
        warn(self.reader, self.chart, steps[0].span(), diagnostic.help(mend));
    }

    fn is_excused(&self, leaf: StateId) -> bool {
        let mut lineage = self.machine.state(leaf).lineage.iter();
        lineage.any(|&id| self.chart.state(id).allowed.contains(&AllowedLint::Flapping))
    }

    /// The rule that fires at once in a leaf, and the leaf that it leads to.
    fn fire(&self, leaf: StateId, blackboard: &mut WhatIf) -> Option<(&'a Rule, StateId)> {
        let (rule, choice) =
            self.machine.choose(leaf, blackboard).filter(|_| !self.is_excused(leaf))?;
        // A commitment ends with its action.
        let deferred =
            self.machine.state(leaf).commit && self.fails_at_once(leaf, blackboard).is_none();
        (!deferred).then_some((rule, choice.leaf))
    }

    /// `Some` if a leaf's action ends in its first tick, with whether it fails.
    fn fails_at_once(&self, leaf: StateId, blackboard: &mut WhatIf) -> Option<bool> {
        match self.brain.state_actions[leaf.index()].needs() {
            Needs::Nothing => None,
            Needs::NoTime => Some(false),
            Needs::Path if blackboard.fact(Fact::Distance, 0) <= self.attack_range => Some(false),
            Needs::Path => (blackboard.fact(Fact::Reachable, 0) == 0.0).then_some(true),
            Needs::TargetWithin(range) => {
                (blackboard.fact(Fact::Distance, 0) > range).then_some(true)
            }
            Needs::Surroundings => Some(true),
        }
    }

    /// How a leaf is left in the tick after it was entered, and for which leaf.
    fn step(&self, leaf: StateId, blackboard: &mut WhatIf) -> Option<(Step<'a>, StateId)> {
        if let Some((rule, next)) = self.fire(leaf, blackboard) {
            return Some((Step::Rule(rule), next));
        }
        let state = self.chart.state(leaf);
        let (key, exit) =
            match self.fails_at_once(leaf, blackboard).filter(|_| !self.is_excused(leaf))? {
                true => ("failed", state.failed.as_ref().or(state.done.as_ref())?),
                false => ("done", state.done.as_ref()?),
            };
        let next = self.machine.admit(leaf, exit.value, NameId::default(), blackboard)?.leaf;
        Some((Step::End { leaf, key, to: exit.value, span: exit.span }, next))
    }

    /// The steps that lead round from a leaf to itself while no fact changes.
    fn way_round(&self, home: StateId, blackboard: &mut WhatIf) -> Option<Vec<Step<'a>>> {
        let (mut steps, mut at) = (Vec::new(), home);
        while steps.is_empty() || at != home {
            let (step, next) = self.step(at, blackboard).filter(|_| steps.len() < MAX_LOOP)?;
            steps.push(step);
            at = next;
        }
        Some(steps)
    }

    /// The rule that leads straight back once a number that both rules read has barely changed.
    fn way_back_for_a_hair(
        &self,
        first: &Rule,
        at: StateId,
        home: StateId,
        blackboard: &mut WhatIf,
    ) -> Option<(&'a Rule, Fact)> {
        let drifts = |fact: &Fact| {
            *fact != Fact::Chance
                && matches!(self.vocabulary.describe(*fact).1, Unit::Distance | Unit::Percent)
        };
        let facts = first.guard.thresholds().map(|(fact, _)| fact).filter(drifts);
        // Health that only falls crosses a threshold once.
        let facts = facts.filter(|fact| *fact != Fact::Health || self.regenerates);
        let found = facts.flat_map(|fact| [(fact, -1.0), (fact, 1.0)]).find_map(|(fact, way)| {
            blackboard.nudge = Some((fact, way));
            let (back, _) = self.fire(at, blackboard).filter(|(_, next)| *next == home)?;
            back.guard.thresholds().any(|(read, _)| read == fact).then_some((back, fact))
        });
        blackboard.nudge = None;
        found
    }

    fn step_in_words(&self, step: Step) -> String {
        let path = |id| &self.chart.state(id).path.value;
        match step {
            Step::Rule(rule) => self.in_words(rule),
            Step::End { leaf, key, to, .. } => {
                quoted(&format!("{} {key} → {}", path(leaf), path(to)))
            }
        }
    }

    fn in_words(&self, rule: &Rule) -> String {
        let list = rule.owner.map_or(&self.chart.rules, |owner| &self.chart.state(owner).rules);
        let written = list.iter().find(|written| written.span == rule.span);
        let text = written.map_or("", |written| &written.text);
        quoted(&format!("{text} → {}", self.chart.state(rule.to).path.value))
    }
}
