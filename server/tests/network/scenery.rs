//! Whatever is not a creature reaches a client too, and leaves it again.

use serde_json::json;
use throng_client::{Client, Entity, EntityKind, Role, Vec2};

use crate::rig::{Rig, until};

fn any_of(client: &Client, kind: EntityKind) -> Option<Entity> {
    client.view().latest().find(|entity| entity.kind == kind).map(|entity| *entity)
}

#[tokio::test]
async fn props_wards_and_projectiles_come_and_go() {
    let rig = Rig::new("");
    let player = rig.connect(Role::Player).await;
    rig.apply(json!({ "cmd": "put_prop", "name": "crate", "at": [9.5, 1.5] })).await;
    rig.apply(json!({ "cmd": "put_ward", "name": "shrine", "at": [12, 4], "radius": 3 })).await;
    let prop = rig.step_until(&player, || any_of(&player, EntityKind::Prop)).await;
    let ward = rig.step_until(&player, || any_of(&player, EntityKind::Ward)).await;
    assert_eq!((prop.at.truncate(), ward.radius), (Vec2::new(9.5, 1.5), 3.0));

    rig.apply(json!({ "cmd": "put_target", "name": "archer", "at": [2.5, 7.5] })).await;
    rig.apply(json!({ "cmd": "shoot", "from": "archer", "toward": [90, 7.5], "speed": 2 })).await;
    let shot = || any_of(&player, EntityKind::Projectile);
    let first = rig.step_until(&player, shot).await;
    rig.step_until(&player, || shot().filter(|later| later.at.x > first.at.x + 1.0)).await;

    rig.apply(json!({ "cmd": "despawn", "who": "crate" })).await;
    rig.apply(json!({ "cmd": "despawn", "who": "shrine" })).await;
    for kind in [EntityKind::Prop, EntityKind::Ward, EntityKind::Projectile] {
        rig.step_until(&player, || any_of(&player, kind).is_none().then_some(())).await;
    }
}

#[tokio::test]
async fn fires_and_changed_cells_reach_the_terrain() {
    let rig = Rig::new("");
    let player = rig.connect(Role::Player).await;
    let tile = |x: f32| {
        let view = player.view();
        view.terrain().tile(view.terrain().cell_at(Vec2::new(x, 2.5)))
    };
    rig.step_until(&player, || tile(20.5).is_walkable().then_some(())).await;

    rig.apply(json!({ "cmd": "put_fire", "name": "blaze", "area": [10, 2, 11, 3] })).await;
    rig.apply(json!({ "cmd": "set_cells", "area": [20, 2, 21, 3], "terrain": "wall" })).await;
    rig.step(&player).await;
    until(|| tile(10.5).burning && !tile(20.5).is_walkable()).await;

    rig.apply(json!({ "cmd": "douse", "name": "blaze" })).await;
    rig.step(&player).await;
    until(|| !tile(10.5).burning).await;
}
