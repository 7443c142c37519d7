//! Four zones, each with a standby, whose borders cross at (30, 30).

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use throng_client::{Client, Input, Notice, Options, Role, Vec2};
use tokio::time::{MissedTickBehavior, interval, sleep};

use super::{Cluster, GLANCE, Host, assert_still_plays, call, faults, player};
use crate::rig::{eventually, metric, notices};

const MIDDLE: Vec2 = Vec2::splat(30.0);

fn world(more: &str) -> String {
    let rows = vec![".".repeat(60); 60];
    format!(
        "tick_rate = 20\nmap.rows = {rows:?}\nzones = {{ columns = 2, rows = 2 }}
        player = {{ spawn = [[22, 22, 26, 26]], health = 1000000 }}
        archetype.statue = {{ extends = 'guard', machine = 'still', health.regen_per_s = 0 }}
        machine.still = {{ initial = 'stand', state.stand = {{ do = 'wait', allow = 'dead_end' }} }}\n{more}"
    )
}

/// Walks round the middle, and so through each zone in turn.
fn circle(client: &Client) {
    let Some(out) = client.view().player().map(|own| own.at.truncate() - MIDDLE) else { return };
    let walk =
        out.perp().normalize_or_zero() + out.normalize_or(Vec2::X) * (7.0 - out.length()) / 3.0;
    client.send_input(Input::walking(walk.normalize_or_zero()));
}

async fn enemies(host: &Host, first: usize) -> Vec<Value> {
    let query = json!({ "query": "within", "box": [0, 0, 60, 60] });
    let (status, answer) = host.insist(first, "/api/query", Some(("", &query))).await;
    assert_eq!(status, 200, "{answer}");
    answer["entities"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|one| one["kind"] == "enemy")
        .cloned()
        .collect()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs nats-server"]
async fn a_client_walks_through_every_zone_with_no_gap_ghost_or_jump() {
    let statues = [[28, 28], [32, 28], [28, 32], [34, 34]]
        .map(|at| format!("{{ archetype = 'statue', at = {at:?} }},"));
    let cluster = Cluster::start(&world(&format!("spawn = [{}]", statues.concat())), 4).await;
    let (walker, friend) =
        (player(&cluster.host, "walker").await, player(&cluster.host, "friend").await);
    let (id, mut clock) = (walker.player().unwrap(), interval(5 * GLANCE));
    crate::rig::until(|| {
        [&walker, &friend].iter().all(|client| client.view().entities().count() == 6)
    })
    .await;
    crate::rig::until(|| [walker.zone(), friend.zone()] == [Some(0); 2]).await;
    [&walker, &friend].into_iter().flat_map(notices).for_each(drop);

    clock.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let (mut zones, mut last) = (vec![0], None::<[Vec2; 2]>);
    let mut steps = [0.0_f32; 2];
    eventually(async {
        while zones.len() < 9 {
            clock.tick().await;
            circle(&walker);
            zones.extend(walker.zone().filter(|zone| zones.last() != Some(zone)));
            for client in [&walker, &friend] {
                assert_eq!(client.view().entities().count(), 6, "after zones {zones:?}");
                let breaks = Vec::from_iter(
                    notices(client)
                        .filter(|one| !matches!(one, Notice::Event(_) | Notice::Durable(_))),
                );
                assert!(breaks.is_empty(), "{breaks:?} after zones {zones:?}");
            }
            let now = [walker.view().player().unwrap().at, friend.view().get(id).unwrap().at]
                .map(|at| at.truncate());
            for (step, (last, now)) in
                steps.iter_mut().zip(last.replace(now).unwrap_or(now).into_iter().zip(now))
            {
                *step = step.max(last.distance(now));
            }
        }
    })
    .await;
    assert_eq!((zones, walker.player()), (vec![0, 1, 3, 2, 0, 1, 3, 2, 0], Some(id)));
    // A stride is 0.25 m, but a stalled process adds to that. From 2 m on, a client shows a jump.
    assert!(steps[0] < 2.0, "{steps:?}");
    println!(
        "the longest step in 50 ms: {:.2} m for the walker, and {:.2} m as its friend saw it",
        steps[0], steps[1]
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs nats-server"]
async fn a_host_reaches_any_zone_through_any_other_and_a_dead_zone_stalls_none() {
    let mut cluster = Cluster::start(&world(""), 4).await;
    let (host, places) = (cluster.host.clone(), [[5, 5], [55, 5], [5, 55], [55, 55]]);
    let spawn = |(zone, at): (usize, &[u32; 2])| json!({ "cmd": "spawn", "archetype": "statue", "name": format!("S{zone}"), "at": at });
    let batch = Value::from_iter(places.iter().enumerate().map(spawn));
    let first = host.send(0, "all", batch.clone()).await;
    assert_eq!(host.send(6, "all", batch).await["ids"], first["ids"]);
    for zone in 0..4 {
        let [leader, _] = cluster.settled(zone).await;
        host.send(
            leader,
            &format!("hurt-{zone}"),
            json!({ "cmd": "damage", "who": { "archetype": "statue" }, "amount": 1 }),
        )
        .await;
        host.send(
            leader,
            &format!("name-{zone}"),
            json!({ "cmd": "damage", "who": "S3", "amount": 1 }),
        )
        .await;
        let info = cluster.members[leader].info();
        assert_eq!((&info["zone"], &info["enemies"]), (&json!(zone), &json!(1)));
    }
    let lost = async |name: &str| {
        let enemy = host.insist(2, &format!("/api/enemies/{name}"), None).await.1;
        enemy["max_health"].as_f64().unwrap() - enemy["health"].as_f64().unwrap()
    };
    assert_eq!([lost("S0").await, lost("S3").await], [4.0, 8.0]);
    assert_eq!(enemies(&host, 4).await.len(), 4);
    let (status, refusal) = host
        .insist(0, "/api/commands", Some(("bad", &json!({ "cmd": "despawn", "who": "nobody" }))))
        .await;
    assert_eq!(status, 400, "{refusal}");

    for (place, id) in [7_u64, (4 << 40) + 99].into_iter().enumerate() {
        let never = json!({ "cmd": "despawn", "who": id });
        let (status, refusal) =
            host.insist(0, "/api/commands", Some((&format!("never-{place}"), &never))).await;
        assert!(status == 400 && refusal.to_string().contains("nothing has the id"), "{refusal}");
    }
    let half_wrong =
        json!([spawn((8, &[5, 9])), { "cmd": "spawn", "archetype": "statu", "at": [55, 9] }]);
    let (status, refusal) = host.insist(0, "/api/commands", Some(("half", &half_wrong))).await;
    assert!(
        status == 400 && refusal["error"].as_str().unwrap().starts_with("commands[1]"),
        "{refusal}"
    );
    assert_eq!(enemies(&host, 0).await.len(), 4);
    host.send(0, "gone", json!({ "cmd": "despawn", "who": "S2" })).await;
    let late = json!([
        { "cmd": "damage", "who": "S2", "amount": 1 },
        { "cmd": "damage", "who": first["ids"][2][0], "amount": 1 },
        { "cmd": "put_target", "name": "T", "at": [55, 2] },
        { "cmd": "damage", "who": "S0", "amount": 1, "from": "T" },
    ]);
    let answer = host.send(0, "stale", late).await;
    let stale =
        Vec::from_iter(answer["stale"].as_array().unwrap().iter().map(|one| one["who"].clone()));
    assert_eq!((stale, lost("S0").await), (vec![json!("S2"), first["ids"][2][0].clone()], 5.0));
    let (_, _, refusal) =
        crate::program::throng(&["replay", &cluster.nats.urls(), "--name", "test"]);
    assert!(refusal.contains("give --zone"), "{refusal}");

    let [leader, _] = cluster.settled(0).await;
    [6, 7].into_iter().for_each(|place| cluster.members[place].child.kill().unwrap());
    crate::rig::until(|| {
        metric(cluster.members[leader].address(), "throng_zone_shut_borders") == 1.0
    })
    .await;
    let hurt = json!({ "cmd": "damage", "who": "S3", "amount": 1 });
    let (status, refusal) =
        call(&cluster.members[leader].url, "/api/commands", Some(("late", &hurt))).await.unwrap();
    assert!(status == 503 && refusal["error"].as_str().unwrap().contains("zone 3"), "{refusal}");
    host.send(leader, "near", json!({ "cmd": "damage", "who": "S1", "amount": 1 })).await;
    cluster.replace(6);
    host.send(leader, "late", hurt).await;
    assert_eq!(lost("S3").await, 9.0);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs nats-server"]
async fn while_a_zone_is_down_its_names_are_kept_and_others_can_be_given() {
    let placed = "spawn = [{ archetype = 'statue', name = 'placed', at = [55, 50] }]";
    let mut cluster = Cluster::start(&world(placed), 4).await;
    let (host, [leader, _]) = (cluster.host.clone(), cluster.settled(0).await);
    let (url, spawn) = (
        host.url(leader),
        |name: &str, at: u32| json!({ "cmd": "spawn", "archetype": "statue", "name": name, "at": [at, at] }),
    );
    let join =
        async |name: &str| Client::connect(&url, Options::new(Role::Player).name(name)).await;
    let is_there = async |name: &str| {
        let query = json!({ "query": "entity", "who": name });
        !host.insist(leader, "/api/query", Some(("", &query))).await.1["entity"].is_null()
    };
    host.send(leader, "first", spawn("given", 55)).await;
    let (regular, far) = (join("regular").await.unwrap(), join("far").await.unwrap());
    host.send(leader, "away", json!({ "cmd": "teleport", "who": "far", "at": [58, 58] })).await;
    regular.close().await;
    eventually(async {
        while is_there("regular").await || far.zone() != Some(3) {
            sleep(GLANCE).await;
        }
    })
    .await;

    [6, 7].into_iter().for_each(|place| cluster.members[place].child.kill().unwrap());
    let address = cluster.members[leader].address();
    crate::rig::until(|| metric(address, "throng_zone_shut_borders") == 1.0).await;
    let wrong = json!([spawn("new", 5), { "cmd": "spawn", "archetype": "nope", "at": [5, 5] }]);
    assert_eq!(call(&url, "/api/commands", Some(("wrong", &wrong))).await.unwrap().0, 400);
    for (name, status) in [("placed", 503), ("given", 503), ("far", 503), ("new", 200)] {
        let answer = call(&url, "/api/commands", Some((name, &spawn(name, 5)))).await.unwrap();
        assert_eq!(answer.0, status, "{name}: {answer:?}");
    }
    for name in ["newcomer", "regular"] {
        assert_still_plays(&join(name).await.unwrap()).await;
    }
    assert!(join("given").await.is_err_and(|cause| cause.to_string().contains("zone 3")));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs nats-server"]
async fn an_edit_of_the_files_leaves_out_an_entry_whose_name_is_borne_far_away() {
    let cluster = Cluster::start(WIDE, 4).await;
    let (host, far) = (
        &cluster.host,
        json!({ "cmd": "spawn", "archetype": "sentry", "name": "bob", "at": CORNERS[3] }),
    );
    host.send(0, "far", far).await;
    let entry = |name: &str| {
        format!("\n[[spawn]]\narchetype = 'sentry'\nname = '{name}'\nat = {:?}", CORNERS[0])
    };
    let edited = format!("{WIDE}{}{}", entry("bob"), entry("ann"));
    std::fs::write(cluster.folder.path().join("world.toml"), edited).unwrap();
    let [leader, _] = cluster.settled(0).await;
    crate::rig::until(|| cluster.members[leader].info()["enemies"] != 0).await;
    assert_eq!(cluster.members[leader].info()["enemies"], 1);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs nats-server"]
async fn a_path_goes_round_the_doors_of_zones_that_hold_neither_end() {
    let mut rows = vec![".".repeat(640); 40];
    rows[20] =
        String::from_iter((0..640).map(|x| if [60, 430, 600].contains(&x) { '.' } else { '#' }));
    let world = format!("tick_rate = 20\nmap.rows = {rows:?}\nzones = {{ columns = 4, rows = 1 }}");
    let cluster = Cluster::start(&world, 4).await;
    let (host, path) =
        (&cluster.host, json!({ "query": "path", "from": [250, 10], "to": [250, 30] }));
    for gap in [430.0, 60.0, 600.0] {
        let answer = host.insist(0, "/api/query", Some(("", &path))).await.1;
        assert_eq!(answer["points"][1][0].as_f64().map(f64::floor), Some(gap), "{answer}");
        let name = format!("gate-{gap}");
        let gate =
            json!({ "cmd": "put_prop", "name": name, "at": [gap + 0.5, 20.5], "door": "locked" });
        host.send(0, &name, gate).await;
    }
    let (status, answer) = host.insist(0, "/api/query", Some(("", &path))).await;
    assert!(status == 200 && answer["points"].is_null(), "{answer}");
}

const WIDE: &str = "tick_rate = 20\nmap.generate = { kind = 'field', width = 400 }\nzones = { columns = 2, rows = 2 }";
const CORNERS: [[u32; 2]; 4] = [[9, 9], [390, 9], [9, 390], [390, 390]];

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs nats-server"]
async fn a_name_is_given_once_and_a_far_source_gets_its_credit() {
    let cluster = Cluster::start(WIDE, 4).await;
    let (host, mut leaders) = (cluster.host.clone(), Vec::new());
    for zone in 0..4 {
        leaders.push(cluster.settled(zone).await[0]);
    }
    let at_once = async |round: usize, command: Value| {
        let send = async |zone: usize| {
            let (key, mut command) =
                (format!("{round}-{zone}-{}", command["cmd"]), command.clone());
            (command["name"], command["at"]) = (
                format!("{}{round}", command["name"].as_str().unwrap()).into(),
                json!(CORNERS[zone]),
            );
            host.insist(leaders[zone], "/api/commands", Some((&key, &command))).await
        };
        futures_util::future::join_all((0..4).map(send)).await
    };
    for round in 0..8 {
        let answers =
            at_once(round, json!({ "cmd": "spawn", "archetype": "guard", "name": "boss" })).await;
        let refusals = answers.iter().filter(|(status, body)| {
            *status == 400 && body.to_string().contains("already the name")
        });
        assert!(
            refusals.count() == 3 && answers.iter().any(|answer| answer.0 == 200),
            "{answers:?}"
        );
        let answers = at_once(round, json!({ "cmd": "put_target", "name": "ally" })).await;
        assert!(
            answers
                .iter()
                .all(|(status, body)| *status == 200 && body["ids"] == answers[0].1["ids"]),
            "{answers:?}"
        );
    }
    let taken =
        Client::connect(&host.url(leaders[0]), Options::new(Role::Player).name("boss0")).await;
    assert!(taken.is_err_and(|cause| cause.to_string().contains("already the name")));

    let victim = |name: &str, zone: usize| json!({ "cmd": "spawn", "archetype": "guard", "name": name, "at": CORNERS[zone] });
    let hunter =
        |name: &str, zone: usize| json!({ "cmd": "put_target", "name": name, "at": CORNERS[zone] });
    let kill = |who: &str, from: Value| json!({ "cmd": "damage", "who": who, "amount": 1e6, "from": from });
    let ids = host
        .send(
            0,
            "cast",
            json!([
                hunter("far", 3),
                hunter("near", 0),
                victim("a", 0),
                victim("b", 0),
                victim("c", 0),
                victim("d", 3),
                victim("e", 0),
                hunter("bomb", 2)
            ]),
        )
        .await;
    for (key, batch) in [
        ("by id", kill("a", ids["ids"][0][0].clone())),
        (
            "both ways",
            json!([
                hunter("far", 3),
                hunter("near", 0),
                kill("b", "far".into()),
                kill("d", "near".into())
            ]),
        ),
        ("new", json!([hunter("late", 1), kill("c", "late".into())])),
        ("spent", json!([kill("e", "bomb".into()), { "cmd": "despawn", "who": "bomb" }])),
    ] {
        let answer = host.send(leaders[2], key, batch).await;
        assert!(answer["stale"].as_array().is_none_or(Vec::is_empty), "{answer}");
    }
    let (mut cursors, mut credits) = ([const { String::new() }; 4], BTreeSet::new());
    eventually(async {
        while credits.len() < 5 {
            for (zone, cursor) in cursors.iter_mut().enumerate() {
                let deaths = host.events(zone, "death", cursor).await;
                credits.extend(deaths.iter().map(|death| {
                    format!("{} {}", death["name"], death["by_name"]).replace('"', "")
                }));
            }
        }
    })
    .await;
    assert_eq!(Vec::from_iter(credits), ["a far", "b far", "c late", "d near", "e bomb"]);
    let fleeting = json!([hunter("trap", 3), kill("near", "trap".into()), { "cmd": "despawn", "who": "trap" }]);
    let (status, refusal) = host.insist(0, "/api/commands", Some(("fleeting", &fleeting))).await;
    assert!(
        status == 400 && refusal["error"].as_str().unwrap().starts_with("commands[2]"),
        "{refusal}"
    );

    let wall = |area: [u32; 4]| json!({ "cmd": "set_cells", "area": area, "terrain": "wall" });
    let plug = json!({ "cmd": "put_prop", "name": "plug", "at": [370, 398], "size": 6 });
    host.send(0, "pen", json!([wall([370, 370, 400, 371]), wall([370, 370, 371, 397]), plug]))
        .await;
    let path = json!({ "query": "path", "from": CORNERS[0], "to": CORNERS[3] });
    eventually(async {
        while !host.insist(0, "/api/query", Some(("", &path))).await.1["length"].is_null() {}
    })
    .await;
    for zone in ["0", "3"] {
        let (code, _, err) = crate::program::throng(&[
            "replay",
            &cluster.nats.urls(),
            "--name",
            "test",
            "--zone",
            zone,
        ]);
        assert_eq!(code, Some(0), "{err}");
    }
}

async fn keep_circling(client: Client, is_over: Arc<AtomicBool>) -> (Client, usize) {
    let (mut clock, mut zones) = (interval(5 * GLANCE), vec![0]);
    while !is_over.load(Ordering::Relaxed) {
        clock.tick().await;
        circle(&client);
        zones.extend(client.zone().filter(|zone| zones.last() != Some(zone)));
        assert!(
            !notices(&client)
                .any(|notice| matches!(notice, Notice::Reconnected { same_player: false }))
        );
    }
    (client, zones.len() - 1)
}

/// Sends the living to and fro, and kills one now and then. Gives those whose kills were acknowledged.
async fn keep_stirring(host: Host, ids: Vec<u64>, is_over: Arc<AtomicBool>) -> BTreeSet<u64> {
    let (mut random, mut doomed) = (fastrand::Rng::with_seed(2), BTreeSet::new());
    for number in (0_usize..).take_while(|_| !is_over.load(Ordering::Relaxed)) {
        let (who, kills) =
            (*random.choice(&ids).unwrap(), number % 12 == 0 && 3 * doomed.len() < 2 * ids.len());
        let command = match kills {
            true => json!({ "cmd": "damage", "who": who, "amount": 1e6 }),
            false => {
                json!({ "cmd": "move_to", "who": who, "at": [random.u8(20..40), random.u8(20..40)] })
            }
        };
        let (status, _) =
            host.insist(number, "/api/commands", Some((&number.to_string(), &command))).await;
        doomed.extend((kills && status == 200).then_some(who));
        sleep(2 * GLANCE).await;
    }
    doomed
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs nats-server"]
async fn through_random_kills_each_entity_lives_in_one_zone_and_each_kill_is_paid_once() {
    let mut cluster = Cluster::start(
        &world("spawn = [{ archetype = 'zombie', count = 150, area = [15, 15, 45, 45] }]"),
        4,
    )
    .await;
    let (host, is_over, mut bots) =
        (cluster.host.clone(), Arc::<AtomicBool>::default(), Vec::new());
    let ids = Vec::from_iter(1..=150);
    for number in 0..4 {
        bots.push(tokio::spawn(keep_circling(
            player(&host, &format!("bot{number}")).await,
            is_over.clone(),
        )));
    }
    let stirring = tokio::spawn(keep_stirring(host.clone(), ids.clone(), is_over.clone()));
    let (mut cursors, mut paid, mut random) =
        ([const { String::new() }; 4], BTreeSet::new(), fastrand::Rng::with_seed(3));
    let mut pay = async || {
        for (zone, cursor) in cursors.iter_mut().enumerate() {
            for death in host.events(zone, "death", cursor).await {
                assert!(paid.insert(death["who"].as_u64().unwrap()), "paid twice: {death}");
            }
        }
        paid.clone()
    };
    for fault in 0..faults() {
        let [leader, standby] = cluster.settled(random.usize(..4)).await;
        sleep(Duration::from_millis(random.u64(500..1500))).await;
        [leader, standby]
            .into_iter()
            .take(1 + usize::from(fault % 4 == 3))
            .for_each(|place| cluster.replace(place));
        pay().await;
    }
    is_over.store(true, Ordering::Relaxed);
    let (doomed, mut crossings, mut clients) = (stirring.await.unwrap(), 0, Vec::new());
    for bot in bots {
        let (client, crossed) = bot.await.unwrap();
        assert_still_plays(&client).await;
        crossings += crossed;
        clients.push(client);
    }

    // Once all stand still and the corpses are gone, the zones' own counts must add up.
    let mut round = 0;
    let (living, paid) = eventually(async {
        loop {
            round += 1;
            host.send(
                0,
                &format!("stun-{round}"),
                json!({ "cmd": "stun", "who": { "archetype": "zombie" }, "for": 600 }),
            )
            .await;
            let (listed, paid, mut counted) = (enemies(&host, 0).await, pay().await, 0);
            let living =
                BTreeSet::from_iter(listed.iter().map(|enemy| enemy["who"].as_u64().unwrap()));
            for zone in 0..4 {
                counted += cluster.members[cluster.settled(zone).await[0]].info()["enemies"]
                    .as_u64()
                    .unwrap() as usize;
            }
            if counted == living.len() && living.len() + paid.len() == ids.len() {
                return (living, paid);
            }
            sleep(50 * GLANCE).await;
        }
    })
    .await;
    assert_eq!(Vec::from_iter(living.union(&paid).copied()), ids);
    assert!(
        doomed.len() > 3 && doomed.is_subset(&paid) && crossings > 8,
        "{doomed:?} {paid:?} {crossings}"
    );
    let mismatches: f64 = cluster
        .members
        .iter()
        .map(|one| metric(one.address(), "throng_cluster_mismatches_total"))
        .sum();
    assert_eq!(mismatches, 0.0);
    for zone in ["0", "1", "2", "3"] {
        let (code, _, err) = crate::program::throng(&[
            "replay",
            &cluster.nats.urls(),
            "--name",
            "test",
            "--zone",
            zone,
        ]);
        assert_eq!(code, Some(0), "{err}");
    }
    println!(
        "{} kills were paid once through {} faults, and bots crossed {crossings} times",
        paid.len(),
        faults()
    );
}
