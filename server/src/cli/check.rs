//! `throng check`: validates and lints a world.

use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::{Value, json};
use throng_sim::{Disk, Problems, Registry, Severity, World};

use super::console::{print, report};

/// Validate and lint a world.
#[derive(clap::Args)]
pub struct Args {
    /// The world file.
    world: PathBuf,
    /// Print the map's size, the errors and the warnings as JSON.
    #[arg(long)]
    json: bool,
}

/// Runs the command.
pub fn run(args: Args, registry: &Registry) -> anyhow::Result<ExitCode> {
    let loaded = World::load_with(&args.world, &Disk, registry);
    let problems = loaded.as_ref().map_or_else(Problems::clone, World::warnings);
    if !problems.is_empty() {
        report(format_args!("{problems}\n"));
    }
    let [errors, warnings] =
        [Severity::Error, Severity::Warning].map(|severity| listed(&problems, severity));
    let map = loaded
        .ok()
        .map(|world| (world.terrain().width(), world.terrain().height(), world.walkable_cells()));

    if args.json {
        let map = map.map(|(width, height, cells)| json!({ "width": width, "height": height, "walkable_cells": cells }));
        print(json!({ "map": map, "errors": errors, "warnings": warnings }))?;
    } else {
        let size = map
            .map(|(width, height, cells)| format!("{width} × {height} cells, {cells} walkable; "));
        let (errors, warnings) =
            (counted(errors.len(), "error"), counted(warnings.len(), "warning"));
        print(format_args!(
            "{}: {}{errors}, {warnings}",
            args.world.display(),
            size.unwrap_or_default()
        ))?;
    }
    Ok(if map.is_some() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn listed(problems: &Problems, severity: Severity) -> Vec<Value> {
    let chosen = problems.iter().filter(|problem| problem.severity == severity);
    let with_place = chosen.map(|problem| {
        let mut value = json!(problem);
        value["place"] = format!("{}:{}", problem.file, problem.line).into();
        value
    });
    with_place.collect()
}

pub(super) fn counted(count: usize, what: &str) -> String {
    format!("{count} {what}{}", if count == 1 { "" } else { "s" })
}
