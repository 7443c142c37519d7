//! Joining, moving, striking and leaving.

use serde_json::json;
use throng_client::{Error, EventKind, Input, Notice, Options, Role, Vec2};

use crate::rig::{Rig, end_of, eventually, latest, notices};

const DUMMY: &str = r#"
archetype.dummy = { extends = "guard", sight = { range = 0 }, speed = { walk = 0, run = 0, search = 0 } }
spawn = [{ archetype = "dummy", at = [6.8, 4.5] }, { archetype = "dummy", at = [3.9, 4.5] }]
"#;

#[tokio::test]
async fn a_late_joiner_sees_all_that_is_near_and_hears_nothing_old() {
    let rig = Rig::new(
        r#"spawn = [{ archetype = "guard", area = [20, 1, 24, 8], count = 20 }, { archetype = "guard", at = [90, 4] }]"#,
    );
    for _ in 0..5 {
        rig.server.step().await.unwrap();
    }
    let player = rig.connect(Role::Player).await;
    rig.step_until(&player, || (player.view().entities().count() == 21).then_some(())).await;

    assert!(
        notices(&player).all(|notice| !matches!(notice, Notice::Event(event) if event.tick.0 < 5))
    );
    for truth in rig.server.query(|sim| sim.states()).await.unwrap().iter().take(20) {
        let truth = serde_json::to_value(truth).unwrap();
        let copy = latest(&player, serde_json::from_value(truth["who"].clone()).unwrap()).unwrap();
        assert!((f64::from(copy.at.x) - truth["at"][0].as_f64().unwrap()).abs() < 0.02);
    }
}

#[tokio::test]
async fn a_flood_of_long_inputs_moves_a_player_no_faster() {
    let rig = Rig::new("player.speed = 6");
    let player = rig.connect(Role::Player).await;
    let start = rig.step_until(&player, || latest(&player, player.player()?)).await;
    for _ in 0..30 {
        (0..5).for_each(|_| player.send_input(Input::walking(Vec2::X * 100.0)));
        rig.step(&player).await;
    }
    let walked = latest(&player, start.id).unwrap().at.x - start.at.x;
    assert!(walked > 0.0 && walked <= 6.03, "{walked}");
}

#[tokio::test]
async fn strikes_land_in_front_and_no_more_often_than_the_cooldown() {
    let rig = Rig::new(&format!("player.melee = {{ damage = 1, cooldown = \"1s\" }}\n{DUMMY}"));
    let player = rig.connect(Role::Player).await;
    let (mut strike, mut hits) = (Input::default(), Vec::new());
    strike.strike = true;
    let three_hits = || {
        player.send_input(strike);
        for notice in notices(&player) {
            if let Notice::Event(event) = notice
                && let EventKind::Hit { target, .. } = event.kind
                && Some(event.who) == player.player()
            {
                hits.push((event.tick.0, target.get()));
            }
        }
        (hits.len() >= 3).then_some(())
    };
    rig.step_until(&player, three_hits).await;
    assert!(hits.windows(2).all(|pair| pair[1].0 - pair[0].0 >= 30), "{hits:?}");
    assert_eq!(hits[0].1, 1);
}

#[tokio::test]
async fn a_player_that_says_goodbye_leaves_at_once() {
    let rig = Rig::with("", |options| options.limits.grace_ms = u32::MAX);
    let (stayer, leaver) = (rig.connect(Role::Player).await, rig.connect(Role::Player).await);
    let id = leaver.player().unwrap();
    rig.step_until(&stayer, || latest(&stayer, id)).await;
    leaver.close().await;
    rig.step_until(&stayer, || notices(&stayer).find(|notice| *notice == Notice::Left(id))).await;
    assert_eq!(rig.server.status().clients, 1);
}

#[tokio::test]
async fn a_player_that_the_host_removes_is_told_so() {
    let rig = Rig::new("");
    let player = rig.try_connect(Options::new(Role::Player).name("ada")).await.unwrap();
    let twin = rig.try_connect(Options::new(Role::Player).name("ada")).await;
    assert!(matches!(twin, Err(Error::Refused(cause)) if cause.contains("ada")));

    rig.apply(json!({ "cmd": "despawn", "who": "ada" })).await;
    rig.server.step().await.unwrap();
    assert_eq!(
        end_of(&player).await,
        "the server closed the connection: the host removed the player"
    );
}

#[tokio::test]
async fn a_client_comes_back_to_a_restarted_server_with_a_new_certificate() {
    let first = Rig::new("");
    let player = first.connect(Role::Player).await;
    let id = player.player().unwrap();
    assert_eq!(first.step_until(&player, || notices(&player).next()).await, Notice::Entered(id));
    let joined = eventually(player.next_notice()).await;
    assert!(
        matches!(joined, Ok(Notice::Event(event)) if event.kind == throng_client::EventKind::Join)
    );
    let (http, hash) = (first.server.http_address(), first.server.cert_sha256());
    first.server.stop().await.unwrap();
    crate::rig::until(|| std::net::TcpListener::bind(http).is_ok()).await;

    let second = Rig::with("", |options| options.http = http);
    assert_ne!(second.server.cert_sha256(), hash);
    assert!(matches!(eventually(player.next_notice()).await, Ok(Notice::Disconnected(_))));
    assert_eq!(eventually(player.next_notice()).await, Ok(Notice::Left(id)));
    assert_eq!(
        eventually(player.next_notice()).await,
        Ok(Notice::Reconnected { same_player: false })
    );
    second.step_until(&player, || player.view().player().map(|_| ())).await;
}
