//! Many bots on real QUIC connections to one server.

mod bot;
mod relay;
mod tactics;
mod tally;

use std::io::{self, Write};
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::Context;
use indicatif::ProgressBar;
pub use relay::{Conditions, Relay};
pub use tally::Report;
use tally::{Memory, Tally};
use throng_client::{Options, ServerInfo};
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until, timeout};

const CONNECT_ATTEMPTS: u32 = 5;
/// Lets the first flood of entities and terrain pass before anything is measured.
const WARM_UP: Duration = Duration::from_secs(1);
const LEAVING: Duration = Duration::from_secs(3);

/// What all the bots share.
struct Field {
    url: String,
    quic: SocketAddr,
    options: Options,
    conditions: Conditions,
    churn_per_s: f64,
    stopping: AtomicBool,
    tally: Mutex<Tally>,
}

impl Field {
    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap()
    }

    async fn server(&self) -> Result<ServerInfo, throng_client::Error> {
        ServerInfo::fetch(&self.url, &self.options).await
    }
}

/// The bots that play on one server.
pub struct Swarm {
    field: Arc<Field>,
    bots: JoinSet<()>,
    /// What the server said before any bot joined.
    at_start: ServerInfo,
    progress: ProgressBar,
}

impl Swarm {
    /// No bots yet. Each will leave and be replaced `churn_per_s` times a second, on average.
    pub async fn new(
        url: &str,
        options: Options,
        conditions: Conditions,
        churn_per_s: f64,
    ) -> anyhow::Result<Swarm> {
        let info = ServerInfo::fetch(url, &options).await?;
        let field = Field {
            url: url.to_owned(),
            quic: info.quic_address(url).await?,
            options: options.audit().reconnect_for(Duration::ZERO),
            conditions,
            churn_per_s,
            stopping: AtomicBool::new(false),
            tally: Mutex::default(),
        };
        Ok(Swarm {
            field: Arc::new(field),
            bots: JoinSet::new(),
            at_start: info,
            progress: ProgressBar::new_spinner(),
        })
    }

    /// The server's ticks in a second.
    pub fn tick_rate(&self) -> u32 {
        self.at_start.tick_rate
    }

    /// Writes a line to standard error, above the progress line.
    pub fn say(&self, line: &str) {
        let _ = self.progress.suspend(|| writeln!(io::stderr(), "{line}"));
    }

    /// Adds bots, at `per_s` a second, until `clients` have joined.
    pub async fn grow(&mut self, clients: u32, per_s: f64) -> anyhow::Result<()> {
        let (first, mut joins) = (self.bots.len() as u32, Vec::new());
        let mut due = Instant::now();
        for number in first..clients {
            sleep_until(due).await;
            due += Duration::from_secs_f64(per_s.recip());
            let (joined, join) = oneshot::channel();
            self.bots.spawn(bot::run(self.field.clone(), number.into(), joined));
            joins.push((number + 1, join));
            self.progress.set_message(format!("connecting {} of {clients} bots", number + 1));
        }
        for (number, join) in joins {
            join.await?.with_context(|| format!("bot {number} of {clients} cannot join"))?;
        }
        sleep(WARM_UP).await;
        Ok(())
    }

    /// Lets the bots play for `duration`.
    pub async fn measure(&self, duration: Duration) -> anyhow::Result<Report> {
        let (before, start_mb, started) =
            (self.field.server().await?, resident_mb(), Instant::now());
        self.field.tally().restart();
        loop {
            sleep(duration.saturating_sub(started.elapsed()).min(Duration::from_secs(1))).await;
            let now = self.field.server().await.context("the server stopped answering")?;
            let memory = Memory { start: start_mb, end: resident_mb() };
            let report = Report::new(
                self.bots.len() as u32,
                self.at_start.enemies,
                &self.field.tally(),
                [&before, &now],
                memory,
            );
            if started.elapsed() >= duration {
                self.progress.set_message("");
                return Ok(report);
            }
            let line = progress_line(&report, started.elapsed(), duration);
            tracing::info!("{line}");
            self.progress.set_message(line);
        }
    }

    /// Has every bot say goodbye, so that a server which goes on running is left as it was.
    pub async fn leave(mut self) {
        self.progress.finish_and_clear();
        self.field.stopping.store(true, Relaxed);
        let _ = timeout(LEAVING, async { while self.bots.join_next().await.is_some() {} }).await;
    }
}

fn progress_line(report: &Report, elapsed: Duration, duration: Duration) -> String {
    format!(
        "{}/{} s, {} bots, {:.1}% on time, age {}, {:.2} B/update, {} faults, {:.0} MB",
        elapsed.as_secs(),
        duration.as_secs(),
        report.clients,
        report.on_time_share * 100.0,
        report.age_ticks_p99,
        report.bytes_per_update,
        report.state_mismatches + report.events_lost + report.disconnects,
        report.memory_mb.end.unwrap_or(0.0),
    )
}

fn resident_mb() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kib =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?.trim().strip_suffix(" kB")?;
    Some((kib.parse::<f64>().ok()? * 1024.0 / 1e6).round())
}
