//! Worlds so long that each of their four zones has only a part of the map at hand.

use serde_json::{Value, json};
use throng_protocol::{Area, Cell, Query, Vec2};
use throng_sim::{Checkpoint, Sim, World};

use crate::scene::files;
use crate::zones::{DUMMY, Zones};

fn world(map: &str, definitions: &str) -> World {
    let text = format!("{map}\nzones = {{ columns = 4, rows = 1 }}\n{DUMMY}\n{definitions}");
    World::load("world.toml".as_ref(), &files(&text)).unwrap()
}

/// A field of 640 by 40 m, with a wall along its middle that has one gap.
fn lanes(gap: usize) -> String {
    let mut rows = vec![".".repeat(640); 40];
    rows[20] = format!("{}..{}", "#".repeat(gap), "#".repeat(638 - gap));
    format!("map.rows = {rows:?}")
}

fn ask(sim: &Sim, query: &Value) -> Value {
    json!(sim.query(&[Query::try_from(query.clone()).unwrap()]).unwrap()[0])
}

fn restored(sim: &Sim) -> Sim {
    let (checkpoint, exact) =
        Checkpoint::from_image(sim.world(), &sim.checkpoint().to_image()).unwrap();
    assert!(exact);
    Sim::restore(&checkpoint)
}

#[test]
fn a_zone_answers_of_far_ground_as_the_whole_world_does_through_edits_and_snapshots() {
    for storeys in [1, 2] {
        let map = format!("map.generate = {{ width = 800, height = 96, storeys = {storeys} }}");
        let world = world(&map, "spawn = [{ archetype = 'dummy', count = 20 }]");
        let (mut whole, mut zone) = (Sim::new(&world), Sim::of_zone(&world, 1).unwrap());
        assert_eq!(zone.map().at_hand(), Area::new(Vec2::new(144.0, 0.0), Vec2::new(448.0, 96.0)));
        let (mut random, mut paths) = (fastrand::Rng::with_seed(storeys), 0);
        for round in 0..6 {
            let mut anywhere = || {
                let at =
                    [random.f32() * 780.0, random.f32() * 80.0, 4.0 * random.u64(..storeys) as f32];
                at[..1 + storeys as usize].to_vec()
            };
            for _ in 0..4 {
                let (at, terrain) = (anywhere(), ["wall", "floor"][round % 2]);
                let edit = json!({ "cmd": "set_cells", "area": [at[0], at[1], at[0] + 9.0, at[1] + 15.0], "terrain": terrain });
                let edit = [serde_json::from_value(edit).unwrap()];
                [&mut whole, &mut zone].into_iter().for_each(|sim| _ = sim.apply(&edit).unwrap());
            }
            // It is long enough for what was edited to be folded again.
            (0..100 * round + 1).for_each(|_| _ = (whole.step(), zone.step()));
            if round % 3 == 2 {
                let hash = zone.hash();
                zone = restored(&zone);
                assert_eq!(zone.hash(), hash);
            }
            for _ in 0..25 {
                let (from, to) = (anywhere(), anywhere());
                for query in [
                    json!({ "query": "path", "from": from, "to": to }),
                    json!({ "query": "line_of_sight", "from": from, "to": to }),
                    json!({ "query": "nearest_walkable", "at": to }),
                    json!({ "query": "ground", "at": to }),
                ] {
                    let answer = ask(&zone, &query);
                    assert_eq!(answer, ask(&whole, &query), "{query}");
                    paths += usize::from(answer["length"].as_f64() > Some(300.0));
                }
            }
        }
        assert!(paths > 5, "{paths}");
    }
}

#[test]
fn an_enemy_finds_the_only_gap_three_zones_away_and_comes_back() {
    let mut zones = Zones::<4>::of(&world(
        &lanes(500),
        "archetype.hare = { extends = 'dummy', speed.run = 12 }",
    ));
    zones.zones[0].spawn("hare", "H", [150.5, 10.5]);
    zones.zones[0].order("H", [150.5, 30.5]);
    let mut way = vec![0];
    zones.run_until(120.0, |zones| {
        way.extend(zones.owner("H").filter(|owner| way.last() != Some(owner)));
        !zones.zones[0].all("arrived").is_empty()
    });
    assert_eq!(way, [0, 1, 2, 3, 2, 1, 0]);
    assert!(zones.zones[0].at("H").distance(Vec2::new(150.5, 30.5)) < 1.0);
}

#[test]
fn what_a_zone_stores_and_shows_does_not_grow_with_the_world() {
    let zone = |width: u32| {
        let text =
            format!(
            "map.generate = {{ kind = 'field', width = {width}, height = 64 }}\nzones.columns = {}
            spawn = [{{ archetype = 'guard', at = [9, 9] }}]\nfire = [{{ area = [{}, 4, {}, 8] }}]",
            width / 128, width - 20, width - 16
        );
        Sim::of_zone(&World::from_toml(&text).unwrap(), 0).unwrap()
    };
    let [small, large] = [512, 5120].map(zone);
    let [before, after] = [&small, &large].map(|sim| sim.checkpoint().to_image().len());
    assert!(after < before + 16, "{before} {after}");
    assert_eq!(small.take_work().columns, large.take_work().columns);
    let terrain = large.frame(&[]).terrain;
    assert_eq!([170, 180].map(|x| terrain.tile(Cell::new(x, 9)).is_walkable()), [true, false]);
}

#[test]
fn a_crowd_and_a_player_that_are_put_far_away_come_to_life_in_their_own_zones() {
    let mut zones = Zones::<4>::of(&world(&lanes(5), ""));
    zones.zones[0].send(json!([
        { "cmd": "spawn", "archetype": "dummy", "count": 400, "area": [2, 2, 638, 18] },
        { "cmd": "join", "name": "P", "at": [600.5, 30.5] },
        { "cmd": "put_prop", "name": "crate", "at": [610.5, 30.5] },
    ]));
    zones.run(4.0);
    let counts = zones.zones.each_ref().map(|zone| zone.sim.enemy_count());
    assert!(
        counts.iter().sum::<usize>() == 400 && counts.iter().all(|&count| count > 70),
        "{counts:?}"
    );
    assert_eq!(zones.all("transition").iter().filter(|event| event["from"].is_null()).count(), 400);
    assert_eq!(zones.about(3, "P")["at"], json!([600.5, 30.5]));
    assert_eq!(["P", "crate"].map(|name| zones.zones[0].sim.id_of(&name.into())), [None; 2]);
}

#[test]
fn a_zone_is_still_one_after_its_map_is_edited_and_keeps_far_changes() {
    let mut zones = Zones::<4>::of(&world(&lanes(5), ""));
    zones.zones[3].set_cells([600.0, 20.0, 603.0, 21.0], "floor");
    zones.zones[0].spawn("dummy", "D", [155.5, 10.5]);
    zones.run(0.5);
    let patch = [world(&lanes(300), "").patch_command()];
    zones.zones.iter_mut().for_each(|zone| _ = zone.sim.apply(&patch).unwrap());
    zones.zones[0].order("D", [170.5, 10.5]);
    zones.run_until(10.0, |zones| zones.owner("D") == Some(1));

    let sim = restored(&zones.zones[0].sim);
    let length = |x: f32| {
        ask(&sim, &json!({ "query": "path", "from": [x, 18.5], "to": [x, 22.5] }))["length"]
            .as_f64()
            .unwrap()
    };
    assert_eq!([5.5, 300.5, 601.5].map(|x| length(x) < 5.0), [false, true, true]);
}

#[test]
fn one_that_is_killed_far_away_dies_and_one_that_lands_in_a_far_prop_is_freed() {
    let mut zones = Zones::<4>::of(&world(&lanes(5), ""));
    zones.zones[3].send(json!({ "cmd": "put_prop", "name": "rock", "at": [600, 10], "size": 6 }));
    zones.zones[0].send(json!([
        { "cmd": "spawn", "archetype": "dummy", "name": "doomed", "at": [600.5, 30.5] },
        { "cmd": "damage", "who": "doomed", "amount": 1000 },
        { "cmd": "spawn", "archetype": "dummy", "name": "D", "at": [600.5, 10.5] },
        { "cmd": "join", "name": "P", "at": [600.5, 10.5] },
    ]));
    zones.run(1.0);
    assert_eq!(zones.all("death").len(), 1);
    for name in ["D", "P"] {
        let at: Vec2 = serde_json::from_value(zones.about(3, name)["at"].take()).unwrap();
        assert!((at - Vec2::new(600.0, 10.0)).abs().max_element() > 3.0, "{name} {at}");
    }
}

const HARE: &str = "archetype.hare = { extends = 'dummy', speed.run = 12 }";

/// The same field with several gaps, and a hare that is sent across the wall at x = 250.
fn hare_among_gaps(gaps: &[usize], obstacles: &[Value]) -> Zones<4> {
    let mut rows = vec![".".repeat(640); 40];
    rows[20] = String::from_iter((0..640).map(|x| if gaps.contains(&x) { '.' } else { '#' }));
    let mut zones = Zones::<4>::of(&world(&format!("map.rows = {rows:?}"), HARE));
    for obstacle in obstacles {
        let x = obstacle["at"][0].as_f64().or(obstacle["area"][0].as_f64()).unwrap();
        zones.zones[x as usize / 160].send(obstacle.clone());
    }
    zones.zones[1].spawn("hare", "H", [250.5, 10.5]);
    zones.zones[1].order("H", [250.5, 30.5]);
    zones
}

fn gate(x: usize, door: &str) -> Value {
    json!({ "cmd": "put_prop", "name": format!("gate {x}"), "at": [x as f32 + 0.5, 20.5], "size": 1, "door": door })
}

/// The zones that the hare passes through until an event.
fn way_until(zones: &mut Zones<4>, event: &str) -> Vec<usize> {
    let mut way = Vec::new();
    zones.run_until(90.0, |zones| {
        way.extend(zones.owner("H").filter(|owner| way.last() != Some(owner)));
        !zones.all(event).is_empty()
    });
    way
}

#[test]
fn an_enemy_goes_round_what_bars_its_way_in_far_zones_without_walking_there_first() {
    let ward = |x: f32| json!({ "cmd": "put_ward", "name": format!("{x}"), "at": [x, 20.5], "radius": 15 });
    let fire = |x: u32| json!({ "cmd": "put_fire", "name": format!("{x}"), "area": [x - 9, 9, x + 9, 31], "cost": 500 });
    for obstacles in [
        [gate(60, "locked"), gate(430, "locked")],
        [ward(60.5), ward(430.5)],
        [fire(60), fire(430)],
    ] {
        let mut zones = hare_among_gaps(&[60, 430, 600], &obstacles);
        assert_eq!(way_until(&mut zones, "arrived"), [1, 2, 3, 2, 1], "{obstacles:?}");
    }
}

#[test]
fn an_enemy_gives_up_if_far_doors_bar_every_way_and_learns_when_one_is_gone_or_open() {
    for key in [gate(600, "open"), json!({ "cmd": "despawn", "who": "gate 600" })] {
        let mut zones = hare_among_gaps(&[30, 600], &[gate(30, "locked"), gate(600, "locked")]);
        assert_eq!(way_until(&mut zones, "path_failed"), [1]);
        zones.zones.iter_mut().for_each(|zone| zone.sim = restored(&zone.sim));
        zones.zones[3].send(key);
        zones.zones[1].order("H", [250.5, 30.5]);
        assert_eq!(way_until(&mut zones, "arrived"), [1, 2, 3, 2, 1]);
    }
}

#[test]
fn a_door_that_is_locked_far_ahead_turns_an_enemy_back_and_is_forgotten_in_time() {
    let mut zones = hare_among_gaps(&[5, 490], &[gate(490, "open")]);
    zones.run(2.0);
    zones.zones[3].send(gate(490, "locked"));
    assert_eq!(way_until(&mut zones, "arrived"), [1, 0, 1]);
    assert_eq!(zones.zones[1].sim.zone_stats().unwrap().ghosts, 1);
    zones.run_until(610.0, |zones| zones.zones[1].sim.zone_stats().unwrap().ghosts == 0);
}

#[test]
fn a_far_obstacle_is_known_again_after_it_is_relit_or_has_come_near_and_gone_back() {
    let fire = json!({ "cmd": "put_fire", "name": "f", "area": [421, 9, 439, 31], "cost": 500 });
    let mut near = gate(430, "locked");
    near["at"] = json!([325, 5]);
    let douse = json!({ "cmd": "douse", "name": "f" });
    for (obstacle, meanwhile, ticks) in [(&fire, &douse, 0..1), (&gate(430, "locked"), &near, 1..9)]
    {
        for ticks in ticks {
            let mut zones = hare_among_gaps(&[5, 430], std::slice::from_ref(obstacle));
            zones.run(1.5);
            zones.zones[2].send(meanwhile.clone());
            (0..ticks).for_each(|_| zones.step());
            zones.zones[2].send(obstacle.clone());
            zones.run(1.5);
            let path = json!({ "query": "path", "from": [250, 10], "to": [250, 30] });
            let path = ask(&zones.zones[1].sim, &path);
            assert!(path["points"][1][0].as_f64().unwrap() < 9.0, "{obstacle} {ticks}: {path}");
        }
    }
}

#[test]
fn an_enemy_turns_at_once_from_a_far_fire_that_is_behind_many_corners() {
    let fire = json!({ "cmd": "put_fire", "name": "f", "area": [421, 9, 439, 31], "cost": 500 });
    let baffle = |x: u32, y: u32| json!({ "cmd": "set_cells", "area": [x, y, x + 1, y + 15], "terrain": "wall" });
    let mut zones =
        hare_among_gaps(&[5, 430], &[fire, baffle(280, 0), baffle(310, 5), baffle(350, 0)]);
    zones.run(4.0);
    assert!(zones.about(1, "H")["at"][0].as_f64().unwrap() < 250.0);
}

#[test]
fn a_long_wall_of_props_in_another_zone_is_learnt_at_once() {
    let mut zones = Zones::<4>::of(&world("map.generate = { kind = 'field', width = 640 }", HARE));
    let slab = |y: u32| json!({ "cmd": "put_prop", "name": format!("slab {y}"), "at": [560.5, 4 * y + 2], "size": 1, "depth": 4 });
    (0..160).for_each(|y| zones.zones[3].send(slab(y)));
    zones.zones[0].spawn("hare", "H", [100.0, 540.0]);
    zones.zones[0].order("H", [600.0, 540.0]);
    zones.run_until(3.0, |zones| !zones.all("path_failed").is_empty());
}

#[test]
fn a_chart_finds_the_path_round_far_doors_and_changes_no_zone() {
    let zones = hare_among_gaps(&[60, 430, 600], &[gate(60, "locked"), gate(430, "locked")]);
    let (sims, ends) =
        (zones.zones.each_ref().map(|zone| &zone.sim), [[250.5, 10.5], [250.5, 30.5]]);
    let (before, mut chart) = (sims[1].hash(), sims[1].chart(&None));
    let gaps = [(); 3].map(|()| {
        let answer = chart.path(ends.map(|end| Vec2::from(end).into()));
        let plots = sims[1].plots_on(std::slice::from_ref(&answer)).into_iter();
        let told = plots.filter_map(|(zone, plot)| sims[zone as usize].obstacles(plot));
        chart.learn(&Vec::from_iter(told)).unwrap();
        json!(answer)["points"][1][0].as_f64().unwrap() as u32
    });
    assert_eq!((gaps, sims[1].hash()), ([430, 60, 600], before));
}

const VENOM: &str = "status.venom = { for = '9s', damage_per_s = 20 }";

#[test]
fn a_portrait_gives_one_who_is_far_away_the_credit_for_a_kill() {
    let mut zones = Zones::<4>::of(&world(&lanes(5), VENOM));
    zones.zones[3].put("sniper", [600.5, 10.5]);
    let sniper = zones.zones[3].sim.id_of(&"sniper".into()).unwrap();
    let portrait = zones.zones[3].sim.portrait(sniper, 0).unwrap();
    let home = &mut zones.zones[0];
    ["shot", "stung"].into_iter().for_each(|name| home.spawn("dummy", name, [10.5, 10.5]));
    home.sim.receive(&portrait).unwrap();
    home.send(json!([
        { "cmd": "damage", "who": "shot", "amount": 1000, "from": "sniper" },
        { "cmd": "apply", "who": "stung", "status": "venom", "from": "sniper" },
    ]));
    assert!(
        home.try_send(json!({ "cmd": "spawn", "archetype": "dummy", "name": "sniper" })).is_err()
    );
    zones.run(2.0);
    assert_eq!((zones.zones[0].sim.id_of(&sniper.into()), zones.all("death").len()), (None, 1));
    zones.run_until(9.0, |zones| zones.all("death").len() == 2);
    for death in zones.all("death") {
        assert_eq!(
            (&death["by"], &death["by_name"]),
            (&json!(sniper), &json!("sniper")),
            "{death}"
        );
    }
}

#[test]
fn a_command_that_follows_its_victim_far_away_takes_its_source_along() {
    let mut zones = Zones::<4>::of(&world(&lanes(5), ""));
    zones.zones[0].put("hero", [10.5, 10.5]);
    zones.zones[0].spawn("dummy", "D", [600.5, 10.5]);
    zones.run_until(1.0, |zones| zones.owner("D") == Some(3));
    zones.zones[0].send(json!({ "cmd": "damage", "who": "D", "amount": 1000, "from": "hero" }));
    zones.run(0.5);
    assert_eq!(zones.zones[3].all("death")[0]["by_name"], "hero");
}
