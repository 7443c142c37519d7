//! A game's own server in charge, with its followers and observers.

use serde_json::json;
use throng_client::command::{Damage, Despawn, PutTarget, Spawn};
use throng_client::{
    Cell, Client, Command, EntityKind, Error, EventKind, Notice, Options, Role, Subscription, Vec2,
    Vec3,
};

use crate::rig::{Rig, eventually, latest, notices};

const GUARDS: &str = r#"spawn = [{ archetype = "guard", name = "west", at = [10.5, 4.5] }, { archetype = "guard", name = "east", at = [90.5, 4.5] }]"#;

fn enemies(client: &Client) -> Vec<u64> {
    client
        .view()
        .latest()
        .filter(|entity| entity.kind == EntityKind::Enemy)
        .map(|enemy| enemy.id.get())
        .collect()
}

#[tokio::test]
async fn a_host_moves_thousands_of_targets_each_tick() {
    let rig = Rig::new("");
    let host = rig.connect(Role::Host).await;
    host.watch(Vec2::new(50.0, 4.0), 60.0).await.unwrap();
    let batch = |y: f32| {
        (0..3000)
            .map(|n| PutTarget::new(format!("t{n}"), [1.0 + n as f32 / 40.0, y]))
            .collect::<Vec<_>>()
    };
    let first = host.put_targets(&batch(1.0)).await.unwrap();
    for y in [2.0, 3.0, 4.0] {
        assert_eq!(host.put_targets(&batch(y)).await.unwrap().ids, first.ids);
        rig.step(&host).await;
    }
    rig.step_until(&host, || {
        (host.view().latest().filter(|target| target.at.y == 4.0).count() == 3000).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_refused_batch_changes_nothing_and_costs_only_a_reply() {
    let rig = Rig::new(GUARDS);
    let host = rig.connect(Role::Host).await;
    let batch: [Command; 2] = [Despawn::new("west").into(), Spawn::new("dragon").into()];
    let refusal = host.commands(batch).await.unwrap_err().to_string();
    assert!(refusal.contains("commands[1]") && refusal.contains("dragon"), "{refusal}");
    let refusal =
        host.put_targets(&[PutTarget::new("lost", [f32::NAN, 1.0])]).await.unwrap_err().to_string();
    assert!(refusal.contains("at"), "{refusal}");
    assert_eq!(host.enemies_in([0.0, 0.0, 100.0, 9.0]).await.unwrap().len(), 2);
}

#[tokio::test]
async fn a_host_asks_for_enemies_and_for_line_of_sight() {
    let rig = Rig::new(GUARDS);
    let host = rig.connect(Role::Host).await;
    rig.apply(json!({ "cmd": "set_cells", "area": [50, 0, 51, 9], "terrain": "wall" })).await;

    let east = host.enemies_in([60.0, 0.0, 100.0, 9.0]).await.unwrap();
    assert_eq!(
        east.iter().map(|enemy| (enemy.name.as_deref(), enemy.health)).collect::<Vec<_>>(),
        [(Some("east"), 100.0)]
    );
    let eye = |x| Vec3::new(x, 4.5, 1.6);
    assert_eq!(host.line_of_sight(eye(10.0), eye(40.0)).await, Ok(None));
    assert_eq!(host.line_of_sight(eye(10.0), eye(90.0)).await, Ok(Some(Cell::new(50, 4))));
    assert!(matches!(host.line_of_sight(eye(10.0), eye(1e30)).await, Err(Error::Refused(_))));
}

#[tokio::test]
async fn each_follower_sees_what_is_near_its_own_target() {
    let rig = Rig::new(GUARDS);
    let follow = |name| rig.try_connect(Options::new(Role::Follower).name(name));
    let (ada, bo, host) =
        (follow("ada").await.unwrap(), follow("bo").await.unwrap(), rig.connect(Role::Host).await);
    rig.step(&ada).await;
    assert!(enemies(&ada).is_empty());

    host.put_targets(&[PutTarget::new("ada", [2.0, 2.0]), PutTarget::new("bo", [98.0, 2.0])])
        .await
        .unwrap();
    rig.step_until(&bo, || ((enemies(&ada), enemies(&bo)) == (vec![1], vec![2])).then_some(()))
        .await;
    host.put_targets(&[PutTarget::new("ada", [97.0, 2.0])]).await.unwrap();
    rig.step_until(&ada, || (enemies(&ada) == [2]).then_some(())).await;
}

#[tokio::test]
async fn with_host_combat_a_blow_is_reported_and_the_host_decides_the_damage() {
    let rig = Rig::new(&format!("combat.host = true\n{GUARDS}"));
    let host = rig.connect(Role::Host).await;
    host.subscribe(Subscription::default().kinds(["hit"])).await.unwrap();
    host.watch(Vec2::new(10.0, 4.0), 20.0).await.unwrap();
    let mut hero = PutTarget::new("hero", [12.0, 4.5]);
    hero.health = Some(100.0);
    let hero = host.put_targets(&[hero]).await.unwrap().ids[0][0];

    let blow = rig
        .step_until(&host, || notices(&host).find(|notice| matches!(notice, Notice::Subscribed(_))))
        .await;
    assert!(
        matches!(blow, Notice::Subscribed(event) if event.kind == EventKind::Hit { target: hero, amount: 10.0 })
    );
    assert_eq!(latest(&host, hero).unwrap().health, 100.0);
    eventually(host.commands([Damage::new(hero, 3.0)])).await.unwrap();
    rig.step_until(&host, || latest(&host, hero).filter(|hero| hero.health == 97.0)).await;
}

#[tokio::test]
async fn only_a_host_commands_and_only_a_host_or_an_observer_looks_anywhere() {
    let rig = Rig::new(GUARDS);
    for role in [Role::Player, Role::Follower, Role::Observer] {
        let client = rig.try_connect(Options::new(role).name(role.to_string())).await.unwrap();
        let refusal = Error::Refused(format!("the role {role} may not ask that"));
        assert_eq!(client.commands([Despawn::new("west")]).await, Err(refusal.clone()));
        assert_eq!(
            client.put_targets(&[PutTarget::new("spy", [1.0, 1.0])]).await,
            Err(refusal.clone())
        );
        assert_eq!(client.subscribe(Subscription::default()).await, Err(refusal));

        let looks = [
            client.watch(Vec2::ZERO, 500.0).await.is_ok(),
            client.enemies_in([0.0, 0.0, 100.0, 9.0]).await.is_ok(),
            client.line_of_sight(Vec3::ONE, Vec3::ONE * 2.0).await.is_ok(),
        ];
        assert_eq!(looks, [role == Role::Observer; 3]);
    }
    assert_eq!(rig.server.status().enemies, 2);
}
