//! `throng serve` in an Agones fleet, where an allocation may replace the world.

use std::path::{Path, PathBuf};
use std::pin::pin;
use std::process::ExitCode;

use anyhow::anyhow;
use throng_sim::Registry;

use super::serve::{announce, load_world_with, stop_signal};
use crate::agones::{Agones, Order};
use crate::reload::follow_files;
use crate::server::{Loading, Premises};
use crate::{Options, Storage};

/// However it ends, Agones is told, so that a server which cannot work is not handed out.
pub(super) fn run(
    mut agones: Agones,
    options: Options,
    path: Option<PathBuf>,
    reloads: bool,
    registry: &Registry,
) -> anyhow::Result<ExitCode> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let served = serve(&mut agones, options, path, reloads, registry).await;
        agones.shut_down().await;
        served.map(|()| ExitCode::SUCCESS)
    })
}

async fn serve(
    agones: &mut Agones,
    mut options: Options,
    mut path: Option<PathBuf>,
    reloads: bool,
    registry: &Registry,
) -> anyhow::Result<()> {
    let (premises, mut stop, mut seed) = (Premises::bind(&options)?, pin!(stop_signal()?), None);
    loop {
        let loading = Loading::on(premises.try_clone()?, options.clone())?;
        let world = load_world_with(path.as_deref(), registry)?;
        let world = seed.into_iter().fold(world, |world, seed| world.with_seed(seed));
        let server = loading.start(&world)?;
        announce(&server, &world);
        let order = tokio::select! {
            order = agones.attend(&server) => order,
            () = &mut stop => {
                tracing::info!("draining");
                agones.drain(&server).await;
                Ok(Order::ShutDown)
            }
            () = follow_files(&server, &world), if reloads && path.is_some() => Ok(Order::ShutDown),
            () = server.failed() => Err(anyhow!("the world stopped after a panic")),
        };
        let stopped = server.stop().await;
        let Order::Replace(allocation) = order? else { return Ok(stopped?) };
        stopped?;
        (path, seed) = (allocation.world.or(path), allocation.seed);
        set_apart(&mut options.storage);
    }
}

/// What is stored of the world that waited must not be taken for the allocated one.
fn set_apart(storage: &mut Storage) {
    let renamed = |file: &Path| {
        file.with_file_name(format!("allocated-{}", file.file_name().unwrap_or_default().display()))
    };
    storage.data_dir = storage.data_dir.as_ref().map(|folder| folder.join("allocated"));
    storage.record = storage.record.as_deref().map(renamed);
}
