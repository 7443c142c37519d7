//! `throng serve`: runs a world in real time.

use std::net::{SocketAddr, ToSocketAddrs};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::bail;
use throng_sim::{Disk, Registry, World};

use super::console::{self, thread_count};
use crate::agones::{self, Agones};
use crate::server::Loading;
use crate::store::Playback;
use crate::{Key, Limits, Options, Otlp, PemFiles, Server, StartError, Storage};

const DEMO: &str = include_str!("../../demo/world.toml");

/// Runs a world in real time, and serves it to clients.
#[derive(clap::Args)]
pub struct Args {
    /// The world file; the built-in demo by default.
    world: Option<PathBuf>,
    #[command(flatten)]
    addresses: Addresses,
    /// Where clients reach --listen, if a router or a container stands between.
    #[arg(long, value_name = "HOST:PORT", value_parser = host_and_port)]
    advertise: Option<String>,
    /// The threads that run a tick; one for each core by default.
    #[arg(long, value_name = "N", value_parser = thread_count)]
    threads: Option<NonZeroUsize>,
    /// The threads that serve clients; one for every two cores by default.
    #[arg(long, value_name = "N", value_parser = thread_count)]
    network_threads: Option<NonZeroUsize>,
    /// A certificate chain in PEM form, for QUIC and HTTPS.
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The private key of --tls-cert, in PEM form.
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// The origin of a web page that may use the server, such as https://game.example. Repeatable.
    #[arg(long, value_name = "ORIGIN", value_parser = origin)]
    allow_origin: Vec<String>,
    /// Do not apply edits of the world's files as they are saved.
    #[arg(long)]
    no_reload: bool,
    #[command(flatten)]
    storage: Storage,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    agones: agones::Flags,
}

/// Where a server listens, and who may use it.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Addresses {
    /// The UDP address for QUIC and WebTransport.
    #[arg(long, value_name = "ADDR", default_value_t = Options::default().listen, value_parser = address)]
    listen: SocketAddr,
    /// The TCP address for HTTP.
    #[arg(long, value_name = "ADDR", default_value_t = Options::default().http, value_parser = address)]
    http: SocketAddr,
    /// The key that signs tokens. With one, every client needs a token.
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
}

impl Addresses {
    fn options(self) -> anyhow::Result<Options> {
        let key = self.key.as_deref().map(Key::read).transpose()?;
        Ok(Options { listen: self.listen, http: self.http, key, ..Options::default() })
    }
}

fn address(text: &str) -> Result<SocketAddr, String> {
    let found =
        text.to_socket_addrs().map_err(|cause| format!("{cause}; write it as 127.0.0.1:4433"))?;
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "the name has no address".into())
}

fn host_and_port(text: &str) -> Result<String, &'static str> {
    let valid = text
        .rsplit_once(':')
        .is_some_and(|(host, port)| !host.is_empty() && port.parse::<u16>().is_ok());
    valid.then(|| text.to_owned()).ok_or("write it as game.example:4433")
}

fn origin(text: &str) -> Result<String, &'static str> {
    let valid = text
        .trim_end_matches('/')
        .split_once("://")
        .is_some_and(|(_, host)| !host.contains(['/', '*']));
    valid
        .then(|| text.to_owned())
        .ok_or("write it as https://game.example or http://localhost:5173")
}

/// The world in a file, or the demo. Its warnings go to the log.
pub fn load_world(path: Option<&Path>) -> anyhow::Result<World> {
    load_world_with(path, &Registry::default())
}

pub(super) fn load_world_with(path: Option<&Path>, registry: &Registry) -> anyhow::Result<World> {
    let world = path
        .map_or_else(|| World::from_toml(DEMO), |path| World::load_with(path, &Disk, registry))?;
    let warnings = world.warnings();
    if warnings.iter().next().is_some() {
        tracing::warn!("the world has warnings:\n{warnings}");
    }
    Ok(world)
}

pub fn run(args: Args, registry: &Registry) -> anyhow::Result<ExitCode> {
    let watched = args.world.is_some() && !args.no_reload;
    let options = Options {
        advertise: args.advertise,
        threads: args.threads,
        network_threads: args.network_threads,
        certificate: args.tls_cert.zip(args.tls_key).map(|(chain, key)| PemFiles { chain, key }),
        allowed_origins: args.allow_origin,
        otlp: Otlp::from_env()?,
        storage: args.storage,
        limits: args.limits,
        ..args.addresses.options()?
    };
    let advertises = options.advertise.is_none();
    if let Some(agones) = Agones::from_env(args.agones, args.world.as_deref(), advertises)? {
        return super::fleet::run(agones, options, args.world, !args.no_reload, registry);
    }
    let loading = Loading::bind(options)?;
    let world = load_world_with(args.world.as_deref(), registry)?;
    until_stopped(&world, watched, || loading.start(&world))
}

/// Serves a stored world as it is played back.
pub(super) fn play(
    playback: Playback,
    addresses: Addresses,
    threads: Option<NonZeroUsize>,
) -> anyhow::Result<ExitCode> {
    let loading = Loading::bind(Options { threads, ..addresses.options()? })?;
    until_stopped(&playback.world.clone(), false, || loading.play(playback))
}

fn until_stopped(
    world: &World,
    watched: bool,
    start: impl FnOnce() -> Result<Server, StartError>,
) -> anyhow::Result<ExitCode> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let stop = stop_signal()?;
        let server = start()?;
        announce(&server, world);
        tokio::select! {
            () = stop => tracing::info!("stopping"),
            () = crate::reload::follow_files(&server, world), if watched => {}
            () = server.failed() => bail!("the world stopped after a panic"),
        }
        server.stop().await?;
        Ok(ExitCode::SUCCESS)
    })
}

pub(super) fn announce(server: &Server, world: &World) {
    let (enemies, tick_rate) = (server.status().enemies, world.tick_rate());
    // A server is still useful when nobody reads its output.
    let _ = console::print(format_args!(
        "Throng is running {enemies} enemies at {tick_rate} ticks a second.\n  \
         http         {}\n  quic         {}\n  cert_sha256  {}\n\
         Open the http address in a browser to watch, or give it to a client. Ctrl-C stops the server.",
        server.url(),
        server.quic_address(),
        server.cert_sha256(),
    ));
}

#[cfg(unix)]
pub(super) fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
pub(super) fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
