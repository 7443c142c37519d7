//! The thread that owns the sim. It never waits for the network, a disk or a client.

mod handle;
mod pace;
mod quota;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Instant;
use std::{io, thread};

pub use handle::CommandError;
pub(crate) use handle::{Focus, Handle, MAX_BATCH, Turn};
use handle::{Gauges, Request};
use pace::Pace;
pub(crate) use quota::{Quota, read_batch};
use throng_protocol::command::PlayerInput;
use throng_protocol::{Applied, Command, Tick, Watch, Who};
use throng_sim::{Sim, World};
use tokio::sync::mpsc;

use crate::Options;
use crate::feed::{Output, View};

const MAX_WAITING_REQUESTS: usize = 256;
const MAX_WAITING_INPUTS: usize = 32_768;
const MAX_WAITING_FRAMES: usize = 2;

struct Ticker {
    sim: Sim,
    pace: Pace,
    paused: bool,
    gauges: Arc<Gauges>,
    requests: mpsc::Receiver<Request>,
    inputs: Receiver<PlayerInput>,
    outputs: SyncSender<Output>,
    focuses: BTreeMap<u64, Focus>,
    /// Has one more owner for each frame that the feed has not finished.
    waiting_frames: Arc<()>,
    pool: rayon::ThreadPool,
}

pub(crate) fn start(
    world: &World,
    options: &Options,
    outputs: SyncSender<Output>,
) -> io::Result<Handle> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(options.threads.map_or(0, Into::into))
        .thread_name(|index| format!("throng-sim-{index}"))
        .build()
        .map_err(io::Error::other)?;
    let sim = pool.install(|| Sim::new(world));
    let gauges = Arc::new(Gauges::default());
    gauges.enemies.store(sim.enemy_count() as u64, Relaxed);

    let (request_sender, requests) = mpsc::channel(MAX_WAITING_REQUESTS);
    let (input_sender, inputs) = sync_channel(MAX_WAITING_INPUTS);
    let ticker = Ticker {
        sim,
        pace: Pace::new(world.tick_rate(), Instant::now()),
        paused: options.paused,
        gauges: gauges.clone(),
        requests,
        inputs,
        outputs,
        focuses: BTreeMap::new(),
        waiting_frames: Arc::default(),
        pool,
    };
    let thread = thread::Builder::new().name("throng-tick".into()).spawn(|| ticker.run())?;
    Ok(Handle {
        gauges,
        requests: request_sender,
        inputs: input_sender,
        thread: thread.thread().clone(),
    })
}

impl Ticker {
    fn run(mut self) {
        while !self.gauges.stopping.load(Relaxed) {
            self.serve_requests();
            let now = Instant::now();
            if self.paused {
                thread::park_timeout(self.pace.period);
            } else if now < self.pace.due {
                thread::park_timeout(self.pace.due - now);
            } else {
                self.gauges.late_ticks.fetch_add(self.pace.slip(now).into(), Relaxed);
                self.step();
                let on_time = self.pace.finish(Instant::now());
                let count =
                    if on_time { &self.gauges.on_time_ticks } else { &self.gauges.late_ticks };
                count.fetch_add(1, Relaxed);
            }
        }
    }

    /// Requests get the time until the tick is due, and a little even when it is overdue.
    fn serve_requests(&mut self) {
        let until = self.pace.due.max(Instant::now() + self.pace.period / 8);
        while Instant::now() < until
            && let Ok(request) = self.requests.try_recv()
        {
            match request {
                Request::Apply(commands, reply) => drop(reply.send(self.apply(&commands))),
                Request::Query(query) => query(&self.sim),
                Request::Focus { client, focus: Some(focus) } => {
                    drop(self.focuses.insert(client, focus))
                }
                Request::Focus { client, focus: None } => drop(self.focuses.remove(&client)),
                Request::Step(reply) => _ = reply.send(self.step()),
            }
        }
    }

    /// Every change to the world passes through here.
    fn apply(&mut self, commands: &[Command]) -> Result<Applied, CommandError> {
        let outcomes = self.sim.apply(commands);
        let outcomes =
            outcomes.map_err(|cause| quota::refusal(cause.index, commands.len(), cause))?;
        self.gauges.enemies.store(self.sim.enemy_count() as u64, Relaxed);
        Ok(Applied::new(self.sim.tick(), outcomes.into_iter().map(|outcome| outcome.ids).collect()))
    }

    fn step(&mut self) -> Tick {
        for _ in 0..MAX_WAITING_INPUTS {
            let Ok(input) = self.inputs.try_recv() else { break };
            // Its player may have left since.
            let _ = self.apply(&[input.into()]);
        }
        let (tick, events) = self.pool.install(|| {
            let report = self.sim.step();
            (report.tick, report.events.clone())
        });
        self.gauges.tick.store(self.sim.tick().0, Relaxed);
        self.gauges.enemies.store(self.sim.enemy_count() as u64, Relaxed);

        let feed_has_room =
            self.paused || Arc::strong_count(&self.waiting_frames) <= MAX_WAITING_FRAMES;
        let view = feed_has_room.then(|| self.view());
        if self.outputs.try_send(Output { tick, events, view }).is_err() {
            tracing::warn!(%tick, "the feed is too far behind, so clients will be dropped");
        }
        tick
    }

    fn view(&mut self) -> View {
        let mut followed = HashMap::new();
        let watch = |focus: &Focus| match focus {
            Focus::Place(watch) => Some(*watch),
            Focus::Named(name, radius) => {
                let id = self.sim.id_of(&Who::Name(name.clone()))?;
                followed.insert(name.clone(), id);
                Some(Watch::Around(id, *radius))
            }
        };
        let watches: Vec<Watch> = self.focuses.values().filter_map(watch).collect();
        let sim = &mut self.sim;
        View {
            frame: self.pool.install(move || sim.frame(&watches)),
            followed,
            _waiting: self.waiting_frames.clone(),
        }
    }
}
