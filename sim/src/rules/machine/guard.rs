//! Conditions, and the one evaluator that both decides and explains.

use super::Fact;
use crate::base::keys::kind::Unit;
use crate::base::keys::{Diagnostic, Located, NumericKeys, Span, quoted};

/// A guard as it was written.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Condition {
    Constant(bool),
    Is(Fact),
    Compare(Fact, Unit, Comparison, Operand),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

/// The outcomes of a comparison that make it true, as bits: less, equal, greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparison {
    Less = 0b001,
    Equal = 0b010,
    AtMost = 0b011,
    Greater = 0b100,
    Unequal = 0b101,
    AtLeast = 0b110,
}

impl Comparison {
    #[inline]
    pub fn holds(self, left: f32, right: f32) -> bool {
        let outcome =
            u8::from(left < right) | u8::from(left == right) << 1 | u8::from(left > right) << 2;
        self as u8 & outcome != 0
    }
}

/// What a fact is compared with: a constant, or an archetype's value times one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Operand {
    pub value: Option<Located<String>>,
    pub factor: f32,
}

impl Operand {
    pub fn resolve(&self, unit: Unit, values: &NumericKeys) -> Result<f32, (Span, Diagnostic)> {
        let Some(Located { value: name, span }) = &self.value else { return Ok(self.factor) };
        match values.get(name) {
            Some(&(found, value)) if found == unit => Ok(value * self.factor),
            Some((found, _)) => {
                let cause =
                    format!("{} is a {}, not a {}", quoted(name), found.name(), unit.name());
                Err((*span, cause.into()))
            }
            None => {
                let alike = values.iter().filter(|(_, value)| value.0 == unit);
                Err((
                    *span,
                    Diagnostic::unknown("archetype value", name, alike.map(|(name, _)| &**name)),
                ))
            }
        }
    }
}

/// A compiled condition: tests that jump to one another, so that it stops as soon as it knows.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Guard {
    tests: Vec<Test>,
    first: u16,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Test {
    fact: Fact,
    comparison: Comparison,
    threshold: f32,
    /// The next test if this one is false, and if it is true.
    next: [u16; 2],
}

const TRUE: u16 = u16::MAX;
const FALSE: u16 = u16::MAX - 1;

impl Guard {
    /// Compiles a condition. `threshold` gives the number behind each operand.
    pub fn new(condition: &Condition, threshold: &mut dyn FnMut(&Operand, Unit) -> f32) -> Guard {
        let mut guard = Guard { tests: Vec::new(), first: TRUE };
        guard.first = guard.emit(condition, [FALSE, TRUE], threshold);
        guard
    }

    /// Emits the last test first, so that each knows where it leads. Returns where to start.
    fn emit(
        &mut self,
        condition: &Condition,
        next: [u16; 2],
        threshold: &mut dyn FnMut(&Operand, Unit) -> f32,
    ) -> u16 {
        let [no, yes] = next;
        let test = match condition {
            Condition::Constant(value) => return next[usize::from(*value)],
            Condition::Not(inner) => return self.emit(inner, [yes, no], threshold),
            Condition::All(parts) => {
                return parts
                    .iter()
                    .rfold(yes, |rest, part| self.emit(part, [no, rest], threshold));
            }
            Condition::Any(parts) => {
                return parts
                    .iter()
                    .rfold(no, |rest, part| self.emit(part, [rest, yes], threshold));
            }
            &Condition::Is(fact) => {
                Test { fact, comparison: Comparison::Unequal, threshold: 0.0, next }
            }
            &Condition::Compare(fact, unit, comparison, ref operand) => {
                Test { fact, comparison, threshold: threshold(operand, unit), next }
            }
        };
        self.tests.push(test);
        self.tests.len() as u16 - 1
    }

    /// Asks `read` for only the facts that it needs.
    #[inline(always)]
    pub fn holds(&self, mut read: impl FnMut(Fact) -> f32) -> bool {
        let mut at = self.first;
        while let Some(test) = self.tests.get(usize::from(at)) {
            at = test.next[usize::from(test.comparison.holds(read(test.fact), test.threshold))];
        }
        at == TRUE
    }

    /// The cheapest outcomes of tests that make it false, using only facts that have a `cost`.
    pub(super) fn way_to_false(
        &self,
        cost: impl Fn(Fact) -> Option<u32>,
    ) -> Option<Vec<(Fact, Comparison, f32, bool)>> {
        // A test leads only to those emitted before it.
        let mut best: Vec<Option<(u32, bool)>> = Vec::new();
        let price = |best: &[Option<(u32, bool)>], at: u16| match at {
            FALSE => Some(0),
            _ => best.get(usize::from(at)).copied().flatten().map(|(price, _)| price),
        };
        for test in &self.tests {
            let way = |outcome| {
                Some((cost(test.fact)? + price(&best, test.next[usize::from(outcome)])?, outcome))
            };
            best.push([false, true].into_iter().filter_map(way).min());
        }
        let (mut way, mut at) = (Vec::new(), self.first);
        while at != FALSE {
            let (test, (_, outcome)) = (self.tests.get(usize::from(at))?, best[usize::from(at)]?);
            way.push((test.fact, test.comparison, test.threshold, outcome));
            at = test.next[usize::from(outcome)];
        }
        Some(way)
    }

    pub fn reads_a_group(&self) -> bool {
        self.tests.iter().any(|test| test.fact.is_of_a_group())
    }

    /// Each fact that it names, with what it is compared with, in the order written.
    pub fn thresholds(&self) -> impl Iterator<Item = (Fact, f32)> {
        self.tests.iter().rev().map(|test| (test.fact, test.threshold))
    }
}
