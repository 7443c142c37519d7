use serde_json::json;
use throng_protocol::Vec2;

use crate::scene::Scene;

fn sees_after_half_a_second<const N: usize>(rows: [&str; N]) -> bool {
    let mut scene = Scene::from_rows(rows);
    scene.run_seconds(0.5);
    scene.inside("G").target.is_some()
}

#[test]
fn fov_is_the_full_angle() {
    for (degrees, seen) in [(50.0_f32, true), (-50.0, true), (60.0, false), (-60.0, false)] {
        let mut scene = Scene::in_field("post", "");
        scene.put("P", (Vec2::splat(10.5) + Vec2::from_angle(degrees.to_radians()) * 8.0).into());
        scene.step();
        assert_eq!(scene.state_of("G") == "alert/chase", seen, "{degrees}°");
    }
}

#[test]
fn sight_ends_at_its_range() {
    assert!(sees_after_half_a_second(["G...........P"]));
    assert!(!sees_after_half_a_second(["G............P"]));
}

#[test]
fn walls_and_trees_hide_the_target_and_nothing_else_does() {
    assert!(!sees_after_half_a_second(["G..#..P"]));
    assert!(!sees_after_half_a_second(["G..T..P"]));
    assert!(sees_after_half_a_second(["G,WSo.P"]));
}

#[test]
fn a_low_obstacle_hides_a_crouching_target() {
    let mut scene = Scene::from_rows(["G....o."]);
    scene.send(json!({ "cmd": "put_target", "name": "P", "at": [6.5, 0.5], "crouch": true }));
    scene.run_seconds(0.5);
    assert!(scene.inside("G").target.is_none());
    scene.send(json!({ "cmd": "put_target", "name": "P", "at": [6.5, 0.5], "crouch": false }));
    scene.step();
    assert!(scene.inside("G").target.is_some());
}

#[test]
fn nothing_sees_shoots_or_walks_between_walls_that_touch_at_a_corner() {
    let mut scene = Scene::from_rows(["G.#.", "..#.", "##..", "...P"]);
    scene.send(json!({ "cmd": "shoot", "from": "P", "toward": [0.5, 0.5] }));
    scene.run_seconds(1.0);
    scene.order("G", [3.5, 3.5]);
    scene.send(json!({ "cmd": "push", "who": "G", "by": [3, 3] }));
    scene.run_seconds(3.0);
    assert!(scene.inside("G").target.is_none());
    assert_eq!((scene.all("hit").len(), scene.all("path_failed").len()), (0, 1));
    assert!(scene.at("G").cmplt(Vec2::splat(2.0)).all());
}

#[test]
fn one_hidden_tick_does_not_drop_a_chase() {
    let mut scene = Scene::in_field("post", "");
    scene.put("P", [21.5, 10.5]);
    scene.step();
    scene.put("P", [59.5, 0.5]);
    scene.run_seconds(0.5);
    assert_eq!(scene.state_of("G"), "alert/chase");
    assert_eq!(scene.inside("G").target.unwrap().last_known.truncate(), Vec2::new(21.5, 10.5));
    scene.step();
    assert_eq!(scene.state_of("G"), "search");
}

#[test]
fn a_noise_draws_those_who_hear_it_to_the_spot() {
    let mut scene = Scene::in_field("post", "");
    scene.spawn("post", "far", [40.5, 10.5]);
    scene.send(json!({ "cmd": "noise", "at": [2.5, 10.5], "radius": 10 }));
    scene.step();
    assert_eq!([scene.state_of("G"), scene.state_of("far")], ["search", "calm/idle"]);
    scene.run_until(3.0, |scene| scene.at("G").distance(Vec2::new(2.5, 10.5)) < 0.5);
}

#[test]
fn only_damage_with_an_attacker_raises_suspicion() {
    let mut scene = Scene::in_field("post", "");
    scene.put("P", [2.5, 10.5]);
    scene.send(json!([
        { "cmd": "damage", "who": "G", "amount": 5 },
        { "cmd": "damage", "who": "G", "amount": 5, "from": "P", "kind": "fire" },
    ]));
    scene.run_seconds(0.5);
    assert_eq!(scene.state_of("G"), "calm/idle");
    scene.send(json!({ "cmd": "damage", "who": "G", "amount": 5, "from": "P" }));
    scene.run_until_state(1.0, "alert/chase");
}

#[test]
fn threat_picks_the_target_and_a_margin_keeps_it() {
    let mut scene = Scene::in_field("post", "");
    scene.send(json!({ "cmd": "stun", "who": "G", "for": 60 }));
    scene.put("A", [16.5, 10.5]);
    scene.put("B", [17.5, 11.5]);
    let target_is = |scene: &mut Scene, name: &str| {
        scene.run_seconds(0.5);
        assert_eq!(
            scene.inside("G").target.map(|target| target.who),
            scene.sim.id_of(&name.into())
        );
    };
    target_is(&mut scene, "A");
    scene.put("B", [15.5, 11.5]);
    target_is(&mut scene, "A");
    scene.put("B", [13.5, 11.5]);
    target_is(&mut scene, "B");
    scene.send(json!({ "cmd": "damage", "who": "G", "amount": 20, "from": "A" }));
    target_is(&mut scene, "A");
}
