//! Nobody walks through anybody, and yet everybody gets there.

use std::collections::BTreeSet;

use serde_json::json;
use throng_protocol::{Entity, EntityKind, EventKind, Vec2, Watch};
use throng_sim::Dice;

use crate::scene::{Scene, field};

fn bodies(scene: &Scene) -> Vec<Entity> {
    let mut entities = scene.sim.frame(&[Watch::Everything]).entities;
    entities.retain(|entity| entity.kind == EntityKind::Enemy);
    entities
}

/// The least distance between two centres, over that at which they touch.
fn least_gap(scene: &Scene) -> f32 {
    let bodies = bodies(scene);
    let pairs = bodies
        .iter()
        .enumerate()
        .flat_map(|(count, a)| bodies[..count].iter().map(move |b| (a, b)));
    pairs.map(|(a, b)| a.at.distance(b.at) / (a.radius + b.radius)).fold(f32::MAX, f32::min)
}

/// Runs until so many have arrived, and gives the seconds that it took. No gap may be below `least`.
#[track_caller]
fn run_until_all_arrive(
    scene: &mut Scene,
    count: usize,
    rate: u32,
    within_s: u32,
    least: f32,
) -> f32 {
    for tick in 1..=within_s * rate {
        scene.step();
        assert!(least_gap(scene) >= least, "{} in tick {tick} at {rate} Hz", least_gap(scene));
        if scene.count(|kind| *kind == EventKind::Arrived) >= count {
            return tick as f32 / rate as f32;
        }
    }
    panic!("{} of {count} arrived at {rate} Hz", scene.all("arrived").len());
}

/// Two rooms of 10 × 10 m, and a passage between them whose middle is at y = 5.
fn passage(length: usize, width: usize, more: &str) -> Scene {
    let row = |y: usize| {
        let is_open = (5 - width / 2..5 - width / 2 + width).contains(&y);
        [".".repeat(10), if is_open { "." } else { "#" }.repeat(length), ".".repeat(10)].concat()
    };
    Scene::new(&format!("map.rows = {:?}\n{more}", Vec::from_iter((0..10).map(row))))
}

fn spawn_in(scene: &mut Scene, archetype: &str, count: u32, area: [u32; 4]) {
    scene.send(json!({ "cmd": "spawn", "archetype": archetype, "count": count, "area": area }));
}

#[test]
fn two_groups_pass_in_a_corridor_at_any_tick_rate_and_in_a_narrow_one_by_giving_way() {
    for (width, within_s) in [(2, 30), (1, 45)] {
        for rate in [5, 10, 20, 30, 60, 120] {
            let mut scene = passage(10, width, &format!("tick_rate = {rate}"));
            spawn_in(&mut scene, "blind", 16, [1, 1, 7, 9]);
            spawn_in(&mut scene, "blind", 16, [23, 1, 29, 9]);
            (1..=32).for_each(|id| scene.order(id, [if id <= 16 { 26.0 } else { 4.0 }, 5.0]));
            run_until_all_arrive(&mut scene, 32, rate, within_s, 0.75);
        }
    }
}

#[test]
fn two_that_meet_head_on_keep_right_and_never_touch() {
    let mut scene = Scene::new(&field(30, 10));
    scene.spawn("blind", "a", [2.0, 5.0]);
    scene.spawn("blind", "b", [28.0, 5.0]);
    scene.order("a", [28.0, 5.0]);
    scene.order("b", [2.0, 5.0]);
    scene.run_until(5.0, |scene| {
        assert!(least_gap(scene) > 1.0);
        scene.at("a").x > scene.at("b").x
    });
    assert!(scene.at("a").y < scene.at("b").y);
    let seconds = run_until_all_arrive(&mut scene, 2, 30, 5, 1.0);
    assert!(seconds < 3.2, "{seconds}");
}

#[test]
fn some_of_a_queue_take_the_next_door_and_nobody_swings_between_the_two() {
    for rate in [10, 30, 60] {
        let rows = (0..13).map(|y| {
            [".".repeat(12), if y == 5 || y == 8 { "." } else { "#" }.into(), ".".repeat(11)]
                .concat()
        });
        let mut scene =
            Scene::new(&format!("tick_rate = {rate}\nmap.rows = {:?}", Vec::from_iter(rows)));
        spawn_in(&mut scene, "blind", 60, [1, 0, 9, 8]);
        (1..=60).for_each(|id| scene.order(id, [20.5, 4.5]));
        let (mut by_second, mut doors) = (BTreeSet::new(), vec![Vec::new(); 61]);
        for _ in 0..20 * rate {
            scene.step();
            for enemy in scene.sim.states() {
                let (Vec2 { x, y }, id) = (enemy.at.xy, enemy.who.get() as usize);
                by_second.extend(((12.0..13.0).contains(&x) && y > 7.0).then_some(id));
                let path = scene.sim.inspect(&enemy.who.into()).unwrap().path;
                doors[id].extend(
                    (x < 11.0).then(|| path.iter().any(|corner| corner.y > 7.5 && corner.x > 11.5)),
                );
                doors[id].dedup();
            }
        }
        assert!(scene.sim.states().iter().all(|enemy| enemy.at.xy.x > 13.0));
        assert!((10..=50).contains(&by_second.len()), "{} at {rate} Hz", by_second.len());
        assert!(doors.iter().all(|choices| choices.len() <= 4), "{doors:?}");
    }
}

#[test]
fn spiders_duck_under_a_boss_and_do_not_carry_it_off() {
    let mut scene = passage(20, 2, "");
    spawn_in(&mut scene, "spider", 20, [1, 1, 8, 9]);
    scene.spawn("boss", "G", [13.5, 5.0]);
    (1..=20).for_each(|id| scene.order(id, [36.0, 5.0]));
    scene.run_until(40.0, |scene| {
        let (moved, gap) = (scene.at("G").distance(Vec2::new(13.5, 5.0)), least_gap(scene));
        assert!(moved < 2.0 && gap > 0.5, "{moved} {gap}");
        scene.all("arrived").len() == 20
    });
}

#[test]
fn one_that_stands_in_a_passage_makes_way_and_returns_to_its_post() {
    for mass in [1, 80, 100_000] {
        let mut scene = passage(
            6,
            1,
            &format!("archetype.sentry_post = {{ extends = 'blind', mass = {mass} }}"),
        );
        scene.send(json!({ "cmd": "spawn", "archetype": "sentry_post", "name": "G", "at": [13, 5.5], "facing_deg": 90 }));
        spawn_in(&mut scene, "blind", 3, [2, 2, 8, 8]);
        (2..=4).for_each(|id| scene.order(id, [23.0, 8.0]));
        run_until_all_arrive(&mut scene, 3, 30, 30, 0.75);
        scene.run_seconds(6.0);
        let sentry = scene.enemy("G");
        assert!(
            sentry.at.xy.distance(Vec2::new(13.0, 5.5)) < 0.25
                && (sentry.facing_deg - 90.0).abs() < 1.0,
            "{sentry:?}"
        );
    }
}

#[test]
fn nobody_moves_a_fixed_one_and_a_ghost_passes_through() {
    let kinds = "archetype.pillar = { extends = 'blind', mass = 'fixed' }\narchetype.ghost = { extends = 'blind', mass = 'ghost' }";
    let mut scene = passage(6, 1, kinds);
    scene.spawn("pillar", "G", [13.0, 5.5]);
    scene.spawn("ghost", "ghost", [8.0, 5.5]);
    scene.spawn("blind", "solid", [5.0, 5.5]);
    scene.order("ghost", [23.0, 5.5]);
    scene.order("solid", [23.0, 5.5]);
    scene.run_seconds(10.0);
    assert_eq!(scene.all("path_failed").len(), 1);
    scene.put("P", [13.3, 5.5]);
    scene.run_seconds(1.0);
    assert_eq!(scene.at("G"), Vec2::new(13.0, 5.5));
    assert!(scene.at("ghost").x > 22.0 && scene.at("solid").x < 12.4);
}

#[test]
fn a_player_holds_a_door_until_there_is_another() {
    let mut scene = passage(2, 1, "");
    scene.send(json!({ "cmd": "join", "name": "tank", "at": [11, 5.5] }));
    spawn_in(&mut scene, "blind", 10, [2, 2, 8, 8]);
    scene.sim.states().iter().for_each(|enemy| scene.order(enemy.who, [18.0, 5.5]));
    let is_held = |scene: &Scene| {
        bodies(scene).iter().all(|body| body.at.truncate().distance(Vec2::new(11.0, 5.5)) > 0.79)
    };
    scene.watch(10.0, |scene| {
        assert!(is_held(scene) && bodies(scene).iter().all(|body| body.at.x < 11.0))
    });
    scene.set_cells([10.0, 1.0, 12.0, 2.0], "floor");
    scene.run_until(20.0, |scene| is_held(scene) && scene.all("arrived").len() == 10);
}

#[test]
fn a_pile_is_given_room_at_once_on_its_own_side_of_a_wall_and_stays_spread() {
    for at_a_time in [1, 300] {
        let mut scene = Scene::new(&field(40, 40));
        scene.set_cells([21.0, 0.0, 22.0, 40.0], "wall");
        let spawn =
            json!({ "cmd": "spawn", "archetype": "guard", "count": at_a_time, "at": [20, 20] });
        scene.send(json!(vec![spawn; 300 / at_a_time]));
        scene.watch(10.0, |scene| assert!(least_gap(scene) > 0.75, "{}", least_gap(scene)));
        assert!(bodies(&scene).iter().all(|body| body.at.x < 21.0));
        let homes = scene
            .sim
            .states()
            .into_iter()
            .map(|enemy| scene.sim.inspect(&enemy.who.into()).unwrap().home);
        assert_eq!(BTreeSet::from_iter(homes.map(|home| format!("{home:?}"))).len(), 300);
    }
}

#[test]
fn swimmers_keep_apart_too() {
    let eel = "archetype.eel = { extends = 'blind', medium = 'water' }";
    let mut scene = Scene::new(&(field(30, 3).replace("...", "WWW") + eel));
    spawn_in(&mut scene, "eel", 10, [0, 0, 8, 3]);
    spawn_in(&mut scene, "eel", 10, [22, 0, 30, 3]);
    (1..=20).for_each(|id| scene.order(id, [if id <= 10 { 27.0 } else { 3.0 }, 1.5]));
    run_until_all_arrive(&mut scene, 20, 30, 30, 0.75);
}

#[test]
fn two_crowds_pass_on_the_stairs_of_the_castle() {
    let mut scene = Scene::in_castle("archetype.porter = { extends = 'blind', links = [] }");
    let ends = [[0.0, 8.0, 0.0], [7.0, -5.0, 4.0]];
    for at in ends {
        scene.send(json!({ "cmd": "spawn", "archetype": "porter", "count": 30, "at": at }));
    }
    (1..=60).for_each(|id| scene.order(id, ends[usize::from(id <= 30)]));
    run_until_all_arrive(&mut scene, 60, 30, 60, 0.7);
}

#[test]
fn nobody_steps_through_another_at_the_ends_of_a_ladder() {
    let mut scene =
        Scene::in_castle("archetype.climber = { extends = 'blind', links = ['climb'] }");
    scene.send(json!([
        { "cmd": "set_cells", "area": [-4, -17, 4, 0], "z": 4, "terrain": "wall" },
        { "cmd": "spawn", "archetype": "climber", "area": [4, 4, 9, 7], "z": 0, "count": 12 },
        { "cmd": "spawn", "archetype": "climber", "area": [5, -4, 10, 0], "z": 4, "count": 12 },
    ]));
    (1..=24)
        .for_each(|id| scene.order(id, if id <= 12 { [8.0, -6.0, 4.0] } else { [2.0, 12.0, 0.0] }));
    run_until_all_arrive(&mut scene, 24, 30, 90, 0.5);
}

#[test]
fn those_who_have_arrived_stay_solid_where_nobody_watches() {
    let mut scene = Scene::new(&(field(80, 20) + "sim.lod = true"));
    spawn_in(&mut scene, "blind", 20, [1, 1, 40, 19]);
    (1..=20).for_each(|id| scene.order(id, [70.0, 10.0]));
    run_until_all_arrive(&mut scene, 20, 30, 30, 0.75);
}

/// 400 stand round a target at the middle of the map.
fn mob(more: &str) -> Scene {
    let keen = "archetype.keen = { extends = 'post', sight = { range = 40, fov_deg = 360 } }\n";
    let mut scene = Scene::new(&(field(50, 50) + keen + more));
    spawn_in(&mut scene, "keen", 400, [10, 10, 40, 40]);
    scene.put("P", [25.0, 25.0]);
    scene.run_seconds(15.0);
    scene
}

#[test]
fn one_under_orders_gets_out_of_the_middle_of_a_mob() {
    let mut scene = mob("");
    let from_middle = |enemy: &Entity| enemy.at.truncate().distance(Vec2::splat(25.0)) as u32;
    let walker = bodies(&scene).into_iter().min_by_key(from_middle).unwrap().id;
    scene.order(walker, [48.0, 25.0]);
    run_until_all_arrive(&mut scene, 1, 30, 20, 0.75);
}

#[test]
fn strollers_who_run_into_a_mob_do_not_stir_all_of_it() {
    let mut scene = mob("archetype.stroller = { extends = 'guard', sight.range = 0 }");
    scene.send(json!({ "cmd": "spawn", "archetype": "stroller", "count": 20, "area": [2, 15, 12, 35], "route": [[45, 25]] }));
    scene.watch(20.0, |scene| {
        let stirred =
            bodies(scene).iter().filter(|enemy| enemy.id.get() <= 400 && enemy.speed > 1.0).count();
        assert!(stirred < 40, "{stirred}");
    });
}

const MOBBED: Vec2 = Vec2::new(16.0, 16.0);

/// Eighty guards who have come to rest round a target.
fn settled_mob(seed: u32) -> Scene {
    let keen = "archetype.keen = { extends = 'post', sight = { range = 40, fov_deg = 360 } }";
    let mut scene = Scene::new(&format!("seed = {seed}\n{}{keen}", field(50, 40)));
    spawn_in(&mut scene, "keen", 80, [2, 2, 12, 12]);
    scene.put("P", MOBBED.into());
    scene.run_seconds(8.0);
    scene
}

#[test]
fn those_who_wait_in_a_mob_get_out_of_a_fire() {
    let mut scene = settled_mob(0);
    scene.send(json!({ "cmd": "put_fire", "name": "f", "area": [11, 12, 15, 16] }));
    scene.run_seconds(14.0);
    let least = bodies(&scene).iter().map(|body| body.health).fold(100.0, f32::min);
    assert!(least > 50.0, "{least}");
}

#[test]
fn those_who_wait_in_a_mob_get_out_of_a_ward() {
    let (mut scene, ward) = (settled_mob(0), Vec2::new(12.5, 14.0));
    let inside = |scene: &Scene| {
        bodies(scene).iter().filter(|body| body.at.truncate().distance(ward) < 1.5).count()
    };
    assert!(inside(&scene) >= 5, "{}", inside(&scene));
    scene.send(json!({ "cmd": "put_ward", "name": "w", "at": ward, "radius": 1.5 }));
    scene.run_seconds(5.0);
    for second in 5..15 {
        assert_eq!(inside(&scene), 0, "after {second} s");
        scene.run_seconds(1.0);
    }
}

#[test]
fn one_who_flees_from_a_mob_is_soon_out_and_those_who_make_way_do_not_stutter() {
    let distance = |body: &Entity| body.at.truncate().distance(MOBBED);
    for seed in 0..8 {
        let mut scene = settled_mob(seed);
        let who =
            bodies(&scene).iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap().id;
        scene.send(json!({ "cmd": "damage", "who": who, "amount": 95 }));
        let tracks = Vec::from_iter((0..150).map(|_| {
            scene.step();
            let mut bodies = bodies(&scene);
            bodies.sort_by_key(|body| body.id);
            bodies
        }));
        let is_out =
            |bodies: &Vec<Entity>| bodies.iter().any(|body| body.id == who && distance(body) > 5.0);
        let out_at = tracks.iter().position(is_out);
        // A jolt is a change of more than 2 m/s in one tick.
        let jolts = tracks.windows(3).flat_map(|ticks| {
            (0..80).filter(|&body| {
                let [before, now, after] = [0, 1, 2].map(|tick| ticks[tick][body].at);
                (after - now).distance(now - before) * 30.0 > 2.0
            })
        });
        let jolts = jolts.count();
        assert!(out_at.is_some_and(|tick| tick <= 65), "seed {seed}: out at {out_at:?}");
        assert!(jolts < 700, "seed {seed}: {jolts} jolts");
    }
}

#[test]
fn one_who_sprints_into_those_at_rest_pushes_each_aside_at_once() {
    let mut scene = Scene::new(&field(60, 20));
    (0..12).for_each(|count| {
        scene.spawn("blind", &format!("post {count}"), [8.0 + 4.1 * count as f32, 10.3])
    });
    scene.run_seconds(1.0);
    for tick in 0..280 {
        let at = Vec2::new(2.0 + 0.2 * tick as f32, 10.0);
        scene.put("P", at.into());
        scene.step();
        let nearest =
            bodies(&scene).iter().map(|body| body.at.truncate().distance(at)).fold(9.0, f32::min);
        assert!(nearest > 0.79, "{nearest} in tick {tick}");
    }
}

const SEEKER: &str = "
    archetype.seeker = { extends = 'guard', machine = 'seeker', sight = { range = 40, fov_deg = 360 } }
    [machine.seeker]
    initial = 'idle'
    state.idle = { do = 'wait', go = [{ if = 'sees', to = 'seek' }] }
    state.seek = { do = 'seek', speed = 'run', done = 'there' }
    state.there = { do = 'wait' }
";

#[test]
fn one_that_seeks_goes_round_a_bystander_instead_of_pushing_through() {
    let mut scene = Scene::new(&(field(30, 10) + SEEKER));
    scene.spawn("seeker", "G", [2.0, 5.0]);
    scene.spawn("blind", "bystander", [14.0, 5.05]);
    scene.put("P", [27.0, 5.0]);
    scene.run_until(7.0, |scene| {
        assert!(least_gap(scene) > 0.95, "{}", least_gap(scene));
        scene.state_of("G") == "there"
    });
}

#[test]
fn one_that_seeks_takes_another_door_if_its_own_is_held() {
    let mut scene = passage(
        2,
        1,
        &format!("archetype.pillar = {{ extends = 'blind', mass = 'fixed' }}{SEEKER}"),
    );
    scene.set_cells([10.0, 1.0, 12.0, 2.0], "floor");
    scene.spawn("pillar", "pillar", [11.0, 5.5]);
    scene.spawn("seeker", "G", [2.0, 5.5]);
    scene.put("P", [20.0, 5.5]);
    scene.run_until_state(15.0, "there");
}

/// `THRONG_CROWDS=200` tries more seeds.
#[test]
fn mixed_sizes_on_generated_maps_never_deadlock_or_enter_a_wall() {
    let sizes = [(0.2, 6.0, 15), (0.3, 5.0, 15), (0.4, 4.5, 25), (0.5, 3.0, 8), (0.9, 2.5, 3)];
    for seed in 0..std::env::var("THRONG_CROWDS").map_or(8, |count| count.parse().unwrap()) {
        let mut dice = Dice::new(seed, 0);
        let (kind, rate) =
            (["dungeon", "city"][seed as usize % 2], [10, 20, 30, 60][dice.below(4) as usize]);
        let kinds = sizes.iter().enumerate().map(|(index, (radius, speed, count))| {
            format!("[archetype.k{index}]\nextends = 'blind'\nradius = {radius}\nspeed.run = {speed}\n[[spawn]]\narchetype = 'k{index}'\ncount = {count}\n")
        });
        let map = format!(
            "seed = {seed}\ntick_rate = {rate}\nmap.generate = {{ kind = '{kind}', width = 40 }}\n"
        );
        let mut scene = Scene::new(&(map + &kinds.collect::<String>()));
        scene.step();
        // Half of them go to one of a few places, and the others each to its own.
        let enemies = scene.sim.states();
        for enemy in &enemies {
            let choices = if dice.chance(0.5) { 3 } else { enemies.len() as u32 };
            scene.send(json!({ "cmd": "move_to", "who": enemy.who, "at": enemies[dice.below(choices) as usize].at }));
        }
        let is_over = |scene: &Scene| {
            scene.count(|kind| matches!(kind, EventKind::Arrived | EventKind::PathFailed))
                == enemies.len()
        };
        for tick in 0.. {
            scene.step();
            let fits = |body: &Entity| {
                scene.sim.map().fits(throng_sim::internal::Hull::walker(body.radius), body.at)
            };
            assert!(
                bodies(&scene).iter().all(fits) && least_gap(&scene) >= 0.5,
                "seed {seed}, tick {tick}: {}",
                least_gap(&scene)
            );
            if is_over(&scene) {
                break;
            }
            let stuck = || {
                Vec::from_iter(
                    scene
                        .sim
                        .states()
                        .into_iter()
                        .filter(|enemy| enemy.state == "ordered")
                        .map(|enemy| (enemy.who, enemy.at)),
                )
            };
            assert!(tick < 120 * rate, "seed {seed}: {:?}", stuck());
        }
    }
}
