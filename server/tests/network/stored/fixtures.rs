//! What each format's first release stored must open for ever. Never write a fixture again once
//! its format is released: `THRONG_WRITE_FIXTURES=1` only makes one that is missing.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use throng_sim::internal::RULES_VERSION;

use super::replay::record;
use super::{Scratch, files_in};
use crate::program::throng;

const FORMAT: u32 = 2;
/// A little of all that a snapshot can hold.
pub const WORLD: &str = r#"
signals = ["alarm"]
fact.night = {}
spawn = [
  { archetype = "guard", name = "gate", at = [20, 4], route = [[20, 4], [30, 4]] },
  { archetype = "sniper", at = [12, 7], facing_deg = 200 },
  { archetype = "goblin", count = 4, area = [60, 0, 70, 9] },
]
target = [{ count = 1, speed = 2, health = 500, area = [60, 0, 70, 9] }]
fire = [{ size = 2, count = 1, speed = 1, area = [80, 0, 90, 9] }]
ward = [{ at = [40, 4], radius = 2 }]
territory.den = { area = [90, 0, 99, 9], cap = 2, table = { zombie = 100 } }
"#;
const KEYED: (&[&str], &str) =
    (&["Idempotency-Key: first"], r#"{"cmd": "damage", "who": "gate", "amount": 30}"#);

pub fn fixture(format: u32) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/format-{format}"))
}

async fn write_fixture(to: &Path) {
    let (recorded, folder) = (Scratch::new(), Scratch::new());
    let summary = record(&recorded);
    let rig = folder.try_serve(WORLD, |options| options.storage.snapshot_s = 2).unwrap();
    let _player = rig.connect(throng_client::Role::Player).await;
    rig.http("POST /api/commands", KEYED.0, KEYED.1);
    rig.apply(json!({ "cmd": "put_prop", "name": "crate", "at": [25, 2] })).await;
    rig.apply(json!({ "cmd": "set_fact", "fact": "night", "value": true })).await;
    rig.apply(json!({ "cmd": "set_cells", "area": [50, 0, 54, 9], "terrain": "grass" })).await;
    rig.apply(json!({ "cmd": "put_fire", "name": "f", "area": [50, 0, 51, 1], "spreads": true }))
        .await;
    rig.run(60).await;
    crate::rig::until(|| folder.files().contains_key("00000002.snapshot")).await;
    rig.apply(json!({ "cmd": "spawn", "archetype": "cleric", "name": "late", "at": [99, 1] }))
        .await;
    let states = rig.server.query(|sim| sim.states()).await.unwrap();

    fs::create_dir_all(to.join("data")).unwrap();
    for (name, bytes) in folder.files().into_iter().filter(|(name, _)| name != "lock") {
        fs::write(to.join("data").join(name), bytes).unwrap();
    }
    for name in ["yard.throng", "events.jsonl"] {
        fs::copy(recorded.path(name), to.join(name)).unwrap();
    }
    let truth = json!({ "rules": RULES_VERSION, "hash": summary["hash"], "states": states });
    fs::write(to.join("truth.json"), format!("{truth}\n")).unwrap();
}

#[tokio::test]
async fn every_format_opens_whole() {
    if std::env::var_os("THRONG_WRITE_FIXTURES").is_some() && !fixture(FORMAT).exists() {
        write_fixture(&fixture(FORMAT)).await;
    }
    for format in 1..=FORMAT {
        let (stored, scratch) = (files_in(&fixture(format)), Scratch::new());
        let truth: Value = serde_json::from_slice(&stored["truth.json"]).unwrap();
        let recording = scratch.write("yard.throng", &stored["yard.throng"]);
        throng(&["replay", &recording, "--events", &scratch.path("events")]);
        assert!(scratch.files()["events"] == stored["events.jsonl"]);
        let (_, answer, _) = throng(&["why", &recording, "--who", "gate", "--tick", "40"]);
        assert!(answer.contains("went from `calm/idle` to `alert/chase`"), "{answer}");
        if truth["rules"] == RULES_VERSION {
            let (_, replayed, _) = throng(&["replay", &recording, "--json"]);
            let hash = &replayed.parse::<Value>().unwrap()["hash"];
            assert_eq!(*hash, truth["hash"], "enemies behave differently: raise RULES_VERSION");
        }

        let folder = Scratch::holding(files_in(&fixture(format).join("data")));
        let rig = folder.serve(WORLD);
        assert_eq!(rig.http("POST /api/commands", KEYED.0, KEYED.1).1["tick"], 0);
        let states = rig.server.query(|sim| sim.states()).await.unwrap();
        // Through text, as the truth came.
        assert_eq!(json!(states).to_string().parse::<Value>().unwrap(), truth["states"]);
        rig.run(30).await;
    }
}
