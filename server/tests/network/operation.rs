//! What an operator relies on: probes, metrics, pausing, and what gives way under overload.

use std::sync::mpsc;

use serde_json::{Value, json};
use throng_client::{Command, Role, Vec2, Vec3};
use throng_server::{Options, Server};
use throng_sim::{Action, Actor, Params, Registry, Status};

use crate::rig::{Rig, eventually, hall_with, metric, until};

const FLAPPER: &str = r#"
    spawn = [{ archetype = "flapper", name = "flip", at = [9, 4] }, { archetype = "guard", count = 3 }]
    archetype.flapper = { extends = "guard", machine = "flap" }
    [machine.flap]
    initial = "up"
    state.up.go = [{ if = "health > 0%", to = "down" }]
    state.down.go = [{ if = "health > 1%", to = "up" }]
"#;

fn metric_of(rig: &Rig, series: &str) -> f64 {
    metric(rig.server.http_address(), series)
}

async fn steps(rig: &Rig, count: u32) {
    for _ in 0..count {
        rig.server.step().await.unwrap();
    }
}

#[tokio::test]
async fn a_stalled_tick_fails_the_health_check_and_a_paused_one_does_not() {
    let rig = Rig::with("", |options| options.limits.stall_ms = 50);
    let (release, held) = mpsc::channel::<()>();
    let watch = async {
        until(|| rig.http("GET /healthz", &[], "") == (503, "the tick has stalled\n".into())).await;
        until(|| metric_of(&rig, "throng_tick_stalled") == 1.0).await;
        drop(release);
    };
    let (stall, ()) = tokio::join!(rig.server.query(move |_| held.recv().is_ok()), watch);
    stall.unwrap();
    until(|| rig.http("GET /healthz", &[], "").0 == 200 && rig.server.is_healthy()).await;
    assert_eq!(rig.server.status().tick.0, 0);
}

#[test]
fn a_draining_server_is_healthy_and_not_ready() {
    let rig = Rig::with("", |options| options.limits.stall_ms = 600_000);
    rig.server.drain();
    assert_eq!(rig.http("GET /readyz", &[], ""), (503, "draining\n".into()));
    assert_eq!(rig.http("GET /healthz", &[], "").0, 200);
}

#[tokio::test]
async fn rules_that_lead_to_each_other_show_as_flapping_with_their_reasons() {
    let rig = Rig::new(FLAPPER);
    steps(&rig, 7).await;
    assert_eq!(metric_of(&rig, "throng_flapping_enemies"), 0.0);
    steps(&rig, 3).await;
    assert_eq!(metric_of(&rig, "throng_flapping_enemies"), 1.0);
    assert_eq!(rig.http("GET /api/vitals", &[], "").1["flapping"]["some"], json!([1]));
    assert_eq!(metric_of(&rig, r#"throng_enemies{archetype="flapper",state="up"}"#), 1.0);
    assert_eq!(metric_of(&rig, r#"throng_phase_duration_seconds_count{phase="sense"}"#), 10.0);

    let (_, enemy) = rig.http("GET /api/enemies/flip", &[], "");
    let newest = json!({ "tick": 9, "from": "down", "to": "up", "why": "health > 1%" });
    assert_eq!((&enemy["transitions"][0], &enemy["transitions"][7]["tick"]), (&newest, &json!(2)));
    assert_eq!(
        enemy["machine"]["edges"][0],
        json!({"from": "up", "to": "down", "why": "health > 0%"})
    );

    rig.apply(json!({ "cmd": "despawn", "who": "flip" })).await;
    steps(&rig, 30).await;
    assert_eq!(metric_of(&rig, "throng_flapping_enemies"), 0.0);
}

#[tokio::test]
async fn clients_commands_and_refusals_are_counted() {
    let rig = Rig::new("");
    let host = rig.connect(Role::Host).await;
    let wrong = json!({ "cmd": "despawn", "who": "nobody" });
    assert!(host.commands([Command::try_from(wrong.clone()).unwrap()]).await.is_err());
    assert_eq!(rig.http("POST /api/commands", &[], &wrong.to_string()).0, 400);
    assert_eq!(rig.http("GET /api/info", &["Origin: null"], "").0, 403);
    rig.apply(json!({ "cmd": "put_fire", "name": "pyre", "area": [1, 1, 3, 3] })).await;
    let series = [
        r#"throng_clients{role="host"}"#,
        r#"throng_refusals_total{reason="command"}"#,
        r#"throng_refusals_total{reason="access"}"#,
        "throng_commands_total",
        "throng_fires",
    ];
    assert_eq!(series.map(|series| metric_of(&rig, series)), [1.0, 2.0, 1.0, 1.0, 1.0]);
    drop(host);
    until(|| metric_of(&rig, series[0]) == 0.0 && metric_of(&rig, "throng_sent_bytes_total") > 0.0)
        .await;
}

#[tokio::test]
async fn an_operator_pauses_and_steps_and_clients_are_told() {
    let rig = Rig::with("", |options| options.paused = false);
    let player = rig.connect(Role::Player).await;
    let speed = || player.tempo().speed;
    let tick = rig.http("POST /api/pause", &[], "").1["tick"].as_u64().unwrap();
    assert_eq!(rig.http("POST /api/step", &[], ""), (200, json!({ "tick": tick + 1 })));
    until(|| speed() == 0.0).await;
    assert_eq!(rig.server.status().tick.0, tick + 1);
    rig.http("POST /api/resume", &[], "");
    until(|| speed() > 0.0 && rig.server.status().tick.0 > tick + 1).await;
}

#[tokio::test]
async fn an_observer_can_come_and_look_round_while_the_world_is_paused() {
    let rig = Rig::new(
        r#"spawn = [{ archetype = "guard", at = [9, 4] }, { archetype = "guard", at = [90, 4] }]"#,
    );
    steps(&rig, 2).await;
    let observer = rig.connect(Role::Observer).await;
    for (x, id) in [(10.0, 1), (90.0, 2)] {
        eventually(observer.watch(Vec2::new(x, 4.0), 5.0)).await.unwrap();
        until(|| observer.view().latest().map(|seen| seen.id.get()).eq([id])).await;
    }
    assert_eq!(rig.server.status().tick.0, 2);
}

#[tokio::test]
async fn the_work_is_shown_in_the_tile_where_it_is_done() {
    let rig = Rig::new(
        r#"spawn = [{ archetype = "guard", area = [34, 3, 36, 5], count = 12, facing_deg = 0 }]
           target = [{ name = "hero", at = [44, 4] }]"#,
    );
    let work = || rig.http("GET /viewer/work", &[], "").1;
    assert_eq!(work()["ticks"], 0);
    rig.apply(json!({ "cmd": "put_fire", "name": "pyre", "area": [40, 2, 41, 7] })).await;
    steps(&rig, 6).await;
    let work = work();
    for layer in ["rays", "nodes", "neighbours"] {
        let busy = work[layer].as_array().unwrap().iter().map(|tile| tile.as_f64() > Some(0.0));
        assert!(busy.eq((0..7).map(|tile| tile == 2)), "{layer}: {work}");
    }

    let density = |query: &str| rig.http(&format!("GET /viewer/density?{query}"), &[], "");
    // Bin 1 holds 12, in state 0.
    assert_eq!(density("x=0&y=0&side=25&columns=4&rows=1").1["bins"], "AQAAAAwAAA==");
    for wrong in ["", "x=0&y=0&side=0&columns=1&rows=1", "x=0&y=0&side=1&columns=99999&rows=1"] {
        assert!(matches!(density(wrong), (400, Value::Object(_))), "{wrong}");
    }
}

/// Walks into the map's edge for ever.
struct Ram;

impl Action for Ram {
    fn read(_: &mut Params) -> Ram {
        Ram
    }

    fn tick(&self, me: &mut Actor) -> Status {
        me.move_at(Vec3::NEG_X);
        Status::Running
    }
}

#[tokio::test]
async fn one_that_makes_no_headway_for_three_seconds_is_named_as_stuck() {
    let more = r#"
        spawn = [{ archetype = "guard", at = [50, 4] }, { archetype = "ram", at = [0.5, 4] }]
        archetype.ram = { extends = "guard", machine = "ram" }
        machine.ram = { initial = "on", state.on.do = "ram" }"#;
    let world = hall_with(more, &Registry::default().with_action::<Ram>("ram"));
    let mut options = Options::on_free_ports();
    options.paused = true;
    let rig = Rig { server: Server::start(&world, options).unwrap() };
    steps(&rig, 80).await;
    assert_eq!(metric_of(&rig, "throng_stuck_enemies"), 0.0);
    steps(&rig, 40).await;
    assert_eq!(metric_of(&rig, "throng_stuck_enemies"), 1.0);
    assert_eq!(rig.http("GET /api/vitals", &[], "").1["stuck"]["some"], json!([2]));
}
