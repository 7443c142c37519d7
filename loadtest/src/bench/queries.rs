//! What queries do to a real server's ticks: it runs in real time, in turns with them and without.

use std::fmt;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use serde::Serialize;
use throng_client::{Client, Options as ClientOptions, Role};
use throng_protocol::query::{Path, Within};
use throng_protocol::{Query, Selection, Vec2};
use throng_server::internal::network_runtime;
use throng_server::{Options, Server};

use super::workload::Workload;

const TURNS: u32 = 8;
const TURN_S: u32 = 2;
const BATCHES_PER_S: u32 = 20;
/// Of a path's ends from each other along each axis at most, and of a circle, in metres.
const PATH_SPAN: f32 = 40.0;
const RADIUS: f32 = 3.0;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Queried {
    pub asked: u64,
    pub answered_per_s: f64,
    /// Of one batch, from its sending to its answer.
    pub median_wait_ms: f64,
    /// In each half of the run: without queries, and with them.
    pub late_ticks: [u64; 2],
    /// Those that were due in each. A half with queries lasts until their last answer.
    pub ticks: [u64; 2],
}

impl fmt::Display for Queried {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Queried {
            answered_per_s,
            median_wait_ms,
            late_ticks: [without, with],
            ticks: [due_without, due_with],
            ..
        } = self;
        write!(
            f,
            "{answered_per_s:.0} answered a second, after {median_wait_ms:.0} ms; {with} of {due_with} ticks \
             were late with them, and {without} of {due_without} without"
        )
    }
}

pub fn measure(workload: &Workload, threads: usize, per_s: u32) -> anyhow::Result<Queried> {
    let (world, mut options) = (workload.load()?, Options::on_free_ports());
    options.threads = NonZeroUsize::new(threads);
    let warm_up = Duration::from_secs(1) * workload.warm_up / world.tick_rate();
    let server = Server::start(&world, options)?;
    // The host gives way to the server with which it shares a machine, as a swarm's bots do.
    let runtime = network_runtime("throng-host", NonZeroUsize::new(1))?;
    let turns = runtime.spawn(async move {
        let host = Client::connect(&server.url(), ClientOptions::new(Role::Host)).await?;
        tokio::time::sleep(warm_up).await;

        let (size, mut random) = (world.terrain().bounds().max - 0.01, fastrand::Rng::with_seed(1));
        let mut query = |number: u32| -> Query {
            let mut share = || Vec2::new(random.f32(), random.f32());
            let at = share() * size;
            match number % 2 {
                0 => {
                    Path::new(at, (at + (share() * 2.0 - 1.0) * PATH_SPAN).clamp(Vec2::ZERO, size))
                        .into()
                }
                _ => Within::new(Selection::circle(at, RADIUS)).into(),
            }
        };
        let mut found = Queried::default();
        let (mut waits, mut busy, size) =
            (Vec::new(), Duration::ZERO, per_s.div_ceil(BATCHES_PER_S));
        for is_asking in (0..2 * TURNS).map(|turn| turn % 2 == 1) {
            let (before, started, mut pending) = (server.status(), Instant::now(), Vec::new());
            for batch in 1..=TURN_S * BATCHES_PER_S {
                if is_asking {
                    let (sent, answers) = (Instant::now(), host.query((0..size).map(&mut query)));
                    pending
                        .push(tokio::spawn(async move { answers.await.map(|_| sent.elapsed()) }));
                }
                tokio::time::sleep_until(
                    (started + Duration::from_secs(1) * batch / BATCHES_PER_S).into(),
                )
                .await;
            }
            for answers in pending {
                found.asked += u64::from(size);
                waits.extend(answers.await?.ok());
            }
            busy += started.elapsed() * u32::from(is_asking);
            let (after, half) = (server.status(), usize::from(is_asking));
            let late = after.late_ticks - before.late_ticks;
            found.late_ticks[half] += late;
            found.ticks[half] += late + after.on_time_ticks - before.on_time_ticks;
        }
        waits.sort_unstable();
        found.median_wait_ms =
            waits.get(waits.len() / 2).map_or(0.0, |wait| wait.as_secs_f64() * 1e3);
        found.answered_per_s = waits.len() as f64 * f64::from(size) / busy.as_secs_f64();
        host.close().await;
        server.stop().await?;
        Ok(found)
    });
    runtime.block_on(turns)?
}
