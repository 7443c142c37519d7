//! Chooses the traces that go to an OpenTelemetry collector: a sample of the ordinary, and the slow.

mod courier;
mod message;
mod settings;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use courier::Parcel;
use message::{Span, Value};
pub use settings::{Otlp, OtlpError};
use throng_protocol::{Role, Tick};
use tokio::sync::{mpsc, oneshot};

use super::{Metrics, TickTrace};
use crate::rate::Bucket;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const MAX_WAITING_TRACES: usize = 1024;
/// A refusal can quote a command, which can be long.
const MAX_ERROR_CHARS: usize = 256;

/// Why a trace is kept. Each reason has a rate of its own, so that none crowds out another.
#[derive(Clone, Copy)]
enum Reason {
    Slow,
    SampledTick,
    SampledCommands,
    Connection,
}

/// For each reason, the traces in a second, and in a burst.
const RATES: [(f64, f64); 4] = [(5.0, 30.0), (250.0, 250.0), (50.0, 50.0), (50.0, 500.0)];

pub(super) struct Exporter {
    parcels: mpsc::Sender<Parcel>,
    ratio: f64,
    budget: Duration,
    rates: Mutex<[Bucket; RATES.len()]>,
    epoch: Instant,
    metrics: Arc<Metrics>,
}

impl Exporter {
    /// Whatever takes longer than `budget` is slow.
    pub fn start(otlp: Otlp, budget: Duration, metrics: Arc<Metrics>) -> Exporter {
        let ((parcels, waiting), ratio) = (mpsc::channel(MAX_WAITING_TRACES), otlp.ratio);
        tokio::spawn(courier::run(otlp, waiting, metrics.clone()));
        let rates = Mutex::new(RATES.map(|(rate, burst)| Bucket::new(rate, burst)));
        Exporter { parcels, ratio, budget, rates, epoch: Instant::now(), metrics }
    }

    pub fn tick(&self, trace: &TickTrace) {
        let Some(reason) = self.judge(trace.took, Reason::SampledTick) else { return };
        let mut root = root("tick", trace.started, trace.took);
        root.attributes = vec![
            ("throng.tick", Value::Int(trace.tick.0)),
            ("throng.slow", Value::Bool(matches!(reason, Reason::Slow))),
        ];
        let phases = trace.phases.iter().map(|phase| Span {
            id: fastrand::u64(1..),
            parent: Some(root.id),
            name: phase.name,
            start_ns: root.start_ns + phase.start.as_nanos() as u64,
            end_ns: root.start_ns + (phase.start + phase.took).as_nanos() as u64,
            attributes: Vec::new(),
            error: None,
            ..root
        });
        let mut spans: Vec<_> = phases.collect();
        spans.push(root);
        self.send(reason, spans);
    }

    pub fn commands(&self, started: Instant, tick: Tick, count: usize, refusal: Option<String>) {
        let took = started.elapsed();
        let Some(reason) = self.judge(took, Reason::SampledCommands) else { return };
        let attributes = vec![
            ("throng.tick", Value::Int(tick.0)),
            ("throng.commands", Value::Int(count as u64)),
            ("throng.slow", Value::Bool(matches!(reason, Reason::Slow))),
        ];
        let error = refusal.map(|text| text.chars().take(MAX_ERROR_CHARS).collect());
        self.send(reason, vec![Span { attributes, error, ..root("commands", started, took) }]);
    }

    pub fn connection(&self, started: Instant, role: Role, transport: &str, ending: &str) {
        let attributes = vec![
            ("throng.role", Value::Text(role.to_string())),
            ("throng.transport", Value::Text(transport.into())),
            ("throng.ending", Value::Text(ending.into())),
        ];
        let span = Span { attributes, ..root("connection", started, started.elapsed()) };
        self.send(Reason::Connection, vec![span]);
    }

    pub async fn flush(&self) {
        let (done, sent) = oneshot::channel();
        if self.parcels.send(Parcel::Flush(done)).await.is_ok() {
            let _ = sent.await;
        }
    }

    fn judge(&self, took: Duration, ordinary: Reason) -> Option<Reason> {
        let slow = (took > self.budget).then_some(Reason::Slow);
        slow.or((fastrand::f64() < self.ratio).then_some(ordinary))
    }

    fn send(&self, reason: Reason, spans: Vec<Span>) {
        let now_s = self.epoch.elapsed().as_secs_f64();
        let in_rate = self.rates.lock().unwrap()[reason as usize].take(1.0, now_s);
        if !in_rate || self.parcels.try_send(Parcel::Trace(spans)).is_err() {
            self.metrics.traces.with_label_values(&["dropped"]).inc();
        }
    }
}

fn root(name: &'static str, started: Instant, took: Duration) -> Span {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let start_ns = now.saturating_sub(started.elapsed()).as_nanos() as u64;
    Span {
        trace: fastrand::u128(1..),
        id: fastrand::u64(1..),
        parent: None,
        name,
        start_ns,
        end_ns: start_ns + took.as_nanos() as u64,
        attributes: Vec::new(),
        error: None,
    }
}
