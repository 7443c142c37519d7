//! Starts the threads and listeners of one world, and stops them.

use std::net::{SocketAddr, TcpListener, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, SystemTime};
use std::{io, thread};

use serde::Serialize;
use throng_protocol::wire::CloseCode;
use throng_protocol::{Applied, Command, Tick};
use throng_sim::{Sim, World};
use tokio::runtime::Runtime;

use crate::access::Access;
use crate::certificate::Certificate;
use crate::feed::{Feed, Subscriber};
use crate::session::Seats;
use crate::{CommandError, Limits, Options, http, quic, threads, tick};

/// How long clients get to hear that the server is stopping.
const FAREWELL: Duration = Duration::from_secs(1);

/// A running world with its listeners. It has threads of its own, so it can be started from any
/// thread or runtime. Dropping it stops it.
pub struct Server {
    hub: Arc<Hub>,
    endpoint: quinn::Endpoint,
    http_address: SocketAddr,
    quic_address: SocketAddr,
    https: bool,
    runtime: Option<Runtime>,
}

/// Why a server did not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// Without a key, anyone who could reach the address would command the world.
    #[error(
        "{0} is not a loopback address, so it needs a key: make one with \
         `throng token --new-key throng.key`, and add `--key throng.key`"
    )]
    NeedsKey(SocketAddr),
    /// A port is taken or forbidden.
    #[error("cannot listen on {address} for {protocol}: {cause}")]
    Listen {
        /// Where.
        address: SocketAddr,
        /// `QUIC` or `HTTP`.
        protocol: &'static str,
        /// Why not.
        cause: io::Error,
    },
    /// The certificate could not be read or made.
    #[error("{0}")]
    Certificate(String),
    /// The system refused a thread or a socket.
    #[error("cannot start")]
    System(#[from] io::Error),
}

/// How a server is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// The next tick to run.
    pub tick: Tick,
    /// The enemies in the world.
    pub enemies: u64,
    /// The clients that are connected, in any role.
    pub clients: u64,
    /// The ticks that ended before the next was due.
    pub on_time_ticks: u64,
    /// The others, and those that were given up after a stall.
    pub late_ticks: u64,
}

/// What every connection shares.
pub(crate) struct Hub {
    pub world: World,
    pub tick: tick::Handle,
    pub feed: Subscriber,
    pub access: Access,
    pub certificate: Arc<Certificate>,
    pub limits: Limits,
    pub seats: Seats,
    pub clients: AtomicU64,
    /// Where clients should send QUIC.
    pub advertised: String,
}

impl Hub {
    pub fn status(&self) -> Status {
        let gauges = &self.tick.gauges;
        Status {
            tick: self.tick.tick(),
            enemies: gauges.enemies.load(Relaxed),
            clients: self.clients.load(Relaxed),
            on_time_ticks: gauges.on_time_ticks.load(Relaxed),
            late_ticks: gauges.late_ticks.load(Relaxed),
        }
    }
}

impl Server {
    /// Binds both addresses and starts the world.
    pub fn start(world: &World, options: Options) -> Result<Server, StartError> {
        let exposed = [options.listen, options.http]
            .into_iter()
            .find(|at| !at.ip().to_canonical().is_loopback());
        if let (Some(address), None) = (exposed, &options.key) {
            return Err(StartError::NeedsKey(address));
        }
        let refused =
            |address, protocol| move |cause| StartError::Listen { address, protocol, cause };
        let udp = UdpSocket::bind(options.listen).map_err(refused(options.listen, "QUIC"))?;
        let tcp = TcpListener::bind(options.http).map_err(refused(options.http, "HTTP"))?;
        let (quic_address, http_address) = (udp.local_addr()?, tcp.local_addr()?);
        let https = options.certificate.is_some();
        let certificate = Certificate::new(options.certificate.clone(), SystemTime::now());
        let certificate = Arc::new(certificate.map_err(StartError::Certificate)?);

        let runtime = threads::network_runtime("throng-net", options.network_threads)?;
        let entered = runtime.enter();
        let endpoint = quic::endpoint(udp, &certificate, &options.limits)?;
        tcp.set_nonblocking(true)?;
        let tcp = tokio::net::TcpListener::from_std(tcp)?;
        drop(entered);

        let rewind_ticks =
            u64::from(options.limits.rewind_ms) * u64::from(world.tick_rate()) / 1000;
        let (outputs, feed, subscriber) = Feed::new(rewind_ticks);
        thread::Builder::new().name("throng-feed".into()).spawn(|| feed.run())?;
        let hub = Arc::new(Hub {
            world: world.clone(),
            tick: tick::start(world, &options, outputs)?,
            feed: subscriber,
            access: Access {
                key: options.key,
                allowed_origins: options.allowed_origins,
                http_port: http_address.port(),
            },
            certificate: certificate.clone(),
            limits: options.limits,
            seats: Seats::default(),
            clients: AtomicU64::new(0),
            advertised: options.advertise.unwrap_or_else(|| quic_address.to_string()),
        });
        runtime.spawn(quic::accept(endpoint.clone(), hub.clone()));
        runtime.spawn(http::accept(tcp, https, hub.clone()));
        runtime.spawn(certificate.maintain());
        Ok(Server { hub, endpoint, http_address, quic_address, https, runtime: Some(runtime) })
    }

    /// The HTTP address, which is all that a client needs.
    pub fn url(&self) -> String {
        format!("{}://{}", if self.https { "https" } else { "http" }, self.http_address)
    }

    /// Where HTTP is served.
    pub fn http_address(&self) -> SocketAddr {
        self.http_address
    }

    /// Where QUIC and WebTransport are served.
    pub fn quic_address(&self) -> SocketAddr {
        self.quic_address
    }

    /// The SHA-256 of the present certificate, in hexadecimal.
    pub fn cert_sha256(&self) -> String {
        self.hub.certificate.sha256()
    }

    /// How it is doing.
    pub fn status(&self) -> Status {
        self.hub.status()
    }

    /// Applies commands between two ticks: all of them, or none.
    pub async fn apply(&self, commands: Vec<Command>) -> Result<Applied, CommandError> {
        self.hub.tick.turn().await?.apply(commands).await
    }

    /// Reads the world between two ticks. The next tick waits for `query`.
    pub async fn query<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Sim) -> T + Send + 'static,
    ) -> Result<T, CommandError> {
        self.hub.tick.turn().await?.query(query).await
    }

    /// Runs one tick now, and returns its number once it is ready for clients. With
    /// [`Options::paused`], nothing else moves the world.
    pub async fn step(&self) -> Result<Tick, CommandError> {
        let tick = self.hub.tick.turn().await?.step().await?;
        let mut feed = self.hub.feed.clone();
        let published =
            feed.wait_for(|all| all.scenes.last().is_some_and(|scene| scene.frame.tick >= tick));
        published.await.map(|_| tick).or(Err(CommandError::Stopped))
    }

    /// Completes if the world stops by itself, which only a panic can cause.
    pub async fn failed(&self) {
        let mut feed = self.hub.feed.clone();
        while feed.changed().await.is_ok() {}
    }

    /// Stops, after giving clients a moment to hear of it.
    pub async fn stop(self) {
        self.close();
        let endpoint = self.endpoint.clone();
        if let Some(runtime) = &self.runtime {
            let _ = runtime
                .spawn(async move { tokio::time::timeout(FAREWELL, endpoint.wait_idle()).await })
                .await;
        }
    }

    fn close(&self) {
        self.endpoint.close((CloseCode::Stopping as u32).into(), b"the server is stopping");
        self.hub.tick.stop();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.close();
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
