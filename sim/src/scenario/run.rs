//! Plays a scenario's steps, one after another.

use throng_protocol::command::{Despawn, PutTarget};
use throng_protocol::{Command, EntityId, Tick, Who};

use super::claim::{Claim, Subject};
use super::judge::Scene;
use super::step::{Act, Step, Stroll, When};
use super::{Failure, Plot, Scenario};
use crate::authoring::{Complaint, Problem, Severity, Span};
use crate::config::Setup;
use crate::sim::Sim;
use crate::time::{Rate, Ticks};

/// A failure shows this many of the enemy's last transitions.
const STORY_LINES: usize = 24;

type Played = Result<(), Box<Failure>>;

struct Run<'a> {
    scenario: &'a Scenario,
    scene: Scene,
    rate: Rate,
    seed: u64,
    strolls: Vec<(Span, &'a Stroll)>,
}

pub(super) fn play(scenario: &Scenario, seed: u64) -> Played {
    let Plot { steps, always, never, .. } = &scenario.plot;
    let expected = steps.iter().filter_map(|step| match &step.act {
        Act::Expect(_, claim) => Some(claim),
        _ => None,
    });
    let is_of_many = |claim: &Claim| matches!(claim.subject, Subject::All(_) | Subject::Some(..));
    let logs_everyone = expected.chain(always).chain(never).any(is_of_many);
    let scene = Scene::new(Sim::new(&scenario.world.clone().with_seed(seed)), logs_everyone);
    let rate = scenario.world.settings.rate;
    let mut run = Run { scenario, scene, rate, seed, strolls: Vec::new() };
    steps.iter().try_for_each(|step| run.take(step))
}

impl<'a> Run<'a> {
    fn take(&mut self, step: &'a Step) -> Played {
        let since = self.scene.sim.tick();
        (0..step.after.0).try_for_each(|_| self.tick())?;
        match &step.act {
            Act::Rest => {}
            Act::Command(entry) => {
                let Setup::Command(command) = &entry.setup else { return Ok(()) };
                if let Command::PutTarget(PutTarget { name, .. })
                | Command::Despawn(Despawn { who: Who::Name(name), .. }) = command
                {
                    self.strolls.retain(|(_, stroll)| stroll.name != *name);
                }
                self.apply(step.span, command)?;
                self.scene.look();
            }
            Act::Walk(stroll) => {
                self.strolls.retain(|(_, other)| other.name != stroll.name);
                self.strolls.push((step.span, stroll));
            }
            Act::Expect(when, claim) => self.expect(*when, claim, since)?,
        }
        Ok(())
    }

    fn expect(&mut self, when: When, claim: &Claim, since: Tick) -> Played {
        let (wanted, ticks, must) = match when {
            When::Now => return self.insist(claim, since, true, || "this does not hold".into()),
            When::Within(ticks) => {
                for _ in 0..ticks.0 {
                    self.tick()?;
                    if self.scene.holds(claim, since) {
                        return Ok(());
                    }
                }
                let cause = || format!("this did not come true within {}", self.lasting(ticks));
                return self.insist(claim, since, true, cause);
            }
            When::Always(ticks) => (true, ticks, "hold"),
            When::Never(ticks) => (false, ticks, "stay false"),
        };
        (0..ticks.0).try_for_each(|_| {
            self.tick()?;
            self.insist(claim, since, wanted, || {
                format!("this did not {must} for {}", self.lasting(ticks))
            })
        })
    }

    fn tick(&mut self) -> Played {
        for (span, stroll) in std::mem::take(&mut self.strolls) {
            let Some(from) = self.scene.entity(&stroll.name).map(|walker| walker.at) else {
                continue;
            };
            let to = stroll.to.or_at_height(from.z);
            let next = from.move_towards(to, stroll.speed * self.rate.tick_s);
            self.apply(span, &PutTarget::new(&*stroll.name, next).into())?;
            self.strolls.extend((next != to).then_some((span, stroll)));
        }
        self.scene.step();
        let Plot { always, never, .. } = &self.scenario.plot;
        for (claims, wanted, cause) in
            [(always, true, "this must always hold"), (never, false, "this must never hold")]
        {
            claims
                .iter()
                .try_for_each(|claim| self.insist(claim, Tick(0), wanted, || cause.into()))?;
        }
        Ok(())
    }

    fn apply(&mut self, span: Span, command: &Command) -> Played {
        match self.scene.sim.apply(std::slice::from_ref(command)) {
            Ok(_) => Ok(()),
            Err(refusal) => {
                Err(self.failure(span, "this was refused".into(), &refusal.to_string(), None))
            }
        }
    }

    fn insist(
        &self,
        claim: &Claim,
        since: Tick,
        wanted: bool,
        cause: impl FnOnce() -> String,
    ) -> Played {
        if self.scene.holds(claim, since) == wanted {
            return Ok(());
        }
        let (found, witness) = self.scene.findings(claim, since, wanted);
        Err(self.failure(claim.span, cause(), &found, witness))
    }

    fn failure(
        &self,
        span: Span,
        mut cause: String,
        found: &str,
        witness: Option<EntityId>,
    ) -> Box<Failure> {
        if self.scenario.plot.runs > 1 {
            cause += &format!(", with seed {}", self.seed);
        }
        let now = self.seconds(self.scene.sim.tick().0);
        let complaint = Complaint::new(cause).help(format!("at {now:.2} s, {found}"));
        let problem = Problem::new(Severity::Error, span, complaint, &self.scenario.sources);
        Box::new(Failure { problem, story: witness.map(|id| self.story(id)).unwrap_or_default() })
    }

    /// An enemy's last transitions, each with its time, its place and its reason.
    fn story(&self, id: EntityId) -> String {
        let events = self.scene.events_of(id).iter();
        let all: Vec<_> = events.filter(|event| event["event"] == "transition").collect();
        if all.is_empty() {
            return String::new();
        }
        let skipped = all.len().saturating_sub(STORY_LINES);
        let which = if skipped > 0 { format!("last {STORY_LINES} ") } else { String::new() };
        let mut story = format!("\nThe {which}transitions of {}:", self.scene.call(id));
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
