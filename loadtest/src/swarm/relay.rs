//! A bad link on loopback: it loses, delays and reorders one client's packets, both ways.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use tokio::net::UdpSocket;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

/// Past this many packets on their way, more are lost.
const MAX_DELAYED: usize = 4096;
/// A narrow link loses what it could not carry within this long.
const MAX_QUEUE: Duration = Duration::from_millis(200);

/// What happens to each packet, in each direction.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Conditions {
    /// The share that is lost.
    pub loss: f64,
    /// The mean delay.
    pub latency_ms: f64,
    /// The most by which a delay differs from the mean.
    pub jitter_ms: f64,
    /// The most that the link carries toward the client.
    pub bytes_per_s: Option<f64>,
}

/// Forwards until it is dropped, and then for as long as packets are on their way.
pub struct Relay {
    address: SocketAddr,
    conditions: watch::Sender<Conditions>,
}

struct Forwarder {
    front: UdpSocket,
    back: UdpSocket,
    client: Option<SocketAddr>,
    /// When each is due, and whether it goes to the server.
    delayed: BinaryHeap<Reverse<(Instant, bool, Vec<u8>)>>,
    /// When a narrow link will have carried all that it holds.
    free_at: Instant,
    random: fastrand::Rng,
}

impl Relay {
    /// A relay to `server`, whose faults follow from `seed`.
    pub async fn start(server: SocketAddr, conditions: Conditions, seed: u64) -> io::Result<Relay> {
        let local: IpAddr = match server.ip() {
            ip if ip.is_loopback() => ip,
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let (front, back) =
            (UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).await?, UdpSocket::bind((local, 0)).await?);
        back.connect(server).await?;
        let (address, (conditions, receiver)) = (front.local_addr()?, watch::channel(conditions));
        let random = fastrand::Rng::with_seed(seed);
        tokio::spawn(
            Forwarder {
                front,
                back,
                client: None,
                delayed: BinaryHeap::new(),
                free_at: Instant::now(),
                random,
            }
            .run(receiver),
        );
        Ok(Relay { address, conditions })
    }

    /// Where the client should send.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Makes the link better or worse from now on.
    pub fn set(&self, conditions: Conditions) {
        self.conditions.send_replace(conditions);
    }
}

impl Forwarder {
    async fn run(mut self, mut conditions: watch::Receiver<Conditions>) {
        let (mut up, mut down, mut wanted) = ([0; 2048], [0; 2048], true);
        while wanted || !self.delayed.is_empty() {
            let due = self.delayed.peek().map(|Reverse((due, ..))| *due);
            tokio::select! {
                () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => self.deliver().await,
                received = self.front.recv_from(&mut up), if wanted => {
                    let Ok((length, client)) = received else { continue };
                    self.client = Some(client);
                    self.accept(&up[..length], true, *conditions.borrow());
                }
                received = self.back.recv(&mut down), if wanted => {
                    let Ok(length) = received else { continue };
                    self.accept(&down[..length], false, *conditions.borrow());
                }
                changed = conditions.changed(), if wanted => wanted = changed.is_ok(),
            }
        }
    }

    fn accept(&mut self, packet: &[u8], to_server: bool, conditions: Conditions) {
        let mut leaves = Instant::now();
        if let Some(bytes_per_s) = conditions.bytes_per_s.filter(|_| !to_server) {
            if self.free_at > leaves + MAX_QUEUE {
                return;
            }
            leaves = leaves.max(self.free_at)
                + Duration::from_secs_f64(packet.len() as f64 / bytes_per_s);
            self.free_at = leaves;
        }
        if self.random.f64() >= conditions.loss && self.delayed.len() < MAX_DELAYED {
            let delay_ms =
                conditions.latency_ms + conditions.jitter_ms * (self.random.f64() * 2.0 - 1.0);
            let due = leaves + Duration::from_secs_f64(delay_ms.max(0.0) / 1000.0);
            self.delayed.push(Reverse((due, to_server, packet.to_vec())));
        }
    }

    async fn deliver(&mut self) {
        // A packet that cannot be sent is one more that is lost.
        let _ = match (self.delayed.pop(), self.client) {
            (Some(Reverse((_, true, packet))), _) => self.back.send(&packet).await,
            (Some(Reverse((_, false, packet))), Some(client)) => {
                self.front.send_to(&packet, client).await
            }
            _ => return,
        };
    }
}
