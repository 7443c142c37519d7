use serde_json::json;
use throng_sim::protocol::command::Reload;
use throng_sim::{EnemyState, Sim};

use crate::{FIELD, files, in_field, run, send};

const BEFORE: &str = "
    spawn = [{ archetype = 'x', name = 'G', at = [2, 2] }]
    target = [{ name = 'hero', at = [13, 2] }]
    archetype.x = { extends = 'guard', machine = 'm' }
    machine.m = { extends = 'guard' }
";

fn chasing() -> Sim {
    let mut sim = Sim::new(&in_field(BEFORE).unwrap());
    run(&mut sim, 10);
    assert_eq!(&*enemy(&sim).state, "alert/chase");
    sim
}

fn enemy(sim: &Sim) -> EnemyState {
    sim.state_of(&"G".into()).unwrap()
}

fn reload(sim: &mut Sim, text: &str) {
    sim.apply(&[in_field(text).unwrap().reload_command()]).unwrap();
}

#[test]
fn a_state_is_kept_by_its_path_and_the_new_numbers_apply() {
    let mut sim = chasing();
    send(&mut sim, json!({ "cmd": "damage", "who": "G", "amount": 50 }));
    let edited = BEFORE.replace("machine = 'm'", "machine = 'm', speed.run = 2, health.max = 200");
    reload(&mut sim, &format!("archetype.first.extends = 'boss'\n{edited}"));
    assert_eq!(enemy(&sim).health, 100.0);
    assert!((0..5).all(|_| sim.step().events.is_empty()));
    assert_eq!((&*enemy(&sim).state, enemy(&sim).speed.round()), ("alert/chase", 2.0));
}

#[test]
fn an_enemy_whose_state_is_gone_starts_afresh() {
    let mut sim = chasing();
    reload(
        &mut sim,
        &BEFORE.replace("m = { extends = 'guard' }", "m = { initial = 'z', state.z = {} }"),
    );
    let event = json!(sim.step().events[0]);
    assert_eq!([&event["from"], &event["to"], &event["why"]], ["alert/chase", "z", "reload"]);
}

#[test]
fn an_enemy_that_has_just_spawned_starts_in_the_new_initial_state() {
    let mut sim = Sim::new(&in_field(BEFORE).unwrap());
    let edited = "m = { extends = 'guard', initial = 'flee' }";
    reload(&mut sim, &BEFORE.replace("m = { extends = 'guard' }", edited));
    let event = json!(sim.step().events[0]);
    assert_eq!([&event["to"], &event["why"]], ["flee", "spawn"]);
}

#[test]
fn a_waiting_signal_keeps_its_name_when_the_list_of_signals_changes() {
    let world = |signals: &str| {
        let go = "[{ on = 'dusk', to = 'asleep' }, { on = 'alarm', to = 'awake' }]";
        let machine = format!(
            "m = {{ initial = 'z', go = {go}, state = {{ z = {{}}, asleep = {{}}, awake = {{}} }} }}"
        );
        format!("signals = {signals}{}", BEFORE.replace("m = { extends = 'guard' }", &machine))
    };
    let mut sim = Sim::new(&in_field(&world("['alarm', 'dusk']")).unwrap());
    sim.step();
    send(&mut sim, json!({ "cmd": "signal", "signal": "alarm" }));
    reload(&mut sim, &world("['dusk', 'alarm']"));
    sim.step();
    assert_eq!(&*enemy(&sim).state, "awake");
}

#[test]
fn a_bad_reload_is_refused_and_changes_nothing() {
    let mut sim = chasing();
    let hash = sim.hash();
    for (text, cause) in [
        (&BEFORE[..BEFORE.len() - 9], "world.toml:6"),
        (&BEFORE.replace("'m'", "'n'"), "unknown machine"),
        (&format!("tick_rate = 60{BEFORE}"), "`tick_rate` cannot change"),
        ("", "some of its enemies"),
    ] {
        let command = Reload::new("world.toml", files([("world.toml", &format!("{FIELD}{text}"))]));
        let refusal = sim.apply(&[command.into()]).unwrap_err();
        assert!(refusal.cause.contains(cause) && sim.hash() == hash, "{refusal}");
    }
}

#[test]
fn a_spawn_table_and_a_relation_apply_at_once() {
    let den = |cap, name| {
        format!(
            "{BEFORE}territory.den = {{ area = [30, 30, 39, 39], cap = {cap}, table.{name} = 100 }}\n"
        )
    };
    let mut sim = chasing();
    reload(&mut sim, &den(2, "goblin"));
    sim.step();
    reload(&mut sim, &(den(3, "zombie") + "faction.monsters.neutral = 'players'"));
    run(&mut sim, 2);
    let archetypes: Vec<_> = sim.states().iter().map(|enemy| enemy.archetype.to_string()).collect();
    assert_eq!(archetypes, ["x", "goblin", "goblin", "zombie"]);
    assert!(sim.inspect(&"G".into()).unwrap().target.is_none());
}

#[test]
fn edits_that_need_a_restart_are_named() {
    let (before, after) = (in_field(BEFORE).unwrap(), BEFORE.replace("[2, 2]", "[3, 3]"));
    let after = in_field(&format!("{after}seed = 1\narchetype.y.extends = 'boss'")).unwrap();
    assert_eq!(after.needs_restart(&before), ["seed", "spawn"]);
}
