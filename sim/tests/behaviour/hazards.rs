//! Fires, wards and props that overlap, and worlds in which much changes at once.

use fastrand::Rng;
use serde_json::{Value, json};
use throng_protocol::{Cell, Vec2};
use throng_sim::{Checkpoint, Sim, World};

use crate::scene::{Scene, field};

fn cells(side: i32) -> impl Iterator<Item = Cell> {
    (0..side * side).map(move |n| Cell::new(n % side, n / side))
}

fn burning(scene: &Scene, side: i32) -> Vec<Cell> {
    let terrain = scene.sim.frame(&[]).terrain;
    cells(side).filter(|&cell| terrain.tile(cell).burning).collect()
}

#[test]
fn a_great_fire_stops_neither_a_far_one_nor_itself_from_spreading() {
    let mut scene = Scene::new(&field(330, 330));
    scene.set_cells([0.0, 0.0, 330.0, 330.0], "grass");
    for (name, area) in [("great", [60, 60, 320, 320]), ("small", [5, 5, 6, 6])] {
        scene.send(json!({ "cmd": "put_fire", "name": name, "area": area, "spreads": true }));
    }
    scene.run_seconds(3.0);
    let burning = burning(&scene, 330);
    assert!(burning.iter().filter(|cell| cell.x < 20).count() > 5);
    assert!(burning.iter().filter(|cell| (50..60).contains(&cell.x)).count() > 100);
}

#[test]
fn an_area_between_the_centres_of_cells_is_not_ignored() {
    let (mut scene, area) = (Scene::new(&field(20, 20)), [5.6, 7.6, 5.9, 7.9]);
    scene.send(json!({ "cmd": "put_fire", "name": "match", "area": area }));
    scene.step();
    assert_eq!(burning(&scene, 20), [Cell::new(5, 7)]);
    let refusal = scene.try_send(json!({ "cmd": "set_cells", "area": area, "terrain": "wall" }));
    assert!(refusal.unwrap_err().to_string().contains("the centre of no cell"));
}

#[test]
fn fire_spreads_as_fast_at_every_tick_rate() {
    let burnt = |rate: u32| {
        let mut scene = Scene::new(&format!("tick_rate = {rate}\n{}", field(128, 128)));
        scene.set_cells([0.0, 0.0, 128.0, 128.0], "grass");
        scene.send(
            json!({ "cmd": "put_fire", "name": "f", "area": [63, 9, 65, 119], "spreads": true }),
        );
        (0..5 * rate).for_each(|_| scene.step());
        burning(&scene, 128).len() as f32
    };
    let usual = burnt(30);
    assert!([10, 12, 120].map(burnt).iter().all(|count| (count / usual - 1.0).abs() < 0.1));
}

#[test]
fn the_map_shows_just_what_is_there_however_things_overlap_and_move() {
    let (mut scene, mut random) = (Scene::new(&field(40, 40)), Rng::with_seed(1));
    let mut standing: [Option<(Vec2, f32)>; 12] = [None; 12];
    for _ in 0..60 {
        for _ in 0..4 {
            let (n, size) = (random.usize(..12), random.u8(1..8) as f32 * 2.0);
            let at = Vec2::new(random.u8(..40).into(), random.u8(..40).into());
            let (name, is_fire) = (format!("thing{n}"), n < 6);
            let area = [at - size / 2.0, at + size / 2.0].map(|corner| corner.to_array()).concat();
            standing[n] = (standing[n].is_none() || random.bool()).then_some((at, size));
            scene.send(match (standing[n], is_fire) {
                (Some(_), true) => json!({ "cmd": "put_fire", "name": name, "area": area }),
                (None, true) => json!({ "cmd": "douse", "name": name }),
                (Some(_), _) => {
                    json!({ "cmd": "put_prop", "name": name, "at": at, "size": size, "height": n })
                }
                (None, _) => json!({ "cmd": "despawn", "who": name }),
            });
        }
        scene.step();
        let terrain = scene.sim.frame(&[]).terrain;
        for cell in cells(40) {
            let covers = |n: &usize| {
                standing[*n].is_some_and(|(at, size)| {
                    (cell.corner() + 0.5 - at).abs().max_element() < size / 2.0
                })
            };
            let expected =
                ((0..6).any(|n| covers(&n)), (6..12).rfind(covers).unwrap_or(0) as u8 * 10);
            assert_eq!(
                (terrain.tile(cell).burning, terrain.tile(cell).prop_dm),
                expected,
                "{cell}"
            );
        }
    }
}

#[test]
fn a_vast_fire_shows_over_a_few_ticks_even_across_a_snapshot() {
    let world = World::from_toml("map.generate = { kind = 'field', width = 512 }").unwrap();
    let mut scene = Scene { sim: Sim::new(&world), events: Vec::new() };
    scene.send(json!({ "cmd": "put_fire", "name": "f", "area": [0, 0, 512, 512] }));
    scene.step();
    assert_eq!(burning(&scene, 512).len(), 1 << 16);
    let image = scene.sim.checkpoint().to_image();
    scene.sim = Sim::restore(&Checkpoint::from_image(&world, &image).unwrap().0);
    (0..3).for_each(|_| scene.step());
    assert_eq!(burning(&scene, 512).len(), 1 << 18);
}

#[test]
fn a_batch_that_would_hold_up_the_tick_is_refused() {
    let world = "map.generate = { kind = 'field', width = 600 }\nfact.night = {}\n\
                 spawn = [{ archetype = 'blind', count = 2000 }]";
    let mut scene = Scene::new(world);
    let half = json!({ "cmd": "set_cells", "area": [0, 0, 600, 300], "terrain": "grass" });
    scene.send(json!([half, half]));
    scene.step();
    let hash = scene.sim.hash();
    let batches = [
        (half.clone(), 2, "262144 cells"),
        (json!({ "cmd": "put_prop", "name": "p", "at": [99, 99], "size": 64 }), 65, "262144 cells"),
        (json!({ "cmd": "spawn", "archetype": "guard", "count": 50_001 }), 2, "100000 enemies"),
        (json!({ "cmd": "set_fact", "fact": "night", "value": true }), 4001, "8000000 enemies"),
        (json!({ "cmd": "noise", "at": [9, 9], "radius": 900 }), 4001, "8000000 enemies"),
    ];
    for (command, count, limit) in batches {
        let refusal = scene.try_send(Value::Array(vec![command; count])).unwrap_err();
        assert!(refusal.index == count - 1 && refusal.cause.contains(limit), "{refusal}");
    }
    assert_eq!(scene.sim.hash(), hash);
    scene.send(half);
}

#[test]
fn a_fish_is_spawned_only_if_its_batch_leaves_it_water() {
    let fish = json!({ "cmd": "spawn", "archetype": "fish", "count": 1 });
    let set = |terrain| json!({ "cmd": "set_cells", "area": [2, 2, 4, 4], "terrain": terrain });
    let lid = json!({ "cmd": "put_prop", "name": "lid", "at": [3, 3], "size": 2 });
    let mut scene = Scene::new(&field(40, 40));
    for batch in [
        json!([set("floor"), fish]),
        json!([set("water"), set("floor"), fish]),
        json!([set("water"), fish, set("wall"), fish]),
        json!([set("water"), lid, fish]),
    ] {
        let refusal = scene.try_send(batch).unwrap_err();
        assert!(refusal.cause.contains("no place for archetype `fish`"), "{refusal}");
    }
    scene.send(json!([set("water"), fish, fish]));
    scene.assert_nobody_is_in_a_wall();
    assert!(scene.try_send(json!([set("floor"), fish])).is_err());
}

#[test]
fn a_territory_spawns_no_fish_while_its_pond_is_dry() {
    let mut scene = Scene::new(
        "map.rows = ['..WW..']\n\
         territory.pond = { area = [0, 0, 6, 1], cap = 1, respawn = 0, table = { fish = 100 } }",
    );
    scene.send(json!({ "cmd": "despawn", "who": 1 }));
    scene.set_cells([0.0, 0.0, 6.0, 1.0], "floor");
    scene.run_seconds(1.0);
    assert_eq!(scene.sim.enemy_count(), 0);
    scene.set_cells([5.0, 0.0, 6.0, 1.0], "water");
    scene.step();
    assert_eq!(scene.sim.enemy_count(), 1);
    scene.assert_nobody_is_in_a_wall();
}

#[test]
fn a_target_that_has_left_is_gone_at_once() {
    let world = World::from_toml(&field(9, 9)).unwrap();
    let mut scene = Scene { sim: Sim::new(&world), events: Vec::new() };
    ["a", "b", "c"].into_iter().for_each(|name| scene.put(name, [1.0, 1.0]));
    scene.send(json!({ "cmd": "despawn", "who": 2 }));
    let again = json!({ "cmd": "despawn", "who": 2 }).try_into().unwrap();
    assert_eq!(scene.sim.apply(&[again]).unwrap()[0].stale.len(), 1);
    assert_eq!(
        Vec::from_iter(scene.sim.frame(&[]).avatars.iter().map(|avatar| avatar.id.get())),
        [1, 3]
    );
    let (stored, _) = Checkpoint::from_image(&world, &scene.sim.checkpoint().to_image()).unwrap();
    assert_eq!(Sim::restore(&stored).hash(), scene.sim.hash());
}
