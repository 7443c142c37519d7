//! `throng serve` and `throng token`, run as a user runs them.

use std::process::Command;

use throng_client::{Client, EntityKind, Options, Role};

use crate::program::{FREE_PORTS, Serving, throng};
use crate::rig::{hall, http, metric, until};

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

#[cfg(unix)]
#[tokio::test]
async fn after_the_process_is_paused_for_ten_seconds_time_slips_and_a_metric_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let world = folder.path().join("world.toml");
    std::fs::write(&world, hall("")).unwrap();
    let serving = Serving::start(&[world.to_str().unwrap()]);
    let signal = |name| {
        let line = format!("kill -{name} {}", serving.child.id());
        assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
    };
    let slipped_s = || metric(serving.address(), "throng_slipped_seconds_total");
    until(|| metric(serving.address(), "throng_tick_duration_seconds_count") > 0.0).await;
    let before_s = slipped_s();
    signal("STOP");
    tokio::time::sleep(std::time::Duration::from_millis(10_500)).await;
    signal("CONT");
    // All but five ticks are given up. A busy machine can only add to that.
    until(|| slipped_s() - before_s >= 10.0 - 5.0 / 30.0).await;
    until(|| http(serving.address(), "GET /healthz", &[], "").0 == 200).await;
}

#[cfg(unix)]
#[tokio::test]
async fn while_the_world_loads_the_server_is_healthy_and_not_ready() {
    let folder = tempfile::tempdir().unwrap();
    let free = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    // A pipe, so that loading lasts until the test writes to it.
    let world = folder.path().join("world.toml");
    assert!(Command::new("mkfifo").arg(&world).status().unwrap().success());
    let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
    command.arg("serve").arg(&world).args(["--no-reload", "--listen", "127.0.0.1:0", "--http"]);
    let _serving = Serving::launch(command.arg(free.to_string()));
    let status = |route| http(free, route, &[], "").0;

    until(|| std::net::TcpStream::connect(free).is_ok()).await;
    assert_eq!(["GET /healthz", "GET /readyz", "GET /api/info"].map(status), [200, 503, 503]);
    std::fs::write(&world, hall("")).unwrap();
    until(|| status("GET /readyz") == 200).await;
    assert_eq!(status("GET /api/info"), 200);
}

#[test]
fn logs_can_be_json_and_their_filter_changes_while_the_server_runs() {
    let serving = Serving::start(&["--log-format", "json"]);
    let filter = |text| http(serving.address(), "PUT /api/log-filter", &[], text).0;
    let despawn = |who| {
        let command = format!(r#"{{"cmd": "despawn", "who": "{who}"}}"#);
        http(serving.address(), "POST /api/commands", &[], &command);
    };
    assert_eq!([filter("warn"), filter("throng=loud"), filter("")], [200, 400, 400]);
    despawn("unheard");
    assert_eq!(filter("warn,throng_server::telemetry=debug"), 200);
    despawn("two\\nlines");

    let logs = serving.logs();
    let lines = logs.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let refusals: Vec<_> = lines.filter(|line| line["message"] == "refused").collect();
    assert!(refusals.len() == 1 && refusals[0]["cause"].to_string().contains("lines"), "{logs}");
    assert_eq!(refusals[0]["spans"][0]["name"], "commands");
}

#[test]
fn a_run_writes_a_trace_in_which_each_tick_holds_its_phases() {
    let folder = tempfile::tempdir().unwrap();
    let [world, trace] = ["world.toml", "trace.json"].map(|name| folder.path().join(name));
    std::fs::write(&world, hall("")).unwrap();
    let [world, trace] = [&world, &trace].map(|path| path.to_str().unwrap());
    assert_eq!(throng(&["run", world, "--ticks", "3", "--trace", world]).0, Some(1));
    assert_eq!(throng(&["run", world, "--ticks", "3", "--trace", trace]).0, Some(0));

    let events: Vec<serde_json::Value> =
        serde_json::from_slice(&std::fs::read(trace).unwrap()).unwrap();
    let ends = |name: &str| {
        let end = |event: &serde_json::Value| {
            let [start, length] = ["ts", "dur"].map(|key| event[key].as_u64().unwrap());
            (start, start + length)
        };
        events.iter().filter(|event| event["name"] == name).map(end).collect::<Vec<_>>()
    };
    let inside =
        ends("tick").into_iter().zip(ends("sense")).filter(|(a, b)| a.0 <= b.0 && b.1 <= a.1);
    assert_eq!(inside.count(), 3);
}

#[test]
fn a_variable_stands_in_for_a_flag_and_a_shell_gets_completions() {
    let serve = |variable: &str, value: &str, args: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
        let output = command.arg("serve").args(FREE_PORTS).args(args).env(variable, value).output();
        String::from_utf8(output.unwrap().stderr).unwrap()
    };
    assert!(serve("THRONG_WORLD", "first.toml", &[]).contains("first.toml"));
    assert!(serve("THRONG_WORLD", "first.toml", &["second.toml"]).contains("second.toml"));
    assert!(serve("THRONG_NO_RELOAD", "1", &["absent.toml"]).contains("absent.toml"));
    assert!(serve("THRONG_MAX_CONNECTIONS", "x", &["absent.toml"]).contains("--max-connections"));
    assert!(serve("THRONG_ALLOW_ORIGIN", "http://a.example,b", &["absent.toml"]).contains("'b'"));

    assert!(throng(&["completions", "bash"]).1.contains("--max-connections"));
    assert_eq!(throng(&["--version"]).1.trim(), concat!("throng ", env!("CARGO_PKG_VERSION")));
}
