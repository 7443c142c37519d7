//! A mind that skips ticks misses nothing.

use std::sync::Mutex;

use serde_json::{Value, json};
use throng_sim::{Action, Actor, Dice, Params, Registry, Status, Ticks};

use crate::scene::{Scene, field};

/// Goes round states that end by a timer, a timeout, a clock, health, a distance and a lapse of memory.
fn rounds(rate: u32, rule: &str) -> Scene {
    let mut scene = Scene::new(&format!(
        "tick_rate = {rate}
        {}
        archetype.monk = {{ extends = 'guard', machine = 'monk', health.regen_per_s = 7, memory = '3s' }}
        [machine.monk]
        initial = 'timer'
        go = [{rule}]
        state.timer = {{ do = 'wait', for = '0.5s..4s', done = 'timeout' }}
        state.timeout = {{ do = 'wait', timeout = '1.3s', failed = 'clock' }}
        state.clock = {{ do = 'wait', go = [{{ if = 'time_in_state > 2.1s', to = 'health' }}] }}
        state.health = {{ do = 'wait', go = [{{ if = 'health >= 90%', to = 'watch' }}] }}
        state.watch = {{ do = 'wait', go = [{{ if = 'in_fire', to = 'timer' }}, {{ if = 'sees', to = 'memory' }}] }}
        state.memory = {{ do = 'wait', go = [{{ if = 'not remembers', to = 'timer' }}] }}",
        field(40, 10)
    ));
    scene.spawn("monk", "G", [5.0, 5.0]);
    scene
}

#[test]
fn one_that_naps_changes_state_in_the_same_ticks_as_one_that_cannot() {
    for rate in [10, 30, 120] {
        // No bound rules this out, so it is tried in every tick.
        let mut scenes =
            ["", "{ if = 'allies_near > 9', to = 'timer' }"].map(|rule| rounds(rate, rule));
        let mut dice = Dice::new(rate.into(), 0);
        for _ in 0..150 {
            let command = match dice.below(12) {
                0 => json!({ "cmd": "damage", "who": "G", "amount": 15 }),
                1 => json!({ "cmd": "stun", "who": "G", "for": "0.7s" }),
                2 => {
                    json!({ "cmd": "put_fire", "name": "f", "area": [4, 4, 6, 6], "damage_per_s": 0, "for": "1s" })
                }
                3..=5 => json!({ "cmd": "put_target", "name": "P", "at": [10, 5] }),
                _ => json!({ "cmd": "put_target", "name": "P", "at": [35, 5] }),
            };

            let ticks = dice.below(4 * rate);
            let [napping, awake] = scenes.each_mut().map(|scene| {
                scene.send(command.clone());
                (0..ticks).for_each(|_| scene.step());
                let inside = scene.inside("G");
                (inside.outside.state.to_string(), inside.time_in_state, inside.target, inside.fear)
            });
            assert_eq!(napping, awake, "at {rate} Hz");
        }
        let [napping, awake] = scenes.map(|scene| scene.all("transition"));
        assert!(napping.len() > 60 && napping == awake, "{} at {rate} Hz", napping.len());
    }
}

#[test]
fn an_action_runs_again_at_its_deadline_or_when_something_happens_and_is_told_the_time() {
    static RUNS: Mutex<Vec<(u64, u32)>> = Mutex::new(Vec::new());
    struct Doze;
    impl Action for Doze {
        fn read(_: &mut Params) -> Doze {
            Doze
        }

        fn tick(&self, me: &mut Actor) -> Status {
            RUNS.lock().unwrap().push((me.tick().0, me.elapsed().0));
            me.wake_in(Ticks(50));
            Status::Running
        }
    }
    let world = field(30, 10)
        + "archetype.cat = { extends = 'guard', machine = 'cat' }
        machine.cat = { initial = 'doze', state.doze = { do = 'doze' } }";
    let mut scene = Scene::with_registry(&world, &Registry::default().with_action::<Doze>("doze"));
    scene.spawn("cat", "G", [5.0, 5.0]);
    scene.run_seconds(2.0);
    scene.send(json!({ "cmd": "heal", "who": "G", "amount": 1 }));
    scene.run_seconds(2.0);
    scene.put("P", [9.0, 5.0]);
    scene.step();
    assert_eq!(*RUNS.lock().unwrap(), [(0, 1), (50, 50), (60, 10), (110, 50), (120, 10)]);
}

#[test]
fn a_walker_keeps_an_even_pace_and_stops_in_the_tick_that_it_is_stunned() {
    for stun_at in 30..37 {
        let mut scene = Scene::new(&field(60, 20));
        scene.spawn("blind", "G", [5.0, 10.0]);
        scene.order("G", [55.0, 10.0]);
        for tick in 1..=stun_at {
            scene.step();
            assert!((scene.at("G").x - 5.0 - 0.15 * tick as f32).abs() < 1e-3, "tick {tick}");
        }
        let place = scene.at("G");
        scene.send(json!({ "cmd": "stun", "who": "G", "for": "1s" }));
        scene.watch(0.5, |scene| assert_eq!(scene.at("G"), place));
    }
}

/// A hundred stand round the target `P`.
fn mob() -> Scene {
    let keen = "archetype.keen = { extends = 'post', sight = { range = 20, fov_deg = 360 } }";
    let mut scene = Scene::new(&(field(80, 30) + keen));
    scene
        .send(json!({ "cmd": "spawn", "archetype": "keen", "count": 100, "area": [5, 5, 25, 25] }));
    scene.put("P", [15.0, 15.0]);
    scene.run_seconds(5.0);
    scene.events.clear();
    scene
}

#[test]
fn all_of_a_mob_feel_a_ward_at_once() {
    let mut scene = mob();
    scene.send(json!({ "cmd": "put_ward", "name": "w", "at": [15, 15], "radius": 14 }));
    scene.step();
    let ticks = scene.all("ward_enter").into_iter().map(|event| event["tick"].clone());
    assert_eq!(Vec::from_iter(ticks), vec![json!(150); 100]);
}

#[test]
fn all_of_a_mob_lose_a_target_within_half_a_second_of_the_first() {
    let mut scene = mob();
    scene.put("P", [75.0, 15.0]);
    scene.run_seconds(1.5);
    let gives_up =
        |event: &Value| (event["why"] == "not sees").then(|| event["tick"].as_u64().unwrap());
    let ticks = Vec::from_iter(scene.all("transition").iter().filter_map(gives_up));
    assert!(ticks.len() >= 80 && ticks[ticks.len() - 1] - ticks[0] <= 15, "{ticks:?}");
}
