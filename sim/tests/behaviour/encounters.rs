//! What the scenario files cannot say of encounters: storage, reloads, limits and custom actions.

use serde_json::json;
use throng_sim::internal::playtest::{Run, Terms};
use throng_sim::{Action, Actor, Checkpoint, Disk, Effects, Group, Params, Registry, Sim};
use throng_sim::{Status, World};

use crate::scene::{Scene, field, files};

const EXAMPLES: [&str; 7] = ["horde", "raid", "squad", "stealth", "defence", "crypt", "menagerie"];

fn example(name: &str) -> World {
    World::load(format!("../examples/encounters/{name}/world.toml").as_ref(), &Disk).unwrap()
}

#[test]
fn every_example_goes_on_exactly_from_a_snapshot_of_any_second() {
    for name in EXAMPLES {
        let mut run = Run::new(&example(name), Terms { seconds: 25, players: 3 }, 0);
        let mut twin = None::<Sim>;
        while !run.is_over() {
            if run.sim.tick().0.is_multiple_of(31) {
                let image = run.sim.checkpoint().to_image();
                twin = Some(Sim::restore(&Checkpoint::from_image(&run.world, &image).unwrap().0));
            }
            let ((commands, events), twin) = (run.step().unwrap(), twin.as_mut().unwrap());
            commands.into_iter().for_each(|command| _ = twin.apply(&[command]).unwrap());
            assert_eq!(twin.step().events[..], events[..], "{name}");
            assert_eq!(twin.first_difference(&run.sim), None, "{name}");
            assert_eq!(twin.hash(), run.sim.hash(), "{name} at {}", twin.tick());
        }
    }
}

#[test]
fn a_large_battle_is_the_same_on_any_number_of_threads() {
    let world = field(60, 60)
        + "target = [{ count = 12, speed = 3 }]
        spawn = [{ archetype = 'x', count = 2500 }]
        counter.blows = {}
        status.brave = { scale = { damage = '120%', speed = '110%' } }
        [archetype.x]
        extends = 'guard'
        aura = { status = 'brave', who = { within = 2, most = 2, order = 'random' }, if = 'sees' }
        on_hit = [{ cmd = 'add', counter = 'blows' }, { cmd = 'spawn', archetype = 'goblin', near = 'self', chance = '20%' }]
        slots.attack = { do = 'melee', shape = { cone = [3, 90] }, hits = 'everyone' }";
    let [one, three] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let mut scene = Scene::new(&world);
            scene.run_seconds(3.0);
            assert!(scene.sim.enemy_count() > 2510);
            scene.sim.hash()
        })
    });
    assert_eq!(one, three);
}

#[test]
fn a_summoner_of_summoners_stops_at_the_limit_and_is_told_why() {
    let mut scene = Scene::new(
        &(field(60, 60)
            + "sim.max_summons = 500
            archetype.x = { extends = 'post', on_spawn = { cmd = 'spawn', archetype = 'x', count = 3, near = 'self', within = 20 } }
            spawn = [{ archetype = 'x', at = [30, 30] }]"),
    );
    scene.run_seconds(1.0);
    assert!((490..=501).contains(&scene.sim.enemy_count()), "{}", scene.sim.enemy_count());
    assert_eq!(scene.all("refused")[0]["cause"], "spawn: `[sim] max_summons` is 500");
}

#[test]
fn effects_that_set_each_other_off_are_cut_off_and_told_why() {
    let thorns = "archetype.x = { extends = 'blind', health = { max = 100000, regen_per_s = 0 }, \
                  on_hurt = { cmd = 'damage', who = 'attacker', amount = 1 } }";
    let mut scene = Scene::in_field("x", thorns);
    scene.spawn("x", "H", [20.0, 10.0]);
    scene.step();
    scene.send(json!({ "cmd": "damage", "who": "G", "amount": 1, "from": "H" }));
    scene.run_seconds(1.0);
    assert_eq!(scene.all("hit").len(), 1 + 16);
    assert_eq!(scene.all("refused")[0]["cause"], "a chain of effects is at most 16 long");
}

#[test]
fn a_reload_keeps_statuses_and_counters_and_applies_the_new_numbers() {
    let text = |speed| format!("counter.kills = {{}}\nstatus.slow.scale.speed = '{speed}%'");
    let mut scene = Scene::in_field("post", &text(50));
    scene.send(json!([
        { "cmd": "apply", "who": "G", "status": "slow" },
        { "cmd": "add", "counter": "kills", "amount": 7 },
    ]));
    scene.order("G", [55.0, 10.5]);
    let mut speed_after = |definitions: String| {
        let world = World::load("world.toml".as_ref(), &files(&(field(60, 21) + &definitions)));
        scene.sim.apply(&[world.unwrap().reload_command()]).unwrap();
        scene.run_seconds(1.0);
        assert_eq!(json!(scene.inside("G").counters), json!({ "kills": 7.0 }));
        (scene.enemy("G").speed * 100.0).round()
    };
    assert_eq!(speed_after(format!("status.another = {{}}\n{}", text(50))), 225.0);
    assert_eq!(speed_after(text(20)), 90.0);
    assert_eq!(speed_after("counter.kills = {}".into()), 450.0);
}

#[test]
fn a_custom_action_reads_a_group_and_runs_effects() {
    struct Rally(Option<Group>, Effects);
    impl Action for Rally {
        fn read(params: &mut Params) -> Rally {
            Rally(
                params.group("of", "Whom it counts."),
                params.effects("then", "Once two are near."),
            )
        }
        fn tick(&self, me: &mut Actor) -> Status {
            if self.0.is_some_and(|group| me.members(group).len() >= 2) {
                me.run(self.1);
            }
            Status::Running
        }
    }
    let world = field(30, 20)
        + "archetype.x = { extends = 'guard', machine = 'x' }
        machine.x = { initial = 'a', state.a = { do = 'rally', of = 'allies', then = { cmd = 'cue', name = 'on me' } } }";
    let mut scene =
        Scene::with_registry(&world, &Registry::default().with_action::<Rally>("rally"));
    for (archetype, name, x) in [("x", "G", 5.0), ("post", "a", 8.0), ("post", "b", 11.0)] {
        assert!(scene.all("cue").is_empty());
        scene.spawn(archetype, name, [x, 5.0]);
        scene.run_seconds(0.2);
    }
    assert_eq!(scene.all("cue")[0]["cue"], "on me");
}

#[test]
fn an_explanation_says_why_an_action_failed() {
    let mut scene = Scene::in_field(
        "x",
        "archetype.x = { extends = 'guard', machine = 'x' }
        place.perch = { around = 'self', need.above = 'self' }
        machine.x = { initial = 'a', state.a = { do = 'move', to = 'perch', failed = 'b' }, state.b = {} }",
    );
    let failure = (0..3).find_map(|_| scene.sim.step_explaining(&"G".into())?.fails);
    assert!(json!(failure).to_string().contains("no place"), "{failure:?}");
}
