//! A cursor is followed only where that skips nothing.

use serde_json::{Value, json};
use throng_client::{Error, Role, Subscription};

use super::Scratch;
use super::fixtures::{WORLD, fixture};
use crate::rig::{Rig, until};

impl Rig {
    /// Makes one event that names `name`, runs on, and gives the cursor at the end of it all.
    async fn spawn_and_run(&self, name: &str, ticks: u32) -> String {
        self.apply(json!({ "cmd": "spawn", "archetype": "sentry", "name": name, "count": 1 }))
            .await;
        self.run(ticks).await;
        self.settle().await;
        self.http("GET /api/events", &[], "").1["next"].as_str().unwrap().into()
    }

    fn after(&self, cursor: &str) -> (u16, Value) {
        self.http(&format!("GET /api/events?after={cursor}"), &[], "")
    }

    /// The names of those who spawned after a cursor.
    fn spawned_after(&self, cursor: &str) -> Vec<String> {
        let (status, page) = self.after(cursor);
        assert_eq!(status, 200, "{page}");
        let spawns = page["events"].as_array().unwrap().iter().filter(|one| one["why"] == "spawn");
        spawns.filter_map(|event| Some(event["name"].as_str()?.into())).collect()
    }

    /// The place to resume from, of a cursor that must be refused for this cause.
    fn resume(&self, cursor: &str, cause: &str) -> String {
        let (status, body) = self.after(cursor);
        assert!(status == 400 && body["error"].as_str().unwrap().contains(cause), "{body}");
        body["resume"].as_str().unwrap().into()
    }
}

#[tokio::test]
async fn a_history_that_a_restore_abandoned_is_refused_however_far_the_new_one_runs() {
    let folder = Scratch::new();
    let rig = folder.serve("");
    let shared = rig.spawn_and_run("shared", 2).await;
    let backup = folder.copy();
    let mut abandoned = vec![rig.spawn_and_run("lost", 2).await];
    rig.server.stop().await.unwrap();
    for name in ["lost_too", "lost_as_well"] {
        let rig = folder.serve("");
        abandoned.push(rig.spawn_and_run(name, 2).await);
        rig.server.stop().await.unwrap();
    }

    let mut loot = Vec::new();
    for name in ["first", "second", "third", "fourth"] {
        let rig = backup.serve("");
        rig.spawn_and_run(name, 3).await;
        loot.push(name);
        for cursor in &abandoned {
            assert_eq!(rig.spawned_after(&rig.resume(cursor, "abandoned at tick 2")), loot);
        }
        assert_eq!(rig.spawned_after(&shared), loot);
        rig.server.stop().await.unwrap();
    }
}

#[tokio::test]
async fn a_cursor_of_a_twin_world_is_refused_and_a_client_is_told_where_to_resume() {
    let folders = [Scratch::new(), Scratch::new()];
    let [ours, twin] = folders.each_ref().map(|folder| folder.serve(""));
    ours.spawn_and_run("own", 5).await;
    let foreign = twin.spawn_and_run("own", 2).await;
    let resume = ours.resume(&foreign, "another world");
    assert_eq!(ours.spawned_after(&resume), ["own"]);
    for unstored in ["0.1.0", "1.1.0"] {
        assert_eq!(ours.resume(unstored, "another world"), resume);
    }

    let host = ours.connect(Role::Host).await;
    let answer = host.events_after(foreign.parse().ok(), Subscription::default()).await;
    assert!(
        matches!(answer, Err(Error::CursorRefused { resume: told, .. }) if told.to_string() == resume)
    );
}

#[tokio::test]
async fn a_cursor_behind_what_was_pruned_is_refused() {
    let folder = Scratch::new();
    let rig = folder.try_serve("", |options| options.storage.max_data_mb = 0).unwrap();
    let early = rig.spawn_and_run("first", 29).await;
    let just_held = rig.spawn_and_run("pruned", 1).await;
    until(|| folder.files().contains_key("00000002.snapshot")).await;
    rig.spawn_and_run("held", 29).await;
    rig.server.stop().await.unwrap();

    let rig = folder.serve("");
    assert_eq!(rig.resume(&early, "pruned, which is all before tick 30"), just_held);
    assert_eq!(rig.spawned_after(&just_held), ["held"]);
}

#[tokio::test]
async fn the_cursors_of_format_1_go_on_working() {
    let folder = Scratch::holding(super::files_in(&fixture(1).join("data")));
    for (name, spawned) in [("new", &["late", "new"][..]), ("newer", &["late", "new", "newer"])] {
        let rig = folder.serve(WORLD);
        rig.spawn_and_run(name, 2).await;
        assert_eq!(rig.after("1.0.0").1["events"][0]["cursor"], "1.0.1");
        assert_eq!(rig.spawned_after("1.59.4294967295"), spawned);
        for abandoned in ["1.61.0", "2.61.0", "3.63.0"] {
            assert_eq!(rig.resume(abandoned, "abandoned at tick 60"), "1.59.4294967295");
        }
        rig.server.stop().await.unwrap();
    }
}
