//! What designers write: the scenario files, errors and warnings, reloads, and the pages about
//! them.

mod errors;
mod extremes;
mod levels;
mod lints;
mod manual;
mod playtest;
mod population;
mod random_machines;
mod reload;
mod saved_files;
mod scenarios;

use std::collections::BTreeMap;

use serde_json::Value;
use throng_sim::{Problems, Sim, World};

/// Line 1 of most worlds here.
const FIELD: &str = "map.generate = { kind = 'field', width = 40 }\n";

fn files<const N: usize>(texts: [(&str, &str); N]) -> BTreeMap<String, String> {
    texts.map(|(path, text)| (path.into(), text.into())).into()
}

fn in_field(text: &str) -> Result<World, Problems> {
    World::from_toml(&format!("{FIELD}{text}"))
}

/// Each as `LINE: message: help`.
fn in_brief(problems: &Problems) -> Vec<String> {
    let help = |help: &Option<String>| help.clone().unwrap_or_default();
    problems
        .iter()
        .map(|one| format!("{}: {}: {}", one.line, one.message, help(&one.help)))
        .collect()
}

fn send(sim: &mut Sim, command: Value) {
    sim.apply(&[command.try_into().unwrap()]).unwrap();
}

fn run(sim: &mut Sim, ticks: u32) {
    (0..ticks).for_each(|_| _ = sim.step());
}
