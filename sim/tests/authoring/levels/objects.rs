use std::path::Path;

use throng_sim::internal::Outlines;
use throng_sim::protocol::{Area, Cell, Entity, EntityKind, Vec2, Watch};
use throng_sim::{Disk, Problems, Sim, World};

use super::{assert_refused, assert_says, load, tmx};
use crate::run;

/// Each is on a line of its own, from line 3.
fn with_objects(keys: &str, objects: &[&str]) -> Result<World, Problems> {
    let set =
        "<tileset firstgid='1' tilewidth='16' tileheight='16'><tile id='0' class='Orc'/></tileset>";
    let inside = format!(
        "{set}<group offsetx='16'><objectgroup>\n{}</objectgroup></group>",
        objects.join("\n")
    );
    let template = format!(
        "<template>{}</template>",
        object("type='spawn' name='T'", "archetype=zombie count=3")
    );
    load(&format!("walls = []\n{keys}"), &[("map.tmx", tmx(20, 20, &inside)), ("t.tx", template)])
}

/// `properties` is `name=value`, with spaces between.
fn object(attributes: &str, properties: &str) -> String {
    let pairs = properties.split(' ').filter_map(|pair| pair.split_once('='));
    let inside: String =
        pairs.map(|(name, value)| format!("<property name='{name}' value='{value}'/>")).collect();
    format!("<object {attributes}><properties>{inside}</properties></object>")
}

fn all(sim: &Sim, kind: EntityKind) -> Vec<Entity> {
    sim.frame(&[Watch::Everything]).entities.into_iter().filter(|one| one.kind == kind).collect()
}

#[test]
fn objects_become_what_their_types_say() {
    let objects = [
        &*object(
            "type='Spawn' name='gate' x='24' y='40' rotation='90'",
            "archetype=guard route=7 loot=3",
        ),
        "<object id='7' x='24' y='40'><polyline points='0,0 32,0'/></object>",
        "<object type='prop' name='bench' x='0' y='160' width='48' height='16'/>",
        "<object class='ward' x='160' y='160' width='64' height='64'><ellipse/></object>",
        &object("type='fire' x='100' y='100'", "cost=20"),
        "<object type='PlayerSpawn' x='0' y='0' width='32' height='16'/>",
        "<object type='Chest' name='gate' x='-900' y='0'/>",
    ];
    let world = with_objects("", &objects).unwrap();
    assert!(world.warnings().is_empty(), "{}", world.warnings());
    let outlines = Outlines::of(&world);
    assert_eq!(outlines.routes, [[Vec2::new(2.5, 2.5), Vec2::new(4.5, 2.5)]]);
    assert_eq!(outlines.player_areas, [Area::from([1.0, 0.0, 3.0, 1.0])]);

    let mut sim = Sim::new(&world);
    sim.step();
    let ([guard], [ward]) = (&all(&sim, EntityKind::Enemy)[..], &all(&sim, EntityKind::Ward)[..])
    else {
        panic!("there is one guard and one ward");
    };
    assert_eq!((guard.at.truncate(), guard.facing_deg.round()), (Vec2::splat(2.5), 90.0));
    assert!(sim.state_of(&"gate".into()).is_some());
    assert_eq!((ward.at.truncate(), ward.radius), (Vec2::new(13.0, 12.0), 2.0));
    let terrain = sim.frame(&[]).terrain;
    let covered = [0, 1, 2, 3, 4].map(|x| terrain.tile(Cell::new(x, 10)).prop_dm > 0);
    assert_eq!(covered, [false, true, true, true, false]);
    assert!(terrain.tile(Cell::new(7, 6)).burning);
}

#[test]
fn an_object_inherits_from_its_template_or_its_tile() {
    let count = |keys, objects: &[&str]| {
        all(&Sim::new(&with_objects(keys, objects).unwrap()), EntityKind::Enemy)
    };
    assert_eq!(count("", &["<object template='t.tx' x='50' y='50'/>"]).len(), 3);
    assert_eq!(count("", &[&object("template='t.tx' x='50' y='50'", "count=5")]).len(), 5);
    let tile = ["<object gid='2147483649' x='32' y='32'/>"];
    assert_eq!(count("", &tile).len(), 0);
    assert_eq!(count("objects.Orc = 'goblin'", &tile)[0].at.truncate(), Vec2::new(3.5, 1.5));
}

#[test]
fn a_key_can_name_an_object_and_one_that_matches_nothing_lists_the_level() {
    let objects = [
        "<object name='enemy' x='8' y='8'/>",
        "<object type='Bat' name='pet' x='40' y='8'/>",
        "<object type='Bat' x='72' y='8'/>",
        "<object template='t.tx' x='50' y='50'/>",
    ];
    let keys = "objects = { enemy = 'guard', Bat = 'spider', pet = 'ignore', T = 'ignore' }";
    let sim = Sim::new(&with_objects(keys, &objects).unwrap());
    let names = sim.frame(&[]).names;
    let mut found = Vec::from_iter(
        all(&sim, EntityKind::Enemy).iter().map(|it| names.get(it.archetype).to_string()),
    );
    found.sort();
    assert_eq!(found, ["guard", "spider"]);

    let slip = || with_objects("objects.Batt = 'spider'", &objects);
    assert_refused(slip(), "no object has the type or the name `Batt`");
    assert_refused(slip(), "the types are `Bat`, `spawn`; the names are `T`, `enemy`, `pet`");
}

#[test]
fn copies_that_share_a_name_are_all_kept() {
    let copy = |x| format!("<object type='prop' name='Crate' x='{x}' y='8'/>");
    let world = with_objects("", &[&copy(8), &copy(40)]).unwrap();
    assert_eq!(all(&Sim::new(&world), EntityKind::Prop).len(), 2);
}

#[test]
fn a_mistake_in_an_object_is_told_at_its_line() {
    let spawn =
        |properties| with_objects("", &["", &object("type='spawn' x='9' y='9'", properties)]);
    assert_refused(spawn("archetype=gaurd"), "map.tmx:4:");
    assert_refused(spawn("archetype=gaurd"), "did you mean `guard`?");
    assert_refused(spawn("archetype=guard route=moat"), "no object has the name or the id `moat`");
    assert_refused(spawn("archetype=guard count=many"), "expected a whole number");
    assert_says(spawn("archetype=guard cuont=2").unwrap().warnings(), "did you mean `count`?");
    assert_says(spawn("team=red").unwrap().warnings(), "has no `archetype`, and is left alone");
    assert_refused(with_objects("objects.Orc = 'gobln'", &[]), "did you mean `goblin`?");
}

#[test]
fn a_drawn_territory_outlives_a_reload_and_an_edit_of_it_asks_for_a_restart() {
    let camp = |cap| {
        object("type='territory' width='160' height='160'", &format!("cap={cap} table=orc:100%"))
    };
    let orc = "[archetype.orc]\nextends = 'sentry'";
    let world = with_objects(orc, &[&camp(4)]).unwrap();
    let edited =
        with_objects(&format!("[archetype.a]\nextends = 'zombie'\n{orc}"), &[&camp(5)]).unwrap();
    assert_eq!(edited.edits_beyond_rules(&world), ["map"]);

    let mut sim = Sim::new(&world);
    run(&mut sim, 2);
    sim.apply(&[edited.reload_command()]).unwrap();
    let first = all(&sim, EntityKind::Enemy)[0].id;
    crate::send(&mut sim, serde_json::json!({ "cmd": "despawn", "who": first }));
    run(&mut sim, 320);
    let (names, enemies) = (sim.frame(&[]).names, all(&sim, EntityKind::Enemy));
    assert_eq!(Vec::from_iter(enemies.iter().map(|one| &**names.get(one.archetype))), ["orc"; 4]);
}

#[test]
fn each_example_loads_with_no_warning_and_holds_its_enemies() {
    for (format, enemies) in [("tiled", 15), ("ldtk", 9), ("png", 32)] {
        let world =
            World::load(Path::new(&format!("../examples/{format}/world.toml")), &Disk).unwrap();
        assert!(world.warnings().is_empty(), "{}", world.warnings());
        let mut sim = Sim::new(&world);
        run(&mut sim, 30);
        assert_eq!(all(&sim, EntityKind::Enemy).len(), enemies, "{format}");
    }
}
