//! What a restart makes of a data folder.

use std::sync::Arc;

use serde_json::json;
use throng_client::{Input, Notice, Role, Tick};
use throng_server::Storage;
use throng_server::internal::store::{Archive, Folder, Opened, Playback, Startup, open_folder};
use throng_sim::World;

use super::records::{find, preamble, record, rewrite, under_other_rules};
use super::{GUARDS, Scratch};
use crate::program::{Serving, throng};
use crate::rig::{Rig, eventually, hall, http, until};

const ARCHER: &str = "archetype.archer = { extends = 'guard', sight.range = 20 }";

/// Runs past two snapshots, with commands before and after each, and gives the tick and hash.
async fn live_a_little(rig: &Rig, folder: &Scratch) -> (u64, u64) {
    for (round, snapshot) in [(0, 1), (1, 2), (2, 3)] {
        until(|| folder.files().contains_key(&format!("0000000{snapshot}.snapshot"))).await;
        let x = 30 + round * 3;
        rig.apply(json!({ "cmd": "put_target", "name": "hero", "at": [x, 4] })).await;
        rig.apply(json!({ "cmd": "set_cells", "area": [x + 9, 0, x + 10, 7], "terrain": "wall" }))
            .await;
        rig.apply(json!({ "cmd": "put_fire", "name": "f", "area": [x - 6, 2, x - 4, 6] })).await;
        rig.run(if round < 2 { 40 } else { 5 }).await;
    }
    rig.apply(json!({ "cmd": "damage", "who": "gate", "amount": 7 })).await;
    rig.settle().await
}

async fn crashed() -> Scratch {
    let folder = Scratch::new();
    let rig = folder.serve(GUARDS);
    live_a_little(&rig, &folder).await;
    folder.copy()
}

#[tokio::test]
async fn a_restart_resumes_the_same_world_after_a_crash_or_a_stop() {
    let folder = Scratch::new();
    let rig = folder.serve(GUARDS);
    let end = live_a_little(&rig, &folder).await;
    assert_eq!(folder.copy().serve(GUARDS).settle().await, end);

    rig.run(7).await;
    let end = rig.server.query(|sim| (sim.tick().0, sim.hash())).await.unwrap();
    rig.server.stop().await.unwrap();
    assert_eq!(folder.serve(GUARDS).settle().await, end);
}

#[tokio::test]
async fn a_second_server_is_refused() {
    let folder = Scratch::new();
    let _first = folder.serve(GUARDS);
    assert!(folder.refusal(GUARDS).ends_with("another server is using it"));
}

#[tokio::test]
async fn a_start_applies_edits_of_settings_spawns_and_archetypes() {
    let folder = crashed().await;
    let stored = folder.copy().serve(GUARDS).settle().await;
    let rig =
        folder.serve(&format!("seed = 9\ntick_rate = 10\n{}", GUARDS.replace("20 }", "21 }")));
    assert_eq!(rig.http("GET /api/info", &[], "").1["tick_rate"], 10);
    assert_eq!(rig.settle().await.0, stored.0);
    assert_eq!(rig.server.query(|sim| sim.enemy_count()).await.unwrap(), 22);
    rig.server.stop().await.unwrap();

    let archer = json!({ "cmd": "spawn", "archetype": "archer", "at": [1, 1] });
    for (files, is_known) in [(&*format!("{GUARDS}\n{ARCHER}"), true), (GUARDS, false)] {
        let rig = folder.serve(files);
        let applied = rig.server.apply(vec![archer.clone().try_into().unwrap()]).await;
        assert_eq!(applied.is_ok(), is_known);
        rig.server.stop().await.unwrap();
    }
}

#[tokio::test]
async fn a_start_logs_what_it_makes_of_each_edit_and_takes_the_files_once_they_are_mended() {
    let scratch = Scratch::new();
    let (world, data) = (scratch.write("world.toml", hall(GUARDS)), scratch.path("data"));
    let start = || Serving::start(&[&world, "--threads=1", "--data-dir", &data]);
    let spawns = |serving: &Serving, archetype: &str| {
        let body = json!({ "cmd": "spawn", "archetype": archetype, "at": [1, 1] }).to_string();
        http(serving.address(), "POST /api/commands", &[], &body).0 == 200
    };
    let serving = start();
    scratch.write("world.toml", hall(&format!("{GUARDS}\n{ARCHER}")));
    until(|| spawns(&serving, "archer")).await;
    drop(serving);

    for (more, logged, is_known) in [
        (format!("{ARCHER}\narchetype.y.extends = 'gaurd'"), "gaurd", true),
        (String::new(), "2 of `archer` are removed", false),
        (format!("{ARCHER}\nnav.nodes_per_tick = 80000"), "applied the edits", true),
    ] {
        scratch.write("world.toml", hall(&format!("{GUARDS}\n{more}")));
        let serving = start();
        assert!(
            serving.logs().contains(logged) && spawns(&serving, "archer") == is_known,
            "{}",
            serving.logs()
        );
    }

    std::fs::remove_file(&world).unwrap();
    assert_eq!(throng(&["serve", &world, "--http=127.0.0.1:0", "--listen=127.0.0.1:0"]).0, Some(1));
    let serving = start();
    scratch
        .write("world.toml", hall(&format!("{GUARDS}\n{ARCHER}\narchetype.y.extends = 'guard'")));
    until(|| spawns(&serving, "y")).await;
}

#[tokio::test]
async fn machines_that_a_host_reloaded_outlast_a_restart() {
    let folder = Scratch::new();
    let rig = folder.serve(GUARDS);
    let files = json!({ "w.toml": format!("map.rows = ['.']\n{ARCHER}") });
    rig.apply(json!({ "cmd": "reload", "world": "w.toml", "files": files })).await;
    let copy = folder.copy();
    rig.server.stop().await.unwrap();
    for folder in [copy, folder] {
        let spawn = json!({ "cmd": "spawn", "archetype": "archer", "at": [1, 1] });
        assert_eq!(folder.serve(GUARDS).apply(spawn).await.ids.len(), 1);
    }
}

#[tokio::test]
async fn a_torn_tail_is_set_aside_and_all_before_it_is_kept() {
    let folder = Scratch::new();
    let rig = folder.serve(GUARDS);
    let end = live_a_little(&rig, &folder).await;
    let whole = folder.files()["00000003.journal"].len();
    rig.apply(json!({ "cmd": "despawn", "who": "gate" })).await;
    for kept in [1, 40, 41, 60] {
        let torn = folder.copy();
        torn.edit("00000003.journal", |bytes| bytes.truncate(whole + kept));
        let tail = torn.files()["00000003.journal"][whole..].to_vec();
        assert_eq!(torn.serve(GUARDS).settle().await, end);
        let aside = torn.files().into_iter().filter(|(name, _)| name.ends_with(".torn"));
        assert_eq!(Vec::from_iter(aside.map(|(_, bytes)| bytes)), [tail]);
        assert_eq!(torn.files()["00000003.journal"].len(), whole);
    }
}

#[tokio::test]
async fn damage_in_the_middle_of_a_journal_is_refused_by_its_place() {
    let folder = Scratch::new();
    let rig = folder.serve(GUARDS);
    live_a_little(&rig, &folder).await;
    for place in [20, 60] {
        let damaged = folder.copy();
        damaged.edit("00000003.journal", |bytes| bytes[place] ^= 1);
        assert!(damaged.refusal(GUARDS).contains("00000003.journal, byte 16: "));
    }
}

#[tokio::test]
async fn a_damaged_snapshot_falls_back_to_the_one_before_and_loses_nothing() {
    let folder = Scratch::new();
    let rig = folder.serve(GUARDS);
    let end = live_a_little(&rig, &folder).await;
    let length = folder.files()["00000003.snapshot"].len();
    for place in [0, 9, 30, 100, length - 1] {
        let damaged = folder.copy();
        damaged.edit("00000003.snapshot", |bytes| bytes[place] ^= 4);
        assert_eq!(damaged.serve(GUARDS).settle().await, end);
    }
}

#[tokio::test]
async fn a_folder_whose_snapshots_are_all_gone_is_not_taken_for_a_new_one() {
    let mut files = crashed().await.files();
    files.retain(|name, _| !name.ends_with(".snapshot"));
    assert!(Scratch::holding(files).refusal(GUARDS).ends_with("holds no whole snapshot"));
}

#[tokio::test]
async fn a_snapshot_whose_journal_is_gone_is_refused_until_an_empty_one_is_made() {
    let mut files = crashed().await.files();
    files.remove("00000003.journal");
    let folder = Scratch::holding(files);
    assert!(folder.refusal(GUARDS).contains("00000003.journal is missing"));
    folder.write("00000003.journal", "");
    assert_eq!(folder.serve(GUARDS).server.status().enemies, 21);
}

#[tokio::test]
async fn a_journal_that_no_longer_runs_as_it_did_is_refused_unless_drift_is_accepted() {
    let folder = Scratch::new();
    let rig = folder.try_serve(GUARDS, |options| options.storage.snapshot_s = 9).unwrap();
    rig.apply(json!({ "cmd": "damage", "who": "gate", "amount": 11 })).await;
    rig.run(31).await;
    rig.settle().await;
    let altered = folder.copy();
    altered.edit("00000001.journal", |bytes| {
        *bytes = rewrite(bytes, |_, _, body| {
            find(body, b":11").into_iter().for_each(|at| body[at + 2] = b'9')
        });
    });
    assert!(altered.refusal(GUARDS).contains("by tick 30 the world differs from what was stored"));
    let rig = altered.try_serve(GUARDS, |options| options.storage.accept_drift = true).unwrap();
    assert_eq!(rig.settle().await.0, 31);
}

#[test]
fn much_work_calls_for_interim_snapshots_of_which_only_the_last_stay() {
    let (folder, world, storage) =
        (Scratch::new(), World::from_toml(&hall(GUARDS)).unwrap(), Storage::default());
    let open = |folder: &Scratch| {
        let startup = Startup { unix_ms: 0, random: [0; 16] };
        let volume = Arc::new(Folder::lock(folder.0.path()).unwrap());
        open_folder(volume, (Some(&world), world.registry()), &storage, startup).unwrap()
    };
    let Opened { mut sim, metadata, mut journal, mut writer, .. } = open(&folder);
    journal.limit_replay(21 * 200);
    for _ in 0..1550 {
        let events = Arc::new(sim.step().events.clone());
        journal.ticked(&sim, events);
        journal.tend(&sim, &metadata);
        writer.catch_up().unwrap();
    }
    // They were taken at ticks 0, 200, 400, 600, 800, 900, 1,100, 1,300 and 1,500.
    let kept = folder.files().into_keys().filter(|name| name.ends_with(".snapshot"));
    assert_eq!(Vec::from_iter(kept), [1, 6, 8, 9].map(|number| format!("{number:08}.snapshot")));
    let crashed = folder.copy();
    let recovered = open(&crashed);
    assert_eq!((recovered.recovery.unwrap().snapshot.0, recovered.sim.hash()), (1500, sim.hash()));

    let archive = Archive::open(folder.0.path()).unwrap();
    let mut playback = Playback::before(&archive, Tick(850), world.registry(), None).unwrap();
    assert!(playback.seek(Tick(850)).unwrap() && playback.exact);
}

#[tokio::test]
async fn a_newer_format_is_refused_untouched() {
    let folder = crashed().await;
    for name in ["00000003.snapshot", "00000003.journal"] {
        let newer = folder.copy();
        newer.edit(name, |bytes| drop(bytes.splice(..16, preamble(3))));
        assert!(newer.refusal(GUARDS).contains(&format!("{name} has format 3, and this release")));
    }
}

#[tokio::test]
async fn a_field_and_a_kind_of_record_from_a_later_release_are_passed_over() {
    let folder = Scratch::new();
    let rig = folder.serve(GUARDS);
    let end = live_a_little(&rig, &folder).await;
    let later = folder.copy();
    // Field 15, with the number 7.
    later.edit("00000003.snapshot", |bytes| {
        *bytes = rewrite(bytes, |_, _, body| body.extend([15 << 3, 7]));
    });
    later.edit("00000003.journal", |bytes| drop(bytes.splice(16..16, record(9, b"an index"))));
    assert_eq!(later.serve(GUARDS).settle().await, end);
}

#[tokio::test]
async fn an_entry_from_a_later_release_is_not_left_out_in_silence() {
    let folder = crashed().await;
    // Tick 85, and field 15.
    folder.edit("00000003.journal", |bytes| {
        let (mut groups, mut seen) = (0, 0);
        rewrite(bytes, |_, _, _| groups += 1);
        *bytes = rewrite(bytes, |_, _, body| {
            seen += 1;
            body.extend([4, 1 << 3, 85, 15 << 3, 7].iter().filter(|_| seen == groups));
        });
    });
    assert!(folder.refusal(GUARDS).contains("of a kind that a later release added"));
}

#[tokio::test]
async fn a_release_with_other_rules_resumes_every_enemy_as_it_was() {
    let folder = Scratch::new();
    let rig = folder.serve(GUARDS);
    live_a_little(&rig, &folder).await;
    let states = rig.server.query(|sim| sim.states()).await.unwrap();
    rig.server.stop().await.unwrap();
    folder.edit("00000004.snapshot", |bytes| *bytes = under_other_rules(bytes));

    let rig = folder.serve(GUARDS);
    assert_eq!(rig.server.query(|sim| sim.states()).await.unwrap(), states);
    rig.run(3).await;
}

#[tokio::test]
async fn a_journal_that_runs_otherwise_under_other_rules_keeps_its_commands_and_one_death_for_each()
{
    const THREE: &str = r#"spawn = [
        { archetype = "guard", name = "a", at = [10, 4] },
        { archetype = "guard", name = "b", at = [50, 4] },
        { archetype = "guard", name = "c", at = [90, 4] },
    ]"#;
    let folder = Scratch::new();
    let rig = folder.serve(THREE);
    let key = ["Idempotency-Key: k"];
    let batch = r#"[{"cmd": "despawn", "who": "c"}, {"cmd": "spawn", "archetype": "sentry", "name": "d", "count": 1}]"#;
    rig.apply(json!({ "cmd": "damage", "who": "a", "amount": 500 })).await;
    rig.run(3).await;
    rig.http("POST /api/commands", &key, batch);
    let crashed = folder.copy();
    // As if the new rules had the blow kill `b` in place of `a`, and left no `c` to despawn.
    crashed.edit("00000001.snapshot", |bytes| *bytes = under_other_rules(bytes));
    crashed.edit("00000001.journal", |bytes| {
        *bytes = rewrite(bytes, |_, _, body| {
            for (who, other) in [(br#""who":"a""#, b'b'), (br#""who":"c""#, b'x')] {
                find(body, who).into_iter().for_each(|at| body[at + 7] = other);
            }
        });
    });

    let rig = crashed.serve(THREE);
    assert_eq!(rig.http("POST /api/commands", &key, batch).1["ids"], json!([[], [4]]));
    rig.run(3).await;
    rig.settle().await;
    let (_, page) = rig.http("GET /api/events?kinds=death", &[], "");
    let dead: Vec<_> = page["events"].as_array().unwrap().iter().map(|one| &one["name"]).collect();
    assert_eq!(dead, ["a", "b"]);
    assert_eq!(
        ["a", "d"].map(|who| rig.http(&format!("GET /api/enemies/{who}"), &[], "").0),
        [404, 200]
    );
}

#[tokio::test]
async fn enemies_keep_their_ids_though_other_rules_use_up_fewer_or_more() {
    let folder = Scratch::new();
    let rig = folder.serve("");
    for (props, enemy) in [(["p", "q"], "early"), (["r", "r"], "late")] {
        for name in props {
            rig.apply(json!({ "cmd": "put_prop", "name": name, "at": [5, 5] })).await;
        }
        rig.apply(json!({ "cmd": "spawn", "archetype": "guard", "name": enemy, "count": 1 })).await;
        rig.run(3).await;
    }
    rig.apply(json!({ "cmd": "damage", "who": 5, "amount": 30 })).await;
    rig.settle().await;
    let crashed = folder.copy();
    crashed.edit("00000001.snapshot", |bytes| *bytes = under_other_rules(bytes));
    // One prop fewer before the first guard, and one more before the second.
    let mut renames = vec![(br#""name":"q""#, b'p'), (br#""name":"r""#, b's')];
    crashed.edit("00000001.journal", |bytes| {
        *bytes = rewrite(bytes, |_, _, body| {
            renames.retain(|(name, other)| {
                find(body, *name).map(|at| body[at + 8] = *other).is_none()
            });
        });
    });
    assert!(renames.is_empty());

    let rig = crashed.serve("");
    let states = rig.server.query(|sim| sim.states()).await.unwrap();
    let found = Vec::from_iter(states.iter().map(|enemy| (enemy.who.get(), enemy.health.round())));
    assert_eq!(found, [(3, 100.0), (5, 70.0)]);
}

#[tokio::test]
async fn old_files_are_pruned_but_two_snapshots_stay() {
    let folder = Scratch::new();
    let rig = folder.try_serve(GUARDS, |options| options.storage.max_data_mb = 0).unwrap();
    live_a_little(&rig, &folder).await;
    rig.server.stop().await.unwrap();
    let kept =
        ["00000003.journal", "00000003.snapshot", "00000004.journal", "00000004.snapshot", "lock"];
    assert_eq!(Vec::from_iter(folder.files().into_keys()), kept);
}

#[tokio::test]
async fn a_client_gets_its_player_back_after_a_restart_and_an_unclaimed_one_leaves() {
    let folder = Scratch::new();
    let rig = folder.serve("");
    let (player, lost) = (rig.connect(Role::Player).await, rig.connect(Role::Player).await);
    let (id, lost_id, http) = (player.player(), lost.player().unwrap(), rig.server.http_address());
    player.send_input(Input::default());
    rig.step(&player).await;
    rig.server.stop().await.unwrap();
    drop(lost);

    let rig = loop {
        // The old listener closes a moment after its server has stopped.
        match folder.try_serve("", |options| options.http = http) {
            Ok(rig) => break rig,
            Err(cause) => assert!(cause.starts_with("cannot listen"), "{cause}"),
        }
        tokio::task::yield_now().await;
    };
    while eventually(player.next_notice()).await.unwrap()
        != (Notice::Reconnected { same_player: true })
    {}
    assert_eq!(player.player(), id);
    rig.server.stop().await.unwrap();

    let rig = folder.try_serve("", |options| options.limits.grace_ms = 0).unwrap();
    let present = || rig.server.query(move |sim| sim.id_of(&lost_id.into()).is_some());
    eventually(async { while present().await.unwrap() {} }).await;
}
