//! A world on its threads, whether or not anything listens for it.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, OnceLock};
use std::{io, thread};

use throng_sim::World;

use super::listeners::StartError;
use crate::auth::certificate::Certificate;
use crate::base::health::Health;
use crate::base::threads::SimPool;
use crate::net::context::{Membership, ServerContext};
use crate::net::event_reader::EventReader;
use crate::net::seats::{Seat, Seats};
use crate::net::turns::Turns;
use crate::net::zones;
use crate::store::Batch;
use crate::telemetry::{Metrics, StorageMetrics, Telemetry};
use crate::tick::feed::Feed;
use crate::tick::{self, WorldOrigin};
use crate::{CommandError, Options};

/// What a world and its listeners share, whichever is started first.
#[derive(Clone)]
pub(crate) struct Presence {
    pub metrics: Arc<Metrics>,
    pub health: Arc<Health>,
    pub certificate: Arc<Certificate>,
    pub cluster: Option<Arc<Membership>>,
}

impl Presence {
    pub fn new(certificate: Arc<Certificate>, options: &Options) -> Presence {
        let patience = std::time::Duration::from_millis(options.limits.stall_ms.into());
        Presence {
            metrics: Arc::default(),
            health: Arc::new(Health::new(patience)),
            certificate,
            cluster: None,
        }
    }
}

pub(crate) struct RunningWorld {
    pub context: Arc<ServerContext>,
    pub finished: tick::Finished,
    /// The seats of the last epoch's clients, who may return.
    pub absent: Vec<Seat>,
    /// The tick's and the feed's. Both end once the tick is stopped.
    pub threads: Vec<thread::JoinHandle<()>>,
}

impl RunningWorld {
    /// If traces are to be sent, it must be called within a runtime.
    pub fn start(
        subject: WorldOrigin,
        options: &Options,
        pool: Arc<SimPool>,
        Presence { metrics, health, certificate, cluster }: Presence,
    ) -> Result<RunningWorld, StartError> {
        let (prepared, stored) = tick::prepare(subject, options, pool)
            .map_err(|cause| StartError::Storage(format!("{cause:#}")))?;
        let tick_rate = stored.world.tick_rate();
        let telemetry = Arc::new(Telemetry::new(metrics, tick_rate, options.otlp.clone()));

        let rewind_ticks = u64::from(options.limits.rewind_ms) * u64::from(tick_rate) / 1000;
        let ((outputs, feed, subscriber), recorder) = (Feed::new(rewind_ticks), telemetry.clone());
        let feeding =
            thread::Builder::new().name("throng-feed".into()).spawn(move || feed.run(&recorder))?;
        let recording = prepared.playback().map(|playback| playback.ticks());
        let archive = prepared.playback().map(|playback| Arc::new(playback.archive().into()));
        prepared.playback().into_iter().for_each(|playback| telemetry.recall(playback));
        let (tick, finished, ticking) =
            tick::start(prepared, options, outputs, telemetry.clone(), health.clone())?;
        let context = Arc::new(ServerContext {
            tick_rate,
            first_files: stored.files,
            tick,
            turns: Turns::new(&subscriber),
            feed: subscriber,
            history: EventReader::new(stored.event_log),
            storage_metrics: StorageMetrics::new(&telemetry.metrics, stored.stats),
            recording,
            archive,
            telemetry,
            health,
            access: OnceLock::new(),
            certificate,
            limits: options.limits,
            seats: Seats::default(),
            clients: AtomicU64::new(0),
            arrivals: AtomicU64::new(0),
            advertised: Mutex::default(),
            cluster,
            is_driven: options.is_driven,
        });
        let seats = stored.seats.into_iter();
        let absent = seats.map(|(player, input, claim)| context.seats.add(player, input, claim));
        let mut absent = Vec::from_iter(absent);
        absent.iter_mut().for_each(|seat| context.seats.vacate(seat));
        Ok(RunningWorld { context, finished, absent, threads: vec![ticking, feeding] })
    }

    /// Brings the world into line with its files as they now are. `rules_differ` says whether their
    /// text is not that which was last applied. Says whether there was anything to do.
    pub async fn follow(&self, files: &World, rules_differ: bool) -> Result<bool, CommandError> {
        let tick = &self.context.tick;
        let running = tick.reserve().await?.query(|sim| sim.world().clone()).await?;
        // An allocation may have given the seed.
        let is_reseeded = files.edits_beyond_rules(&running).contains(&"seed");
        let seed = if is_reseeded { files.seed() } else { running.seed() };
        let (mut outcome, _held) =
            (Ok(false), zones::hold_placed_names(&self.context, files, &running).await);
        for batch in Batch::edits(&files.clone().with_seed(seed), &running, rules_differ) {
            outcome = tick.reserve().await?.apply(batch).await.map(|_| true);
            if !matches!(outcome, Err(CommandError::Refused(_))) {
                break;
            }
        }
        outcome
    }

    /// Completes once a world that was told to stop is stored.
    pub async fn stored(&mut self) -> io::Result<()> {
        let stored =
            (&mut self.finished).await.map_err(|_| io::Error::other("the world panicked"))?;
        stored.map_err(|cause| io::Error::other(format!("the world was not saved: {cause:#}")))
    }
}
