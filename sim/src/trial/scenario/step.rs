//! One step of a scenario: a wait, and then a command, a walk or an expectation.

use serde_json::json;
use throng_protocol::{Command, Position};

use super::expectation::Expectation;
use super::known_names::{KnownNames, NameKind};
use crate::base::keys::kind::{At, Duration, Number, Place, Text};
use crate::base::keys::{Params, Span, quoted};
use crate::base::time::Ticks;
use crate::load::world_file::{Setup, SetupEntry};

pub(super) struct Step {
    pub span: Span,
    pub after: Ticks,
    pub act: StepAction,
}

pub(super) enum StepAction {
    /// Nothing but the wait.
    Rest,
    Command(Box<SetupEntry>),
    Walk(TargetWalk),
    Expect(When, Expectation),
}

/// A target on its way along a straight line, while later steps run.
pub(super) struct TargetWalk {
    pub name: String,
    pub to: Position,
    pub speed: f32,
}

#[derive(Clone, Copy)]
pub(super) enum When {
    Now,
    Within(Ticks),
    Always(Ticks),
    Never(Ticks),
}

impl Step {
    pub fn read(params: &mut Params, known: &mut KnownNames) -> Option<Step> {
        let after = params.or(
            "after",
            Duration,
            0,
            "How long the world runs before the rest of this step.",
        );
        let word = params.raw(
            "cmd",
            "A command. Its own fields stand beside this key.",
            || json!({ "type": "string" }),
        );
        let walker = params.maybe(
            "walk",
            At(Text),
            "A target that sets off in a straight line for `to`, at `speed`.",
        );
        let act = if word.is_some() {
            let command = read_command(params, known);
            known.partial |= command.is_none();
            StepAction::Command(command?.into())
        } else if let Some(walker) = walker {
            if let Some(NameKind::Enemy(_) | NameKind::Other) =
                params.reader.accept(walker.span, known.part(&walker.value))
            {
                params.refuse("walk", "only a target walks; send an enemy with `move_to`");
            }
            let speed = params.or("speed", Number(0.01..=200.0), 2, "Metres a second.");
            let to = params.need("to", Place, "Where it stops.")?;
            StepAction::Walk(TargetWalk { name: walker.value, to, speed })
        } else if params.has("after") && params.spans().len() == 1 {
            StepAction::Rest
        } else {
            StepAction::Expect(read_when(params), Expectation::read(params, known)?)
        };
        Some(Step { span: params.span, after, act })
    }

    pub fn command(&self) -> Option<&SetupEntry> {
        if let StepAction::Command(entry) = &self.act { Some(entry) } else { None }
    }

    pub fn expects(&self) -> bool {
        matches!(self.act, StepAction::Expect(..))
    }

    pub fn takes_time(&self) -> bool {
        !self.after.is_zero()
    }
}

fn read_when(params: &mut Params) -> When {
    type Timed = fn(Ticks) -> When;
    let keys: [(_, Timed, _); 3] = [
        (
            "within",
            When::Within,
            "The expectation must come true this soon. The step ends when it does.",
        ),
        ("always", When::Always, "The expectation must hold after every tick for this long."),
        ("never", When::Never, "The expectation must not hold after any tick for this long."),
    ];
    let mut when = When::Now;
    for (key, timed, doc) in keys {
        let Some(ticks) = params.maybe(key, Duration, doc) else { continue };
        if !matches!(when, When::Now) {
            params.refuse(key, "a step has only one of `within`, `always` and `never`");
        } else if ticks.is_zero() {
            params.refuse(key, "no tick runs in no time");
        }
        when = timed(ticks);
    }
    when
}

fn read_command(params: &mut Params, known: &mut KnownNames) -> Option<SetupEntry> {
    params.leave_open();
    let mut fields = params.to_json();
    fields.as_object_mut()?.shift_remove("after");
    match Command::try_from(fields) {
        Ok(command) => {
            known.meet(&command);
            Some(SetupEntry::new(Setup::Command(command), params))
        }
        Err(error) => {
            // The message names the field at fault before any other.
            let cause = error.to_string();
            let named = |(key, span): (String, Span)| Some((cause.find(&quoted(&key))?, span));
            let first = params.spans().into_iter().filter_map(named).min();
            let span =
                first.filter(|_| !cause.starts_with("unknown command")).map(|(_, span)| span);
            params.reader.error(span.unwrap_or(params.span_of("cmd")), cause);
            None
        }
    }
}
