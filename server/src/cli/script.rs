//! Reads a script: JSON Lines of commands, each with the tick at which it applies.

use std::path::{Path, PathBuf};

use anyhow::{anyhow, bail};
use serde_json::Value;
use throng_protocol::{Command, Tick};
use throng_sim::internal::read_text;
use throng_sim::{Disk, Sim};

const MAX_FILE_MIB: u64 = 256;

#[derive(Default)]
pub struct Script {
    path: PathBuf,
    /// Those still to come, the next one last.
    cues: Vec<Cue>,
}

struct Cue {
    tick: Tick,
    line: usize,
    command: Command,
}

impl Script {
    /// Reads every line, so that a broken one is found before the first tick.
    pub fn read(path: &Path) -> anyhow::Result<Script> {
        let text = read_text(&Disk, path, MAX_FILE_MIB)
            .map_err(|cause| anyhow!("cannot read {}: {cause}", path.display()))?;
        let lines = text.lines().zip(1..).filter(|(text, _)| !text.trim().is_empty());
        let cue = |(text, line)| {
            let (tick, command) =
                parse(text).map_err(|cause| anyhow!("{}:{line}: {cause}", path.display()))?;
            Ok(Cue { tick, line, command })
        };
        let mut cues = lines.map(cue).collect::<anyhow::Result<Vec<_>>>()?;
        cues.sort_by_key(|cue| std::cmp::Reverse((cue.tick, cue.line)));
        Ok(Script { path: path.into(), cues })
    }

    /// Applies the commands of the tick that runs next, in file order, and tells of each.
    pub fn play(&mut self, sim: &mut Sim, mut applied: impl FnMut(&Command)) -> anyhow::Result<()> {
        let now = sim.tick();
        while let Some(Cue { line, command, .. }) = self.cues.pop_if(|cue| cue.tick <= now) {
            sim.apply(std::slice::from_ref(&command))
                .map_err(|refusal| anyhow!("{}:{line}: {refusal}", self.path.display()))?;
            applied(&command);
        }
        Ok(())
    }

    /// The place of the first command that has not applied, and how many have not.
    pub fn left_over(&self) -> Option<(String, usize)> {
        self.cues
            .last()
            .map(|cue| (format!("{}:{}", self.path.display(), cue.line), self.cues.len()))
    }
}

fn parse(line: &str) -> anyhow::Result<(Tick, Command)> {
    let mut value: Value = serde_json::from_str(line).map_err(|error| {
        let text = error.to_string();
        anyhow!(
            "not JSON at column {}: {}",
            error.column(),
            text.split(" at line ").next().unwrap_or(&text)
        )
    })?;
    let Some(fields) = value.as_object_mut() else { bail!("each line is one JSON object") };
    let Some(tick) = fields.shift_remove("tick") else { bail!("`tick` is missing") };
    let whole =
        || tick.as_f64().filter(|tick| *tick >= 0.0 && tick.fract() == 0.0).map(|tick| tick as u64);
    let Some(tick) = tick.as_u64().or_else(whole) else {
        bail!("`tick` is a whole number, from 0")
    };
    Ok((Tick(tick), value.try_into()?))
}
