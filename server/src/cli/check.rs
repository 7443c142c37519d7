//! `throng check`: validates and lints a world.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use serde_json::{Value, json};
use throng_sim::{Disk, Problems, Registry, Severity, World};

use super::console::{print, report};
use super::picture;

/// Validate and lint a world.
#[derive(clap::Args)]
pub struct Args {
    /// The world file, or a level: .tmx, .tmj, .ldtk, .png or .map.
    world: PathBuf,
    /// Print the map's size, the errors and the warnings as JSON.
    #[arg(long)]
    json: bool,
    /// Draw the map, and all that is placed on it, in this file.
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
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
    if let (Some(path), Ok(world)) = (&args.png, &loaded) {
        write_picture(world, path).with_context(|| format!("cannot write {}", path.display()))?;
    }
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

fn write_picture(world: &World, path: &Path) -> anyhow::Result<()> {
    if let Ok(there) = path.canonicalize() {
        let is_input = |file: &Path| file.canonicalize().is_ok_and(|file| file == there);
        ensure!(!world.files().any(is_input), "it is one of the world's own files");
    }
    Ok(std::fs::write(path, picture::draw(world)?)?)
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
