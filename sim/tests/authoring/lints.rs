use std::fs;

use throng_sim::{Disk, World};

use crate::{FIELD, files, in_brief, in_field};

/// Of a machine with the states `a` and `b`, and these rules in them.
fn warnings(a: &str, b: &str, more: &str) -> Vec<String> {
    let text = format!(
        "archetype.x = {{ extends = 'guard', machine = 'm' }}
        [machine.m]\ninitial = 'a'\nstate.a.go = [{a}]\nstate.b.go = [{b}]\n{more}"
    );
    in_brief(&in_field(&text).unwrap().warnings())
}

#[track_caller]
fn assert_one(found: Vec<String>, part: &str) {
    assert!(found.len() == 1 && found[0].contains(part), "{found:#?}");
}

const THERE: &str = "{ if = 'sees', to = 'b' }";
const BACK: &str = "{ if = 'not sees', to = 'a' }";

#[test]
fn states_with_no_way_in_or_out_are_found_unless_allowed() {
    assert_one(
        warnings(THERE, BACK, "state.c.done = 'a'"),
        "7: state `c` of machine `m` is unreachable",
    );
    assert_one(warnings(THERE, "", ""), "`b` of machine `m` is a dead end");
    assert_eq!(
        warnings(
            THERE,
            "",
            "state.b.allow = 'dead_end'\nstate.c = { allow = 'unreachable', done = 'a' }"
        ),
        [""; 0]
    );
}

#[test]
fn a_rule_that_never_fires_is_found() {
    let and = |rule| warnings(&format!("{THERE}, {rule}"), BACK, "");
    assert_one(and("{ if = 'sees and distance < 3', to = 'b' }"), "`sees → b` is tried first");
    assert_one(and("{ if = 'health < 20% and health > 30%', to = 'b' }"), "can never be true");
    assert_one(
        warnings(
            THERE,
            BACK,
            "go = [{ if = 'sees or in_fire', to = 'b' }]\nstate.b.allow = 'flapping'",
        ),
        "shadowed",
    );
    assert_eq!(
        warnings(&format!("{{ if = 'sees', cooldown = 1, to = 'b' }}, {THERE}"), BACK, ""),
        [""; 0]
    );
}

#[test]
fn rules_that_undo_one_another_are_found() {
    let near = "{ if = 'distance <= attack.range', to = 'b' }";
    let back = |guard| warnings(near, &format!("{{ if = '{guard}', to = 'a' }}"), "");
    assert_one(warnings("{ to = 'b' }", "{ to = 'a' }", ""), "flaps every tick");
    assert_one(
        warnings("{ to = 'b' }", "{ to = 'c' }", "state.c.go = [{ to = 'a' }]"),
        "every tick",
    );
    assert_one(back("distance > 1"), "flaps every tick");
    assert_one(back("distance > 1.8"), "the same `distance`");
    assert_eq!(back("distance > attack.range * 1.2"), [""; 0]);
    assert_eq!(back("distance > 1.8 and time_in_state > 1s"), [""; 0]);
}

#[test]
fn spawns_in_walls_and_routes_that_cannot_be_walked_are_found() {
    let spawn = |keys: &str| {
        let text = format!(
            "map.rows = ['....#..', '....#..']\nprop = [{{ at = [2.5, 0.5] }}]\nspawn = [{{ archetype = 'guard', {keys} }}]"
        );
        in_brief(&World::from_toml(&text).unwrap().warnings())
    };
    assert_one(spawn("at = [4.5, 0.5]"), "3: `guard` spawns in a wall");
    assert_one(spawn("at = [2.5, 0.5]"), "in a prop");
    assert_one(spawn("area = [4, 0, 5, 2]"), "all wall");
    assert_one(
        spawn("at = [1, 1], route = [[1, 1], [4.5, 1]]"),
        "waypoint 2, [4.5, 1.0], is in a wall",
    );
    assert_one(spawn("at = [1, 1], route = [[6, 1]]"), "has no path");
    assert_eq!(spawn("at = [1, 1], route = [[3.5, 0.5], [1, 1]]"), [""; 0]);
}

#[test]
fn the_bestiary_has_no_warning_when_it_is_read_as_a_worlds_own() {
    let read =
        |entry: std::io::Result<fs::DirEntry>| fs::read_to_string(entry.unwrap().path()).unwrap();
    let bestiary: String = fs::read_dir("bestiary").unwrap().map(read).collect();
    assert!(in_field(&bestiary).unwrap().warnings().is_empty());
    let spoilt = bestiary.replace("attack.range * 1.2", "attack.range");
    assert!(in_field(&spoilt).unwrap().warnings().iter().count() >= 4);
}

#[test]
fn the_example_and_the_scenarios_world_have_no_warning() {
    let (world, example) =
        (format!("{FIELD}include = 'g.toml'"), include_str!("../../examples/guard.toml"));
    let including =
        World::load("w.toml".as_ref(), &files([("w.toml", &world), ("g.toml", example)]));
    for world in [including, World::load("scenarios/field.toml".as_ref(), &Disk)] {
        assert_eq!(in_brief(&world.unwrap().warnings()), [""; 0]);
    }
}

#[test]
fn a_loop_through_an_action_that_ends_as_it_starts_is_found() {
    let with = |a: &str, b: &str| warnings(a, "", &format!("state.a.do = 'wait'\n{b}"));
    let chase = "state.b.do = 'chase'\nstate.b.failed = 'a'";
    assert_one(with(THERE, chase), "`sees → b` and `b failed → a`");
    assert_eq!(with("{ if = 'sees and reachable', to = 'b' }", chase), [""; 0]);
    assert_eq!(with("{ if = 'sees and time_in_state > 1s', to = 'b' }", chase), [""; 0]);
    assert_eq!(with(THERE, &format!("{chase}\nstate.b.allow = 'flapping'")), [""; 0]);

    let strike = "state.b.slot = 'attack'\nstate.b.done = 'a'\nstate.b.commit = true";
    assert_one(with(THERE, strike), "`b failed → a`");
    assert_eq!(with("{ if = 'distance <= attack.range', to = 'b' }", strike), [""; 0]);
    assert_one(with(THERE, "state.b.do = 'call_for_help'\nstate.b.done = 'a'"), "`b done → a`");

    let both =
        "state.a.do = 'orbit'\nstate.a.failed = 'b'\nstate.b.do = 'dodge'\nstate.b.done = 'a'";
    assert_one(warnings("", "", both), "`a failed → b` and `b failed → a`");
}

#[test]
fn boss_phases_by_health_are_plain_if_the_lowest_comes_first_and_are_told_so_if_not() {
    let phases = |first: &str, second: &str| {
        let text = format!(
            "archetype.x = {{ extends = 'boss', machine = 'm' }}
            machine.m = {{ initial = 'a', go = [{first}, {second}], state = {{ a = {{}}, b = {{}}, c = {{}} }} }}"
        );
        in_brief(&in_field(&text).unwrap().warnings())
    };
    let (hurt, dying) =
        ("{ if = 'health <= 66%', to = 'b' }", "{ if = 'health <= 33%', to = 'c' }");
    assert_eq!(phases(dying, hurt), [""; 0]);
    assert!(phases(hurt, dying).iter().any(|warning| warning.contains("put this one")));
}

#[test]
fn what_stays_within_one_zone_is_found_where_it_spans_two() {
    let warnings = |text: &str| {
        let field = format!(
            "map.rows = {:?}\nzones = {{ columns = 2, rows = 1 }}\n",
            vec![".".repeat(40); 8]
        );
        in_brief(&World::from_toml(&(field + text)).unwrap().warnings())
    };
    for (text, part) in [
        (
            "territory.den = { area = AREA, cap = 3, table = { goblin = 100 } }",
            "this territory lies in more",
        ),
        (
            "trigger.gate = { area = AREA, on_enter = { cmd = 'despawn' } }",
            "goes off in each by itself",
        ),
        (
            "spawn = [{ archetype = 'goblin', count = 4, area = AREA, pack = 'p' }]",
            "the pack `p` starts in more",
        ),
    ] {
        assert_one(warnings(&text.replace("AREA", "[15, 0, 25, 8]")), part);
        assert_eq!(warnings(&text.replace("AREA", "[10, 0, 20, 8]")), [""; 0]);
    }
    for (text, part) in [
        ("counter.lives = {}", "each zone counts it by itself"),
        (
            "archetype.hound = { extends = 'guard', sight.knows = true }",
            "`hound` has `sight.knows`",
        ),
        (
            "archetype.shaman = { extends = 'guard', on_spawn = { cmd = 'put_prop', name = 'totem' } }",
            "puts a `totem` of its own",
        ),
    ] {
        assert!(warnings(text).iter().any(|one| one.contains(part)), "{:?}", warnings(text));
    }
}
