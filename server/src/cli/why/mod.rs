//! `throng why`: replays up to one tick, and watches one enemy decide.

mod answer;

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use throng_protocol::{Event, EventKind, Tick, Who};
use throng_sim::Registry;

use answer::{Answer, Decision};

use super::console::{self, print, thread_count};
use super::playback::{open, other_rules};
use crate::store::{Archive, EventSpan};

/// An answer tells of this many transitions before its tick, from the keyframe on.
const MAX_EARLIER: usize = 5;

/// Say what an enemy knew in one tick, which rule fired, and why each earlier rule did not.
#[derive(clap::Args)]
pub struct Args {
    /// What --record wrote, or a --data-dir.
    file: PathBuf,
    /// The enemy's id or name.
    #[arg(long)]
    who: String,
    /// The tick, as events have it.
    #[arg(long, value_name = "N")]
    tick: u64,
    /// Threads for the replay; one for each core by default.
    #[arg(long, value_name = "N", value_parser = thread_count)]
    threads: Option<NonZeroUsize>,
    /// Print the answer as JSON.
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, registry: &Registry) -> anyhow::Result<ExitCode> {
    let (archive, who) = (Archive::open(&args.file)?, Who::from(&*args.who));
    let answer =
        console::pool(args.threads)?.install(|| ask(&archive, &who, Tick(args.tick), registry))?;
    print(if args.json { serde_json::to_string(&answer)? } else { answer.to_string() })?;
    Ok(ExitCode::SUCCESS)
}

fn ask(archive: &Archive, who: &Who, tick: Tick, registry: &Registry) -> anyhow::Result<Answer> {
    let mut playback = open(archive, Some(tick), registry)?;
    let (keyframe, mut not_replayed) = (playback.sim.tick(), other_rules(archive));
    if playback.exact {
        ensure!(playback.seek(tick)?, "{archive} ends before tick {}", playback.sim.tick());
        ensure!(playback.sim.tick() == tick, "nothing of tick {tick} is stored in {archive}");
        not_replayed = "the replay differs from what was stored".into();
    }
    let (earlier, events) = stored_events(archive, who, keyframe, tick)?;
    let decision = match playback.exact {
        true => {
            let explanation = playback.sim.step_explaining(who);
            let missing = || format!("there is no enemy `{who}` in tick {tick}");
            Decision::Replayed(Box::new(explanation.with_context(missing)?))
        }
        false => Decision::Stored { tick, not_replayed, events },
    };
    Ok(Answer { decision, earlier })
}

/// An entity's last transitions before a tick, and all its events in that tick.
fn stored_events(
    archive: &Archive,
    who: &Who,
    from: Tick,
    tick: Tick,
) -> anyhow::Result<(Vec<Event>, Vec<Event>)> {
    let is_own = |event: &Event| match who {
        Who::Id(id) => event.who == *id,
        Who::Name(name) => event.name.as_deref() == Some(name),
        Who::Many(_) => false,
    };
    let mut own = Vec::new();
    archive.events(from, Tick(u64::MAX), |span| match span {
        EventSpan::Events(events) if events.first().is_none_or(|(_, first)| first.tick <= tick) => {
            own.extend(events.into_iter().map(|(_, event)| event).filter(is_own));
            ControlFlow::Continue(())
        }
        _ => ControlFlow::Break(()),
    })?;
    let (mut earlier, now): (Vec<_>, _) = own.into_iter().partition(|event| event.tick < tick);
    earlier.retain(|event| matches!(event.kind, EventKind::Transition { .. }));
    earlier.drain(..earlier.len().saturating_sub(MAX_EARLIER));
    Ok((earlier, now))
}
