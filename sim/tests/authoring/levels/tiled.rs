use std::io::Write;

use base64::prelude::*;
use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};

use super::{assert_refused, assert_says, grid, layer, load, tmx};

const TILESET: &str = "<tileset firstgid='1' name='land'>
    <tile id='1'><properties><property name='terrain' value='Water'/></properties></tile>
    <tile id='2'><properties><property name='collides' type='bool' value='true'/></properties></tile>
    <tile id='3' type='Reeds'><properties><property name='collides' value='false'/></properties></tile>
</tileset>";

fn grid_of(keys: &str, map: String) -> String {
    grid(&load(keys, &[("map.tmx", map)]).unwrap())
}

fn tmj(tilesets: Value, layer: Value) -> String {
    json!({ "width": 4, "height": 1, "tilewidth": 16, "tileheight": 16, "tilesets": tilesets, "layers": [layer] })
        .to_string()
}

pub fn packed(bytes: &[u8], compression: &str) -> String {
    let (mut zlib, mut gzip) = (
        ZlibEncoder::new(vec![], Compression::fast()),
        GzEncoder::new(vec![], Compression::fast()),
    );
    BASE64_STANDARD.encode(match compression {
        "zlib" => zlib.write_all(bytes).and_then(|()| zlib.finish()).unwrap(),
        "gzip" => gzip.write_all(bytes).and_then(|()| gzip.finish()).unwrap(),
        "zstd" => compress_to_vec(bytes, CompressionLevel::Fastest),
        _ => bytes.to_vec(),
    })
}

#[test]
fn every_encoding_gives_one_grid_whatever_the_flags() {
    let cells = [0x1000_0002_u32, 0xf000_0003, 0x8000_0000, 1];
    let elements: String = cells.map(|gid| format!("<tile gid='{gid}'/>")).concat();
    let mut layers = vec![
        layer("L", &cells.map(|gid| gid.to_string()).join(",\r\n")),
        format!("<layer name='L'><data>{elements}</data></layer>"),
    ];
    let mut in_json = vec![json!({ "type": "tilelayer", "data": cells })];
    for how in ["", "zlib", "gzip", "zstd"] {
        let data = packed(&cells.map(u32::to_le_bytes).concat(), how);
        layers.push(format!(
            "<layer><data encoding='base64' compression='{how}'>\n {data}\n</data></layer>"
        ));
        in_json.push(
            json!({ "type": "tilelayer", "encoding": "base64", "compression": how, "data": data }),
        );
    }
    for layer in layers {
        assert_eq!(grid_of("", tmx(4, 1, &format!("{TILESET}{layer}"))), "W#..", "{layer}");
    }
    for layer in in_json {
        let map = tmj(json!([{ "firstgid": 1, "source": "..\\sets/land.tsx" }]), layer);
        let world = load("", &[("maps/map.tmj", &*map), ("sets/land.tsx", TILESET)]).unwrap();
        assert_eq!(grid(&world), "W#..", "{map}");
    }
}

#[test]
fn files_from_old_versions_load() {
    let set = json!([{
        "firstgid": 1,
        "tileproperties": { "0": { "collides": "true" }, "1": { "terrain": "swamp" } },
        "tiles": { "2": { "type": "Bush", "terrain": [0, 0, 0, 0] } },
    }]);
    let layer =
        json!({ "type": "tilelayer", "properties": { "terrain": "grass" }, "data": [1, 2, 3, 4] });
    assert_eq!(grid_of("tiles.Bush = 'tree'", tmj(set, layer)), "#ST,");

    let head = "\u{feff}<?xml version='1.0'?>\r\n<!DOCTYPE map SYSTEM 'map.dtd'>\r\n";
    assert_eq!(grid_of("", format!("{head}{}", tmx(2, 1, &super::layer("walls", "0,7")))), ".#");
}

#[test]
fn the_world_file_outranks_properties() {
    let map = || tmx(4, 1, &[TILESET, &layer("A", "1,2,3,4"), &layer("B", "9,0,0,0")].concat());
    assert_eq!(grid_of("", map()), ".W#.");
    assert_eq!(grid_of("walls = ['B']", map()), "#W..");
    assert_eq!(grid_of("walls = []", map()), ".W..");
    assert_eq!(grid_of("layers.B = 'low'", map()), "oW#.");
    assert_eq!(grid_of("layers.A = 'swamp'\ntiles.Reeds = 'grass'", map()), "SSS,");
    assert_eq!(grid_of("tiles = { 0 = 'tree', 1 = 'tree', 'land:1' = 'low' }", map()), "To#.");
    let unused = || load("tiles.99 = 'wall'", &[("map.tmx", map())]);
    assert_refused(unused(), "the level has no tile `99`");
    assert_refused(unused(), "are `Reeds`; their ids are `land:0`, `land:1`, `land:2`, `land:3`");
}

#[test]
fn a_layers_name_can_say_that_it_is_the_walls() {
    let named = |a, b| tmx(2, 1, &(layer(a, "1,0") + &layer(b, "0,1")));
    assert_eq!(grid_of("", named("Wallpaper", "StoneWalls2")), ".#");
    assert_eq!(grid_of("", named("COLLISIONS", "Wall tops")), "#.");
    assert_eq!(grid_of("", named("no_collision", "collision")), ".#");
    let nothing = load("", &[("map.tmx", named("Floor", "Swallows"))]);
    assert_refused(nothing, "the layers are `Floor`, `Swallows`");
    let empty = load("", &[("map.tmx", tmx(2, 1, &layer("Walls", "0,0")))]).unwrap();
    assert_says(empty.warnings(), "layers are empty");
}

#[test]
fn a_layer_is_named_alone_or_by_its_path_or_group() {
    let group = |name, csv| format!("<group name='{name}'>{}</group>", layer("L", csv));
    let map = || tmx(3, 1, &(group("A", "1,0,0") + &group("B", "0,1,0")));
    for (name, expected) in [("L", "##."), ("B/L", ".#."), ("A", "#..")] {
        assert_eq!(grid_of(&format!("walls = '{name}'"), map()), expected);
    }
}

#[test]
fn shapes_in_a_collision_layer_are_walls_however_thin() {
    let shapes = "<objectgroup name='Collision'>
        <object x='0' y='0' width='32' height='16'/>
        <object x='0' y='32' width='32' height='2'/>
        <object x='64' y='0' width='48' height='16' rotation='90'/>
        <object x='88' y='8'><polyline points='0,0 0,16'/></object>
    </objectgroup>";
    assert_eq!(grid_of("", tmx(6, 4, shapes)), "##.#.# ...#.# ##.#.. ......");
}
