//! `--record`, `throng replay` and `throng why`.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use throng_client::{Client, Input, Options, Role, Vec2};

use super::records::{GROUP, find, rewrite, under_other_rules};
use super::{GUARDS, Scratch};
use crate::program::{FREE_PORTS, Serving, THRONG, throng};
use crate::rig::{eventually, hall, http, until};

pub const WORLD: &str = r#"
map.file = "yard.map"
spawn = [
  { archetype = "guard", name = "gate", at = [1.5, 1.5] },
  { archetype = "goblin", count = 5, area = [14, 0, 20, 4] },
]
fire = [{ size = 1, count = 1, speed = 1, area = [14, 0, 20, 4] }]
"#;
pub const MAP: &str = "type octile\nheight 4\nwidth 20\nmap\n\
    ............@.......\n......@.....@.......\n............@.......\n............@.......\n";
pub const SCRIPT: &str = r#"
{"tick": 0, "cmd": "put_target", "name": "hero", "at": [10.7, 1.5]}
{"tick": 40, "cmd": "put_target", "name": "hero", "at": [5.5, 2.5]}
{"tick": 70, "cmd": "damage", "who": "gate", "amount": 11}
{"tick": 100, "cmd": "stun", "who": "gate", "for": 1}
"#;

/// Records five seconds in `yard.throng`, and gives the run's summary.
pub fn record(scratch: &Scratch) -> Value {
    scratch.write("yard.map", MAP);
    scratch.write("world.toml", WORLD);
    scratch.write("script.jsonl", SCRIPT);
    let arguments = "run world.toml --ticks 150 --script script.jsonl --json --threads 1 \
                     --events events.jsonl --record yard.throng --snapshot-s 2";
    let mut run = Command::new(THRONG);
    let (code, summary, errors) =
        crate::program::finish(run.current_dir(scratch.path("")).args(arguments.split(' ')));
    assert_eq!(code, Some(0), "{errors}");
    summary.parse().unwrap()
}

fn why(recording: &str, who: &str, tick: &str) -> String {
    let (_, answer, errors) = throng(&["why", recording, "--who", who, "--tick", tick]);
    answer + &errors
}

#[test]
fn a_recording_needs_no_other_file_and_replays_to_the_same_hash_and_events() {
    let scratch = Scratch::new();
    let summary = record(&scratch);
    let alone = Scratch::new();
    let recording = alone.write("yard.throng", &scratch.files()["yard.throng"]);
    let replayed: Value =
        throng(&["replay", &recording, "--threads", "3", "--json"]).1.parse().unwrap();
    assert_eq!(
        replayed,
        json!({ "ticks": 150, "hash": summary["hash"], "first_tick": 0, "hashes_checked": 9 })
    );

    assert_eq!(throng(&["replay", &recording, "--events", &alone.path("events")]).0, Some(0));
    assert!(alone.files()["events"] == scratch.files()["events.jsonl"]);
}

#[test]
fn a_replay_that_differs_names_the_second_and_the_entity() {
    let scratch = Scratch::new();
    record(&scratch);
    let altered = rewrite(&scratch.files()["yard.throng"], |kind, _, body| {
        if let Some(place) = find(body, b"\"amount\":11").filter(|_| kind == GROUP) {
            body[place + 10] = b'2';
        }
    });
    let (code, verdict, _) = throng(&["replay", &scratch.write("altered", altered)]);
    let expected = "the replay first differs in second 2, between ticks 60 and 90\n\
                    at the keyframe of tick 120, the first to differ is `gate`: `body.health` was stored as ";
    assert!(code == Some(1) && verdict.starts_with(expected), "{verdict}");
    assert!(
        why(&scratch.path("altered"), "gate", "95")
            .contains("the replay differs from what was stored")
    );
}

#[test]
fn why_tells_what_was_known_and_how_each_rule_went() {
    let scratch = Scratch::new();
    record(&scratch);
    let recording = scratch.path("yard.throng");
    for (who, tick, expected) in [
        ("gate", "10", "did not see `hero`: 9.2 m, in cone, ray stopped by the wall at (6, 1)"),
        ("gate", "10", "to `alert`: `sees and reachable` was false: sees was false"),
        ("gate", "10", "it did not change state"),
        ("1", "40", "saw `hero`, its target: 4.1 m, in cone, ray clear"),
        ("1", "40", "to `alert`: `sees and reachable` fired: sees was true"),
        ("gate", "71", "`health <= 20%` was false: health was 89.17% (against 20%)"),
        ("1", "40", "went from `calm/idle` to `alert/chase`, because of `sees and reachable`"),
        ("gate", "41", "tick 40: went from `calm/idle` to `alert/chase`"),
        ("gate", "70", "got the signal `hurt`"),
        ("gate", "110", "No rule was tried: it was stunned."),
        ("hero", "10", "error: there is no enemy `hero` in tick 10"),
        ("gate", "150", "yard.throng ends before tick 150"),
    ] {
        let answer = why(&recording, who, tick);
        assert!(answer.contains(expected), "{expected:?} is not in:\n{answer}");
    }
}

#[test]
fn the_rule_that_why_names_is_the_one_that_fired() {
    let scratch = Scratch::new();
    record(&scratch);
    let events = fs::read_to_string(scratch.path("events.jsonl")).unwrap();
    let events = events.lines().map(|line| line.parse::<Value>().unwrap());
    let by_rule = |event: &Value| {
        event["why"].as_str().is_some_and(|why| !["spawn", "done", "failed"].contains(&why))
    };
    let transitions: Vec<_> = events.filter(by_rule).take(8).collect();
    assert!(transitions.len() > 1);
    for event in transitions {
        let (who, tick) = (event["who"].to_string(), event["tick"].to_string());
        let asked = ["why", &scratch.path("yard.throng"), "--who", &who, "--tick", &tick, "--json"];
        let answer: Value = throng(&asked).1.parse().unwrap();
        let fired =
            answer["rules"].as_array().unwrap().iter().find(|rule| rule["verdict"] == "fires");
        assert_eq!(fired.map(|rule| &rule["rule"]), Some(&event["why"]), "{answer}");
        assert!(answer["events"].as_array().unwrap().contains(&event));
    }
}

#[test]
fn a_release_with_other_rules_still_reads_what_happened() {
    let scratch = Scratch::new();
    record(&scratch);
    let old = scratch.write("old", under_other_rules(&scratch.files()["yard.throng"]));
    let (code, _, errors) = throng(&["replay", &old]);
    assert!(
        code == Some(1) && errors.contains("other rules, so its hashes cannot be checked"),
        "{errors}"
    );
    throng(&["replay", &old, "--events", &scratch.path("read")]);
    assert!(scratch.files()["read"] == scratch.files()["events.jsonl"]);
    let answer = why(&old, "gate", "40");
    assert!(
        answer.contains("other rules")
            && answer.contains("to `alert/chase`, because of `sees and reachable`"),
        "{answer}"
    );
}

#[test]
fn a_recording_replaces_only_a_recording_and_nothing_else_is_taken_for_one() {
    let scratch = Scratch::new();
    assert_eq!(record(&scratch)["hash"], record(&scratch)["hash"]);
    let world = scratch.path("world.toml");
    let (code, _, errors) = throng(&["run", &world, "--ticks", "1", "--record", &world]);
    assert!(code == Some(1) && errors.contains("it holds something else"), "{errors}");
    assert_eq!(scratch.files()["world.toml"], WORLD.as_bytes());
    assert!(throng(&["replay", &world]).2.contains("world.toml is not a Throng recording"));
}

#[tokio::test]
async fn a_served_recording_replays_its_players_to_the_same_hash() {
    let scratch = Scratch::new();
    let rig = scratch
        .try_serve(GUARDS, |options| options.storage.record = Some(scratch.path("played").into()))
        .unwrap();
    let player = rig.connect(Role::Player).await;
    for tick in 0..70 {
        let mut input = Input::default();
        (input.walk, input.strike) = (Vec2::from_angle(tick as f32 / 90.0), tick % 9 == 0);
        player.send_input(input);
        rig.step(&player).await;
    }
    let hash = format!("{:016x}", rig.settle().await.1);
    rig.server.stop().await.unwrap();
    for stored in [scratch.path("played"), scratch.path("")] {
        let replayed: Value =
            throng(&["replay", &stored, "--json", "--threads", "2"]).1.parse().unwrap();
        assert_eq!(json!([replayed["ticks"], replayed["hash"]]), json!([70, hash]));
    }
}

#[tokio::test]
async fn a_replay_is_served_from_a_tick_to_its_end_and_takes_no_commands() {
    let scratch = Scratch::new();
    let (world, recording) = (scratch.write("world.toml", hall(GUARDS)), scratch.path("run"));
    throng(&[
        "run",
        &world,
        "--ticks",
        "100",
        "--record",
        &recording,
        "--states",
        &scratch.path("states"),
        "--states-every",
        "99",
    ]);
    let mut command = Command::new(THRONG);
    let serving = Serving::spawn(
        command.args(["replay", &recording, "--serve", "--from", "80"]).args(FREE_PORTS),
    );
    let post = |route: &str| http(serving.address(), &format!("POST /api/{route}"), &[], "");
    let gate = || serving.get("/api/enemies/1").parse::<Value>().unwrap()["at"].clone();
    until(|| serving.info()["tick"] == 80).await;
    let first = gate();
    for tick in [95, 3, 80] {
        assert_eq!(post(&format!("seek?tick={tick}")).0, 200);
        assert_eq!(serving.info()["tick"], tick);
    }
    assert!(first.is_array() && gate() == first);
    assert_eq!(["speed?speed=9", "speed?speed=8", "resume"].map(|to| post(to).0), [400, 200, 200]);
    until(|| serving.info()["tick"] == 100).await;

    let states = fs::read_to_string(scratch.path("states")).unwrap();
    let last: Value = states.lines().last().unwrap().parse().unwrap();
    let shown: Value = serving.get(&format!("/api/enemies/{}", last["who"])).parse().unwrap();
    assert_eq!(json!([shown["tick"], shown["at"]]), json!([99, last["at"]]));
    let (status, response) = http(serving.address(), "POST /api/commands", &[], "[]");
    assert!(status == 400 && response.contains("a replay takes no commands"), "{response}");
    let observer = eventually(Client::connect(&serving.url, Options::new(Role::Observer))).await;
    assert!(observer.is_ok() && serving.info()["tick"] == 100);
}
