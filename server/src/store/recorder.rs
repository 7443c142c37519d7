//! Records a world that runs flat out. Unlike a server it waits for the disk, so it has no gaps.

use std::path::Path;
use std::sync::Arc;

use throng_protocol::{Command, Event};
use throng_sim::{Sim, World};

use super::{Clerk, Ledger, Scribe, open_recording};

pub(crate) struct Recorder {
    scribe: Scribe,
    clerk: Clerk,
    ledger: Ledger,
}

impl Recorder {
    pub fn start(
        path: &Path,
        world: &World,
        sim: &Sim,
        keyframe_s: u32,
    ) -> anyhow::Result<Recorder> {
        let ledger = Ledger::new(world);
        let (mut scribe, clerk) = open_recording(path, world, (sim, &ledger), keyframe_s)?;
        scribe.limit_backlog(usize::MAX / 2);
        Ok(Recorder { scribe, clerk, ledger })
    }

    pub fn applied(&mut self, command: &Command) {
        self.scribe.applied(vec![command.clone()].into());
    }

    pub fn ticked(&mut self, sim: &Sim, events: Vec<Event>) -> anyhow::Result<()> {
        self.scribe.ticked(sim, Arc::new(events));
        self.scribe.tend(sim, &self.ledger);
        self.clerk.gather();
        if self.clerk.has_records() { self.clerk.catch_up() } else { Ok(()) }
    }

    pub fn finish(mut self, sim: &Sim) -> anyhow::Result<()> {
        self.scribe.finish(sim, &self.ledger);
        self.clerk.catch_up()
    }
}
