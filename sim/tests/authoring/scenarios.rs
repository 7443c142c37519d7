use std::fs;
use std::path::Path;

use throng_sim::{Disk, Problems, Registry, Scenario};

use crate::{FIELD, files, in_brief};

fn failures_under(path: &Path, failures: &mut Vec<String>) -> usize {
    if path.is_dir() {
        return fs::read_dir(path)
            .unwrap()
            .map(|entry| failures_under(&entry.unwrap().path(), failures))
            .sum();
    }
    if !path.to_string_lossy().ends_with(".test.toml") {
        return 0;
    }
    let scenarios = Scenario::load(path, &Disk, &Registry::default()).unwrap();
    failures.extend(
        scenarios.iter().filter_map(|one| Some(format!("{}\n{}", one.name(), one.run().err()?))),
    );
    scenarios.len()
}

#[test]
fn every_scenario_file_passes() {
    let mut failures = Vec::new();
    assert!(failures_under("scenarios".as_ref(), &mut failures) > 80);
    assert!(failures_under("../examples/encounters".as_ref(), &mut failures) > 20);
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

/// A guard that chases `hero`, with `step` on line 7.
fn with_step(step: &str) -> Result<Vec<Scenario>, Problems> {
    let text = format!(
        "{FIELD}spawn = [{{ archetype = 'guard', name = 'gate', at = [2, 2] }}]
        target = [{{ name = 'hero', at = [12, 2] }}]
        [[scenario]]
        name = 'one'
        steps = [{{ after = 0.2 }},
        {{ {step} }}]"
    );
    Scenario::load("a.test.toml".as_ref(), &files([("a.test.toml", &text)]), &Registry::default())
}

#[test]
fn every_kind_of_expectation_can_pass_and_can_fail() {
    for (passes, fails) in [
        ("state = 'alert'", "state = 'calm'"),
        ("within = 3, state = 'alert/attack'", "within = 1, state = 'alert/attack'"),
        ("always = 1, state = 'alert/chase'", "always = 3, state = 'alert/chase'"),
        ("never = 1, event = 'hit'", "never = 3, event = 'hit'"),
        ("after = 3.7, event = 'hit', times = 2", "after = 3.7, event = 'hit', times = 3"),
        ("event = 'transition', total = 2", "event = 'transition', times = 2"),
        (
            "within = 3, event = 'hit', with.amount = 10",
            "within = 3, event = 'hit', with.amount = 9",
        ),
        ("if = 'sees'", "if = 'not sees'"),
        ("target = 'hero'", "target = 'gate'"),
        ("health = 100", "health = '< 100'"),
        ("speed = '4..5'", "speed = 0"),
        ("in = [0, 0, 5, 5]", "in = [5, 5, 9, 9]"),
        ("distance = '> 8', to = 'hero'", "distance = '> 8', to = [3, 2]"),
        ("ground = 'floor', burning = false", "ground = 'floor', burning = true"),
    ] {
        let run = |tests| with_step(&format!("who = 'gate', {tests}")).unwrap()[0].run();
        run(passes).unwrap();
        assert_eq!(run(fails).expect_err(fails).problem.line, 7);
    }
}

#[test]
fn a_failure_shows_its_place_what_was_found_and_the_transitions() {
    let failure =
        with_step("within = 1, who = 'gate', state = 'flee'").unwrap()[0].run().unwrap_err();
    for part in ["a.test.toml:7", "at 1.20 s, the state is `alert/chase`", "sees and reachable"] {
        assert!(failure.to_string().contains(part), "{failure}");
    }
}

#[test]
fn what_could_only_pass_by_mistake_is_one_error() {
    for (step, error) in [
        ("never = 1, who = 'gaet', state = 'flee'", "did you mean `gate`"),
        ("never = 1, who = 'gate', state = 'fle'", "did you mean `flee`"),
        ("never = 1, who = 'gate', stat = 'flee'", "did you mean `state`"),
        ("never = 1, who = 'gate', event = 'hit', with.kind = 'full'", "has no `kind`"),
        ("never = 0, who = 'gate', state = 'flee'", "no tick runs"),
        ("never = 1, who = 'gate'", "expects nothing"),
        ("after = 1", "could never fail"),
        ("cmd = 'nosie'", "did you mean `noise`"),
    ] {
        let errors = in_brief(&with_step(step).err().expect(step));
        assert!(errors.len() == 1 && errors[0].contains(error), "{step}: {errors:?}");
    }
}
