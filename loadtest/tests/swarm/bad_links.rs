//! What a real QUIC connection does when its link stalls, narrows or dies.

use std::time::Duration;

use serde_json::{Value, json};
use throng_client::{Client, EventKind, Input, Notice, Role, Subscription, Vec2, Visible};
use throng_loadtest::swarm::{Conditions, Relay};
use throng_server::{Options, Server};
use throng_sim::World;

const CLEAR: Conditions =
    Conditions { loss: 0.0, latency_ms: 0.0, jitter_ms: 0.0, bytes_per_s: None };
const CUT: Conditions = Conditions { loss: 1.0, ..CLEAR };

struct Setup {
    server: Server,
    relay: Relay,
    /// A player behind the relay.
    client: Client,
    /// A host with a good link, which watches everything.
    witness: Client,
}

impl Setup {
    async fn new(guards: u32, link: Conditions, adjust: impl FnOnce(&mut Options)) -> Setup {
        let rows = vec![".".repeat(40); 40];
        let world = format!(
            "map.rows = {rows:?}\nnet.view_radius = 80\nplayer.health = 1e6\nspawn = [{{ archetype = 'guard', count = {guards} }}]"
        );
        let mut options = Options::on_free_ports();
        options.limits.idle_ms = 60_000;
        adjust(&mut options);
        let server = Server::start(&World::from_toml(&world).unwrap(), options).unwrap();
        let relay = Relay::start(server.quic_address(), link, 1).await.unwrap();
        let witness =
            Client::connect(&server.url(), throng_client::Options::new(Role::Host)).await.unwrap();
        witness.watch(Vec2::ZERO, 80.0).await.unwrap();
        let player =
            throng_client::Options::new(Role::Player).name("ada").via(relay.address()).audit();
        let client = Client::connect(&server.url(), player).await.unwrap();
        Setup { server, relay, client, witness }
    }

    async fn apply(&self, command: Value) {
        self.server.apply(vec![command.try_into().unwrap()]).await.unwrap();
    }

    /// Ends with the death of guard 1, and returns the events that the client got until then.
    async fn events_until_a_death(&self) -> Vec<throng_client::Event> {
        self.apply(json!({ "cmd": "damage", "who": 1, "amount": 1000 })).await;
        let mut events = Vec::new();
        next(&self.client, |notice| {
            let Notice::Event(event) = notice else { return false };
            events.push(event.clone());
            matches!(event.kind, EventKind::Death { .. })
        })
        .await;
        events
    }

    fn assert_audits_are_clean(&self) {
        let found = self.client.with_replica(|replica| replica.take_findings(0));
        assert!(
            found.states_checked > 0 && found.state_mismatches + found.events_lost == 0,
            "{found:?}"
        );
    }
}

async fn eventually<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(120), future).await.expect("it never happened")
}

async fn next(client: &Client, mut wanted: impl FnMut(&Notice) -> bool) -> Notice {
    loop {
        let notice = eventually(client.next_notice()).await.unwrap();
        if wanted(&notice) {
            return notice;
        }
    }
}

#[tokio::test]
async fn a_bad_link_loses_doubles_and_reorders_no_event() {
    let setup =
        Setup::new(150, Conditions { latency_ms: 150.0, ..CLEAR }, |options| options.paused = true)
            .await;
    setup.witness.subscribe(Subscription::default()).await.unwrap();
    setup.relay.set(Conditions { loss: 0.2, latency_ms: 150.0, jitter_ms: 50.0, ..CLEAR });
    let ticking = async {
        loop {
            setup.server.step().await.unwrap();
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    let listening = async {
        eventually(setup.client.reach_tick(throng_client::Tick(120))).await.unwrap();
        setup.events_until_a_death().await
    };
    let events = tokio::select! { events = listening => events, () = ticking => unreachable!() };

    assert!(events.len() > 200);
    for event in events {
        let heard = next(&setup.witness, |notice| matches!(notice, Notice::Subscribed(_))).await;
        let Notice::Subscribed(mut heard) = heard else { unreachable!() };
        (heard.cursor, heard.about) = (None, None);
        // The witness is also told the rule.
        if let (EventKind::Transition { why, .. }, EventKind::Transition { why: untold, .. }) =
            (&mut heard.kind, &event.kind)
        {
            assert!(!std::mem::replace(why, untold.clone()).is_empty() && untold.is_empty());
        }
        assert_eq!(heard, event);
    }
    // The world now stands still, and the view becomes exact.
    let last = setup.server.step().await.unwrap();
    setup.relay.set(CLEAR);
    eventually(setup.witness.reach_tick(last)).await.unwrap();
    let view = |client: &Client| {
        // Each connection numbers the names for itself.
        let with_texts = |one: Visible| {
            let names = [one.archetype_name(), one.state_name()].map(String::from);
            let mut entity = *one;
            (entity.archetype, entity.state) = Default::default();
            (one.id, (entity, names))
        };
        client.view().latest().map(with_texts).collect::<std::collections::BTreeMap<_, _>>()
    };
    eventually(async {
        while view(&setup.client) != view(&setup.witness) {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    })
    .await;
    setup.assert_audits_are_clean();
}

#[tokio::test]
async fn a_client_that_froze_gets_the_present_and_slowed_nobody() {
    let setup = Setup::new(600, CLEAR, |options| options.paused = true).await;
    let step = async |client: &Client| {
        eventually(client.reach_tick(setup.server.step().await.unwrap())).await.unwrap()
    };
    for _ in 0..100 {
        step(&setup.client).await;
    }
    let state_bytes =
        || setup.client.with_replica(|replica| std::mem::take(&mut replica.traffic).state_bytes);
    state_bytes();
    step(&setup.client).await;
    let one_tick = state_bytes();

    setup.relay.set(CUT);
    for _ in 0..150 {
        step(&setup.witness).await;
    }
    setup.relay.set(CLEAR);
    step(&setup.client).await;
    // What comes is a stale tick and the present, and with no baselines each is larger than usual.
    let after = state_bytes();
    assert!(after < 40 * one_tick, "{after} bytes, where a tick takes {one_tick}");
}

#[tokio::test]
async fn events_get_through_when_state_fills_the_link() {
    let setup = Setup::new(700, CLEAR, |_| {}).await;
    eventually(setup.client.reach_tick(throng_client::Tick(100))).await.unwrap();
    setup.relay.set(Conditions { latency_ms: 20.0, bytes_per_s: Some(30_000.0), ..CLEAR });
    eventually(setup.witness.reach_tick(setup.server.status().tick + 60)).await.unwrap();
    assert!(setup.events_until_a_death().await.len() > 700);
    setup.assert_audits_are_clean();
}

#[tokio::test]
async fn within_the_grace_time_a_client_returns_to_its_player_with_no_old_event() {
    let setup = Setup::new(20, CLEAR, |options| {
        (options.limits.idle_ms, options.limits.grace_ms) = (1000, 600_000)
    })
    .await;
    let (client, id) = (&setup.client, setup.client.player().unwrap());
    next(client, |notice| *notice == Notice::Entered(id)).await;
    (0..5).for_each(|_| client.send_input(Input::default()));

    setup.relay.set(CUT);
    next(client, |notice| matches!(notice, Notice::Disconnected(_))).await;
    let away = setup.server.status().tick;
    setup.relay.set(CLEAR);
    let back = next(client, |notice| matches!(notice, Notice::Reconnected { .. })).await;
    assert_eq!((back, client.player()), (Notice::Reconnected { same_player: true }, Some(id)));

    assert!(setup.events_until_a_death().await.iter().all(|event| event.tick >= away));
    assert_eq!(client.view().entities().count(), 21);
    let place = || client.view().latest().find(|entity| entity.id == id).unwrap().at;
    let start = place();
    eventually(async {
        while place().distance(start) < 1.0 {
            client.send_input(Input::walking(Vec2::splat(20.0) - start.truncate()));
            client.next_tick().await.unwrap();
        }
    })
    .await;
}

#[tokio::test]
async fn a_client_can_time_out_on_the_tick_that_its_player_dies() {
    let setup = Setup::new(1, CLEAR, |options| {
        (options.paused, options.limits.idle_ms, options.limits.grace_ms) = (true, 1000, 0)
    })
    .await;
    let id = setup.client.player().unwrap();
    setup.server.step().await.unwrap();
    next(&setup.witness, |notice| *notice == Notice::Entered(id)).await;

    setup.apply(json!({ "cmd": "damage", "who": "ada", "amount": 2e6 })).await;
    setup.relay.set(CUT);
    while setup.server.query(|sim| sim.id_of(&"ada".into())).await.unwrap().is_some() {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    setup.server.step().await.unwrap();
    next(&setup.witness, |notice| *notice == Notice::Left(id)).await;

    setup.relay.set(CLEAR);
    let back = next(&setup.client, |notice| matches!(notice, Notice::Reconnected { .. })).await;
    assert_eq!(back, Notice::Reconnected { same_player: false });
}
