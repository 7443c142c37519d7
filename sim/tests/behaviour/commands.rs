use serde_json::json;
use throng_protocol::command::*;
use throng_protocol::{Area, Ground, Vec2};

use crate::scene::Scene;

#[test]
fn a_position_that_is_not_on_the_map_is_refused_by_name() {
    let mut scene = Scene::in_field("post", "");
    scene.put("P", [1.5, 1.5]);
    let hash = scene.sim.hash();
    for x in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -0.1, 60.0, 1e30] {
        let (at, area) = ([x, 5.0], Area::new(Vec2::new(x, 5.0), Vec2::new(x, 6.0)));
        let mut spawn = Spawn::new("guard");
        spawn.at = Some(at.into());
        let commands: [(Command, _); _] = [
            (spawn.into(), "at"),
            // One that is just off the map is put at its edge.
            (PutTarget::new("P", [x * 100.0, 5.0]).into(), "at"),
            (Noise::new(at, 5.0).into(), "at"),
            (MoveTo::new("G", at).into(), "at"),
            (Shoot::new("P", at).into(), "toward"),
            (PutProp::new("crate", at).into(), "at"),
            (PutWard::new("ward", at, 3.0).into(), "at"),
            (PutFire::new("fire", area).into(), "area"),
            (SetCells::new(area, Ground::Wall).into(), "area"),
        ];
        for (command, field) in commands {
            let refusal = scene.sim.apply(std::slice::from_ref(&command)).unwrap_err();
            assert_eq!((refusal.command, refusal.field), (command.word(), field));
        }
    }
    assert_eq!(scene.sim.hash(), hash);
}

#[test]
fn a_refused_batch_changes_nothing_and_names_its_first_bad_command() {
    let mut scene = Scene::in_field("post", "");
    let hash = scene.sim.hash();
    for (bad, message) in [
        (json!({ "cmd": "damage", "who": "H", "amount": 5 }), "damage: `who`: unknown name `H`"),
        (json!({ "cmd": "heal", "who": 99, "amount": 5 }), "heal: `who`: nothing has the id 99"),
        (
            json!({ "cmd": "heal", "who": "new", "amount": -5 }),
            "heal: `amount`: -5 is out of range",
        ),
        (
            json!({ "cmd": "spawn", "archetype": "gaurd", "count": 1 }),
            "unknown archetype `gaurd`: did you mean `guard`?",
        ),
        (json!({ "cmd": "spawn", "archetype": "guard" }), "a spawn needs a place"),
        (
            json!({ "cmd": "spawn", "archetype": "fish", "count": 1 }),
            "no place for archetype `fish`",
        ),
        (json!({ "cmd": "spawn", "archetype": "guard", "count": 4e9 }), "too many enemies"),
        (
            json!({ "cmd": "put_target", "name": "new", "at": [1, 1] }),
            "`new` is already the name of an enemy",
        ),
        (json!({ "cmd": "put_target", "name": "12", "at": [1, 1] }), "digits alone are an id"),
        (
            json!({ "cmd": "shoot", "from": "new", "toward": [1, 1] }),
            "`new` is an enemy, not a target",
        ),
        (json!({ "cmd": "douse", "name": "nothing" }), "unknown fire `nothing`"),
        (json!({ "cmd": "force_state", "who": "new", "state": "serch" }), "did you mean `search`?"),
        (
            json!({ "cmd": "set_fact", "fact": "sees", "value": true }),
            "not one of the facts that the world declares",
        ),
    ] {
        let batch = json!([
            { "cmd": "spawn", "archetype": "guard", "name": "new", "at": [3, 3] },
            { "cmd": "despawn", "who": "G" },
            bad,
        ]);
        let refusal = scene.try_send(batch).unwrap_err();
        assert!(refusal.index == 2 && refusal.to_string().contains(message), "{refusal}");
        assert_eq!(scene.sim.hash(), hash);
    }
}

#[test]
fn a_batch_may_use_what_it_creates_and_reuse_a_name_but_never_an_id() {
    let mut scene = Scene::in_field("post", "");
    let first = scene.enemy("G").who;
    scene.send(json!([
        { "cmd": "despawn", "who": "G" },
        { "cmd": "spawn", "archetype": "post", "name": "G", "at": [3, 3], "count": 1.0 },
        { "cmd": "damage", "who": "G", "amount": 30 },
    ]));
    assert_eq!((scene.enemy("G").who, scene.enemy("G").health), (first.next(), 70.0));
    assert_eq!((scene.sim.enemy_count(), scene.sim.state_of(&first.into())), (1, None));
}

#[test]
fn bad_json_names_its_field() {
    for (json, message) in [
        (json!({ "cmd": "mov_to" }), "unknown command `mov_to`: did you mean `move_to`?"),
        (json!({ "cmd": "noise", "at": [1, 1] }), "noise: missing field `radius`"),
        (
            json!({ "cmd": "noise", "at": [1], "radius": 1 }),
            "noise: `at`: a position is [x, y] or [x, y, z]",
        ),
        (
            json!({ "cmd": "noise", "at": [1, 1], "radius": "far" }),
            "noise: `radius`: invalid type: string \"far\", expected a number",
        ),
        (json!({ "cmd": "douse", "nmae": "x" }), "douse: unknown field `nmae`, expected `name`"),
    ] {
        assert_eq!(Command::try_from(json).unwrap_err().to_string(), message);
    }
}

#[test]
fn a_fire_hurts_by_the_second_moves_and_ends_on_time() {
    let mut scene =
        Scene::in_field("dummy", "archetype.dummy = { extends = 'blind', health.regen_per_s = 0 }");
    let fire = |area| json!({ "cmd": "put_fire", "name": "fire", "area": area, "damage_per_s": 6, "for": "2s" });
    scene.send(fire([10, 10, 11, 11]));
    scene.run_seconds(1.0);
    scene.send(fire([11, 10, 12, 11]));
    scene.run_seconds(1.0);
    scene.send(fire([10, 10, 11, 11]));
    scene.run_seconds(4.0);
    assert!((scene.enemy("G").health - 82.0).abs() < 0.01, "{}", scene.enemy("G").health);
    assert_eq!(scene.state_of("G"), "calm/idle");
    scene.send(json!({ "cmd": "douse", "name": "fire" }));
}

#[test]
fn a_stun_stops_an_enemy_and_a_taunt_turns_it() {
    let mut scene = Scene::in_field("post", "");
    scene.put("P", [20.5, 10.5]);
    scene.put("tank", [2.5, 10.5]);
    scene.run_seconds(0.2);
    scene.send(json!({ "cmd": "stun", "who": "G", "for": "1s" }));
    let at = scene.at("G");
    scene.watch(1.0, |scene| assert_eq!(scene.at("G"), at));
    scene.send(json!({ "cmd": "taunt", "who": "G", "from": "tank" }));
    scene.run_until(4.0, |scene| !scene.all("hit").is_empty());
    assert_eq!(scene.all("hit")[0]["target"], json!(scene.sim.id_of(&"tank".into())));
}

#[test]
fn with_host_combat_a_blow_is_reported_and_harms_nobody() {
    let mut scene = Scene::in_field("post", "combat.host = true");
    scene.send(json!({ "cmd": "put_target", "name": "P", "at": [12, 10.5], "health": 5 }));
    scene.run_seconds(1.0);
    assert_eq!((scene.all("hit").len(), scene.all("death").len()), (1, 0));
    scene.send(json!({ "cmd": "damage", "who": "P", "amount": 5, "from": "G" }));
    scene.step();
    assert_eq!((scene.all("hit").len(), scene.all("death").len()), (1, 1));
}
