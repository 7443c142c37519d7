//! `throng serve` and `throng token`, run as a user runs them.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};

use throng_client::{Client, EntityKind, Options, Role};

use crate::rig::{hall, http, until};

const FREE_PORTS: [&str; 4] = ["--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"];

fn throng(args: &[&str]) -> (Option<i32>, String, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_throng")).args(args).output().unwrap();
    (
        output.status.code(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

struct Serving {
    child: Child,
    url: String,
}

impl Serving {
    fn start(args: &[&str]) -> Serving {
        let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
        command.arg("serve").args(FREE_PORTS).args(args).env("RUST_LOG", "debug");
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        let url = lines.find_map(|line| Some(line[line.find("http://")?..].to_owned())).unwrap();
        Serving { child, url }
    }

    fn logs(mut self) -> String {
        let mut logs = String::new();
        self.child.kill().unwrap();
        self.child.stderr.take().unwrap().read_to_string(&mut logs).unwrap();
        logs
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[tokio::test]
async fn with_no_world_it_serves_the_demo_at_the_address_that_it_prints() {
    let serving = Serving::start(&[]);
    let info =
        throng_client::ServerInfo::fetch(&serving.url, &Options::new(Role::Player)).await.unwrap();
    assert!(info.enemies >= 2000);
    let player = Client::connect(&serving.url, Options::new(Role::Player)).await.unwrap();
    assert!(player.next_tick().await.unwrap() < player.next_tick().await.unwrap());
    until(|| player.view().latest().any(|other| other.kind == EntityKind::Enemy)).await;
}

#[test]
fn a_public_address_needs_a_key_and_the_message_says_how_to_make_one() {
    // The ports are taken, so a server that tried to bind first would give another error.
    let udp = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let tcp = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    for (flag, taken, other) in
        [("--listen", udp.local_addr(), "--http"), ("--http", tcp.local_addr(), "--listen")]
    {
        let public = format!("0.0.0.0:{}", taken.unwrap().port());
        let (code, _, error) = throng(&["serve", flag, &public, other, "127.0.0.1:0"]);
        assert!(code == Some(1) && error.contains("throng token --new-key"), "{error}");
    }
}

#[test]
fn a_taken_port_and_a_missing_file_are_named() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let (code, _, error) = throng(&["serve", "--listen", "127.0.0.1:0", "--http", &address]);
    assert!(
        code == Some(1) && error.contains(&format!("cannot listen on {address} for HTTP")),
        "{error}"
    );

    for args in [
        &["absent.toml"][..],
        &["--key", "absent.key"],
        &["--tls-cert", "absent.pem", "--tls-key", "absent.pem"],
    ] {
        let (code, _, error) = throng(&[&["serve"], &FREE_PORTS[..], args].concat());
        assert!(code == Some(1) && error.contains("absent."), "{error}");
    }
    assert_eq!(throng(&["serve", "--threads", "0"]).0, Some(2));
}

#[tokio::test]
async fn keys_and_tokens_work_and_never_reach_the_log() {
    let folder = tempfile::tempdir().unwrap();
    let [key, world] =
        ["key", "world.toml"].map(|name| folder.path().join(name).display().to_string());
    std::fs::write(&world, hall("")).unwrap();
    assert_eq!(throng(&["token", "--new-key", &key]).0, Some(0));
    let secret = std::fs::read_to_string(&key).unwrap();
    assert_eq!(throng(&["token", "--new-key", &key]).0, Some(1));
    assert_eq!(std::fs::read_to_string(&key).unwrap(), secret);
    let (_, token, _) =
        throng(&["token", "--key", &key, "--role", "player", "--expires-in", "10min"]);

    let serving = Serving::start(&[&world, "--key", &key]);
    let connect = |role| Client::connect(&serving.url, Options::new(role).token(&token));
    assert!(connect(Role::Player).await.is_ok() && connect(Role::Host).await.is_err());
    let header = format!("Authorization: Bearer {}x", token.trim());
    assert_eq!(
        http(serving.url["http://".len()..].parse().unwrap(), "GET /api/info", &[&header], "").0,
        401
    );

    let logs = serving.logs();
    assert!(logs.contains("connected"), "{logs}");
    assert!(
        !logs.contains(secret.trim()) && !token.trim().split('.').any(|part| logs.contains(part))
    );
}
