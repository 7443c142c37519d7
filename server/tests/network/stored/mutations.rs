//! Mutated files get an answer or an error, within a cap on memory and on processor time.
//! `THRONG_MUTATIONS` sets how many of each kind are tried.

use fastrand::Rng;

use super::records::rewrite;
use super::replay::record;
use super::{GUARDS, Scratch};
use crate::program::{finish, limited};

const CAPS: &str = "ulimit -d 1000000; ulimit -t 30; export RAYON_NUM_THREADS=1";
const NUMBERS: [&str; 8] = ["0", "-1", "1e39", "nan", "inf", "4294967296", "0.0000001", "99999"];

fn mutate(bytes: &mut Vec<u8>, random: &mut Rng) {
    let Some(place) = random.choice(0..bytes.len()) else { return };
    let end = random.usize(place..=bytes.len().min(place + 40));
    let digit =
        bytes.iter().skip(place).position(u8::is_ascii_digit).map(|further| place + further);
    match (random.u8(..8), digit) {
        (0, _) => bytes.truncate(place),
        (1, _) => drop(bytes.drain(place..end)),
        (2, _) => drop(bytes.splice(place..place, bytes[place..end].repeat(random.usize(1..200)))),
        (3, _) => bytes[place..end].iter_mut().take(9).for_each(|byte| *byte = 0xff),
        (4..=6, Some(digit)) => {
            drop(bytes.splice(digit..=digit, random.choice(NUMBERS).unwrap().bytes()))
        }
        _ => bytes[place] ^= 1 << random.u8(..8),
    }
}

/// Runs `arguments` on many mutations of one file. Those of a stored file are half of them made
/// behind its checksums.
fn try_mutations(scratch: &Scratch, name: &str, arguments: &[&str]) {
    let (good, mut random, mut refused) = (scratch.files()[name].clone(), Rng::with_seed(7), 0);
    let rounds = std::env::var("THRONG_MUTATIONS").map_or(30, |count| count.parse().unwrap());
    for round in 0..rounds {
        let mut bad = good.clone();
        if good.starts_with(b"THRONG") && round % 2 == 0 {
            let mut records = 0;
            rewrite(&good, |_, _, _| records += 1);
            let (chosen, mut number) = (random.u32(1..=records), 0);
            bad = rewrite(&good, |_, numbers, body| {
                number += 1;
                match (number == chosen, random.u8(..4)) {
                    (true, 0) => numbers[random.usize(..numbers.len())] = random.u8(..),
                    (true, _) => mutate(body, &mut random),
                    _ => {}
                }
            });
        } else {
            mutate(&mut bad, &mut random);
        }
        scratch.write(name, bad);
        let arguments = arguments[round / 2 % arguments.len()].split(' ');
        let (code, _, errors) = finish(limited(CAPS).current_dir(scratch.path("")).args(arguments));
        let explained = code == Some(0) || (code == Some(1) && !errors.contains("panicked"));
        assert!(explained, "mutation {round} of {name} ended with {code:?}:\n{errors}");
        refused += usize::from(code == Some(1));
    }
    assert!(refused > 0, "no mutation of {name} was noticed");
    scratch.write(name, good);
}

#[test]
fn mutated_worlds_maps_and_scripts_never_panic_or_hang() {
    let scratch = Scratch::new();
    record(&scratch);
    for name in ["world.toml", "yard.map", "script.jsonl"] {
        try_mutations(&scratch, name, &["run world.toml --ticks 45 --script script.jsonl"]);
    }
}

#[test]
fn mutated_recordings_never_panic_or_hang() {
    let scratch = Scratch::new();
    record(&scratch);
    let readers = [
        "replay yard.throng",
        "why yard.throng --who gate --tick 130",
        "replay yard.throng --events out",
    ];
    try_mutations(&scratch, "yard.throng", &readers);
}

#[tokio::test]
async fn mutated_snapshots_and_journals_never_panic_or_hang() {
    let folder = Scratch::new();
    let rig = folder.serve(GUARDS);
    rig.run(20).await;
    rig.http(
        "POST /api/commands",
        &["Idempotency-Key: k"],
        r#"{"cmd": "noise", "at": [9, 4], "radius": 30}"#,
    );
    rig.server.stop().await.unwrap();
    for name in ["00000001.snapshot", "00000001.journal", "00000002.snapshot"] {
        try_mutations(&folder, name, &["replay .", "why . --who gate --tick 10"]);
    }
}
