//! One server, and what the bots on it share.

use std::net::SocketAddr;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use throng_client::{Options, ServerInfo};

use super::counters::Counters;
use super::relay::Conditions;

pub(super) struct TargetServer {
    pub url: String,
    pub quic: SocketAddr,
    pub options: Options,
    pub conditions: Conditions,
    pub churn_per_s: f64,
    pub stopping: AtomicBool,
    /// What the server said before any bot joined.
    pub at_start: ServerInfo,
    latest: Mutex<ServerInfo>,
    tally: Mutex<Counters>,
}

impl TargetServer {
    pub async fn new(
        url: &str,
        options: Options,
        conditions: Conditions,
        churn_per_s: f64,
    ) -> anyhow::Result<TargetServer> {
        let (info, mut tally) = (ServerInfo::fetch(url, &options).await?, Counters::default());
        anyhow::ensure!(
            info.zones.is_none() || conditions == Conditions::default(),
            "{url} is a zone, and a simulated link cannot follow a bot from zone to zone; shape the network itself, as with `tc netem`"
        );
        tally.enemies = info.enemies;
        Ok(TargetServer {
            url: url.to_owned(),
            quic: info.quic_address(url).await?,
            options: options.audit().reconnect_for(Duration::ZERO),
            conditions,
            churn_per_s,
            stopping: AtomicBool::new(false),
            latest: Mutex::new(info.clone()),
            at_start: info,
            tally: Mutex::new(tally),
        })
    }

    pub fn tally(&self) -> MutexGuard<'_, Counters> {
        self.tally.lock().unwrap()
    }

    /// Adds the ticks that the server has run since it last answered.
    pub async fn count_ticks(&self) {
        let answer = ServerInfo::fetch(&self.url, &self.options).await;
        let mut tally = self.tally();
        tally.silent = answer.is_err();
        let Ok(now) = answer else { return };
        let before = std::mem::replace(&mut *self.latest.lock().unwrap(), now.clone());
        // A server that has restarted counts from zero.
        let restarted =
            now.on_time_ticks < before.on_time_ticks || now.late_ticks < before.late_ticks;
        let since = |now: u64, before: u64| if restarted { now } else { now - before };
        tally.on_time_ticks += since(now.on_time_ticks, before.on_time_ticks);
        tally.late_ticks += since(now.late_ticks, before.late_ticks);
    }
}
