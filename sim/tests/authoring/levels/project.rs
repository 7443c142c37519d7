//! What a Tiled object inherits from its project, its template and its tile.

use serde_json::{Value, json};
use throng_sim::protocol::{Vec2, Watch};
use throng_sim::{Sim, World};

use super::{assert_refused, grid, layer, load, tmx};

fn class(name: &str, members: Value) -> Value {
    json!({ "type": "class", "name": name, "members": members })
}

fn project(count: u32) -> String {
    let spawn = json!([
        { "name": "archetype", "type": "int", "propertyType": "Foe", "value": 0 },
        { "name": "count", "type": "int", "value": count },
        { "name": "faction", "type": "string", "value": "" },
        { "name": "route", "type": "object", "value": 0 },
    ]);
    let foes = json!({ "type": "enum", "name": "Foe", "storageType": "int", "values": ["Goblin", "Zombie"] });
    let solid = json!([{ "name": "collides", "type": "bool", "value": true }]);
    json!({ "propertyTypes": [class("spawn", spawn), class("Rock", solid), foes] }).to_string()
}

/// The archetype and the place of each.
fn enemies(world: &World) -> Vec<(String, Vec2)> {
    let frame = Sim::new(world).frame(&[Watch::Everything]);
    frame
        .entities
        .iter()
        .map(|it| (frame.names.get(it.archetype).to_string(), it.at.truncate()))
        .collect()
}

fn archetypes(world: &World) -> Vec<String> {
    enemies(world).into_iter().map(|(archetype, _)| archetype).collect()
}

fn with_spawn(properties: &str) -> String {
    let set = "<tileset firstgid='1'><tile id='0' type='Rock'/></tileset>";
    let spawn = format!(
        "<object type='spawn' x='16' width='48' height='16'><properties>{properties}</properties></object>"
    );
    tmx(4, 1, &format!("{set}{}<objectgroup>{spawn}</objectgroup>", layer("A", "1,0,0,0")))
}

#[test]
fn the_defaults_of_a_class_count_for_tiles_and_objects() {
    let open = |properties, count| {
        let files =
            [("art/maps/m.tmx", with_spawn(properties)), ("game.tiled-project", project(count))];
        load("", &files).unwrap()
    };
    assert_eq!(grid(&open("", 3)), "#...");
    assert_eq!(archetypes(&open("", 3)), ["goblin"; 3]);
    let zombie = "<property name='archetype' type='int' propertytype='Foe' value='1'/>";
    assert_eq!(archetypes(&open(zombie, 2)), ["zombie"; 2]);
    assert_eq!(archetypes(&open("", 0)), ["goblin"]);
    assert!(archetypes(&open("<property name='count' value='0'/>", 3)).is_empty());
}

#[test]
fn the_nearest_project_counts_unless_the_world_names_one() {
    let files = [
        ("maps/m.tmx", with_spawn("")),
        ("far.tiled-project", project(1)),
        ("maps/a.tiled-project", project(2)),
        ("maps/b.tiled-project", project(3)),
    ];
    assert_eq!(archetypes(&load("", &files[..3]).unwrap()).len(), 2);
    assert_refused(load("", &files), "name one in `[map] project`");
    assert_eq!(archetypes(&load("project = 'far.tiled-project'", &files).unwrap()).len(), 1);
    assert_refused(load("project = 'maps/m.tmx'", &files), "this is not a Tiled project");
}

#[test]
fn an_object_outranks_its_template_which_outranks_the_tile_that_the_object_shows() {
    let archetype =
        |name| format!("<properties><property name='archetype' value='{name}'/></properties>");
    let tile = |id, name| format!("<tile id='{id}' type='spawn'>{}</tile>", archetype(name));
    let set = format!(
        "<tileset tilewidth='16' tileheight='16'><tileoffset x='16' y='32'/>{}{}</tileset>",
        tile(0, "goblin"),
        tile(1, "spider")
    );
    let spawned = |in_template: &str, attributes: &str, own: &str| {
        let template = format!(
            "<template><tileset firstgid='1' source='s.tsx'/><object gid='1'>{in_template}</object></template>"
        );
        let inside = format!(
            "<tileset firstgid='11' source='s.tsx'/><objectgroup><object template='t.tx' x='32' y='48' {attributes}>{own}</object></objectgroup>"
        );
        let files = [("m.tmx", tmx(8, 8, &inside)), ("s.tsx", set.clone()), ("t.tx", template)];
        enemies(&load("walls = []", &files).unwrap())
    };
    let one = |name: &str| [(name.to_owned(), Vec2::new(3.5, 4.5))];
    assert_eq!(spawned("", "", ""), one("goblin"));
    assert_eq!(spawned("", "gid='12'", ""), one("spider"));
    assert_eq!(spawned(&archetype("guard"), "gid='12'", ""), one("guard"));
    assert_eq!(spawned(&archetype("guard"), "gid='12'", &archetype("zombie")), one("zombie"));
}
