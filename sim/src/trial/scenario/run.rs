//! Plays a scenario's steps, one after another.

use throng_protocol::command::{Despawn, PutTarget};
use throng_protocol::{Command, EntityId, Tick, Who};

use super::evaluate::ScenarioView;
use super::expectation::{Expectation, Subject};
use super::step::{Step, StepAction, TargetWalk, When};
use super::{Failure, Scenario, ScenarioScript};
use crate::base::keys::{Diagnostic, Problem, Severity, Span};
use crate::base::time::{TickRate, Ticks};
use crate::load::world_file::Setup;
use crate::tick::Sim;

/// A failure shows this many of the enemy's last transitions.
const STORY_LINES: usize = 24;

type Played = Result<(), Box<Failure>>;

struct ScenarioRun<'a> {
    scenario: &'a Scenario,
    view: ScenarioView,
    rate: TickRate,
    seed: u64,
    strolls: Vec<(Span, &'a TargetWalk)>,
}

pub(super) fn play(scenario: &Scenario, seed: u64) -> Played {
    let ScenarioScript { steps, always, never, .. } = &scenario.plot;
    let expected = steps.iter().filter_map(|step| match &step.act {
        StepAction::Expect(_, expectation) => Some(expectation),
        _ => None,
    });
    let is_of_many = |expectation: &Expectation| {
        matches!(expectation.subject, Subject::All(_) | Subject::Some(..))
    };
    let logs_everyone = expected.chain(always).chain(never).any(is_of_many);
    let view = ScenarioView::new(Sim::new(&scenario.world.clone().with_seed(seed)), logs_everyone);
    let rate = scenario.world.settings.rate;
    let mut run = ScenarioRun { scenario, view, rate, seed, strolls: Vec::new() };
    steps.iter().try_for_each(|step| run.take(step))
}

impl<'a> ScenarioRun<'a> {
    fn take(&mut self, step: &'a Step) -> Played {
        let since = self.view.sim.tick();
        (0..step.after.0).try_for_each(|_| self.tick())?;
        match &step.act {
            StepAction::Rest => {}
            StepAction::Command(entry) => {
                let Setup::Command(command) = &entry.setup else { return Ok(()) };
                if let Command::PutTarget(PutTarget { name, .. })
                | Command::Despawn(Despawn { who: Who::Name(name), .. }) = command
                {
                    self.strolls.retain(|(_, stroll)| stroll.name != *name);
                }
                self.apply(step.span, command)?;
                self.view.look();
            }
            StepAction::Walk(stroll) => {
                self.strolls.retain(|(_, other)| other.name != stroll.name);
                self.strolls.push((step.span, stroll));
            }
            StepAction::Expect(when, expectation) => self.expect(*when, expectation, since)?,
        }
        Ok(())
    }

    fn expect(&mut self, when: When, expectation: &Expectation, since: Tick) -> Played {
        let (wanted, ticks, must) = match when {
            When::Now => {
                return self.insist(expectation, since, true, || "this does not hold".into());
            }
            When::Within(ticks) => {
                for _ in 0..ticks.0 {
                    self.tick()?;
                    if self.view.holds(expectation, since) {
                        return Ok(());
                    }
                }
                let cause = || format!("this did not come true within {}", self.lasting(ticks));
                return self.insist(expectation, since, true, cause);
            }
            When::Always(ticks) => (true, ticks, "hold"),
            When::Never(ticks) => (false, ticks, "stay false"),
        };
        (0..ticks.0).try_for_each(|_| {
            self.tick()?;
            self.insist(expectation, since, wanted, || {
                format!("this did not {must} for {}", self.lasting(ticks))
            })
        })
    }

    fn tick(&mut self) -> Played {
        for (span, stroll) in std::mem::take(&mut self.strolls) {
            let Some(from) = self.view.entity(&stroll.name).map(|walker| walker.at) else {
                continue;
            };
            let to = stroll.to.or_at_height(from.z);
            let next = from.move_towards(to, stroll.speed * self.rate.tick_s);
            self.apply(span, &PutTarget::new(&*stroll.name, next).into())?;
            self.strolls.extend((next != to).then_some((span, stroll)));
        }
        self.view.step();
        let ScenarioScript { always, never, .. } = &self.scenario.plot;
        for (expectations, wanted, cause) in
            [(always, true, "this must always hold"), (never, false, "this must never hold")]
        {
            expectations.iter().try_for_each(|expectation| {
                self.insist(expectation, Tick(0), wanted, || cause.into())
            })?;
        }
        Ok(())
    }

    fn apply(&mut self, span: Span, command: &Command) -> Played {
        match self.view.sim.apply(std::slice::from_ref(command)) {
            Ok(_) => Ok(()),
            Err(refusal) => {
                Err(self.failure(span, "this was refused".into(), &refusal.to_string(), None))
            }
        }
    }

    fn insist(
        &self,
        expectation: &Expectation,
        since: Tick,
        wanted: bool,
        cause: impl FnOnce() -> String,
    ) -> Played {
        if self.view.holds(expectation, since) == wanted {
            return Ok(());
        }
        let (found, blackboard) = self.view.findings(expectation, since, wanted);
        Err(self.failure(expectation.span, cause(), &found, blackboard))
    }

    fn failure(
        &self,
        span: Span,
        mut cause: String,
        found: &str,
        blackboard: Option<EntityId>,
    ) -> Box<Failure> {
        if self.scenario.plot.runs > 1 {
            cause += &format!(", with seed {}", self.seed);
        }
        let now = self.seconds(self.view.sim.tick().0);
        let diagnostic = Diagnostic::new(cause).help(format!("at {now:.2} s, {found}"));
        let problem = Problem::new(Severity::Error, span, diagnostic, &self.scenario.sources);
        Box::new(Failure {
            problem,
            story: blackboard.map(|id| self.story(id)).unwrap_or_default(),
        })
    }

    /// An enemy's last transitions, each with its time, its place and its reason.
    fn story(&self, id: EntityId) -> String {
        let events = self.view.events_of(id).iter();
        let all: Vec<_> = events.filter(|event| event["event"] == "transition").collect();
        if all.is_empty() {
            return String::new();
        }
        let skipped = all.len().saturating_sub(STORY_LINES);
        let which = if skipped > 0 { format!("last {STORY_LINES} ") } else { String::new() };
        let mut story = format!("\nThe {which}transitions of {}:", self.view.call(id));
        for event in &all[skipped..] {
            let seconds = self.seconds(event["tick"].as_u64().unwrap_or_default());
            let [x, y] = [0, 1].map(|axis| event["at"][axis].as_f64().unwrap_or_default());
            let [to, why] = ["to", "why"].map(|key| event[key].as_str().unwrap_or_default());
            let place = format!("[{x:.1}, {y:.1}]");
            story += &format!("\n{seconds:8.2} s  {place:14}  {to:20}  {why}");
        }
        story
    }

    fn seconds(&self, ticks: u64) -> f64 {
        ticks as f64 / f64::from(self.rate.per_s)
    }

    fn lasting(&self, ticks: Ticks) -> String {
        format!("{} s", (self.seconds(ticks.0.into()) * 100.0).round() / 100.0)
    }
}
