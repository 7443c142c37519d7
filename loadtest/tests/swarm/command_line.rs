//! `throng-loadtest swarm`, run as a user runs it.

use std::process::Command;

use serde_json::Value;
use throng_server::{Options, Server};
use throng_sim::World;

const WORLD: &str = r#"map.generate = { kind = "city", width = 64, height = 64 }"#;

fn swarm(args: &str, last: &str) -> (Option<i32>, Value, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_throng-loadtest"));
    let output =
        command.args(["swarm", "--json"]).args(args.split(' ')).arg(last).output().unwrap();
    (
        output.status.code(),
        serde_json::from_slice(&output.stdout).unwrap_or_default(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn server() -> Server {
    Server::start(&World::from_toml(WORLD).unwrap(), Options::on_free_ports()).unwrap()
}

#[test]
fn on_a_bad_link_nothing_is_lost_or_wrong() {
    let folder = tempfile::tempdir().unwrap();
    let world = folder.path().join("world.toml");
    std::fs::write(&world, WORLD).unwrap();
    let args =
        "--clients 4 --enemies 200 --seconds 3 --loss 0.2 --latency-ms 150 --jitter-ms 50 --world";
    let (code, report, errors) = swarm(args, world.to_str().unwrap());
    assert_eq!(code, Some(0), "{report} {errors}");

    let number = |key: &str| report[key].as_f64().unwrap_or_else(|| panic!("{key} is missing"));
    assert_eq!(
        ["clients", "enemies", "state_mismatches", "events_lost", "disconnects"].map(number),
        [4.0, 200.0, 0.0, 0.0, 0.0]
    );
    let measured =
        ["visible_mean", "bytes_per_update", "bytes_per_visible_enemy_s", "states_checked"];
    assert!(
        measured.map(number).iter().all(|&figure| figure > 1.0) && number("on_time_share") <= 1.0,
        "{report}"
    );
    assert!(number("age_ticks_p99") >= 4.0, "the link alone takes four ticks: {report}");
}

#[test]
fn a_missed_threshold_sets_the_exit_code_and_churn_replaces_bots() {
    let server = server();
    let (code, report, errors) = swarm(
        "--clients 12 --enemies 50 --seconds 2 --churn 1 --max-bytes-per-update 0.1 --server",
        &server.url(),
    );
    assert!(code == Some(1) && errors.contains("bytes_per_update is"), "{errors}");
    assert!(report["joins"].as_u64().unwrap() > 0 && report["disconnects"] == 0, "{report}");
    assert_eq!(server.status().enemies, 50);
}

#[test]
fn bots_are_dealt_to_several_servers_and_one_that_stops_is_named() {
    let (stays, goes) = (server(), server());
    let (gone, urls) = (goes.url(), format!("{},{}", stays.url(), goes.url()));
    let running =
        std::thread::spawn(move || swarm("--clients 5 --enemies 30 --seconds 3 --server", &urls));
    // The host that adds the guards is a client too, but there is only ever one of it.
    while !running.is_finished() && (goes.status().clients < 2 || stays.status().clients < 3) {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    let tick = goes.status().tick;
    while !running.is_finished() && goes.status().tick < tick + 30 {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    drop(goes);

    let (code, report, errors) = running.join().unwrap();
    assert!(code == Some(1) && errors.contains(&format!("{gone} stopped answering")), "{errors}");
    let of_each = |key: &str| [0, 1].map(|index| report["servers"][index][key].as_u64().unwrap());
    assert_eq!((of_each("clients"), of_each("disconnects")[0]), ([3, 2], 0), "{report}");
    assert_eq!(report["enemies"], 60);
}

#[test]
fn find_limit_stops_at_the_last_load_that_held() {
    let mut options = Options::on_free_ports();
    options.limits.connections = 4;
    let server = Server::start(&World::from_toml(WORLD).unwrap(), options).unwrap();
    let (code, report, errors) = swarm(
        "--clients 2 --seconds 1 --find-limit --min-on-time 0 --max-age-ticks 255 --server",
        &server.url(),
    );
    assert_eq!((code, &report["clients"]), (Some(0), &3.into()), "{errors}");
    assert!(errors.contains("5 bots: bot "), "{errors}");
}

#[test]
fn wrong_usage_exits_2_and_bad_input_1() {
    for args in ["--loss 20 --clients", "--seconds nan --clients", "--server a --world"] {
        assert_eq!(swarm(args, "1").0, Some(2), "{args}");
    }
    assert_eq!(swarm("--world", "absent.toml").0, Some(1));
    assert_eq!(swarm("--server", "ftp://127.0.0.1").0, Some(1));
}
