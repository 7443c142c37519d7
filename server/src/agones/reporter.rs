//! Keeps the sidecar told. It compares what is so with what has been said, and not events with
//! handlers, so a sidecar that starts late or restarts simply hears it all again.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use hyper::Method;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::sleep;

use super::sdk::{Error, GameServer, Sdk};
use crate::hub::Hub;

/// Half of the shortest health period that Agones allows.
pub(super) const PERIOD: Duration = Duration::from_millis(500);
/// Before something that the sidecar refused is said again.
const AFTER_REFUSAL: Duration = Duration::from_secs(5);
const COUNTER: &str = "players";
/// The GameServer's port that leads to `--listen`.
const QUIC_PORT: &str = "quic";

/// What the sidecar last said.
#[derive(Clone, Default)]
pub(super) struct Heard {
    pub server: GameServer,
    /// How many times the watch has started; 0 before the sidecar has answered.
    pub connection: u64,
}

/// What is being served. It is empty while a world loads.
#[derive(Clone, Default)]
pub(super) struct Serving {
    pub hub: Weak<Hub>,
    /// The allocation's world and seed, once they run.
    pub label: Option<String>,
}

pub(super) async fn listen(sdk: Sdk, heard: watch::Sender<Heard>) {
    let mut warned = false;
    loop {
        let connection = heard.borrow().connection + 1;
        let end = sdk.watch(|server| {
            warned = false;
            heard.send_replace(Heard { server, connection });
        });
        if let Err(cause) = end.await
            && !std::mem::replace(&mut warned, true)
        {
            tracing::warn!("waiting for the Agones sidecar on port {}: {cause}", sdk.port);
        }
        sleep(PERIOD).await;
    }
}

/// Apart from the rest, so that no slow answer can hold up a ping.
pub(super) async fn ping(sdk: Sdk, serving: Arc<Mutex<Serving>>) {
    loop {
        let hub = serving.lock().unwrap().hub.upgrade();
        if hub.is_none_or(|hub| hub.health.liveness().is_ok()) {
            let _ = sdk.call(Method::POST, "/health", json!({})).await;
        }
        sleep(PERIOD).await;
    }
}

pub(super) struct Reporter {
    sdk: Sdk,
    /// Whether the address for QUIC is to come from the GameServer.
    advertises: bool,
    connection: u64,
    has_been_ready: bool,
    /// The last body on each topic, and when it was refused, if it was.
    said: BTreeMap<&'static str, (Value, Option<Instant>)>,
}

impl Reporter {
    pub fn new(sdk: Sdk, advertises: bool) -> Reporter {
        Reporter { sdk, advertises, connection: 0, has_been_ready: false, said: BTreeMap::new() }
    }

    pub async fn run(mut self, heard: watch::Receiver<Heard>, serving: Arc<Mutex<Serving>>) {
        loop {
            let Serving { hub, label } = serving.lock().unwrap().clone();
            if let Some(hub) = hub.upgrade().filter(|_| heard.borrow().connection > 0) {
                self.report(&hub, label, &heard).await;
            }
            sleep(PERIOD / 5).await;
        }
    }

    async fn report(&mut self, hub: &Hub, label: Option<String>, heard: &watch::Receiver<Heard>) {
        let Heard { server, connection } = heard.borrow().clone();
        if std::mem::replace(&mut self.connection, connection) != connection {
            self.said.clear();
        }
        if let Some(address) = server.address_of(QUIC_PORT).filter(|_| self.advertises) {
            *hub.advertised.lock().unwrap() = address;
        }
        let has_hash = self.annotate("cert-sha256", hub.certificate.sha256()).await;

        // Ready would hand an allocated server out again.
        let wanted = match heard.borrow().server.state() {
            "Allocated" | "Reserved" | "Shutdown" | "Unhealthy" => false,
            "Ready" | "RequestReady" => !self.has_been_ready,
            _ => true,
        };
        if wanted && has_hash && hub.health.readiness().is_ok() {
            self.has_been_ready |= self.say("ready", Method::POST, "/ready", json!({})).await;
        }
        if let Some(label) = label {
            self.annotate("running", label).await;
        }
        let count = super::players(hub).min(server.capacity(COUNTER).unwrap_or(u64::MAX));
        let path = format!("/v1beta1/counters/{COUNTER}");
        self.say(COUNTER, Method::PATCH, &path, json!({ "count": count.to_string() })).await;
    }

    async fn annotate(&mut self, key: &'static str, value: String) -> bool {
        let body = json!({ "key": key, "value": value });
        self.say(key, Method::PUT, "/metadata/annotation", body).await
    }

    /// Sends `body` unless it has been sent already. Returns whether the sidecar has accepted it.
    async fn say(&mut self, topic: &'static str, method: Method, path: &str, body: Value) -> bool {
        let before = self.said.get(topic);
        if let Some((_, refused)) = before.filter(|(said, _)| *said == body)
            && refused.is_none_or(|then| then.elapsed() < AFTER_REFUSAL)
        {
            return refused.is_none();
        }
        let refused = match self.sdk.call(method, path, body.clone()).await {
            Ok(()) => None,
            Err(Error::Unreachable(_)) => return false,
            Err(refusal) => {
                if before.is_none_or(|(_, refused)| refused.is_none()) {
                    tracing::warn!("the Agones sidecar refused {path}: {refusal}");
                }
                Some(Instant::now())
            }
        };
        self.said.insert(topic, (body, refused));
        refused.is_none()
    }
}
