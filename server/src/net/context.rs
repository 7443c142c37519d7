//! What every connection to one server shares.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use serde::Serialize;
use throng_protocol::wire::VERSION;
use throng_protocol::{Peer, Tick, ZoneGrid};

use crate::auth::access::Access;
use crate::auth::certificate::Certificate;
use crate::base::health::Health;
use crate::cluster::{NameLocks, NameRegister, Nats, Peers, Plans};
use crate::net::event_reader::EventReader;
use crate::net::seats::Seats;
use crate::net::turns::Turns;
use crate::store::Archive;
use crate::telemetry::{ClusterMetrics, StorageMetrics, Telemetry};
use crate::tick;
use crate::tick::feed::Subscriber;
use crate::{CommandError, Limits};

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

/// What a server says of itself.
#[derive(Serialize)]
pub(crate) struct Info {
    #[serde(flatten)]
    status: Status,
    quic: String,
    cert_sha256: String,
    /// Whether the certificate is the server's own, which only its hash can vouch for.
    cert_self_made: bool,
    tick_rate: u32,
    epoch: u32,
    durable_tick: Option<Tick>,
    versions: [u32; 1],
    #[serde(flatten)]
    cluster: Option<ClusterInfo>,
}

/// What a process of a cluster says of itself, whether or not it leads.
#[derive(Serialize)]
pub(crate) struct ClusterInfo {
    role: &'static str,
    zone: u32,
    zones: Option<ZoneGrid>,
    peers: Vec<Peer>,
}

/// A process's place in its cluster.
pub(crate) struct Membership {
    pub nats: Nats,
    pub peers: Peers,
    /// `None` in a world with no zones.
    pub zones: Option<(ZoneGrid, (Plans, NameLocks, NameRegister))>,
    pub metrics: ClusterMetrics,
}

impl Membership {
    pub fn info(&self, role: &'static str) -> ClusterInfo {
        let (zones, peers) =
            (self.zones.as_ref().map(|(grid, _)| *grid), self.peers.all.borrow().clone());
        ClusterInfo { role, zone: self.nats.zone, zones, peers }
    }
}

pub(crate) struct ServerContext {
    pub tick_rate: u32,
    /// Whether it is in a game's own process.
    pub is_driven: bool,
    /// The digest of the files whose rules the world had when this server started.
    pub first_files: u64,
    pub tick: tick::Handle,
    pub feed: Subscriber,
    pub turns: Turns,
    pub telemetry: Arc<Telemetry>,
    pub health: Arc<Health>,
    pub history: EventReader,
    pub storage_metrics: StorageMetrics,
    /// The ticks of the stored world that it plays, if it does. It then takes no commands.
    pub recording: Option<Range<Tick>>,
    /// That world. Its events are read by one request at a time.
    pub archive: Option<Arc<tokio::sync::Mutex<Archive>>>,
    /// Who may connect. It is set before anything listens.
    pub access: OnceLock<Arc<Access>>,
    pub certificate: Arc<Certificate>,
    pub limits: Limits,
    pub seats: Seats,
    pub clients: AtomicU64,
    /// How many connections there have been, which numbers them.
    pub arrivals: AtomicU64,
    /// Where clients should send QUIC.
    pub advertised: Mutex<String>,
    pub cluster: Option<Arc<Membership>>,
}

impl ServerContext {
    pub fn access(&self) -> &Arc<Access> {
        self.access.get().expect("nothing listens until it is set")
    }

    /// Waits until a tick is ready for clients.
    pub async fn published(&self, tick: Tick) -> Result<Tick, CommandError> {
        let mut feed = self.feed.clone();
        let published = feed.wait_for(|all| all.tick() >= Some(tick));
        published.await.map(|_| tick).or(Err(CommandError::Stopped))
    }

    pub fn info(&self) -> Info {
        Info {
            status: self.status(),
            quic: self.advertised.lock().unwrap().clone(),
            cert_sha256: self.certificate.sha256(),
            cert_self_made: self.certificate.is_self_made(),
            tick_rate: self.tick_rate,
            epoch: self.history.epoch(),
            durable_tick: self.history.durable_tick(),
            versions: [VERSION],
            cluster: self.cluster.as_ref().map(|cluster| cluster.info("leader")),
        }
    }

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
