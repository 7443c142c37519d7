use throng_sim::World;

use crate::{FIELD, files, in_brief, in_field};

/// Independent mistakes, each on one line, with a part of its error.
const MISTAKES: [(&str, &str); 22] = [
    ("sede = 3", "did you mean `seed`"),
    ("archetype.a = { extends = 'guard', sigth.range = 3 }", "did you mean `sight`"),
    ("archetype.b = { extends = 'gaurd' }", "did you mean `guard`"),
    ("archetype.c = { extend = 'guard' }", "did you mean `extends`"),
    ("archetype.d = { extends = 'guard', radius = '3s' }", "expected a distance"),
    ("archetype.e = { extends = 'guard', speed.walk = 'slow' }", "expected a number"),
    ("archetype.f = { extends = 'guard', slots.attack = { do = 'mele', range = 2 } }", "`melee`"),
    ("archetype.g = { extends = 'guard', slots.attack = { doo = 'melee', range = 2 } }", "`do`"),
    ("archetype.h = { machine = 'goblin', speed.search = 2 }", "unknown slot `attack`"),
    (
        "archetype.i.extends = 'j'\narchetype.j.extends = 'i'\narchetype.k.extends = 'j'",
        "`i` → `j` → `i`",
    ),
    ("archetype.l = { extends = 'guard', faction = 'monstres' }", "did you mean `monsters`"),
    ("machine.a = { extends = 'guard', go = [{ if = 'sees', to = 'serch' }] }", "`search`"),
    (
        "machine.b = { extends = 'guard', go = [{ if = 'seez', to = 'flee' }] }",
        "did you mean `sees`",
    ),
    (
        "machine.c = { extends = 'guard', go = [{ if = 'health < 3s', to = 'flee' }] }",
        "is a percent",
    ),
    ("machine.d = { extends = 'guard', go = [{ if = 'sees && in_fire', to = 'flee' }] }", "`and`"),
    ("machine.e = { extends = 'guard', go = [{ on = 'nois', to = 'flee' }] }", "`noise`"),
    (
        "machine.f = { extends = 'guard', go = [{ if = 'sees', too = 'flee' }] }",
        "did you mean `to`",
    ),
    ("machine.g = { initial = 'a', state = { a.done = 'b', 'z/b' = {} } }", "super-state `z`"),
    ("territory.t = { area = [0, 0, 5, 5], cap = 3, table = { goblin = 60 } }", "adds up to 60%"),
    ("spawn = [{ archetype = 'gobiln', at = [1, 1] }]", "did you mean `goblin`"),
    ("ward = [{ at = [1, 99], radius = 2 }]", "off the map"),
    ("tick_rate = 1000", "from 1 to 240"),
];

fn errors(text: &str) -> Vec<String> {
    in_brief(&in_field(text).err().expect(text))
}

#[test]
fn one_mistake_gives_one_error_on_its_own_line() {
    for (mistake, error) in MISTAKES {
        let errors = errors(mistake);
        assert!(
            errors.len() == 1 && errors[0].starts_with("2:") && errors[0].contains(error),
            "{mistake}: {errors:#?}"
        );
    }
}

#[test]
fn every_mistake_is_found_in_one_pass() {
    let errors = errors(&MISTAKES.map(|(mistake, _)| mistake).join("\n"));
    assert_eq!(errors.len(), MISTAKES.len(), "{errors:#?}");
    errors
        .iter()
        .zip(MISTAKES)
        .for_each(|(found, (_, error))| assert!(found.contains(error), "{found}"));
}

#[test]
fn one_entry_can_have_several_mistakes() {
    assert_eq!(errors("spawn = [{ archetype = 'x', at = [1, 99], faction = 'y' }]").len(), 3);
}

#[test]
fn an_error_shows_the_source_and_marks_the_word() {
    let text = "[machine.m]\nextends = 'guard'\ngo = [{ if = 'not seez', to = 'flee' }]";
    let shown = in_field(text).err().unwrap().to_string();
    for part in
        ["error: unknown fact `seez`", "world.toml:4:19", "4 | go = [", " ^^^^ did you mean"]
    {
        assert!(shown.contains(part), "{shown}");
    }
}

#[test]
fn a_broken_line_is_one_error_and_a_cycle_of_includes_is_named() {
    assert_eq!(errors("seed = 'open\nsignals = ['a']").len(), 1);
    let world = format!("{FIELD}include = ['sub/a.toml']");
    let texts = files([("w.toml", &world), ("sub/a.toml", "include = ['../w.toml']")]);
    let errors = in_brief(&World::load("w.toml".as_ref(), &texts).err().unwrap());
    assert_eq!(errors, ["1: `include` makes a cycle: `w.toml` → `sub/a.toml` → `w.toml`"]);
}

#[test]
fn what_passes_a_limit_is_refused_with_the_limit() {
    let lines =
        |count, line: fn(usize) -> String| (0..count).map(line).collect::<Vec<_>>().join("\n");
    let guard = |text: String| {
        format!("machine.m = {{ extends = 'guard', go = [{{ if = '{text}', to = 'flee' }}] }}")
    };
    for (text, limit) in [
        ("#".repeat(17 << 20), "16 MiB"),
        (guard("not ".repeat(20) + "sees"), "16 deep"),
        (guard("sees or ".repeat(200) + "sees"), "1024 bytes"),
        (lines(513, |n| format!("archetype.a{n}.extends = 'zombie'")), "512"),
        (
            lines(20, |n| format!("machine.m{n}.extends = 'm{}'", n + 1))
                + "\nmachine.m20.extends = 'boss'",
            "16 deep",
        ),
        (
            "machine.m = { initial = 'a', state = { a = {}, 'a/b/c/d/e/f/g' = {} } }".into(),
            "6 deep",
        ),
        (format!("seed = {}{}", "[".repeat(100_000), "]".repeat(100_000)), "recurs"),
    ] {
        let errors = in_brief(&in_field(&text).err().expect(limit));
        assert!(errors.iter().any(|error| error.contains(limit)), "{limit}: {errors:#?}");
    }
}

#[test]
fn a_number_far_out_of_range_is_told_the_range_of_its_own_key() {
    for (text, range) in [
        ("archetype.x = { extends = 'guard', radius = 1e9 }", "0.05 to 8"),
        ("spawn = [{ archetype = 'guard', at = [1, 1, 1e30] }]", "-10000 to 10000"),
        ("spawn = [{ archetype = 'guard', area = [0, 0, 1e30, 9] }]", "-10000000 to 10000000"),
    ] {
        let problems = in_brief(&in_field(text).err().unwrap());
        assert!(problems[0].ends_with(&format!("it must be from {range}")), "{problems:?}");
    }
}
