//! Idempotency keys, and events that pay out once.

use serde_json::json;
use throng_client::command::Damage;
use throng_client::{Error, EventKind, Notice, Role, Subscription, Tick};

use super::{GUARDS, Scratch};
use crate::rig::{Rig, notices};

const WAVE: &str = r#"{"cmd": "spawn", "archetype": "goblin", "count": 2}"#;
const KEY: &[&str] = &["Idempotency-Key: wave-7"];

#[tokio::test]
async fn a_batch_with_a_key_applies_once_even_across_restarts() {
    let folder = Scratch::new();
    let rig = folder.serve("");
    let first = rig.http("POST /api/commands", KEY, WAVE);
    assert_eq!(first, (200, json!({ "tick": 0, "ids": [[1, 2]] })));
    rig.run(2).await;
    let crashed = folder.copy();
    rig.server.stop().await.unwrap();

    for rig in [crashed.serve(""), folder.serve("")] {
        assert_eq!(rig.http("POST /api/commands", KEY, WAVE), first);
        let (status, body) = rig.http("POST /api/commands", KEY, &WAVE.replace('2', "3"));
        let cause = r#"the key "wave-7" was used for other commands"#;
        assert_eq!((status, body), (400, json!({ "error": cause })));
        assert_eq!(rig.server.status().enemies, 2);
    }
}

#[tokio::test]
async fn a_key_works_over_quic_and_with_no_data_folder() {
    let rig = Rig::new(GUARDS);
    let host = rig.connect(Role::Host).await;
    for _ in 0..2 {
        host.commands_once("blow", [Damage::new("gate", 10.0)]).await.unwrap();
    }
    assert_eq!(rig.http("GET /api/enemies/gate", &[], "").1["health"], 90.0);
    let long = host.commands_once(&"k".repeat(129), [Damage::new("gate", 1.0)]).await;
    assert_eq!(long, Err(Error::Refused("an idempotency key has from 1 to 128 bytes".into())));
    assert!(host.events_after(None, Subscription::default()).await.is_err());
}

#[tokio::test]
async fn a_death_that_a_crash_undoes_is_never_paid_and_a_stored_one_is_paid_once() {
    let deaths = || Subscription::default().kinds(["death"]);
    let folder = Scratch::new();
    let rig = folder.serve(GUARDS);
    let host = rig.connect(Role::Host).await;
    host.subscribe(deaths()).await.unwrap();
    host.commands([Damage::new("gate", 500.0)]).await.unwrap();
    let crashed = folder.copy();

    let heard = |notice| if let Notice::Subscribed(event) = notice { Some(event) } else { None };
    let undone = rig.step_until(&host, || notices(&host).find_map(heard)).await.cursor.unwrap();
    assert_eq!((undone.epoch, undone.tick), (1, Tick(0)));
    let durable = |notice| matches!(notice, Notice::Durable(tick) if tick > undone.tick);
    rig.step_until(&host, || notices(&host).any(durable).then_some(())).await;

    let rig = crashed.serve(GUARDS);
    let host = rig.connect(Role::Host).await;
    assert_eq!(host.events_after(None, deaths()).await.unwrap().events, []);
    rig.run(3).await;
    rig.settle().await;
    let refusal = host.events_after(Some(undone), deaths()).await;
    let Err(Error::CursorRefused { resume, .. }) = refusal else { panic!("{refusal:?}") };
    for after in [None, Some(resume)] {
        let page = host.events_after(after, deaths()).await.unwrap();
        let [death] = &page.events[..] else { panic!("{page:?}") };
        assert!(
            matches!(death.kind, EventKind::Death { .. }) && death.name.as_deref() == Some("gate")
        );
        assert_eq!(
            (death.cursor.map(|at| (at.epoch, at.tick, at.index)), page.epoch, page.durable_tick),
            (Some((2, undone.tick, undone.index)), 2, Tick(3))
        );

        let again = crashed.copy();
        let rig = again.serve(GUARDS);
        let host = rig.connect(Role::Host).await;
        for paid in [death.cursor, page.next] {
            assert_eq!(host.events_after(paid, deaths()).await.unwrap().events, []);
        }
    }
}

#[tokio::test]
async fn stored_events_come_over_http_a_page_at_a_time() {
    let folder = Scratch::new();
    let rig = folder.serve("spawn = [{ archetype = 'guard', count = 5000 }]");
    rig.run(1).await;
    rig.settle().await;
    let (_, first) = rig.http("GET /api/events?kinds=transition,death", &[], "");
    let id = first["next"].as_str().unwrap().strip_prefix("1.0.4095.").unwrap();
    assert_eq!(first["more"], true);
    let (_, rest) = rig.http(&format!("GET /api/events?after=1.0.4095.{id}"), &[], "");
    let events = rest["events"].as_array().unwrap();
    assert_eq!(
        (events.len(), &events[0]["cursor"], &rest["more"]),
        (904, &json!(format!("1.0.4096.{id}")), &json!(false))
    );

    let (_, info) = rig.http("GET /api/info", &[], "");
    assert_eq!(json!([info["epoch"], info["durable_tick"]]), json!([1, 1]));
    for (query, cause) in [
        ("after=7", "EPOCH.TICK.INDEX"),
        ("after=9.0.0", "another world"),
        ("after=1.900.0", "another world"),
        (&format!("after=1.900.0.{id}"), "abandoned"),
        ("kinds=deth", "unknown event"),
    ] {
        let (status, body) = rig.http(&format!("GET /api/events?{query}"), &[], "");
        assert!(status == 400 && body["error"].as_str().unwrap().contains(cause), "{body}");
    }
}
