//! Starts the threads and listeners of one world, and stops them.

use std::net::{SocketAddr, TcpListener, UdpSocket};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{io, thread};

use throng_protocol::wire::CloseCode;
use throng_protocol::{Answer, Applied, Command, Query, Tick};
use throng_sim::{Sim, World};

use crate::auth::access::Access;
use crate::auth::certificate::Certificate;
use crate::base::health::Health;
use crate::base::threads::NetworkRuntime;
use crate::net::context::{ServerContext, Status};
use crate::net::event_reader::EventReader;
use crate::net::http;
use crate::net::quic;
use crate::net::seats::Seats;
use crate::net::session;
use crate::net::turns::Turns;
use crate::serve::listeners::{Listeners, StartError};
use crate::store::Batch;
use crate::telemetry::{Metrics, StorageMetrics, Telemetry};
use crate::tick;
use crate::tick::WorldOrigin;
use crate::tick::feed::Feed;
use crate::{CommandError, Options};

/// How long clients get to hear that the server is stopping.
const FAREWELL: Duration = Duration::from_secs(1);

/// A running world with its listeners. It has threads of its own, so it can be started from any
/// thread or runtime. Dropping it stops it.
pub struct Server {
    context: Arc<ServerContext>,
    endpoint: quinn::Endpoint,
    http_address: SocketAddr,
    quic_address: SocketAddr,
    metrics_address: Option<SocketAddr>,
    https: bool,
    finished: tick::Finished,
    network: NetworkRuntime,
}

/// A server that holds its addresses, and has no world yet. `/healthz` passes and `/readyz` fails.
pub(crate) struct LoadingServer {
    pub options: Options,
    pub metrics: Arc<Metrics>,
    health: Arc<Health>,
    certificate: Arc<Certificate>,
    udp: UdpSocket,
    http_address: SocketAddr,
    metrics_address: Option<SocketAddr>,
    /// Of those two addresses.
    routes: [Arc<OnceLock<axum::Router>>; 2],
    network: NetworkRuntime,
}

impl LoadingServer {
    pub fn bind(options: Options) -> Result<LoadingServer, StartError> {
        LoadingServer::on(Listeners::bind(&options)?, options)
    }

    pub fn on(listeners: Listeners, options: Options) -> Result<LoadingServer, StartError> {
        let Listeners { udp, tcp, for_metrics, certificate } = listeners;
        let http_address = tcp.local_addr()?;
        let metrics_address = for_metrics.as_ref().map(TcpListener::local_addr).transpose()?;
        let network = NetworkRuntime::start(options.network_threads)?;
        let health = Arc::new(Health::new(Duration::from_millis(options.limits.stall_ms.into())));
        let (metrics, routes) =
            (Arc::<Metrics>::default(), <[Arc<OnceLock<axum::Router>>; 2]>::default());
        let listener_for = |routes: &Arc<OnceLock<_>>| http::HttpListener {
            tls: None,
            local_only: false,
            trusted_proxies: options.trusted_proxies.clone(),
            limits: options.limits,
            health: health.clone(),
            metrics: metrics.clone(),
            routes: routes.clone(),
        };
        let tls = options.certificate.is_some().then(|| certificate.clone());
        let main = http::HttpListener {
            tls,
            local_only: options.key.is_none(),
            ..listener_for(&routes[0])
        };
        let entered = network.enter();
        for (tcp, listener) in
            [(tcp, main)].into_iter().chain(for_metrics.zip(Some(listener_for(&routes[1]))))
        {
            tcp.set_nonblocking(true)?;
            tokio::spawn(listener.accept(tokio::net::TcpListener::from_std(tcp)?));
        }
        drop(entered);
        Ok(LoadingServer {
            options,
            metrics,
            health,
            certificate,
            udp,
            http_address,
            metrics_address,
            routes,
            network,
        })
    }

    pub fn start(self, subject: WorldOrigin) -> Result<Server, StartError> {
        let LoadingServer {
            options,
            metrics,
            health,
            certificate,
            udp,
            http_address,
            metrics_address,
            routes,
            network,
        } = self;
        let (quic_address, https) = (udp.local_addr()?, options.certificate.is_some());
        let (prepared, stored) =
            tick::prepare(subject, &options).map_err(|cause| match cause
                .downcast_ref::<rayon::ThreadPoolBuildError>()
            {
                Some(_) => StartError::System(io::Error::other(cause)),
                None => StartError::Storage(format!("{cause:#}")),
            })?;
        let world = stored.world;
        let entered = network.enter();
        let endpoint = quic::endpoint(udp, &certificate, &options.limits)?;
        let telemetry = Arc::new(Telemetry::new(metrics, world.tick_rate(), options.otlp.clone()));
        drop(entered);

        let rewind_ticks =
            u64::from(options.limits.rewind_ms) * u64::from(world.tick_rate()) / 1000;
        let ((outputs, feed, subscriber), recorder) = (Feed::new(rewind_ticks), telemetry.clone());
        thread::Builder::new().name("throng-feed".into()).spawn(move || feed.run(&recorder))?;
        let recording = prepared.playback().map(|playback| playback.ticks());
        let archive = prepared.playback().map(|playback| Arc::new(playback.archive().into()));
        prepared.playback().into_iter().for_each(|playback| telemetry.recall(playback));
        let (tick, finished) =
            tick::start(prepared, &options, outputs, telemetry.clone(), health.clone())?;
        let context = Arc::new(ServerContext {
            tick_rate: world.tick_rate(),
            first_files: stored.files,
            tick,
            turns: Turns::start(&subscriber, &network),
            feed: subscriber,
            history: EventReader::new(stored.event_log),
            storage_metrics: StorageMetrics::new(&telemetry.metrics, stored.stats),
            recording,
            archive,
            telemetry,
            health,
            access: Access {
                key: options.key,
                audiences: options.audiences,
                game_server: options.game_server,
                allowed_origins: options.allowed_origins,
                http_port: http_address.port(),
            },
            certificate: certificate.clone(),
            limits: options.limits,
            seats: Seats::default(),
            clients: AtomicU64::new(0),
            arrivals: AtomicU64::new(0),
            advertised: options.advertise.unwrap_or_else(|| quic_address.to_string()).into(),
        });
        for (player, last_input, claim) in stored.seats {
            network.spawn(session::await_return(&context, player, last_input, claim));
        }
        routes
            .iter()
            .zip(http::routers(&context))
            .for_each(|(routes, router)| _ = routes.set(router));
        network.spawn(quic::accept(endpoint.clone(), context.clone()));
        network.spawn(certificate.maintain());
        context.health.open();
        Ok(Server {
            context,
            endpoint,
            http_address,
            quic_address,
            metrics_address,
            https,
            finished,
            network,
        })
    }
}

impl Server {
    /// Binds both addresses and starts the world.
    pub fn start(world: &World, options: Options) -> Result<Server, StartError> {
        LoadingServer::bind(options)?.start(WorldOrigin::World(world))
    }

    pub(crate) fn context(&self) -> &Arc<ServerContext> {
        &self.context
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

    /// Where `/metrics` is served with no token, if [`Options::metrics`] asks for that.
    pub fn metrics_address(&self) -> Option<SocketAddr> {
        self.metrics_address
    }

    /// The SHA-256 of the present certificate, in hexadecimal.
    pub fn cert_sha256(&self) -> String {
        self.context.certificate.sha256()
    }

    /// How it is doing.
    pub fn status(&self) -> Status {
        self.context.status()
    }

    /// Whether `/healthz` passes: false only while the tick has stalled.
    pub fn is_healthy(&self) -> bool {
        self.context.health.liveness().is_ok()
    }

    /// Makes `/readyz` fail from now on, so that a load balancer sends no more clients.
    pub fn drain(&self) {
        self.context.health.drain();
    }

    /// Pauses or resumes the world, and returns the next tick to run.
    pub async fn set_paused(&self, paused: bool) -> Result<Tick, CommandError> {
        self.context.tick.reserve().await?.pause(paused).await
    }

    /// Applies commands between two ticks: all of them, or none. With a data folder, it returns
    /// once they are stored.
    pub async fn apply(&self, commands: Vec<Command>) -> Result<Applied, CommandError> {
        self.context.tick.reserve().await?.apply(commands.into()).await
    }

    /// Brings the world into line with its files as they now are. `rules_differ` says whether their
    /// text is not that which was last applied. Says whether there was anything to do.
    pub(crate) async fn follow(
        &self,
        files: &World,
        rules_differ: bool,
    ) -> Result<bool, CommandError> {
        let running = self.query(|sim| sim.world().clone()).await?;
        // An allocation may have given the seed.
        let seed = if files.edits_beyond_rules(&running).contains(&"seed") {
            files.seed()
        } else {
            running.seed()
        };
        let mut outcome = Ok(false);
        for batch in Batch::edits(&files.clone().with_seed(seed), &running, rules_differ) {
            outcome = self.context.tick.reserve().await?.apply(batch).await.map(|_| true);
            if !matches!(outcome, Err(CommandError::Refused(_))) {
                break;
            }
        }
        outcome
    }

    /// Answers queries in the lulls between ticks.
    pub async fn ask(&self, queries: Vec<Query>) -> Result<Vec<Answer>, CommandError> {
        let frames = self.context.feed.borrow().frames.clone();
        self.context.tick.reserve().await?.inquire(queries, frames).await
    }

    /// Reads the world between two ticks. The next tick waits for `query`.
    pub async fn query<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Sim) -> T + Send + 'static,
    ) -> Result<T, CommandError> {
        self.context.tick.reserve().await?.query(query).await
    }

    /// Runs one tick now, and returns its number once it is ready for clients. With
    /// [`Options::paused`], nothing else moves the world.
    pub async fn step(&self) -> Result<Tick, CommandError> {
        let tick = self.context.tick.reserve().await?.step().await?;
        let mut feed = self.context.feed.clone();
        let published = feed.wait_for(|all| {
            all.frames.last().is_some_and(|quantised| quantised.frame.tick >= tick)
        });
        published.await.map(|_| tick).or(Err(CommandError::Stopped))
    }

    /// Completes if the world stops by itself, which only a panic can cause.
    pub async fn failed(&self) {
        let mut feed = self.context.feed.clone();
        while feed.changed().await.is_ok() {}
    }

    /// Stops, after giving clients a moment to hear of it. It returns once the world is stored, and
    /// fails only if that could not be done.
    pub async fn stop(mut self) -> io::Result<()> {
        self.close();
        let (endpoint, telemetry) = (self.endpoint.clone(), self.context.telemetry.clone());
        let farewell = async move {
            let _ = tokio::time::timeout(FAREWELL, endpoint.wait_idle()).await;
            let _ = tokio::time::timeout(FAREWELL, telemetry.flush()).await;
        };
        let _ = self.network.spawn(farewell).await;
        let stored =
            (&mut self.finished).await.map_err(|_| io::Error::other("the world panicked"))?;
        stored.map_err(|cause| io::Error::other(format!("the world was not saved: {cause:#}")))
    }

    fn close(&self) {
        self.drain();
        self.endpoint.close((CloseCode::Stopping as u32).into(), b"the server is stopping");
        self.context.tick.stop();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.close();
    }
}
