use serde_json::json;
use throng_protocol::{EventKind, Vec2};

use crate::scene::{Scene, field};

fn arrivals(scene: &Scene) -> usize {
    scene.count(|kind| *kind == EventKind::Arrived)
}

/// The share of enemies with a neighbour within one radius.
fn overlap(scene: &Scene) -> f32 {
    let places: Vec<Vec2> = scene.sim.states().iter().map(|enemy| enemy.at.xy).collect();
    assert!(places.iter().all(|place| place.is_finite()));
    let crowded =
        places.iter().filter(|a| places.iter().filter(|b| a.distance(**b) < 0.4).count() > 1);
    crowded.count() as f32 / places.len() as f32
}

fn with_a_door() -> Scene {
    let mut scene = Scene::new(&field(60, 31));
    scene.set_cells([30.0, 0.0, 31.0, 31.0], "wall");
    scene.set_cells([30.0, 15.0, 31.0, 16.0], "floor");
    scene
}

#[test]
fn a_crowd_gets_through_a_one_cell_door_and_nobody_enters_a_wall() {
    let mut scene = with_a_door();
    scene.send(
        json!({ "cmd": "spawn", "archetype": "blind", "count": 200, "area": [10, 3, 28, 28] }),
    );
    (1..=200).for_each(|id| scene.order(id, [50.5, 15.5]));
    scene.run_until(60.0, |scene| {
        scene.assert_nobody_is_in_a_wall();
        arrivals(scene) == 200
    });
    let furthest = scene
        .sim
        .states()
        .iter()
        .map(|enemy| enemy.at.xy.distance(Vec2::new(50.5, 15.5)))
        .fold(0.0, f32::max);
    assert!(furthest < 11.0, "{furthest}");
}

#[test]
fn two_crowds_pass_each_other_in_one_door() {
    let mut scene = with_a_door();
    scene.send(json!([
        { "cmd": "spawn", "archetype": "blind", "count": 50, "area": [10, 3, 28, 28] },
        { "cmd": "spawn", "archetype": "blind", "count": 50, "area": [33, 3, 50, 28] },
    ]));
    (1..=100).for_each(|id| scene.order(id, [if id <= 50 { 55.5 } else { 5.5 }, 15.5]));
    scene.run_until(60.0, |scene| arrivals(scene) == 100);
    assert!(
        scene.sim.states().iter().all(|enemy| (enemy.who.get() <= 50) == (enemy.at.xy.x > 30.0))
    );
}

#[test]
fn many_on_exactly_one_point_spread_out() {
    let mut scene = Scene::new(&field(60, 60));
    scene.send(json!({ "cmd": "spawn", "archetype": "blind", "count": 500, "at": [30, 30] }));
    scene.watch(10.0, |scene| assert!(scene.sim.states().iter().all(|enemy| enemy.speed == 0.0)));
    assert_eq!(overlap(&scene), 0.0);
}

#[test]
fn a_mob_round_one_target_neither_crushes_its_middle_nor_claims_to_run() {
    let mut scene = Scene::new(
        &(field(40, 40)
            + "archetype.keen = { extends = 'post', sight = { range = 40, fov_deg = 360 } }"),
    );
    scene.send(json!({ "cmd": "spawn", "archetype": "keen", "count": 300 }));
    scene.put("P", [20.0, 20.0]);
    scene.run_seconds(12.0);
    assert!(overlap(&scene) < 0.05, "{}", overlap(&scene));
    let states = scene.sim.states();
    assert!(
        states.iter().all(|enemy| (0.79..10.0).contains(&enemy.at.xy.distance(Vec2::splat(20.0))))
    );
    let mean_speed = states.iter().map(|enemy| enemy.speed).sum::<f32>() / 300.0;
    assert!(mean_speed < 0.2, "{mean_speed}");
}

#[test]
fn a_cap_on_attackers_makes_the_rest_wait_round_the_target_and_take_turns() {
    let mut scene =
        Scene::new(&(field(30, 30) + "archetype.fair = { extends = 'post', max_attackers = 2 }"));
    scene.send(json!({ "cmd": "spawn", "archetype": "fair", "count": 8, "area": [6, 12, 9, 18], "facing_deg": 0 }));
    scene.put("P", [15.0, 15.0]);
    scene.run_seconds(20.0);
    let ticks: Vec<u64> =
        scene.all("windup").iter().map(|event| event["tick"].as_u64().unwrap()).collect();
    assert!(
        ticks.len() > 24 && ticks.windows(3).all(|three| three[2] - three[0] >= 36),
        "{ticks:?}"
    );
    let strikers: std::collections::BTreeSet<_> =
        scene.all("hit").iter().map(|hit| hit["who"].as_u64()).collect();
    assert!(strikers.len() > 2);
    assert!(
        scene.sim.states().iter().any(|enemy| enemy.at.xy.x > 15.5),
        "some have gone round to the far side"
    );
}
