//! The benchmarks run, at a small size, and their enemies really work. No time is judged here.

use std::process::Command;

use serde_json::Value;

fn bench(args: &str) -> Vec<Value> {
    let program = env!("CARGO_BIN_EXE_throng-loadtest");
    let output =
        Command::new(program).args(["bench", "--json"]).args(args.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn commuters_walk_and_reach_one_hash_on_any_threads() {
    let runs = bench("commute --enemies 300 --ticks 60 --threads 1,2");
    assert_eq!(runs[0]["hash"], runs[1]["hash"]);
    assert!((5.0..7.1).contains(&runs[0]["opening"]["walked_m"].as_f64().unwrap()), "{}", runs[0]);
    assert!(runs[1]["speedup"].is_number());
}

/// On a map of only a few chunks, a full search is as cheap as a repair.
#[test]
fn inferno_repairs_paths() {
    let run = &bench("inferno --enemies 1500 --ticks 30")[0];
    assert!(run["paths"]["partial_repaths"].as_u64().unwrap() > 0, "{run}");
    assert!(run["repairs"]["full_over_partial_nodes"].as_f64().unwrap() > 1.0, "{run}");
}

#[test]
fn in_a_siege_most_guards_fight() {
    let run = &bench("siege --enemies 3000 --ticks 200 --watched --telemetry")[0];
    let share = |state: &str| run["states"][state].as_f64().unwrap();
    assert!(share("alert/chase") + share("alert/attack") > 0.5, "{run}");
    let [landed, swung] = ["landed", "swung"].map(|key| run["blows"][key].as_u64().unwrap());
    assert!(swung > 100 && landed * 10 >= swung * 7, "{run}");
    assert!(run["overlap"].as_f64().unwrap() < 0.2, "{run}");
    assert!(run["telemetry"]["times_without"].as_f64().unwrap() > 0.0, "{run}");
}

#[test]
fn the_realm_holds_the_whole_bestiary() {
    let run = &bench("realm --enemies 4000 --ticks 10")[0];
    assert_eq!(run["enemies"], 4000);
    assert!(
        run["states"]["flock"].is_number() && run["states"]["phase1/wait"].is_number(),
        "{run}"
    );
}

#[test]
fn in_each_scene_of_crowds_all_arrive_and_nobody_overlaps() {
    let folder = tempfile::tempdir().unwrap();
    let scenes = bench(&format!("crowds --enemies 1000 --pictures {}", folder.path().display()));
    assert_eq!(scenes.len(), 7);
    for scene in scenes {
        let figure = |key: &str| scene["runs"][0][key].as_f64();
        assert!(figure("seconds").is_some() && figure("least_gap") > Some(0.75), "{scene}");
        assert_eq!(figure("overlap_at_worst"), Some(0.0), "{scene}");
    }
    assert!(
        std::fs::read_to_string(folder.path().join("two-doors.svg")).unwrap().contains("<circle")
    );
}

#[test]
fn beside_itself_a_build_fights_alike_and_notices_at_once() {
    let this = env!("CARGO_BIN_EXE_throng-loadtest");
    let found = &bench(&format!("siege --enemies 500 --ticks 40 --threads 1 --beside {this}"))[0];
    let figures = found["figures"].as_array().unwrap();
    let figure = |name: &str| figures.iter().find(|figure| figure["figure"] == name).unwrap();
    assert!(figure("mean tick, ms")["other_over_this"].as_f64() > Some(0.0), "{found}");
    assert_eq!(figure("share who fight")["other_over_this"], 1.0, "{found}");
    assert_eq!(figure("blows landed")["other_over_this"], 1.0, "{found}");
    assert_eq!(figure("ticks to notice")["this"], 1.0, "{found}");
}
