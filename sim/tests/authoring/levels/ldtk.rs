use serde_json::{Value, json};
use throng_sim::internal::Outlines;
use throng_sim::protocol::Vec2;
use throng_sim::{Sim, World};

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
    assert_eq!(grid_of("walls = ['Bog']"), ".W## ..##");
    assert_eq!(grid_of("layers.Bog = 'swamp'"), "#WSS ..SS");
    assert_eq!(grid_of("walls = ['Wall_tops']"), ".W.. ...#");
    assert_eq!(grid_of("tiles = { stone = 'tree', 'Bog:1' = 'grass' }"), "TW,, ..,,");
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

fn entity(class: &str, iid: &str, px: [u32; 2], fields: Value) -> Value {
    json!({ "__identifier": class, "iid": iid, "px": px, "width": 16, "height": 16, "fieldInstances": fields })
}

fn with_entities(entities: Value) -> World {
    let things = json!({ "__identifier": "E", "__type": "Entities", "__gridSize": 16, "entityInstances": entities });
    load("walls = []", &[("A.ldtkl", level("A", json!([things])).to_string())]).unwrap()
}

#[test]
fn a_route_can_be_a_list_of_entities() {
    let route_of = |ids: &[&str]| {
        let references = Vec::from_iter(ids.iter().map(|id| json!({ "entityIid": id })));
        let fields = json!([
            { "__identifier": "archetype", "__type": "String", "__value": "guard" },
            { "__identifier": "route", "__type": "Array<EntityRef>", "__value": references },
        ]);
        let posts =
            [("a", [48, 0]), ("b", [48, 16])].map(|(id, px)| entity("Post", id, px, json!([])));
        let world =
            with_entities(json!([entity("Spawn", "s", [0, 0], fields), posts[0], posts[1]]));
        Outlines::of(&world).routes
    };
    assert_eq!(route_of(&["b", "a"]), [[Vec2::new(3.5, 1.5), Vec2::new(3.5, 0.5)]]);
    assert_eq!(route_of(&["a"]), [[Vec2::new(0.5, 0.5), Vec2::new(3.5, 0.5)]]);
    assert!(route_of(&[]).is_empty());
}

#[test]
fn a_zero_counts_only_if_somebody_typed_it() {
    let enemies = |typed: Value| {
        let fields = json!([
            { "__identifier": "archetype", "__type": "String", "__value": "guard" },
            { "__identifier": "count", "__type": "Int", "__value": 0, "realEditorValues": typed },
        ]);
        Sim::new(&with_entities(json!([entity("Spawn", "s", [0, 0], fields)]))).frame(&[]).enemies
    };
    assert_eq!([json!([]), json!([null])].map(enemies), [1, 1]);
    assert_eq!(enemies(json!([{ "id": "V_Int", "params": [0] }])), 0);
}

#[test]
fn a_level_in_its_own_file_takes_the_names_of_its_values_from_its_project() {
    let mut lone = level("A", json!([int_grid("Walls", 16, &[1, 2, 0, 0, 0, 0, 0, 0])]));
    lone["iid"] = "a-1".into();
    let project = |iid, name| {
        let values = json!([{ "value": 2, "identifier": name }]);
        let layers = json!([{ "identifier": "Walls", "intGridValues": values }]);
        json!({ "defs": { "layers": layers }, "levels": [{ "iid": iid }] }).to_string()
    };
    let files = [
        ("p/A.ldtkl", lone.to_string()),
        ("other.ldtk", project("b-1", "tree")),
        ("p.ldtk", project("a-1", "water")),
    ];
    assert_eq!(grid(&load("", &files).unwrap()), "#W.. ....");
}

#[test]
fn a_key_for_one_value_leaves_the_others_walls_and_an_offset_moves_them_all() {
    let mut walls = int_grid("Collisions", 16, &[1, 2, 0, 0, 0, 0, 0, 0]);
    let grid_of = |walls: &Value| {
        grid(
            &load("tiles.2 = 'water'", &[("A.ldtkl", level("A", json!([walls])).to_string())])
                .unwrap(),
        )
    };
    assert_eq!(grid_of(&walls), "#W.. ....");
    (walls["__pxTotalOffsetX"], walls["__pxTotalOffsetY"]) = (32.into(), 12.into());
    assert_eq!(grid_of(&walls), ".... ..#W");
}
