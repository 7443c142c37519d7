//! What a game's own server leans on: queries, commands on many, telling events and abilities.

use serde_json::{Value, json};
use throng_protocol::{Command, Query};

use crate::scene::{Scene, field};

const PLAYERS: &str = r#"
    [player]
    buttons = ["wave"]
    ability.sprint = { do = "sprint", speed = "200%" }
    ability.dash = { do = "dash", distance = 5 }
    ability.smash = { do = "melee", shape = { cone = [3, 120] }, damage = 60, windup = "0.4s" }
    ability.grenade = { do = "shoot", range = 10, arc = 3, shape = { circle = 3 }, damage = 40 }
    class.knight = { health = 200, speed = 4, abilities = ["sprint", "smash"] }
    class.scout = { abilities = ["dash", "grenade"] }
"#;

impl Scene {
    fn ask(&self, query: Value) -> Value {
        json!(self.sim.query(&[Query::try_from(query).unwrap()]).unwrap()[0])
    }

    fn names_within(&self, mut selection: Value) -> Vec<String> {
        selection["query"] = "within".into();
        let answer = self.ask(selection);
        let found = answer["entities"].as_array().unwrap().iter();
        found.map(|found| found["name"].as_str().unwrap().into()).collect()
    }

    fn about(&self, name: &str) -> Value {
        self.ask(json!({ "query": "entity", "who": name }))["entity"].take()
    }

    fn x_of(&self, name: &str) -> f64 {
        self.about(name)["at"][0].as_f64().unwrap()
    }

    /// `P` holds a button for a tick, or with `walks` for the whole second.
    fn press(&mut self, button: &str, walks: bool) {
        let place = self.sim.world().player().buttons().iter().position(|name| name == button);
        for tick in 0..30 {
            let buttons = u16::from(walks || tick == 0) << place.unwrap();
            let input = json!({ "walk": [u8::from(walks), 0], "buttons": buttons });
            let seq = self.sim.tick().0 + 1;
            self.send(json!({ "cmd": "input", "who": "P", "seq": seq, "input": input }));
            self.step();
        }
    }
}

/// `A`, `B` and `C` stand in a row, at x = 10.5, 12.5 and 20.5. A wall parts the last from the others.
fn row() -> Scene {
    let mut scene = Scene::new(&(field(60, 21) + PLAYERS));
    scene.set_cells([16.0, 5.0, 17.0, 16.0], "wall");
    scene.spawn("blind", "A", [10.5, 10.5]);
    scene.send(json!({
        "cmd": "spawn", "archetype": "blind", "name": "B", "at": [12.5, 10.5],
        "health": 30, "tags": ["loot"], "data": { "gold": 7 },
    }));
    scene.spawn("blind", "C", [20.5, 10.5]);
    scene
}

#[test]
fn each_shape_finds_those_in_it_nearest_first_even_before_their_first_tick() {
    let mut scene = row();
    for _ in 0..2 {
        let circle = json!({ "at": [13, 10.5], "radius": 9 });
        let cone = json!({ "at": [11.5, 10.5], "radius": 20, "facing_deg": 0, "angle_deg": 30 });
        let line = json!({ "from": [30, 10.5], "to": [12, 10.5], "width": 1 });
        for (selection, names) in [
            (json!({ "circle": circle }), vec!["B", "A", "C"]),
            (json!({ "circle": circle, "in_sight": true }), vec!["B", "A"]),
            (json!({ "circle": circle, "most": 1 }), vec!["B"]),
            (json!({ "cone": cone }), vec!["B", "C"]),
            (json!({ "line": line }), vec!["C", "B"]),
            (json!({ "box": [0, 0, 11, 20] }), vec!["A"]),
            (json!({ "tag": "loot" }), vec!["B"]),
            (json!({ "archetype": "goblin" }), vec![]),
        ] {
            assert_eq!(scene.names_within(selection.clone()), names, "{selection}");
        }
        scene.step();
    }
}

#[test]
fn paths_and_rays_mind_walls_and_bodies_and_change_nothing() {
    let scene = row();
    let hash = scene.sim.hash();
    let path = scene.ask(json!({ "query": "path", "from": [14, 10.5], "to": [19, 10.5] }));
    assert!((12.0..16.0).contains(&path["length"].as_f64().unwrap()), "{path}");

    let ray =
        |from: f32| scene.ask(json!({ "query": "ray", "from": [from, 10.5], "to": [30, 10.5] }));
    assert_eq!(ray(5.0)["hit"]["who"], scene.about("A")["who"]);
    let wall = &ray(14.0)["hit"];
    assert!(
        wall["who"].is_null() && (wall["at"][0].as_f64().unwrap() - 16.0).abs() < 0.1,
        "{wall}"
    );
    assert!(ray(22.0)["hit"].is_null());
    assert_eq!(scene.sim.hash(), hash);
}

#[test]
fn a_steep_ray_stops_at_the_surface_that_it_meets() {
    let (flat, castle) = (row(), Scene::in_castle(""));
    for (scene, from, to, hit) in [
        (&flat, [2.0, 2.0, 10.0], [2.0, 2.0, -1.0], [2.0, 2.0, 0.0]),
        (&flat, [5.0, 4.0, 1.0], [6.0, 4.0, -3.0], [5.25, 4.0, 0.0]),
        (&castle, [0.0, -3.0, 10.0], [0.1, -3.0, -1.0], [0.05, -3.0, 4.0]),
    ] {
        let answer = scene.ask(json!({ "query": "ray", "from": from, "to": to }));
        let is_near =
            |axis: usize| (answer["hit"]["at"][axis].as_f64().unwrap() - hit[axis]).abs() < 0.1;
        assert!((0..3).all(is_near), "{answer}");
    }
    assert!(flat.ask(json!({ "query": "ground", "at": [3, 3, -50] }))["z"].is_null());
}

#[test]
fn a_random_point_is_found_however_wide_its_circle() {
    let scene = row();
    for seed in 0..100 {
        let query = json!({ "query": "random_point", "at": [3, 3], "radius": 1000, "seed": seed });
        assert!(scene.ask(query)["at"].is_array(), "seed {seed}");
    }
}

#[test]
fn a_fireball_is_one_command_and_its_events_are_enough_to_pay() {
    let mut scene = row();
    scene.put("wizard", [2.0, 2.0]);
    let circle = json!({ "at": [11.5, 10.5], "radius": 3 });
    scene.send(json!({ "cmd": "damage", "circle": circle, "amount": 40, "kind": "fire", "from": "wizard" }));
    assert_eq!((scene.enemy("A").health, scene.enemy("C").health), (60.0, 100.0));
    scene.step();

    let (hits, death) = (scene.all("hit"), &scene.all("death")[0]);
    let left = Vec::from_iter(hits.iter().map(|hit| json!([hit["damage_kind"], hit["health"]])));
    assert_eq!(left, [json!(["fire", 60.0]), json!(["fire", 0.0])]);
    assert_eq!(
        json!([death["archetype"], death["data"], death["by_name"], death["at"]]),
        json!(["blind", { "gold": 7 }, "wizard", [12.5, 10.5]])
    );
    assert!(
        death["tags"].as_array().unwrap().contains(&"loot".into()) && death["faction"].is_string()
    );
}

#[test]
fn what_has_just_gone_is_named_and_cancels_nothing_else() {
    let mut scene = row();
    scene.send(json!({ "cmd": "despawn", "who": "B" }));
    let batch = json!([
        { "cmd": "damage", "who": "B", "amount": 5 },
        { "cmd": "damage", "who": "A", "amount": 5, "from": "B" },
        { "cmd": "put_target", "name": "T", "at": [-0.2, 3] },
    ]);
    let applied = scene.sim.apply(&serde_json::from_value::<Vec<Command>>(batch).unwrap()).unwrap();
    assert_eq!(
        (applied.iter().flat_map(|outcome| &outcome.stale).count(), scene.enemy("A").health),
        (3, 95.0)
    );
    assert!((0.0..1.0).contains(&scene.x_of("T")));
}

#[test]
fn each_class_has_its_own_abilities() {
    let moved = |class: &str, button: &str, walks: bool| {
        let mut scene = row();
        scene.send(json!({ "cmd": "join", "name": "P", "class": class, "at": [25, 3] }));
        scene.press(button, walks);
        (scene.x_of("P") - 25.0).round()
    };
    assert_eq!([moved("scout", "dash", false), moved("knight", "dash", false)], [5.0, 0.0]);
    assert_eq!([moved("scout", "sprint", true), moved("knight", "sprint", true)], [5.0, 8.0]);

    for (class, button, x, health) in
        [("knight", "smash", 8.5, 40.0), ("scout", "grenade", 1.0, 60.0)]
    {
        let mut scene = row();
        scene.send(json!({ "cmd": "join", "name": "P", "class": class, "at": [x, 10.5] }));
        scene.press(button, false);
        let hit = &scene.all("hit")[0];
        assert_eq!(json!([hit["health"], hit["slot"]]), json!([health, button]));
        scene.press("wave", false);
        assert_eq!(scene.all("button").last().unwrap()["button"], "wave");
    }
}

#[test]
fn to_leave_and_join_again_heals_nothing() {
    let mut scene = row();
    let join = json!({ "cmd": "join", "name": "P", "at": [25, 3] });
    let hurt = json!({ "cmd": "damage", "who": "P", "amount": 150 });
    for command in [join.clone(), hurt, json!({ "cmd": "leave", "who": "P" }), join] {
        scene.send(command);
        scene.step();
    }
    assert_eq!(scene.about("P")["health"], 50.0);
    assert_eq!((scene.all("join").len(), scene.all("leave").len()), (2, 1));
}

#[test]
fn a_host_that_decides_damage_is_told_of_fire_and_decides_that_too() {
    let mut scene = Scene::in_field("blind", "combat.host = true");
    scene.send(json!({ "cmd": "put_target", "name": "T", "at": [30.5, 10.5], "health": 100 }));
    scene.send(
        json!({ "cmd": "put_fire", "name": "F", "area": [28, 8, 33, 13], "damage_per_s": 10 }),
    );
    scene.run_seconds(3.0);
    let hits = scene.all("hit");
    let told: f64 = hits.iter().map(|hit| hit["amount"].as_f64().unwrap()).sum();
    assert!((20.0..=31.0).contains(&told) && hits[0]["damage_kind"] == "fire", "{hits:?}");
    assert_eq!(scene.about("T")["health"], 100.0);
}
