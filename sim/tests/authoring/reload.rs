use serde_json::json;
use throng_sim::protocol::command::Reload;
use throng_sim::{Checkpoint, EnemyState, Sim, World};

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
    assert_eq!(after.edits_beyond_rules(&before), ["seed", "spawn"]);
}

#[test]
fn a_hundred_edits_leave_nothing_behind_and_break_no_path() {
    let text = |edit: u32| {
        format!(
            "map.rows = ['.....#...WWWW', '.........WWWW', '.....#...WWWW', '.....#...WWWW']
            archetype.x = {{ extends = 'guard', machine = 'm', fire_fear = {} }}
            archetype.ogre = {{ extends = 'guard', radius = 0.9 }}
            machine.m = {{ extends = 'guard', go = [{{ if = 'health < 1.{edit}%', to = 'flee' }}] }}
            spawn = [{{ archetype = 'x', at = [1, 1] }}, {{ archetype = 'zombie', name = 'G', at = [1, 3] }}]",
            f64::from(edit) / 100.0
        )
    };
    let world = World::from_toml(&text(1)).unwrap();
    let (mut sim, mut sizes) = (Sim::new(&world), Vec::new());
    send(&mut sim, json!({ "cmd": "move_to", "who": "G", "at": [8, 3] }));
    for edit in 2..100 {
        sim.apply(&[World::from_toml(&text(edit)).unwrap().reload_command()]).unwrap();
        sim.step();
        let names = sim.frame(&[]).names;
        sizes.push(names.all().iter().filter(|name| !name.is_empty()).count());
    }
    assert!(sizes.iter().all(|&size| size == sizes[0]), "{sizes:?}");
    let (stored, exact) = Checkpoint::from_image(&world, &sim.checkpoint().to_image()).unwrap();
    assert!(exact && Sim::restore(&stored).hash() == sim.hash());

    let mut sim = Sim::restore(&stored);
    for (name, at, to) in [("fish", [9.5, 0.5], [12, 3]), ("ogre", [2.0, 2.0], [8, 1])] {
        send(&mut sim, json!({ "cmd": "spawn", "archetype": name, "name": name, "at": at }));
        send(&mut sim, json!({ "cmd": "move_to", "who": name, "at": to }));
    }
    let events = (0..200).flat_map(|_| sim.step().events.clone()).map(|event| json!(event));
    let ends =
        events.filter(|event| event["event"] == "arrived" || event["event"] == "path_failed");
    let ends = Vec::from_iter(ends.map(|event| format!("{} {}", event["name"], event["event"])));
    assert_eq!(ends, [r#""ogre" "path_failed""#, r#""fish" "arrived""#, r#""G" "arrived""#]);
}

#[test]
fn an_edit_is_not_refused_for_a_pond_that_play_has_drained() {
    let text = "map.rows = ['..WW..']
        spawn = [{ archetype = 'fish', at = [3, 0.5] }]
        territory.pond = { area = [0, 0, 6, 1], cap = 1, table = { fish = 100 } }";
    let mut sim = Sim::new(&World::from_toml(text).unwrap());
    send(&mut sim, json!({ "cmd": "set_cells", "area": [0, 0, 6, 1], "terrain": "floor" }));
    let edited = |more| World::from_toml(&format!("{text}\n{more}")).unwrap().reload_command();
    sim.apply(&[edited("# A comment.")]).unwrap();
    assert!(sim.apply(&[edited("archetype.fish = { extends = 'fish', radius = 0.4 }")]).is_err());
}
