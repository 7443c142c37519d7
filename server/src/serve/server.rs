//! Starts the threads and listeners of one world, and stops them.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use throng_protocol::{Answer, Applied, Command, Query, Tick};
use throng_sim::{Sim, World};

use super::frontend::Frontend;
use super::listeners::{Listeners, StartError};
use super::running::{Presence, RunningWorld};
use crate::base::threads::SimPool;
use crate::net::context::{ServerContext, Status};
use crate::net::zones;
use crate::tick::WorldOrigin;
use crate::{CommandError, Options};

/// A running world with its listeners. It has threads of its own, so it can be started from any
/// thread or runtime. Dropping it stops it.
pub struct Server {
    pub(crate) world: RunningWorld,
    frontend: Frontend,
}

/// A server that holds its addresses, and has no world yet.
pub(crate) struct LoadingServer {
    pub options: Options,
    pub presence: Presence,
    pub pool: Arc<SimPool>,
    pub frontend: Frontend,
}

impl LoadingServer {
    pub fn bind(options: Options) -> Result<LoadingServer, StartError> {
        LoadingServer::on(Listeners::bind(&options)?, options)
    }

    pub fn on(listeners: Listeners, options: Options) -> Result<LoadingServer, StartError> {
        let presence = Presence::new(listeners.certificate.clone(), &options);
        LoadingServer::with(presence, listeners, options)
    }

    pub fn with(
        presence: Presence,
        listeners: Listeners,
        options: Options,
    ) -> Result<LoadingServer, StartError> {
        let frontend = Frontend::start(listeners, &options, &presence)?;
        let pool = Arc::new(SimPool::start(options.threads)?);
        Ok(LoadingServer { options, presence, pool, frontend })
    }

    pub fn start(self, subject: WorldOrigin) -> Result<Server, StartError> {
        let LoadingServer { options, presence, pool, frontend } = self;
        let entered = frontend.network.enter();
        let mut world = RunningWorld::start(subject, &options, pool, presence)?;
        for seat in std::mem::take(&mut world.absent) {
            tokio::spawn(zones::vacate(world.context.clone(), seat, options.limits.grace_ms));
        }
        drop(entered);
        let mut server = Server { world, frontend };
        server.frontend.serve(&server.world.context, options)?;
        Ok(server)
    }
}

impl Server {
    /// Binds both addresses and starts the world.
    pub fn start(world: &World, options: Options) -> Result<Server, StartError> {
        LoadingServer::bind(options)?.start(WorldOrigin::World(world))
    }

    pub(crate) fn context(&self) -> &Arc<ServerContext> {
        &self.world.context
    }

    /// The HTTP address, which is all that a client needs.
    pub fn url(&self) -> String {
        self.frontend.url()
    }

    /// Where HTTP is served.
    pub fn http_address(&self) -> SocketAddr {
        self.frontend.http_address
    }

    /// Where QUIC and WebTransport are served.
    pub fn quic_address(&self) -> SocketAddr {
        self.frontend.quic_address
    }

    /// Where `/metrics` is served with no token, if [`Options::metrics`] asks for that.
    pub fn metrics_address(&self) -> Option<SocketAddr> {
        self.frontend.metrics_address
    }

    /// The SHA-256 of the present certificate, in hexadecimal.
    pub fn cert_sha256(&self) -> String {
        self.context().certificate.sha256()
    }

    /// How it is doing.
    pub fn status(&self) -> Status {
        self.context().status()
    }

    /// Whether `/healthz` passes: false only while the tick has stalled.
    pub fn is_healthy(&self) -> bool {
        self.context().health.liveness().is_ok()
    }

    /// Makes `/readyz` fail from now on, so that a load balancer sends no more clients.
    pub fn drain(&self) {
        self.context().health.drain();
    }

    /// Pauses or resumes the world, and returns the next tick to run.
    pub async fn set_paused(&self, paused: bool) -> Result<Tick, CommandError> {
        self.context().tick.reserve().await?.pause(paused).await
    }

    /// Applies commands between two ticks: all of them, or none. With a data folder, it returns
    /// once they are stored.
    pub async fn apply(&self, commands: Vec<Command>) -> Result<Applied, CommandError> {
        self.context().tick.reserve().await?.apply(commands.into()).await
    }

    /// Answers queries in the lulls between ticks.
    pub async fn ask(&self, queries: Vec<Query>) -> Result<Vec<Answer>, CommandError> {
        let frames = self.context().feed.borrow().frames.clone();
        self.context().tick.reserve().await?.inquire(queries, frames).await
    }

    /// Reads the world between two ticks. The next tick waits for `query`.
    pub async fn query<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Sim) -> T + Send + 'static,
    ) -> Result<T, CommandError> {
        self.context().tick.reserve().await?.query(query).await
    }

    /// Runs one tick now, and returns its number once it is ready for clients. With
    /// [`Options::paused`], nothing else moves the world.
    pub async fn step(&self) -> Result<Tick, CommandError> {
        let tick = self.context().tick.reserve().await?.step().await?;
        self.context().published(tick).await
    }

    /// Completes if the world stops by itself, which only a panic can cause.
    pub async fn failed(&self) {
        let mut feed = self.context().feed.clone();
        while feed.changed().await.is_ok() {}
    }

    /// Stops, after giving clients a moment to hear of it. It returns once the world is stored, and
    /// fails only if that could not be done.
    pub async fn stop(mut self) -> io::Result<()> {
        self.close();
        self.frontend.farewell(&self.world.context).await;
        self.world.stored().await
    }

    fn close(&self) {
        self.drain();
        self.frontend.close();
        self.context().tick.stop();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.close();
    }
}
