//! One process of a cluster, which stands by and leads in turn.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use bytes::Bytes;
use futures_util::future::join_all;
use throng_http::{HttpClient, Request};
use throng_protocol::ZoneGrid;
use throng_sim::{Registry, World};

use super::listeners::Listeners;
use super::running::Presence;
use super::server::{LoadingServer, Server};
use crate::Options;
use crate::cluster::{Lease, Mirror, NameLocks, NameRegister, Nats, Peers, Plans, Standby};
use crate::net::context::Membership;
use crate::store::{Opened, Playback, Startup, Volume, open_folder, take_over};
use crate::telemetry::ClusterMetrics;
use crate::tick::WorldOrigin;

/// JetStream may be electing its own leaders as a process starts.
const SETTING_UP: Duration = Duration::from_secs(30);
const RETRY: Duration = Duration::from_millis(250);
/// A lease is renewed this many times in its length.
const RENEWALS: u32 = 6;

pub(crate) struct Member {
    pub cluster: Arc<Membership>,
    mirror: Arc<Mirror>,
    listeners: Listeners,
    options: Options,
    lease: Duration,
}

/// A term as leader.
pub(crate) struct Leader {
    pub server: Server,
    lease: Arc<Lease>,
    cluster: Arc<Membership>,
}

fn patiently<T>(
    is_stopped: &dyn Fn() -> bool,
    attempt: impl Fn() -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let (started, mut is_first) = (Instant::now(), true);
    loop {
        match attempt() {
            Err(cause) if started.elapsed() < SETTING_UP && !is_stopped() => {
                if std::mem::take(&mut is_first) {
                    tracing::warn!(
                        "JetStream is not ready, and has {SETTING_UP:?} more: {cause:#}"
                    );
                }
            }
            outcome => {
                return outcome.context(
                    "cannot use JetStream, which must be on and have enough servers for --replicas",
                );
            }
        }
        std::thread::sleep(RETRY);
    }
}

/// Refuses a `--zone` that the world lacks, and the lack of one that it needs.
pub(crate) fn check_zone(
    zones: Option<ZoneGrid>,
    zone: Option<u32>,
) -> anyhow::Result<Option<u32>> {
    let last = zones.map_or(0, |grid| grid.count() - 1);
    ensure!(
        zones.is_none() || zone.is_some(),
        "the world has zones, so give --zone, from 0 to {last}"
    );
    ensure!(zones.is_some() || zone <= Some(0), "the world has no `[zones]`, so leave out --zone");
    ensure!(zone <= Some(last), "the world's last zone is {last}; see `[zones]`");
    Ok(zone.filter(|_| zones.is_some()))
}

impl Member {
    /// `url` is where the others are to send clients.
    pub fn join(
        nats: Nats,
        (listeners, url): (Listeners, String),
        options: Options,
        (zones, lease): (Option<ZoneGrid>, Duration),
        is_stopped: &dyn Fn() -> bool,
    ) -> anyhow::Result<Member> {
        let mirror = Arc::new(patiently(is_stopped, || Mirror::open(&nats, true))?);
        let open =
            || Ok((Plans::open(&nats)?, NameLocks::open(&nats)?, NameRegister::open(&nats)?));
        let shared = zones.map(|_| patiently(is_stopped, open)).transpose()?;
        let (peers, metrics) =
            (Peers::start(&nats, url), ClusterMetrics::new(&nats.name, nats.zone));
        let cluster = Arc::new(Membership { nats, peers, zones: zones.zip(shared), metrics });
        Ok(Member { cluster, mirror, listeners, options, lease })
    }

    /// Starts to answer as a standby.
    pub fn listen(&self) -> anyhow::Result<LoadingServer> {
        let mut presence = Presence::new(self.listeners.certificate.clone(), &self.options);
        presence.cluster = Some(self.cluster.clone());
        presence.health.stand_by();
        self.cluster.metrics.join(&presence.metrics);
        Ok(LoadingServer::with(presence, self.listeners.try_clone()?, self.options.clone())?)
    }

    /// Blocks until it leads. `None` if it `is_stopped` first, or is overtaken as it starts. The world's
    /// files are loaded only if it has not followed the world that they describe.
    pub fn stand_by(
        &self,
        loading: LoadingServer,
        (loaded, load): (&World, &(dyn Fn() -> anyhow::Result<World> + Sync)),
        is_stopped: &(dyn Fn() -> bool + Sync),
    ) -> anyhow::Result<Option<Leader>> {
        let (cluster, registry) = (&self.cluster, loaded.registry());
        let standby = Standby {
            mirror: &self.mirror,
            registry,
            loaded: Some(loaded),
            metrics: &cluster.metrics,
            lease: self.lease,
        };
        let Some((lease, playback)) = loading.pool.install(|| standby.until_elected(is_stopped))
        else {
            return Ok(None);
        };
        let health = loading.presence.health.clone();
        lease.keep(self.lease / RENEWALS, move || health.liveness().is_ok())?;

        let playback =
            playback.filter(|playback| playback.sim.world().tick_rate() == loaded.tick_rate());
        let opened = loading.pool.install(|| self.open(lease.clone(), playback, registry, load));
        let started = opened.and_then(|opened| {
            let zones = opened.sim.zone().map(|(_, grid)| grid);
            ensure!(
                zones == cluster.zones.as_ref().map(|(grid, _)| *grid),
                "a cluster's `[zones]`, and the size of its map, cannot change"
            );
            let (tick, epoch) = (opened.sim.tick().0, opened.metadata.epochs.present());
            let server =
                loading.start(WorldOrigin::Opened(Box::new(opened), Some(lease.clone())))?;
            tracing::info!(tick, epoch, zone = cluster.nats.zone, "leading");
            Ok(server)
        });
        match started {
            Ok(server) => {
                cluster.metrics.lead();
                cluster.peers.set_leading(true);
                Ok(Some(Leader { server, lease, cluster: cluster.clone() }))
            }
            Err(cause) if lease.has_faltered() => {
                tracing::warn!("could not begin to lead: {cause:#}");
                lease.give_up();
                Ok(None)
            }
            Err(cause) => {
                lease.release();
                Err(cause)
            }
        }
    }

    fn open(
        &self,
        volume: Arc<dyn Volume>,
        followed: Option<Playback>,
        registry: &Registry,
        load: &(dyn Fn() -> anyhow::Result<World> + Sync),
    ) -> anyhow::Result<Opened> {
        let storage = &self.options.storage;
        let warm =
            followed.map(|playback| take_over(volume.clone(), playback, storage, Startup::now()));
        if let Some(opened) = warm.transpose()?.flatten() {
            return Ok(opened);
        }
        let files = load()
            .inspect_err(|cause| tracing::error!("the world's files do not load:\n{cause:#}"))
            .ok();
        open_folder(volume, (files.as_ref(), registry), storage, Startup::now())
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        self.mirror.discard();
    }
}

impl Leader {
    /// Completes once another process leads.
    pub async fn overtaken(&self) {
        tokio::select! {
            () = self.lease.lost() => {}
            () = self.rival_leads() => self.lease.give_up(),
        }
    }

    /// A leader that is cut off from NATS cannot see its stream, so it asks the others.
    async fn rival_leads(&self) {
        self.lease.failing().await;
        let http =
            throng_http::tls::trusting(None).map_or_else(|_| HttpClient::plain(), HttpClient::new);
        let is_ready = async |url: String| {
            let Ok(request) = Request::get(format!("{url}/readyz")).body(Bytes::new()) else {
                return false;
            };
            let answer = tokio::time::timeout(4 * RETRY, http.fetch(request, 1024)).await;
            matches!(answer, Ok(Ok(answer)) if answer.status().is_success())
        };
        loop {
            self.lease.failing().await;
            let rivals = self.cluster.peers.rivals().into_iter().map(|peer| is_ready(peer.url));
            if join_all(rivals).await.contains(&true) && self.lease.has_faltered() {
                return;
            }
            tokio::time::sleep(RETRY).await;
        }
    }

    /// Hands the world to a standby, or leaves it stored for the next that comes.
    pub async fn resign(self) -> std::io::Result<()> {
        self.cluster.peers.set_leading(false);
        let stored = self.server.stop().await;
        self.lease.release();
        stored
    }

    /// Stops a world that is no longer its own, and so cannot be stored.
    pub async fn step_down(self) {
        tracing::warn!("another process leads now, so this one stands by");
        let _ = self.resign().await;
    }
}
