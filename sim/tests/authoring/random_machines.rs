//! Random valid machines under random commands.

use std::cell::RefCell;
use std::collections::BTreeMap;

use glam::Vec2;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use throng_sim::kind::{Flag, Text};
use throng_sim::protocol::EntityId;
use throng_sim::{Action, Actor, Dice, Params, Registry, Sim, Status, World};

use crate::files;

/// Each ends by itself, once no command disturbs it.
const ACTIONS: [&str; 19] = [
    "'wait', for = '0s..1s'",
    "'patrol'",
    "'patrol', visit_last_known = true",
    "'chase'",
    "'melee', once = true",
    "'shoot', once = true",
    "'cast', once = true",
    "'heal', once = true",
    "'search', for = 1",
    "'flee'",
    "'retreat', calm = 1",
    "'orbit', for = 1",
    "'dodge'",
    "'take_cover'",
    "'step_out'",
    "'flock', for = 1",
    "'seek'",
    "'arrive'",
    "'go_home'",
];
const GUARDS: [&str; 7] = [
    "sees",
    "not sees",
    "suspicious or in_ward",
    "distance < 4",
    "health < 50%",
    "chance < 30% and time_in_state > 1s",
    "in_fire or leashed",
];
const PATHS: [&str; 7] = ["a", "b", "c", "c/a", "c/b", "c/b/a", "c/b/b"];
const MAP: [&str; 9] = [
    "........#.......",
    "..,,,...#..WWWW.",
    "..,,,......WWWW.",
    "........#..WWWW.",
    "###.#####..WWWW.",
    "........o.......",
    "..T.....o..#.#..",
    "............#...",
    "........o..#.#..",
];
/// Seconds, for the longest walk on this map and a search at its end.
const PATIENCE_S: f32 = 40.0;

thread_local! {
    /// The states that each enemy has entered and not left, from the outside in.
    static ACTIVE: RefCell<BTreeMap<EntityId, Vec<String>>> = RefCell::default();
}

/// A hook that keeps [`ACTIVE`].
struct Mark(String, bool);

impl Action for Mark {
    fn read(params: &mut Params) -> Mark {
        Mark(
            params.or("path", Text, "", "The state."),
            params.or("enters", Flag, false, "Which hook."),
        )
    }

    fn tick(&self, me: &mut Actor) -> Status {
        ACTIVE.with_borrow_mut(|active| match (self, active.entry(me.id()).or_default()) {
            (Mark(path, true), stack) => stack.push(path.clone()),
            (Mark(path, false), stack) => assert_eq!(stack.pop().as_ref(), Some(path)),
        });
        Status::Done
    }
}

fn pick<T: Copy>(dice: &mut Dice, choices: &[T]) -> T {
    choices[dice.below(choices.len() as u32) as usize]
}

fn rules(dice: &mut Dice) -> String {
    let count = dice.below(3);
    let rule = |_| {
        let on = pick(dice, &["", "", "on = ['hurt', 'noise'], ", "cooldown = 2, "]);
        format!("{{ {on}if = '{}', to = '{}' }}", pick(dice, &GUARDS), pick(dice, &PATHS))
    };
    (0..count).map(rule).collect::<Vec<_>>().join(", ")
}

fn random_world(dice: &mut Dice) -> World {
    let mut text = format!(
        "map.rows = {MAP:?}
        target = [{{ name = 'hero', at = [5, 7] }}]
        spawn = [{{ archetype = 'walker', count = 5 }}, {{ archetype = 'swimmer', count = 2 }}]
        archetype.walker = {{ machine = 'm', corpse = '1h', sight.fov_deg = 240 }}
        archetype.swimmer = {{ extends = 'walker', medium = 'water' }}
        [machine.m]\ninitial = 'c'\ngo = [{}]\n",
        rules(dice)
    );
    for path in PATHS {
        let own = if ["c", "c/b"].contains(&path) {
            format!("initial = 'b', resume = {}", dice.chance(0.5))
        } else {
            format!(
                "do = {}, commit = {}, done = '{}'",
                pick(dice, &ACTIONS),
                dice.chance(0.2),
                pick(dice, &PATHS)
            )
        };
        let mark = |enters| format!("{{ do = 'mark', path = '{path}', enters = {enters} }}");
        text += &format!(
            "state.'{path}' = {{ {own}, enter = {}, exit = {}, go = [{}] }}\n",
            mark(true),
            mark(false),
            rules(dice)
        );
    }
    let registry = Registry::default().with_action::<Mark>("mark");
    World::load_with("w.toml".as_ref(), &files([("w.toml", &text)]), &registry).unwrap()
}

fn random_command(dice: &mut Dice) -> Value {
    let (who, x, y) = (2 + dice.below(7), dice.between(0.0, 15.9), dice.between(0.0, 8.9));
    let (at, area) = ([x, y], [x - 0.5, y - 0.5, x + 1.0, y + 1.0]);
    match dice.below(14) {
        0 | 1 => json!({ "cmd": "put_target", "name": "hero", "at": at }),
        2 => json!({ "cmd": "damage", "who": who, "amount": dice.below(60), "from": "hero" }),
        3 => json!({ "cmd": "noise", "at": at, "radius": 8 }),
        4 => json!({ "cmd": "shoot", "from": "hero", "toward": at }),
        5 => json!({ "cmd": "put_fire", "name": "f", "area": area, "spreads": true, "for": 3 }),
        6 => {
            json!({ "cmd": "set_cells", "area": area, "terrain": pick(dice, &["wall", "floor", "water"]) })
        }
        7 => json!({ "cmd": "move_to", "who": who, "at": at }),
        8 => json!({ "cmd": "put_prop", "name": "crate", "at": at }),
        9 => json!({ "cmd": "put_ward", "name": "ward", "at": at, "radius": 2 }),
        10 => json!({ "cmd": "stun", "who": who, "for": 0.5 }),
        11 => json!({ "cmd": "push", "who": who, "by": [x - 8.0, y - 4.0] }),
        12 => json!({ "cmd": "taunt", "who": who, "from": "hero" }),
        _ => json!({ "cmd": "force_state", "who": who, "state": pick(dice, &PATHS) }),
    }
}

fn assert_sound(sim: &Sim, seed: u64) {
    let terrain = sim.frame(&[]).terrain;
    for enemy in sim.states() {
        let tile = terrain.tile(terrain.cell_at(enemy.at.xy));
        assert!(
            if enemy.at.z.is_some() { tile.is_swimmable() } else { tile.is_walkable() },
            "{seed}: {enemy:?}"
        );
        let numbers =
            [enemy.facing_deg, enemy.speed, enemy.health, enemy.at.or_at_height(0.0).length()];
        assert!(numbers.iter().all(|number| number.is_finite()), "{seed}: {enemy:?}");
        let lineage = PATHS
            .iter()
            .filter(|path| format!("{}/", &*enemy.state).starts_with(&format!("{path}/")));
        ACTIVE.with_borrow(|active| {
            assert!(active[&enemy.who].iter().eq(lineage), "{seed}: {enemy:?}")
        });
    }
}

fn play(seed: u64) {
    ACTIVE.take();
    let dice = &mut Dice::new(seed, 0);
    let (mut sim, world) = (Sim::new(&random_world(dice)), random_world(dice));
    for tick in 0..300 + (PATIENCE_S as u32 + 1) * 30 {
        if tick == 150 {
            sim.apply(&[world.reload_command()]).unwrap();
        } else if tick < 300 && dice.chance(0.15) {
            sim.apply(&[random_command(dice).try_into().unwrap()]).unwrap();
        }
        sim.step();
        assert_sound(&sim, seed);
    }
    for enemy in sim.states().iter().filter(|enemy| enemy.health > 0.0) {
        let inside = sim.inspect(&enemy.who.into()).unwrap();
        // One may wait for as long as another has its place at the target.
        let is_queuing = inside.target.as_ref().is_some_and(|target| {
            let from_target = |at: Vec2| at.distance(target.last_known.truncate());
            let is_in_front = |at: Vec2| {
                at.distance(enemy.at.xy) < 1.0 && from_target(at) < from_target(enemy.at.xy)
            };
            target.sees && sim.states().iter().any(|other| is_in_front(other.at.xy))
        });
        assert!(
            is_queuing || inside.time_in_state < PATIENCE_S,
            "{seed}: stuck: {inside:?}\n{}",
            world.diagram("m").unwrap().to_mermaid()
        );
    }
}

/// `PROPTEST_CASES` asks for more. A smaller seed is no simpler, so nothing is shrunk.
fn config() -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(96, |cases| cases.parse().unwrap());
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn hooks_pair_up_and_nobody_is_in_a_wall_or_stuck(seed: u64) {
        // One thread, so that every hook sees the same `ACTIVE`.
        rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| play(seed));
    }
}
