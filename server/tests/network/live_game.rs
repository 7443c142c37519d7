//! What a live game needs of a real server: hidden enemies, the past, and patches under players' feet.

use serde_json::json;
use throng_client::{Notice, Role};
use throng_sim::World;

use crate::rig::{Rig, eventually, hall, latest};

const SENTRY: &str = "archetype.still = { extends = 'sentry', sight.range = 0 }";

#[tokio::test]
async fn with_hearing_a_player_is_told_only_of_what_it_could_see_or_hear() {
    let rig = Rig::new(&format!("net.hearing = 4\n{SENTRY}"));
    let wall = |terrain| json!({ "cmd": "set_cells", "area": [7, 0, 8, 9], "terrain": terrain });
    let spawn = |x| json!({ "cmd": "spawn", "archetype": "still", "at": [x, 4.5] });
    rig.apply(wall("wall")).await;
    let (heard, hidden) =
        (rig.apply(spawn(8.5)).await.ids[0][0], rig.apply(spawn(20.5)).await.ids[0][0]);
    let player = rig.connect(Role::Player).await;
    rig.step_until(&player, || latest(&player, heard)).await;
    for _ in 0..30 {
        rig.step(&player).await;
        assert!(latest(&player, hidden).is_none());
    }
    rig.apply(wall("floor")).await;
    rig.step_until(&player, || latest(&player, hidden)).await;
}

#[tokio::test]
async fn a_ray_can_meet_a_creature_where_a_player_saw_it() {
    let rig = Rig::new(SENTRY);
    let spawn = json!({ "cmd": "spawn", "archetype": "still", "name": "S", "at": [12.5, 4.5] });
    let id = rig.apply(spawn).await.ids[0][0];
    let player = rig.connect(Role::Player).await;
    for tick in 0..10 {
        if tick == 8 {
            rig.apply(json!({ "cmd": "teleport", "who": "S", "at": [12.5, 1.5] })).await;
        }
        rig.step(&player).await;
    }
    let met = |ticks_ago: u32| {
        let ray =
            json!({ "query": "ray", "from": [8, 4.5], "to": [16, 4.5], "ticks_ago": ticks_ago });
        rig.http("POST /api/query", &[], &ray.to_string()).1["hit"]["who"].clone()
    };
    assert_eq!([met(0), met(4)], [json!(null), json!(id)]);
}

#[tokio::test]
async fn a_player_keeps_its_body_through_a_patch_that_changes_its_rules() {
    let rig = Rig::new("");
    let player = rig.connect(Role::Player).await;
    rig.step(&player).await;
    let patched = World::from_toml(&hall("player.buttons = ['wave']")).unwrap();
    rig.server.apply(vec![patched.patch_command()]).await.unwrap();
    rig.server.step().await.unwrap();
    let same_player = loop {
        if let Notice::Reconnected { same_player } = eventually(player.next_notice()).await.unwrap()
        {
            break same_player;
        }
    };
    assert!(same_player && player.button("wave").is_some());
}
