//! Each source of terrain, and that none erases another.

use std::path::Path;

use throng_sim::World;

use super::{Folder, assert_refused, grid, layer, load, tmx};

const COLLIDES: &str = "<properties><property name='collides' value='true'/></properties>";
const PASSABLE: &str = "<properties><property name='collides' value='false'/></properties>";
const WATER: &str = "<properties><property name='terrain' value='water'/></properties>";

fn set(attributes: &str, inside: &str) -> String {
    format!("<tileset firstgid='1' name='s' {attributes}>{inside}</tileset>")
}

fn small_set(inside: &str) -> String {
    set("tilewidth='16' tileheight='16'", inside)
}

fn shaped(shapes: &str) -> String {
    format!("<tile id='0'><objectgroup>{shapes}</objectgroup></tile>")
}

fn objects(inside: &str) -> String {
    format!("<objectgroup name='Things'>{inside}</objectgroup>")
}

#[track_caller]
fn drawn(keys: &str, [width, height]: [u32; 2], parts: &[&str]) -> String {
    grid(&load(keys, &[("map.tmx", tmx(width, height, &parts.concat()))]).unwrap())
}

#[test]
fn no_source_erases_the_wall_layer_from_above_or_below() {
    let tiles = format!(
        "{}<tile id='1'>{COLLIDES}</tile><tile id='2'>{WATER}</tile>",
        shaped("<object width='16' height='16'/>")
    );
    let (set, walls) = (small_set(&tiles), layer("Walls", "9,0,0"));
    let shape = |attributes| format!("<object {attributes} x='16' width='16' height='16'/>");
    for (keys, source, expected) in [
        ("", layer("Deco", "0,1,0"), "##."),
        ("", layer("Deco", "0,2,0"), "##."),
        ("", layer("Deco", "3,3,0"), "#W."),
        ("", layer("Collision", "0,7,0"), "##."),
        ("", layer("Wall Shadows", "0,7,0"), "#.."),
        ("", format!("<group name='Deco'>{COLLIDES}{}</group>", layer("A", "0,7,0")), "##."),
        ("", layer("A", "0,7,0").replace("name=", "class='Collision' name="), "##."),
        ("", objects(&shape("")).replace("Things", "Collisions"), "##."),
        ("", objects(&shape("type='collision'")), "##."),
        ("", objects(&shape("name='Collider'")), "##."),
        ("", objects(&shape("type='InvisibleWall'")), "##."),
        ("", objects(&shape("type='WallTorch'")), "#.."),
        ("", objects(&shape("type='CollisionTrigger'")), "#.."),
        ("", objects(&shape("type='PlayerSpawn'")).replace("Things", "Collisions"), "#.."),
        ("", objects(&format!("<object x='16' width='16' height='16'>{COLLIDES}</object>")), "##."),
        ("", objects("<object gid='1' x='16' y='16'/>"), "##."),
        ("", objects("<object gid='2' x='16' y='16'/>"), "##."),
        ("", objects(&format!("<object gid='1' x='16' y='16'>{PASSABLE}</object>")), "#.."),
        ("tiles.6 = 'water'", layer("Deco", "0,7,0"), "#W."),
        ("tiles.6 = 'low'", objects("<object gid='7' x='16' y='16'/>"), "#o."),
        ("tiles.0 = 'floor'", layer("Deco", "0,1,0"), "#.."),
        ("layers.Deco = 'swamp'", layer("Deco", "7,7,0"), "#S."),
        ("objects.Pond = 'water'", objects(&shape("type='Pond'")), "#W."),
        ("objects.moat = 'water'", objects(&shape("name='Moat'")), "#W."),
        ("objects.collision = 'ignore'", objects(&shape("type='collision'")), "#.."),
        ("walls = ['Walls']", layer("Deco", "0,3,2"), "#W."),
    ] {
        assert_eq!(drawn(keys, [3, 1], &[&set, &walls, &source]), expected, "{keys} {source}");
        assert_eq!(drawn(keys, [3, 1], &[&set, &source, &walls]), expected, "{keys} {source}");
    }
}

#[test]
fn a_bridge_and_a_door_open_what_is_under_them_but_a_mere_class_does_not() {
    let floor = WATER.replace("water", "floor");
    let set = small_set(&format!(
        "<tile id='0'>{COLLIDES}</tile><tile id='1'>{floor}</tile><tile id='2' type='Grass'/>"
    ));
    assert_eq!(drawn("", [3, 1], &[&set, &layer("A", "1,1,0"), &layer("B", "2,3,3")]), ".#,");
    let door = objects("<object type='Door' width='16' height='16'/>");
    assert_eq!(drawn("objects.Door = 'floor'", [2, 1], &[&door, &layer("Walls", "9,9")]), ".#");
}

#[test]
fn a_tiles_shapes_follow_its_flips_and_turns() {
    // A tile of 3 × 2 cells that stands on the bottom left cell, with an L in its top left corner.
    let shape = "<object><polygon points='0,0 32,0 32,16 16,16 16,32 0,32'/></object>";
    let set = set("tilewidth='48' tileheight='32'", &shaped(shape));
    let (x, y, turned) = (1_u32 << 31, 1 << 30, 1 << 29);
    for (flags, expected) in [
        (0, "... ##. #.."),
        (x, "... .## ..#"),
        (y, "... #.. ##."),
        (x | y, "... ..# .##"),
        (turned, "##. #.. ..."),
        (turned | x, "##. .#. ..."),
        (turned | y, "... #.. ##."),
        (turned | x | y, "... .#. ##."),
    ] {
        let cells = layer("A", &format!("0,0,0,0,0,0,{},0,0", flags | 1));
        assert_eq!(drawn("", [3, 3], &[&set, &cells]), expected, "{flags:x}");
    }
}

#[test]
fn a_small_shape_takes_its_cell_and_no_other() {
    let with = |shapes: &str| {
        let parts = [
            &small_set(&shaped(shapes)),
            &layer("A", "0,0,0,0,1,0,0,0,0"),
            &layer("Walls", "9,0,0,0,0,0,0,0,0"),
        ];
        drawn("", [3, 3], &parts.map(String::as_str))
    };
    for shape in [
        "<object x='-0.4' y='13' width='16.9' height='3.3'/>",
        "<object x='1' y='1' width='5' height='5'><ellipse/></object>",
        "<object><polygon points='0,0 16,16 0,16'/></object>",
        "<object y='2'><polyline points='0,0 16,0'/></object>",
    ] {
        assert_eq!(with(shape), "#.. .#. ...", "{shape}");
    }
    for shape in
        ["<object x='8' y='8'><point/></object>", "<object type='trigger' width='16' height='16'/>"]
    {
        assert_eq!(with(shape), "#.. ... ...", "{shape}");
    }
}

#[test]
fn a_tile_object_blocks_its_shapes_as_it_is_scaled_flipped_and_turned() {
    let tree = "<tile id='0'><image width='32' height='32'/><objectgroup>
        <object y='16' width='16' height='16'/></objectgroup></tile>";
    let with = |attributes| {
        drawn(
            "",
            [4, 4],
            &[
                &set("tilewidth='99' tileheight='99'", tree),
                &objects(&format!("<object {attributes}/>")),
            ],
        )
    };
    assert_eq!(with("gid='1' y='32'"), ".... #... .... ....");
    assert_eq!(with("gid='2147483649' y='32'"), ".... .#.. .... ....");
    assert_eq!(with("gid='1' y='64' width='64' height='64'"), ".... .... ##.. ##..");
    assert_eq!(with("gid='1' x='32' y='32' rotation='90'"), ".... .... ..#. ....");
}

#[test]
fn every_form_of_object_can_be_a_wall() {
    let with = |object: &str| {
        drawn("", [5, 5], &[&objects(&object.replace("<object", "<object type='collision'"))])
    };
    assert_eq!(
        with("<object width='80' height='80'><ellipse/></object>"),
        ".###. ##### ##### ##### .###."
    );
    assert_eq!(
        with("<object width='80' height='64'><capsule/></object>"),
        ".###. ##### ##### .###. ....."
    );
    assert_eq!(
        with("<object x='80' width='48' height='16' rotation='90'/>"),
        "....# ....# ....# ..... ....."
    );
    assert_eq!(
        with("<object x='18' y='18' width='60' height='4'><ellipse/></object>"),
        "..... .#### ..... ..... ....."
    );
    let fence = "<object><polygon points='0,0 80,0 80,80 74,80 74,6 6,6 6,80 0,80'/></object>";
    assert_eq!(with(fence), "##### #...# #...# #...# #...#");
}

#[test]
fn offsets_move_terrain_to_where_tiled_draws_it() {
    let shifted =
        |by: &str, name| layer(name, "1,0,0,0,0,0").replace("name=", &format!("{by} name="));
    let walls = shifted("offsetx='16'", "Walls");
    assert_eq!(drawn("", [3, 2], &[&walls]), ".#. ...");
    assert_eq!(
        drawn("", [3, 2], &["<group offsetx='10' offsety='16'>", &walls, "</group>"]),
        "... ..#"
    );
    assert_eq!(drawn("", [3, 2], &[&shifted("offsetx='8' offsety='-8'", "Walls")]), "#.. ...");

    let (offset, still) = ("<tileoffset x='32' y='16'/>", shifted("", "Walls"));
    assert_eq!(drawn("", [3, 2], &[&small_set(offset), &still]), "... ..#");
    let centred = set("tilewidth='48' tileheight='32'", "<tileoffset x='-16' y='0'/>");
    assert_eq!(drawn("", [3, 2], &[&centred, &walls]), ".#. ...");

    let solid = shaped("<object width='16' height='16'/>");
    let set = small_set(&format!("<tileoffset x='0' y='16'/>{solid}"));
    assert_eq!(drawn("", [3, 2], &[&set, &shifted("offsetx='16'", "A")]), "... .#.");
    assert_eq!(drawn("", [3, 2], &[&set, &objects("<object gid='1' x='32' y='16'/>")]), "... ..#");
}

#[test]
fn a_map_with_no_walkable_cell_is_refused_with_its_layers() {
    let map = tmx(2, 1, &(layer("Ground", "1,1") + &layer("Rocks", "1,0")));
    let solid = || load("walls = ['Ground']", &[("map.tmx", &map)]);
    assert_refused(solid(), "the map has no walkable cell");
    assert_refused(solid(), "the layers are `Ground`, `Rocks`");
    assert_refused(World::from_toml("map.rows = ['#T']"), "the map has no walkable cell");
}

#[test]
fn a_level_alone_is_a_world() {
    let (good, bad) = (tmx(2, 1, &layer("Walls", "1,0")), tmx(2, 1, &layer("Rocks", "1,0")));
    let moving_ai = b"type octile\nheight 1\nwidth 2\nmap\n.@\n";
    let folder = Folder(vec![
        ("a/good.TMX", good.as_bytes()),
        ("bad.tmx", bad.as_bytes()),
        ("a.map", moving_ai),
    ]);
    let open = |path| World::load(Path::new(path), &folder);
    assert_eq!(grid(&open("a/good.TMX").unwrap()), "#.");
    assert_eq!(grid(&open("a.map").unwrap()), ".#");
    assert_refused(open("bad.tmx"), "bad.tmx:1:");
    assert_refused(open("bad.tmx"), "the layers are `Rocks`");
    assert_refused(open("gone.ldtk"), "cannot read `gone.ldtk`");

    let world = open("a/good.TMX").unwrap();
    throng_sim::Sim::new(&world).apply(&[world.reload_command()]).unwrap();
}
