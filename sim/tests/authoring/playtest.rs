use std::fs;

use throng_sim::internal::playtest::{Report, Run, Terms};
use throng_sim::{Disk, World};

use crate::{in_brief, in_field};

fn play(world: &World, runs: u64, seconds: u32, players: u32) -> Report {
    let outcomes = (0..runs).map(|seed| {
        let mut run = Run::new(world, Terms { seconds, players }, seed);
        while !run.is_over() {
            run.step().unwrap();
        }
        run.finish()
    });
    Report::new(world, outcomes.collect())
}

#[track_caller]
fn assert_sound(name: &str, report: &Report) {
    let findings = [&report.stuck, &report.flapping, &report.refused];
    assert!(findings.iter().all(|found| found.is_empty()), "{name}: {findings:#?}");
    assert!(report.enemy_deaths + report.player_deaths > 0, "nobody fought in {name}");
}

#[test]
fn the_encounters_have_no_warning_and_nobody_stuck_or_flapping() {
    let folders = Vec::from_iter(fs::read_dir("../examples/encounters").unwrap().flatten());
    assert!(folders.len() >= 7);
    for folder in folders {
        let world = World::load(&folder.path().join("world.toml"), &Disk).unwrap();
        assert_eq!(in_brief(&world.warnings()), [""; 0]);
        assert_sound(&folder.path().to_string_lossy(), &play(&world, 4, 90, 2));
    }
}

#[test]
fn nobody_in_the_bestiary_is_stuck_or_flaps() {
    let mut rows = vec![".".repeat(32); 32];
    rows[10..13].fill(format!("{0}##..oo..####{0}", ".".repeat(10)));
    rows[26..].fill(format!("{0}{1}", ".".repeat(20), "W".repeat(12)));
    for file in fs::read_dir("bestiary").unwrap().flatten() {
        let name = file.path().file_stem().unwrap().to_string_lossy().into_owned();
        let text = format!("map.rows = {rows:?}\nspawn = [{{ archetype = '{name}', count = 5 }}]");
        assert_sound(&name, &play(&World::from_toml(&text).unwrap(), 4, 60, 2));
    }
}

#[test]
fn a_planted_flapper_and_a_state_never_entered_are_found() {
    let world = in_field(
        "archetype.x = { extends = 'guard', machine = 'm', health.max = 1000 }
        spawn = [{ archetype = 'x', at = [20, 20] }]
        [machine.m]
        initial = 'a'
        state.a.go = [{ if = 'clock > 1000s', to = 'late' }, { if = 'health < 90%', to = 'b' }]
        state.b.go = [{ if = 'health > 10%', to = 'a' }]
        state.late = {}",
    );
    let report = play(&world.unwrap(), 1, 30, 1);
    assert_eq!(Vec::from_iter(report.flapping.iter().map(|one| &*one.archetype)), ["x"]);
    assert!(matches!(&report.never_entered[..], [state] if state.ends_with("late")));
}

#[test]
fn a_planted_stuck_enemy_is_found_where_it_stands() {
    let world = World::from_toml(
        "map.rows = ['....#.....', '....#.....', '....#.....']
        player.spawn = [8, 0, 10, 3]
        archetype.x = { extends = 'guard', machine = 'm' }
        machine.m = { initial = 'a', state.a = { do = 'move', to = [7, 1] } }
        spawn = [{ archetype = 'x', at = [1.5, 1.5] }]",
    );
    let report = play(&world.unwrap(), 1, 30, 1);
    assert!(matches!(&report.stuck[..], [one] if one.at.x < 4.0), "{:?}", report.stuck);
}

#[test]
fn a_ledge_that_a_zombie_cannot_get_at_is_a_safe_spot_and_open_ground_is_none() {
    let safe_spots = |barrier: &str| {
        let rows = vec![format!("........{barrier}............"); 12];
        let text = format!(
            "map.rows = {rows:?}
            player.spawn = [0, 0, 4, 12]
            archetype.x = {{ extends = 'zombie', speed.run = 6, sight = {{ range = 40, fov_deg = 360 }} }}
            spawn = [{{ archetype = 'x', at = [20, 6] }}]"
        );
        play(&World::from_toml(&text).unwrap(), 4, 60, 1).safe_spots
    };
    assert!(!safe_spots("WWWW").is_empty());
    assert!(safe_spots("....").is_empty());
}

#[test]
fn a_comparison_tells_a_harder_world_from_the_same_one() {
    let with = |count: u32| {
        let text = format!(
            "spawn = [{{ archetype = 'goblin', count = {count}, area = [15, 15, 25, 25] }}]"
        );
        play(&in_field(&text).unwrap(), 12, 40, 1)
    };
    let (easy, hard) = (with(1), with(25));
    assert!(easy.compare(&with(1)).iter().all(|figure| figure.difference == 0.0));
    let wins = &easy.compare(&hard)[0];
    assert!(wins.difference.abs() > wins.margin.unwrap(), "{} and {}", wins.this, wins.other);
}
