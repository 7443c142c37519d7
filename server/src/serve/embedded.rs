//! A world inside a game's own process. It opens no socket unless it is told to listen, and runs a
//! tick only when the game asks for one.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, anyhow, bail, ensure};
use throng_protocol::wire::Hello;
use throng_protocol::{EntityId, Role, Tempo, Tick, Who};
use throng_sim::{Registry, Sim, World};
use tokio::runtime::{Builder, Runtime};

use super::files::{Files, load_given};
use super::frontend::Frontend;
use super::listeners::Listeners;
use super::running::{Presence, RunningWorld};
use crate::auth::certificate::Certificate;
use crate::auth::token::random_secret;
use crate::base::threads::{Joined, SimPool};
use crate::net::context::ServerContext;
use crate::net::seats::Seat;
use crate::net::session::{LocalSession, SessionEnd};
use crate::net::zones;
use crate::store::why;
use crate::store::{Archive, Folder, Memory, Playback, Save, Startup, Volume};
use crate::store::{digest_of, open_folder};
use crate::tick::WorldOrigin;
use crate::{Claims, CommandError, Key, Options, Storage};

const INVITATION: Duration = Duration::from_secs(24 * 60 * 60);

/// What to open, and how.
#[derive(Default)]
pub struct Embedding<'a> {
    /// The world file. With a save it may be left out, and the save's own files then hold.
    pub path: Option<&'a str>,
    /// Contents by path, in place of the disk.
    pub files: Vec<(&'a str, &'a [u8])>,
    /// What [`EmbeddedWorld::save`] gave.
    pub save: Option<&'a [u8]>,
    /// For a tick; one for each core by default.
    pub threads: Option<NonZeroUsize>,
    /// How much of the past to keep in memory, in MiB.
    pub history_mb: u32,
    /// As `--data-dir`.
    pub data_dir: Option<&'a str>,
}

/// The files that a world follows.
#[derive(Default)]
struct Sources {
    path: Option<PathBuf>,
    /// Those on the disk as they last loaded, and as they were last looked at.
    good: Files,
    seen: Files,
    is_given: bool,
}

/// A running world. Every method waits until it is done.
pub struct EmbeddedWorld {
    /// What `throng check` would warn of in its files.
    pub warnings: String,
    world: RunningWorld,
    frontend: Option<Frontend>,
    sources: Sources,
    /// The digest of the files that were last applied.
    applied: u64,
    history: Option<Arc<dyn Volume>>,
    /// The tick that has been asked for, until it is known to have run.
    running: Option<Tick>,
    /// When the players of a save whom nobody has taken up must leave.
    grace_ends: Tick,
    /// Those whose clients have closed since the last tick. If the game quits first, they are kept.
    leaving: Vec<Seat>,
    pool: Arc<SimPool>,
    /// It has no thread. It runs on the caller's, while that waits.
    waiter: Runtime,
}

impl Sources {
    fn load(&mut self, given: &[(&str, &[u8])]) -> anyhow::Result<World> {
        let path = self.path.as_deref().context("name the world file as the world is opened")?;
        if !given.is_empty() {
            let files = BTreeMap::from_iter(given.iter().map(|&(name, bytes)| (tidy(name), bytes)));
            ensure!(files.len() == given.len(), "two of the files have the same path");
            return Ok(load_given(&tidy(&path.to_string_lossy()), &files)?);
        }
        let loaded;
        (loaded, self.seen) = Files::load(path, &Registry::default(), &self.good);
        let world = loaded?;
        self.good = self.seen.clone();
        Ok(world)
    }
}

/// A path as the loader will ask for it.
fn tidy(name: &str) -> PathBuf {
    let name = name.replace('\\', "/");
    Path::new(&name).components().filter(|part| *part != Component::CurDir).collect()
}

impl Embedding<'_> {
    /// Where the world is stored as it runs, if it is, and how it starts.
    fn origin<'w>(
        &self,
        files: Option<&'w World>,
    ) -> anyhow::Result<(Option<Arc<dyn Volume>>, WorldOrigin<'w>)> {
        let volume: Arc<dyn Volume> = match (self.data_dir, self.save, files) {
            (Some(_), Some(_), _) => {
                bail!("a world opens from a save or from a data folder, not both")
            }
            (Some(_), ..) if self.history_mb > 0 => {
                bail!("a data folder holds the history; leave `history_mb` at 0")
            }
            (Some(""), ..) => bail!("`data_dir` is empty; name a folder, or leave it out"),
            (Some(path), _, None) if !Path::new(path).exists() => {
                bail!("there is no folder {path}")
            }
            (Some(path), ..) => Arc::new(Folder::lock(Path::new(path))?),
            (_, Some(save), _) => Save::folder_of(save)?,
            (.., None) => bail!("name a world file, a save or a data folder"),
            (.., Some(world)) if self.history_mb == 0 => {
                return Ok((None, WorldOrigin::World(world)));
            }
            _ => Arc::new(Memory::new("the history")),
        };
        let mut storage = Storage::default();
        if self.data_dir.is_none() {
            storage.max_data_mb = self.history_mb;
        }
        let opened =
            open_folder(volume.clone(), (files, &Registry::default()), &storage, Startup::now())?;
        if let Some(refusal) = opened.recovery.iter().flat_map(|it| &it.refusals).next() {
            bail!("the world's files do not fit what was stored: {refusal}");
        }
        let kept = (self.data_dir.is_some() || self.history_mb > 0).then_some(volume);
        Ok((kept.clone(), WorldOrigin::Opened(Box::new(opened), kept)))
    }
}

impl EmbeddedWorld {
    /// Loads a world, and bakes its level.
    pub fn open(embedding: &Embedding) -> anyhow::Result<EmbeddedWorld> {
        let is_given = !embedding.files.is_empty();
        // The game may change its working folder before it reloads.
        let place = |path: &str| if is_given { Ok(path.into()) } else { std::path::absolute(path) };
        let path = embedding.path.map(place).transpose().context("the world file has no path")?;
        let mut sources = Sources { path, is_given, ..Sources::default() };
        let pool = Arc::new(SimPool::start(embedding.threads)?);
        let waiter = Builder::new_current_thread().thread_name("throng-read").build()?;
        let has_files = is_given || sources.path.is_some();
        let files =
            has_files.then(|| pool.install(|| sources.load(&embedding.files))).transpose()?;
        let (history, origin) = pool.install(|| embedding.origin(files.as_ref()))?;

        let options = Options { is_driven: true, ..Options::default() };
        let certificate =
            Certificate::new(None, SystemTime::now()).map_err(|cause| anyhow!(cause))?;
        let presence = Presence::new(Arc::new(certificate), &options);
        let world = RunningWorld::start(origin, &options, pool.clone(), presence)?;
        let ServerContext { tick, tick_rate, limits, first_files, .. } = &*world.context;
        Ok(EmbeddedWorld {
            warnings: files.map_or_else(String::new, |files| files.warnings().to_string()),
            grace_ends: tick.tick() + limits.grace_ms / 1000 * tick_rate,
            applied: *first_files,
            world,
            frontend: None,
            sources,
            history,
            running: None,
            leaving: Vec::new(),
            pool,
            waiter,
        })
    }

    /// Ticks in a second.
    pub fn tick_rate(&self) -> u32 {
        self.world.context.tick_rate
    }

    /// The tick after the last that was asked for.
    pub fn next_tick(&self) -> Tick {
        self.running.map_or_else(|| self.world.context.tick.tick(), |running| running + 1)
    }

    /// Whether the viewer has paused it.
    pub fn is_paused(&self) -> bool {
        self.world.context.tick.tempo() == Tempo::PAUSED
    }

    /// Lets in a client, with the `player` that it had in its last session.
    pub fn connect(
        &mut self,
        hello: Hello,
        player: Option<EntityId>,
    ) -> Result<LocalSession, SessionEnd> {
        self.dismiss_leavers();
        self.waiter.block_on(LocalSession::open(&self.world.context, hello, player))
    }

    fn dismiss_leavers(&mut self) {
        self.leaving
            .drain(..)
            .for_each(|seat| self.waiter.block_on(zones::dismiss(&self.world.context, seat)));
    }

    /// Carries out the requests in a client's messages.
    pub fn answer(&self, session: &mut LocalSession, messages: &[u8]) -> Result<(), SessionEnd> {
        self.waiter.block_on(session.answer(messages))
    }

    /// Ends a session.
    pub fn disconnect(&mut self, session: LocalSession) {
        self.leaving.extend(self.waiter.block_on(session.close()));
    }

    /// Starts a tick, and does not wait for it.
    pub fn start_tick(&mut self) -> Result<(), CommandError> {
        self.finish_tick()?;
        let tick = self.next_tick();
        if tick >= self.grace_ends {
            self.leaving.append(&mut self.world.absent);
        }
        self.dismiss_leavers();
        drop(self.waiter.block_on(self.world.context.tick.reserve())?.step());
        self.running = Some(tick);
        Ok(())
    }

    /// Whether a tick is still running.
    pub fn is_busy(&self) -> bool {
        let feed = &self.world.context.feed;
        feed.has_changed().is_ok() && feed.borrow().tick() < self.running
    }

    /// Waits for the tick that is running, if one is.
    pub fn finish_tick(&mut self) -> Result<(), CommandError> {
        let Some(tick) = self.running.take() else { return Ok(()) };
        self.waiter.block_on(self.world.context.published(tick)).map(drop)
    }

    fn query<T: Send + 'static>(&self, query: fn(&Sim) -> T) -> Result<T, CommandError> {
        self.waiter.block_on(async { self.world.context.tick.reserve().await?.query(query).await })
    }

    /// The hash that `throng run` prints.
    pub fn hash(&self) -> Result<u64, CommandError> {
        self.query(Sim::hash)
    }

    /// All of the world with its files, in the stored format.
    pub fn save(&self) -> Result<Vec<u8>, CommandError> {
        let tick = &self.world.context.tick;
        let save = self.waiter.block_on(async { tick.reserve().await?.save().await })?;
        Ok(self.pool.install(move || save.to_bytes()))
    }

    /// Applies any edits of its files: of those `given`, or else of those on the disk. Says whether
    /// there were any. Files on the disk are read only if one has changed since the last call.
    pub fn reload(&mut self, given: &[(&str, &[u8])]) -> anyhow::Result<bool> {
        let sources = &mut self.sources;
        if given.is_empty() {
            ensure!(!sources.is_given, "the world was opened from bytes, so give its files again");
            if sources.path.is_some() && sources.seen.now() == sources.seen {
                return Ok(false);
            }
        }
        let files = self.pool.install(|| sources.load(given))?;
        let digest = digest_of(&files);
        let changed = self.waiter.block_on(self.world.follow(&files, digest != self.applied))?;
        (self.applied, self.warnings) = (digest, files.warnings().to_string());
        Ok(changed)
    }

    /// What `throng why` says of an enemy in a past tick, or with `None` in the next.
    pub fn why(&self, who: &Who, tick: Option<Tick>, as_json: bool) -> anyhow::Result<String> {
        let answer = match tick.filter(|&tick| tick != self.next_tick()) {
            Some(tick) if tick > self.next_tick() => {
                bail!("tick {tick} is still to come; the next is {}", self.next_tick())
            }
            None => {
                let checkpoint = self.query(Sim::checkpoint)?;
                self.pool.install(move || why::in_next_tick(&mut Sim::restore(&checkpoint), who))?
            }
            Some(tick) => {
                let none = "no past tick is kept; open the world with `history_mb`";
                let history = self.history.clone().context(none)?;
                // Its answer comes once all before it is stored.
                let (handle, nothing) = (&self.world.context.tick, Vec::new().into());
                self.waiter.block_on(async { handle.reserve().await?.apply(nothing).await })?;
                let (archive, loaded) = (Archive::of_folder(history)?, handle.world());
                self.pool.install(|| {
                    let playback =
                        Playback::before(&archive, tick, loaded.registry(), Some(&loaded))?;
                    why::in_past(playback, who, tick)
                })?
            }
        };
        Ok(if as_json { serde_json::to_string(&answer)? } else { answer.to_string() })
    }

    /// Serves HTTP and QUIC at one address, and gives the URL. Beyond loopback it makes a key, and
    /// everyone then needs a token from [`EmbeddedWorld::invite`].
    pub fn listen(&mut self, address: SocketAddr) -> anyhow::Result<String> {
        if let Some(frontend) = &self.frontend {
            bail!("the world is listening already, at {}", frontend.url());
        }
        let is_exposed = !address.ip().to_canonical().is_loopback();
        let key = is_exposed.then(|| Key::new(random_secret().as_bytes())).transpose()?;
        let network_threads = NonZeroUsize::new(1);
        let options =
            Options { listen: address, http: address, key, network_threads, ..Options::default() };
        let ServerContext { telemetry, health, certificate, .. } = &*self.world.context;
        let presence = Presence {
            metrics: telemetry.metrics.clone(),
            health: health.clone(),
            certificate: certificate.clone(),
            cluster: None,
        };
        let mut frontend = Frontend::start(Listeners::bind(&options)?, &options, &presence)?;
        frontend.serve(&self.world.context, options)?;
        Ok(self.frontend.insert(frontend).url())
    }

    /// A token that lasts for a day. It is empty on loopback, where none is needed.
    pub fn invite(&self, role: Role, name: Option<&str>) -> anyhow::Result<String> {
        let access = self.world.context.access.get().context("the world is not listening")?;
        let mut claims = Claims::new(role, INVITATION);
        claims.name = name.map(Into::into);
        Ok(access.key.as_ref().map_or_else(String::new, |key| key.sign(&claims)))
    }
}

/// No thread outlasts it, since an editor may unload the library next.
impl Drop for EmbeddedWorld {
    fn drop(&mut self) {
        self.frontend.iter().for_each(Frontend::close);
        self.world.context.tick.stop();
        if let Some(frontend) = self.frontend.take() {
            self.waiter.block_on(frontend.farewell(&self.world.context));
            frontend.network.join();
        }
        drop(Joined(std::mem::take(&mut self.world.threads)));
    }
}
