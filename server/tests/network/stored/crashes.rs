//! A real process that is killed, stopped, or left without a disk.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::Command;
use std::sync::mpsc::channel;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use throng_client::{Client, Notice, Options, Role};

use super::{GUARDS, Scratch};
use crate::program::{FREE_PORTS, Serving, limited, throng};
use crate::rig::{eventually, hall, http, until};

/// A world, and the arguments that serve it from a data folder.
fn arguments(scratch: &Scratch, more: &str) -> [String; 6] {
    let world = scratch.write("world.toml", hall(more));
    [
        world,
        "--threads=1".into(),
        "--data-dir".into(),
        scratch.path("data"),
        "--snapshot-s=1".into(),
        "--max-data-mb=1".into(),
    ]
}

fn start(arguments: &[String]) -> Serving {
    Serving::start(&Vec::from_iter(arguments.iter().map(|text| &**text)))
}

/// The answer, if the server lived to give one.
fn try_spawn(address: SocketAddr, name: &str) -> Option<Value> {
    let body =
        json!({ "cmd": "spawn", "archetype": "sentry", "name": name, "count": 1 }).to_string();
    let (mut stream, mut response) = (TcpStream::connect(address).ok()?, String::new());
    let head = format!(
        "Host: {address}\r\nConnection: close\r\nIdempotency-Key: {name}\r\nContent-Length: {}",
        body.len()
    );
    write!(stream, "POST /api/commands HTTP/1.1\r\n{head}\r\n\r\n{body}").ok()?;
    stream.read_to_string(&mut response).ok()?;
    response.strip_prefix("HTTP/1.1 200")?.split_once("\r\n\r\n")?.1.parse().ok()
}

#[test]
fn after_kill_9_at_any_moment_every_acknowledged_command_is_there() {
    let kills = std::env::var("THRONG_KILLS").map_or(5, |count| count.parse().unwrap());
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(9));
    let arguments = arguments(&scratch, &format!("tick_rate = 60\n{GUARDS}"));
    let (mut acknowledged, mut total) = (Vec::<(String, Value)>::new(), 0);
    for round in 0..=kills {
        if random.u8(..4) == 0 {
            let mut command = Command::new(crate::program::THRONG);
            let _recovering =
                Serving::launch(command.arg("serve").args(FREE_PORTS).args(&arguments));
            thread::sleep(Duration::from_millis(random.u64(..100)));
        }
        let serving = start(&arguments);
        let address = serving.address();
        total += acknowledged.len();
        let mut clearing = Vec::new();
        for (name, answer) in acknowledged.drain(..) {
            let enemy: Value = serving.get(&format!("/api/enemies/{name}")).parse().unwrap();
            assert_eq!(enemy["who"], answer["ids"][0][0], "{name} is lost:\n{}", serving.logs());
            clearing.push(json!({ "cmd": "despawn", "who": name }));
        }
        assert_eq!(http(address, "POST /api/commands", &[], &json!(clearing).to_string()).0, 200);

        let (answers, answered) = channel();
        thread::scope(|scope| {
            for sender in 0..3 {
                let answers = answers.clone();
                let one = move |number| {
                    let name = format!("r{round}s{sender}n{number}");
                    try_spawn(address, &name).and_then(|answer| answers.send((name, answer)).ok())
                };
                scope.spawn(move || (0..400).try_for_each(one));
            }
            acknowledged.push(answered.recv_timeout(Duration::from_secs(60)).unwrap());
            thread::sleep(Duration::from_micros(random.u64(..1_200_000)));
            drop(serving);
        });
        acknowledged.extend(answered.try_iter());
    }
    let (code, _, errors) = throng(&["replay", &scratch.path("data")]);
    assert_eq!(code, Some(0), "{errors}");
    println!("{total} acknowledged commands outlasted {kills} kills");
}

#[tokio::test]
async fn sigterm_tells_clients_saves_and_exits_0() {
    let scratch = Scratch::new();
    let arguments = arguments(&scratch, GUARDS);
    let mut serving = start(&arguments);
    let player = Client::connect(&serving.url, Options::new(Role::Player)).await.unwrap();
    let seen = eventually(player.reach_tick(player.next_tick().await.unwrap() + 5)).await.unwrap();
    let code = tokio::task::spawn_blocking(move || serving.terminate());
    let cause = loop {
        if let Notice::Disconnected(cause) = eventually(player.next_notice()).await.unwrap() {
            break cause.to_string();
        }
    };
    assert!(cause.contains("the server is stopping"), "{cause}");
    assert_eq!(code.await.unwrap(), Some(0));
    drop(player);

    let replayed: Value = throng(&["replay", &scratch.path("data"), "--json"]).1.parse().unwrap();
    let ticks = replayed["ticks"].as_u64().unwrap();
    let logs = start(&arguments).logs();
    assert!(
        ticks > seen.0 && logs.contains(&format!("tick={ticks} epoch=2 snapshot={ticks}")),
        "{logs}"
    );
}

#[tokio::test]
async fn with_the_disk_full_the_world_ticks_on_and_the_fault_is_logged_once_and_counted() {
    let scratch = Scratch::new();
    let arguments = &arguments(&scratch, GUARDS)[..4];
    // No file may grow past 64 blocks, and a write that would is an error and not a signal.
    let mut command = limited("trap '' XFSZ; ulimit -f 64; export RUST_LOG=info");
    let serving = Serving::spawn(command.arg("serve").args(FREE_PORTS).args(arguments));
    let post = |body: &str| http(serving.address(), "POST /api/commands", &[], body).0;
    let noise =
        |_| json!({ "cmd": "noise", "at": [fastrand::f32() * 99.0, 1], "radius": fastrand::f32() });
    assert_eq!(post(&Value::from_iter((0..10_000).map(noise)).to_string()), 500);
    assert_eq!(post(r#"{"cmd": "despawn", "who": "gate"}"#), 503);

    let faults = || {
        let metrics = serving.get("/metrics");
        let line = metrics
            .lines()
            .find_map(|line| line.strip_prefix("throng_storage_faults_total{store=\"data\"} "));
        line.unwrap().parse::<u32>().unwrap()
    };
    let stuck = serving.info();
    until(|| faults() >= 3).await;
    let now = serving.info();
    assert!(now["tick"].as_u64() > stuck["tick"].as_u64());
    assert_eq!(json!([now["durable_tick"], now["enemies"]]), json!([stuck["durable_tick"], 21]));
    assert_eq!(serving.logs().matches("cannot write").count(), 1, "{}", serving.logs());

    drop(serving);
    let logs = start(arguments).logs();
    assert!(logs.contains("00000001.journal ends in a torn record"), "{logs}");
}

#[tokio::test]
async fn a_snapshot_that_takes_for_ever_holds_up_no_tick_and_no_reply() {
    let scratch = Scratch::new();
    let serving = start(&arguments(&scratch, GUARDS));
    // To open a pipe that nobody reads is to wait.
    let pipe = || Command::new("mkfifo").arg(scratch.path("data/snapshot.part")).output().unwrap();
    until(|| pipe().status.success()).await;
    let snapshots = || {
        std::fs::read_dir(scratch.path("data"))
            .unwrap()
            .filter(|file| {
                file.as_ref().unwrap().path().extension().is_some_and(|it| it == "snapshot")
            })
            .count()
    };
    let (before, tick) = (snapshots(), serving.info()["tick"].as_u64().unwrap());
    until(|| serving.info()["durable_tick"].as_u64() > Some(tick + 75)).await;
    assert!(try_spawn(serving.address(), "late").is_some());
    assert_eq!(snapshots(), before);
}
