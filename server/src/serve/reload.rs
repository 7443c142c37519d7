//! Watches a world's files, and gives each valid edit to the running server.
//!
//! Folders are watched rather than files, since many editors save by renaming a new file over the
//! old. An event only prompts a look at the files themselves, so none needs to be understood.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use throng_sim::{Loader, Registry, World};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use crate::Server;
use crate::base::bake_cache::CachingDisk;
use crate::store::digest_of;

/// Files must have been still for this long before they are read.
const SETTLE: Duration = Duration::from_millis(150);
/// They are looked at this often anyway, since network and container mounts may send no events.
const POLL: Duration = Duration::from_secs(1);

/// When a file last changed, and its length. `None` if it is missing.
type FileStamp = Option<(Option<SystemTime>, u64)>;

/// The files that a load asked for, found or not, each as it was just before.
#[derive(Clone, Default, PartialEq)]
struct Files(BTreeMap<PathBuf, FileStamp>);

/// Loads from the disk, and notes what it is asked for.
struct WatchingLoader {
    disk: CachingDisk,
    asked: RefCell<Files>,
}

impl Loader for WatchingLoader {
    fn read(&self, path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
        self.asked.borrow_mut().0.insert(path.into(), stamp(path));
        self.disk.read(path, max_bytes)
    }

    fn list(&self, folder: &Path, extension: &str) -> Vec<PathBuf> {
        self.disk.list(folder, extension)
    }

    fn find_bake(&self, key: &str) -> Option<Vec<u8>> {
        self.disk.find_bake(key)
    }

    fn keep_bake(&self, key: &str, bytes: &[u8]) {
        self.disk.keep_bake(key, bytes);
    }

    fn report_bake(&self, step: &str, share: f32) {
        self.disk.report_bake(step, share);
    }
}

fn stamp(path: &Path) -> FileStamp {
    path.metadata().ok().map(|about| (about.modified().ok(), about.len()))
}

impl Files {
    fn now(&self) -> Files {
        Files(self.0.keys().map(|path| (path.clone(), stamp(path))).collect())
    }

    /// Waits until one has changed, and all are still again.
    async fn change(&self) {
        let stirred = Arc::new(Notify::new());
        let _watcher = self.watch(stirred.clone());
        let mut seen = self.clone();
        loop {
            let now = self.now();
            if now != seen {
                seen = now;
            } else if now != *self {
                return;
            } else {
                let _ = timeout(POLL, stirred.notified()).await;
                seen = self.now();
            }
            sleep(SETTLE).await;
        }
    }

    /// A folder that cannot be watched is still polled.
    fn watch(&self, stirred: Arc<Notify>) -> Option<RecommendedWatcher> {
        let mut watcher = notify::recommended_watcher(move |_| stirred.notify_one()).ok()?;
        for path in self.0.keys().filter_map(|path| std::path::absolute(path).ok()) {
            let _ = watcher.watch(path.parent()?, RecursiveMode::NonRecursive);
        }
        Some(watcher)
    }

    /// A file that had text and now has none. That is valid TOML, but is far more likely a save
    /// that was cut short.
    fn emptied_since(&self, before: &Files) -> Option<&Path> {
        let length = |files: &Files, path: &Path| Some(files.0.get(path)?.as_ref()?.1);
        let emptied =
            |path: &&PathBuf| length(self, path) == Some(0) && length(before, path) > Some(0);
        self.0.keys().find(emptied).map(|path| &**path)
    }
}

/// Keeps `server` in step with the world file at `path`, and all that it names. It never ends.
pub(crate) async fn follow_files(server: &Server, path: &Path, registry: &Registry) {
    let (mut applied, mut good) = (server.context().first_files, Files::default());
    // The first round finds out which files there are, and any edit made while the server started.
    for first in std::iter::once(true).chain(std::iter::repeat(false)) {
        let (path, registry) = (path.to_owned(), registry.clone());
        let noting = WatchingLoader { disk: CachingDisk::logging(), asked: RefCell::default() };
        let load = move || (World::load_with(&path, &noting, &registry), noting.asked.into_inner());
        let Ok((loaded, files)) = tokio::task::spawn_blocking(load).await else { break };
        match (files.emptied_since(&good), loaded) {
            (Some(path), _) => {
                tracing::error!("not reloaded: {} is empty, and may be half saved", path.display())
            }
            (None, Err(problems)) => {
                tracing::error!("not reloaded; the world runs as before:\n{problems}")
            }
            (None, Ok(world)) => {
                let digest = digest_of(&world);
                match server.follow(&world, digest != applied).await {
                    Ok(changed) => {
                        report(&world, changed, first);
                        (applied, good) = (digest, files.clone());
                    }
                    Err(cause) => {
                        tracing::error!("not reloaded; the world runs as before: {cause}")
                    }
                }
            }
        }
        files.change().await;
    }
    std::future::pending().await
}

fn report(world: &World, changed: bool, first: bool) {
    if changed {
        tracing::info!("reloaded the world");
    } else if first {
        tracing::info!("watching the world's files for edits");
    }
    if changed && !world.warnings().is_empty() {
        tracing::warn!("the world has warnings:\n{}", world.warnings());
    }
}
