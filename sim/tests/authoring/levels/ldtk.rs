use serde_json::{Value, json};
use throng_sim::internal::Outlines;
use throng_sim::protocol::Vec2;

use super::{assert_refused, grid, load};

fn int_grid(name: &str, side: u32, cells: &[u32]) -> Value {
    json!({
        "__identifier": name, "__type": "IntGrid", "__gridSize": side,
        "__cWid": 64 / side, "__cHei": 32 / side, "intGridCsv": cells,
    })
}

fn level(name: &str, layers: Value) -> Value {
    json!({ "identifier": name, "pxWid": 64, "pxHei": 32, "layerInstances": layers })
}

#[test]
fn a_level_is_found_inline_in_its_own_file_or_in_a_world() {
    let walled = |name, cells: [u32; 2]| level(name, json!([int_grid("Walls", 32, &cells)]));
    let apart =
        json!({ "identifier": "B", "layerInstances": null, "externalRelPath": "p/B.ldtkl" });
    let project = json!({
        "levels": [walled("A", [1, 0]), apart],
        "worlds": [{ "levels": [walled("C", [0, 0])] }],
    });
    let files = [("p.ldtk", project.to_string()), ("p/B.ldtkl", walled("B", [0, 1]).to_string())];
    for (keys, expected) in [("", "#."), ("level = 'B'", ".#"), ("level = 'C'", "..")] {
        assert_eq!(grid(&load(keys, &files).unwrap()), expected);
    }
    assert_refused(load("level = 'D'", &files), "the levels are `A`, `B`, `C`");
    assert_refused(load("level = 'B'", &files[..1]), "cannot read the level `p/B.ldtkl`");
}

#[test]
fn values_have_names_and_layers_have_grids_of_their_own() {
    let values =
        json!([{ "value": 1, "identifier": "stone" }, { "value": 2, "identifier": "water" }]);
    let tops = json!({
        "__identifier": "Wall_tops", "__type": "AutoLayer", "__gridSize": 16, "__cWid": 4, "__cHei": 2,
        "autoLayerTiles": [{ "px": [48, 16], "t": 0 }],
    });
    let layers = json!([
        tops,
        int_grid("Walls", 16, &[1, 2, 0, 0, 0, 0, 0, 0]),
        int_grid("Bog", 32, &[0, 1])
    ]);
    let project = json!({
        "defs": { "layers": [{ "identifier": "Walls", "intGridValues": values }] },
        "levels": [level("A", layers)],
    });
    let grid_of = |keys| grid(&load(keys, &[("p.ldtk", project.to_string())]).unwrap());
    assert_eq!(grid_of(""), "#W.. ....");
    assert_eq!(grid_of("walls = ['Walls']\nlayers.Bog = 'swamp'"), "##SS ..SS");
    assert_eq!(grid_of("walls = ['Bog']"), ".#");
    assert_eq!(grid_of("walls = ['Wall_tops']"), ".... ...#");
    assert_eq!(grid_of("tiles = { stone = 'tree', 'Bog:1' = 'grass' }"), "T.,, ..,,");
}

#[test]
fn an_entity_stands_by_its_pivot_and_walks_its_points() {
    let spawn = json!({
        "__identifier": "Spawn", "px": [8, 16], "__pivot": [0.5, 1], "width": 16, "height": 16,
        "fieldInstances": [
            { "__identifier": "Archetype", "__type": "LocalEnum.Foe", "__value": "Guard" },
            { "__identifier": "faction", "__type": "String", "__value": null },
            { "__identifier": "route", "__type": "Array<Point>", "__value": [{ "cx": 3, "cy": 1 }] },
        ],
    });
    let things = json!({ "__identifier": "E", "__type": "Entities", "__gridSize": 16, "entityInstances": [spawn] });
    let world =
        load("walls = []", &[("A.ldtkl", level("A", json!([things])).to_string())]).unwrap();
    assert_eq!(Outlines::of(&world).routes, [[Vec2::new(0.5, 0.5), Vec2::new(3.5, 1.5)]]);
}
