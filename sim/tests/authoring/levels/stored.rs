//! A world that was stored opens again, whatever is now asked of levels.

use std::collections::BTreeMap;

use throng_sim::internal::{Outlines, PackedWorld};
use throng_sim::protocol::{Area, Vec2};
use throng_sim::{Registry, World};

use super::origin::infinite;
use super::{grid, layer, load, tmx};

fn repacked(world: &World) -> World {
    world.pack().unpack(&Registry::default()).unwrap()
}

/// As 0.1.0 stored it, and then as this release stores that.
fn from_first_release(keys: &str, name: &str, level: &str) -> World {
    let world = format!("[map]\nfile = '{name}'\n{keys}");
    let files = BTreeMap::from([("world.toml".into(), world.into()), (name.into(), level.into())]);
    let path = "world.toml".into();
    let packed =
        PackedWorld { path, files, seed: 0, players_anywhere: false, from_first_release: true };
    repacked(&packed.unpack(&Registry::default()).unwrap())
}

#[test]
fn a_world_keeps_its_origin_and_its_project() {
    let project = r#"{"propertyTypes": [{"type": "class", "name": "Orc", "members": [{"name": "collides", "value": true}]}]}"#;
    let world = load("", &[("maps/m.tmx", &*infinite()), ("p.tiled-project", project)]).unwrap();
    assert_eq!(grid(&world), "##.. ...#");
    assert_eq!(repacked(&world).terrain(), world.terrain());
}

#[test]
fn an_infinite_map_from_the_first_release_starts_at_zero() {
    let keys = "[player]\nspawn = [3, 0, 4, 1]";
    let stored = from_first_release(keys, "m.tmx", &infinite());
    assert_eq!(stored.terrain().origin(), Vec2::ZERO);
    assert_eq!(stored.pixels().unwrap().origin, Vec2::new(-32.0, -16.0));
    assert_eq!(Outlines::of(&stored).player_areas, [Area::from([3.0, 0.0, 4.0, 1.0])]);
    let upgraded = load(&format!("origin = [0, 0]\n{keys}"), &[("m.tmx", infinite())]).unwrap();
    assert!(upgraded.edits_beyond_rules(&stored).is_empty());
}

#[test]
fn what_the_first_release_let_pass_still_opens() {
    let camp = "<objectgroup><object name='camp' width='32' height='16'/></objectgroup>";
    let level = tmx(2, 1, &(layer("Walls", "1,1") + camp));
    let keys = "tiles.99 = 'water'\nobjects = { Batt = 'spider', camp = 'territory' }
        [[spawn]]\narchetype = 'guard'\ncount = 1";
    assert!(Outlines::of(&from_first_release(keys, "m.tmx", &level)).territories.is_empty());
    let shadows = tmx(2, 1, &layer("Wall Shadows", "1,0"));
    assert_eq!(from_first_release("", "m.tmx", &shadows).terrain().width(), 2);
}

#[test]
fn a_level_from_the_first_release_keeps_the_grid_that_it_had() {
    let level = r#"{"pxWid": 64, "pxHei": 32, "layerInstances": [
        {"__identifier": "Walls", "__type": "IntGrid", "__gridSize": 16, "__cWid": 4, "__cHei": 2, "intGridCsv": [1,0,0,0,0,0,0,0]},
        {"__identifier": "Collisions", "__type": "IntGrid", "__gridSize": 32, "__cWid": 2, "__cHei": 1, "intGridCsv": [0,1]}
    ]}"#;
    for keys in ["", "layers.Collisions = 'swamp'"] {
        assert_eq!(load(keys, &[("a.ldtkl", level)]).unwrap().terrain().width(), 4);
        assert_eq!(from_first_release(keys, "a.ldtkl", level).terrain().width(), 2);
    }
}
