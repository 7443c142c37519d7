//! Requests that come through a proxy.

use std::io::{Read, Write};
use std::net::TcpStream;

use throng_server::{Options, Server};
use throng_sim::World;

use crate::rig::{Rig, hall, until};
use crate::tokens::key;

/// The status of the answer, and the connection, which stays open.
fn send(rig: &Rig, head: &str) -> (u16, TcpStream) {
    let (mut stream, mut start) = (TcpStream::connect(rig.server.http_address()).unwrap(), [0; 12]);
    let sent = stream.write_all(format!("{head}\r\nHost: localhost\r\n\r\n").as_bytes());
    let status = sent
        .and_then(|()| stream.read_exact(&mut start))
        .map(|()| str::from_utf8(&start[9..]).unwrap().parse());
    (status.unwrap_or(Ok(0)).unwrap(), stream)
}

fn websocket(rig: &Rig, forwarded_for: &str) -> (u16, TcpStream) {
    let upgrade = "Connection: upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
                   Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==";
    send(rig, &format!("GET /socket HTTP/1.1\r\n{upgrade}\r\nX-Forwarded-For: {forwarded_for}"))
}

fn behind(proxies: &[&str]) -> Rig {
    Rig::with("", |options| {
        options.key = Some(key());
        options.trusted_proxies = proxies.iter().map(|proxy| proxy.parse().unwrap()).collect();
        (options.limits.connections_per_address, options.limits.handshake_ms) = (Some(2), 600_000);
    })
}

#[test]
fn a_server_with_no_key_refuses_whatever_was_forwarded() {
    let (open, locked) = (Rig::new(""), Rig::with("", |options| options.key = Some(key())));
    for mark in [
        "HTTP/1.1\r\nX-Forwarded-For: 127.0.0.1",
        "HTTP/1.1\r\nX-Forwarded-Proto: https",
        "HTTP/1.1\r\nForwarded: for=192.0.2.1",
        "HTTP/1.1\r\nX-Real-IP: 192.0.2.1",
        "HTTP/1.1\r\nVia: 1.1 edge",
        "HTTP/1.0",
    ] {
        for route in ["GET /", "GET /metrics", "GET /socket", "POST /api/commands"] {
            assert_eq!(send(&open, &format!("{route} {mark}")).0, 403, "{route} {mark}");
        }
        assert_eq!(send(&locked, &format!("GET / {mark}")).0, 200);
    }
    assert_eq!(send(&open, "GET / HTTP/1.1").0, 200);

    let mut options = Options::on_free_ports();
    options.trusted_proxies.push("127.0.0.1/32".parse().unwrap());
    let refusal = Server::start(&World::from_toml(&hall("")).unwrap(), options).err().unwrap();
    assert_eq!(refusal.to_string(), "--trusted-proxy needs --key");
}

#[tokio::test]
async fn behind_a_trusted_proxy_each_client_has_its_own_limit() {
    let rig = behind(&["127.0.0.0/8", "10.0.0.0/8"]);
    let held = ["192.0.2.1", "192.0.2.1:5000, 10.1.1.1", "192.0.2.2", "2001:db8::1", "2001:db8::2"]
        .map(|client| websocket(&rig, client));
    assert!(held.iter().all(|(status, _)| *status == 101));
    // A client can write anything in front of the address that the proxy adds.
    for full in ["192.0.2.1", "192.0.2.9, 192.0.2.1", "nonsense, 192.0.2.1", "2001:db8::3"] {
        assert_eq!(websocket(&rig, full).0, 429, "{full}");
    }
    drop(held);
    until(|| websocket(&rig, "192.0.2.1").0 == 101).await;
}

#[test]
fn anyone_else_is_limited_by_its_own_address_whatever_it_says() {
    let rig = behind(&["10.0.0.0/8"]);
    let held = ["192.0.2.1", "192.0.2.2", "192.0.2.3"].map(|client| websocket(&rig, client));
    assert_eq!(held.map(|(status, _)| status), [101, 101, 0]);
}
