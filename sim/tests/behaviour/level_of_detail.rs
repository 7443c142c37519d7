use serde_json::{Value, json};
use throng_protocol::{EntityKind, Watch};

use crate::scene::{Scene, field};

/// `G` has been alone at (10.5, 10.5) for a few seconds.
fn alone(lod: bool, archetype: &str, extra: &str) -> Scene {
    let mut scene = Scene::new(&format!("{}sim.lod = {lod}\n{extra}", field(200, 21)));
    scene.spawn(archetype, "G", [10.5, 10.5]);
    scene.put("P", [190.5, 10.5]);
    scene.run_seconds(3.1);
    scene
}

#[test]
fn it_spots_an_approaching_target_no_later_than_without() {
    let far_sighted = "archetype.hawk = { extends = 'post', sight.range = 60 }\narchetype.owl = { extends = 'post', sight.gradual = true }";
    for (archetype, stride) in [("post", 0.15), ("post", 7.0), ("hawk", 0.4), ("owl", 0.3)] {
        let spotted = |lod| {
            let (mut scene, mut x) = (alone(lod, archetype, far_sighted), 99.0_f32);
            while scene.state_of("G") == "calm/idle" && scene.sim.tick().0 < 1000 {
                x = (x - stride).max(12.5);
                scene.put("P", [x, 10.5]);
                scene.step();
            }
            scene.sim.tick().0
        };
        assert!(spotted(true) <= spotted(false) && spotted(false) < 1000, "{archetype}");
    }
}

#[test]
fn a_far_enemy_moves_seldom_but_about_as_far() {
    let patrol = |lod| {
        let mut scene = alone(lod, "post", "");
        scene.send(json!({ "cmd": "spawn", "archetype": "guard", "name": "W", "at": [20, 5], "route": [[120, 5]] }));
        let (mut moves, mut at) = (0, scene.at("W"));
        scene.watch(40.0, |scene| {
            moves += u32::from(std::mem::replace(&mut at, scene.at("W")) != at)
        });
        (moves, at.x - 20.0)
    };
    let ((few, dozed_m), (many, walked_m)) = (patrol(true), patrol(false));
    assert!(
        few * 30 < many && (dozed_m - walked_m).abs() < 8.0,
        "{few} {many} {dozed_m} {walked_m}"
    );
}

#[test]
fn a_command_a_noise_a_fire_a_blow_or_a_new_target_wakes_it_in_the_same_tick() {
    let causes: [Value; _] = [
        json!({ "cmd": "move_to", "who": "G", "at": [50, 5] }),
        json!({ "cmd": "noise", "at": [2, 2], "radius": 15 }),
        json!({ "cmd": "put_fire", "name": "fire", "area": [9, 9, 12, 12] }),
        json!({ "cmd": "damage", "who": "G", "amount": 90 }),
        json!({ "cmd": "put_target", "name": "new", "at": [18, 10] }),
    ];
    for cause in causes {
        let [dozing, awake] = [true, false].map(|lod| {
            let mut scene = alone(lod, "post", "");
            let before = scene.enemy("G");
            scene.send(cause.clone());
            scene.step();
            let after = scene.enemy("G");
            assert!(after.state != before.state || after.health != before.health, "{cause}");
            (after.state.to_string(), after.health)
        });
        assert_eq!(dozing, awake, "{cause}");
    }
}

#[test]
fn an_ordered_enemy_never_dozes() {
    let mut scene = alone(true, "post", "");
    scene.order("G", [100.5, 10.5]);
    let mut x = scene.at("G").x;
    scene.watch(15.0, |scene| assert!(std::mem::replace(&mut x, scene.at("G").x) < x));
}

#[test]
fn hostile_factions_wake_each_other() {
    let mut scene = alone(true, "post", "faction.rebels.hostile = ['monsters']");
    scene.send(json!({ "cmd": "spawn", "archetype": "post", "at": [20, 10], "faction": "rebels" }));
    scene.run_until_state(0.2, "alert/chase");
}

#[test]
fn a_frame_holds_everyone_in_a_watched_place_whether_they_doze_or_not() {
    let mut scene = alone(true, "post", "spawn = [{ archetype = 'guard', count = 2000 }]");
    let target = scene.sim.id_of(&"P".into()).unwrap();
    scene.watch(3.0, |scene| {
        for (watch, centre) in [
            (Watch::Around(target, 20.0), [190.5, 10.5]),
            (Watch::At([60.0, 10.0].into(), 20.0), [60.0, 10.0]),
        ] {
            let frame = scene.sim.frame(&[watch]);
            let shown: Vec<_> = frame
                .entities
                .iter()
                .filter(|entity| entity.kind == EntityKind::Enemy)
                .map(|entity| entity.id)
                .collect();
            let near = |radius| {
                scene
                    .sim
                    .states()
                    .into_iter()
                    .filter(move |enemy| enemy.at.xy.distance(centre.into()) <= radius)
            };
            assert!(
                near(20.0).all(|enemy| shown.contains(&enemy.who))
                    && shown.len() <= near(23.0).count()
            );
        }
    });
}
