//! A paused server, and the ways in which tests drive it.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use serde_json::Value;
use throng_client::{Applied, Client, Entity, EntityId, Notice, Role};
use throng_server::{Options, Server};
use throng_sim::World;

/// Only a test that has already failed waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub async fn eventually<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.expect("it never happened")
}

/// Waits until something that a timer or another thread will bring about is so.
pub async fn until(mut condition: impl FnMut() -> bool) {
    eventually(async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    })
    .await;
}

/// An empty hall of 100 m by 9 m, in which players start at (5.5, 4.5), with `more` added.
pub fn hall(more: &str) -> String {
    let rows = vec![".".repeat(100); 9];
    format!("map.rows = {rows:?}\nplayer.spawn = [[5.4, 4.4, 5.6, 4.6]]\n{more}")
}

/// The same as a world, with a test's own actions.
pub fn hall_with(more: &str, registry: &throng_sim::Registry) -> World {
    let files = std::collections::BTreeMap::from([("world.toml".to_owned(), hall(more))]);
    World::load_with(std::path::Path::new("world.toml"), &files, registry).unwrap()
}

pub struct Rig {
    pub server: Server,
}

impl Rig {
    pub fn new(more: &str) -> Rig {
        Rig::with(more, |_| {})
    }

    pub fn with(more: &str, adjust: impl FnOnce(&mut Options)) -> Rig {
        let mut options = Options::on_free_ports();
        (options.paused, options.threads) = (true, Some(1.try_into().unwrap()));
        adjust(&mut options);
        let world = World::from_toml(&hall(more)).unwrap_or_else(|problems| panic!("{problems}"));
        Rig { server: Server::start(&world, options).unwrap() }
    }

    pub async fn try_connect(
        &self,
        options: throng_client::Options,
    ) -> Result<Client, throng_client::Error> {
        Client::connect(&self.server.url(), options.connect_timeout(PATIENCE)).await
    }

    pub async fn connect(&self, role: Role) -> Client {
        self.try_connect(throng_client::Options::new(role)).await.unwrap()
    }

    pub async fn apply(&self, command: Value) -> Applied {
        self.server.apply(vec![command.try_into().unwrap()]).await.unwrap()
    }

    /// Runs a tick, and waits until its state has reached `client`.
    pub async fn step(&self, client: &Client) {
        eventually(client.reach_tick(self.server.step().await.unwrap())).await.unwrap();
    }

    /// Runs ticks until `found` gives something.
    pub async fn step_until<T>(&self, client: &Client, mut found: impl FnMut() -> Option<T>) -> T {
        for _ in 0..3000 {
            self.step(client).await;
            if let Some(found) = found() {
                return found;
            }
        }
        panic!("it did not happen in 100 seconds of the world's time");
    }

    pub fn http(&self, request_line: &str, headers: &[&str], body: &str) -> (u16, Value) {
        let (status, text) = http(self.server.http_address(), request_line, headers, body);
        let body = text.split_once("\r\n\r\n").unwrap().1;
        (status, serde_json::from_str(body).unwrap_or_else(|_| body.into()))
    }
}

/// The status and the whole response.
pub fn http(
    address: SocketAddr,
    request_line: &str,
    headers: &[&str],
    body: &str,
) -> (u16, String) {
    let mut head = format!(
        "{request_line} HTTP/1.1\r\nConnection: close\r\nContent-Length: {}\r\n",
        body.len()
    );
    if !headers.iter().any(|header| header.starts_with("Host:")) {
        head += &format!("Host: {address}\r\n");
    }
    head.extend(headers.iter().map(|header| format!("{header}\r\n")));
    let (mut stream, mut response) = (TcpStream::connect(address).unwrap(), String::new());
    stream.write_all(format!("{head}\r\n{body}").as_bytes()).unwrap();
    stream.read_to_string(&mut response).unwrap();
    (response[9..12].parse().unwrap(), response)
}

/// The value of one series at `/metrics`.
pub fn metric(address: SocketAddr, series: &str) -> f64 {
    let (_, text) = http(address, "GET /metrics", &[], "");
    let value = text.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' '));
    value.unwrap_or_else(|| panic!("no {series} in {text}")).parse().unwrap()
}

pub fn latest(client: &Client, id: EntityId) -> Option<Entity> {
    client.view().latest().find(|entity| entity.id == id).map(|entity| *entity)
}

pub fn notices(client: &Client) -> impl Iterator<Item = Notice> {
    std::iter::from_fn(|| client.poll().unwrap())
}

/// Why a client stopped for good.
pub async fn end_of(client: &Client) -> String {
    loop {
        if let Err(cause) = eventually(client.next_notice()).await {
            return cause.to_string();
        }
    }
}
