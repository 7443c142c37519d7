//! How much one batch may do to a running world. A batch applies between two ticks, and holds up
//! the next for as long as it takes.

use glam::Vec2;
use throng_protocol::command::{Count, SetFact, Signal};
use throng_protocol::{Command, Who};

use super::{Checked, InField, RunningWorld};
use crate::base::keys::Diagnostic;
use crate::state::hazard::{CellRect, Prop};

/// Under all of a batch's `set_cells` and `put_prop`.
const MAX_CELLS: u64 = 512 * 512;
const MAX_SPAWNS: u64 = 100_000;
/// The enemies that its noises, and its commands to all, may reach, each counted each time.
const MAX_REACHED: u64 = 8_000_000;
/// One that a shape or a tag may take in counts as so many.
const ACTED_ON: u64 = 8;
const MAX_RELOADS: u64 = 8;

/// What a batch has asked for so far.
#[derive(Default)]
pub(crate) struct Cost {
    cells: u64,
    spawns: u64,
    reached: u64,
    reloads: u64,
}

impl Cost {
    /// Counts a command that is sound.
    pub fn add(&mut self, command: &Command, running: RunningWorld) -> Checked {
        let (map, enemies) = (&running.world.map, running.enemies.count() as u64);
        let mut cells = |count| spend(&mut self.cells, count, MAX_CELLS, "changes", "cells");
        let mut reached =
            |count| spend(&mut self.reached, count, MAX_REACHED, "reaches", "enemies");
        if let Some((_, Who::Many(selection))) = command.subject() {
            let across =
                selection.shapes().next().map(|(shape, ..)| Vec2::splat(2.0 * shape.reach()));
            let across =
                across.or(selection.r#box.map(|area| area.max - area.min)).unwrap_or(map.size());
            let share = (across / map.size()).min(Vec2::ONE).element_product();
            reached(ACTED_ON * (enemies as f32 * share) as u64).in_field("who")?;
        }
        match command {
            Command::SetCells(set) => {
                cells(CellRect::of_area(map, set.area).count()).in_field("area")
            }
            Command::PutProp(put) => cells(
                Prop::new(put, running.prop(&put.name), map, &running.rules.factions)
                    .patch(map)
                    .count(),
            )
            .in_field("size"),
            Command::Spawn(spawn) => {
                let count = spawn.count.map_or(1, |Count(count)| count.into());
                spend(&mut self.spawns, count, MAX_SPAWNS, "spawns", "enemies").in_field("count")
            }
            Command::Signal(Signal { who: None, .. })
            | Command::SetFact(SetFact { who: None, .. }) => reached(enemies).in_field("who"),
            Command::Noise(noise) => {
                let share = (2.0 * noise.radius / map.size()).min(Vec2::ONE).element_product();
                reached((enemies as f32 * share) as u64).in_field("radius")
            }
            Command::Reload(_) => {
                spend(&mut self.reloads, 1, MAX_RELOADS, "holds", "reloads").in_field("cmd")
            }
            _ => Ok(()),
        }
    }
}

fn spend(spent: &mut u64, more: u64, most: u64, verb: &str, noun: &str) -> Result<(), Diagnostic> {
    *spent += more;
    if *spent <= most {
        return Ok(());
    }
    let cause = format!("a batch {verb} at most {most} {noun}, and this would make it {spent}");
    Err(Diagnostic::new(cause).help("more would hold up the tick, so send it in several batches"))
}
