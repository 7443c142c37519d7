//! `throng init`: writes a small world to start from.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use throng_sim::{Registry, Scenario, World};

use super::console::print;

/// Write a small world, a scenario that tests it, and schemas for editors.
#[derive(clap::Args)]
pub struct Args {
    /// The folder, which is made if need be. No file in it is overwritten.
    dir: PathBuf,
}

/// Runs the command.
pub fn run(Args { dir }: Args, registry: &Registry) -> anyhow::Result<ExitCode> {
    let files = [
        ("world.toml", include_str!("../../starter/world.toml").to_owned()),
        ("world.test.toml", include_str!("../../starter/world.test.toml").to_owned()),
        ("world.schema.json", format!("{:#}\n", World::schema(registry))),
        ("scenario.schema.json", format!("{:#}\n", Scenario::schema(registry))),
    ]
    .map(|(name, text)| (dir.join(name), text));
    for (path, _) in &files {
        ensure!(
            path.symlink_metadata().is_err(),
            "{} already exists, so nothing was written",
            path.display()
        );
    }
    fs::create_dir_all(&dir).with_context(|| format!("cannot make {}", dir.display()))?;
    for (path, text) in &files {
        let written = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    let (world, dir) = (files[0].0.display(), dir.display());
    print(format_args!(
        "Wrote {world}, a scenario and their schemas. Next:\n  \
         throng check {world}\n  throng test {dir}\n  throng serve {world}"
    ))?;
    Ok(ExitCode::SUCCESS)
}
