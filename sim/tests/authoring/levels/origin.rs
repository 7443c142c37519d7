//! Maps that do not start at (0, 0).

use serde_json::json;
use throng_sim::protocol::{Area, Cell, EntityKind, EventKind, Vec2, Watch};
use throng_sim::{Sim, World};

use super::{assert_refused, grid, load, tmx};

pub fn infinite() -> String {
    let inside = "<layer name='walls'><data encoding='csv'>
        <chunk x='-2' y='-1' width='2' height='1'>1,0</chunk>
        <chunk x='0' y='0' width='2' height='1'>0,1</chunk>
    </data></layer>
    <objectgroup><object type='Orc' x='-8' y='-8'/></objectgroup>";
    tmx(99, 99, inside).replacen("<map", "<map infinite='1'", 1)
}

#[test]
fn an_infinite_map_keeps_tileds_origin_unless_the_world_gives_another() {
    let open = |keys: &str| {
        load(&format!("cell_size = 2\nobjects.Orc = 'sentry'\n{keys}"), &[("map.tmx", infinite())])
    };
    let orc = |world: &World| Sim::new(world).frame(&[Watch::Everything]).entities[0].at.truncate();
    let world = open("").unwrap();
    assert_eq!(grid(&world), "#... ...#");
    assert_eq!(world.terrain().bounds(), Area::from([-4.0, -2.0, 4.0, 2.0]));
    assert_eq!(world.terrain().cell_at(Vec2::new(-3.0, -1.0)), Cell::new(0, 0));
    assert_eq!(world.pixels().unwrap().to_pixels(Vec2::ONE), Vec2::splat(8.0));
    assert_eq!(orc(&world), Vec2::NEG_ONE);

    let moved = open("origin = [0, 0]").unwrap();
    assert_eq!(moved.pixels().unwrap().to_pixels(Vec2::ONE), Vec2::new(-24.0, -8.0));
    assert_eq!(orc(&moved), Vec2::new(3.0, 1.0));

    assert_refused(open("origin = [1e6, 0]"), "too far from zero");
    assert_refused(
        open("[[spawn]]\narchetype = 'guard'\nat = [5, 1]"),
        "8 m by 4 m, from [-4, -2]",
    );
}

#[test]
fn an_infinite_map_reaches_as_far_as_its_layers_are_shifted() {
    let shifted = infinite().replace("name='walls'", "name='walls' offsetx='83' offsety='-8'");
    let world = load("", &[("map.tmx", shifted)]).unwrap();
    assert_eq!(
        (grid(&world), world.terrain().origin()),
        ("#... ...#".into(), Vec2::new(3.0, -1.0))
    );
}

/// A yard of 80 m × 40 m, cut in two by a wall with a gap at its foot, and with a pond.
fn yard(origin: Vec2) -> World {
    let row = |y| {
        let cell = |x| match (x, y) {
            (40, ..36) => '#',
            (70.., ..6) => 'W',
            _ => '.',
        };
        String::from_iter((0..80).map(cell))
    };
    let at = |x, y| origin + Vec2::new(x, y);
    World::from_toml(&format!(
        "map = {{ rows = {:?}, origin = {origin} }}
         spawn = [
           {{ archetype = 'guard', name = 'runner', at = {} }},
           {{ archetype = 'guard', name = 'watcher', at = {} }},
           {{ archetype = 'guard', name = 'walled', at = {} }},
           {{ archetype = 'sentry', name = 'moved', at = {} }},
           {{ archetype = 'fish', count = 3 }},
         ]
         prop = [{{ at = {} }}]
         target = [{{ name = 'hero', at = {} }}, {{ name = 'hidden', at = {} }}]",
        Vec::from_iter((0..40).map(row)),
        at(30.5, 30.5),
        at(2.5, 2.5),
        at(38.5, 2.5),
        at(40.75, 18.5),
        at(20.5, 20.5),
        at(8.5, 2.5),
        at(42.5, 2.5),
    ))
    .unwrap()
}

#[test]
fn a_world_behaves_alike_wherever_it_lies() {
    for origin in [[0.0, 0.0], [-50.0, -25.0], [-300.5, -700.25], [5000.0, -5000.0]].map(Vec2::from)
    {
        let mut sim = Sim::new(&yard(origin));
        let at = |x, y| origin + Vec2::new(x, y);
        crate::send(&mut sim, json!({ "cmd": "move_to", "who": "runner", "at": at(50.5, 30.5) }));
        let fire = Area::new(at(60.0, 20.0), at(62.0, 21.0));
        crate::send(&mut sim, json!({ "cmd": "put_fire", "name": "f", "area": fire }));
        let (mut arrival, mut hitters) = (None, Vec::new());
        for _ in 0..400 {
            for event in &sim.step().events {
                match event.kind {
                    EventKind::Arrived => arrival = Some(event.at),
                    EventKind::Hit { .. } => hitters.push(event.name.clone().unwrap().to_string()),
                    _ => {}
                }
            }
        }
        assert!(arrival.unwrap().distance(at(50.5, 30.5)) <= 0.5, "{origin}");
        hitters.dedup();
        assert_eq!(hitters, ["watcher"], "{origin}");

        let frame = sim.frame(&[Watch::Everything]);
        let tile = |point| frame.terrain.tile(frame.terrain.cell_at(point));
        assert!(tile(at(20.5, 20.5)).prop_dm > 0 && tile(at(61.5, 20.5)).burning, "{origin}");
        let enemies = frame.entities.iter().filter(|one| one.kind == EntityKind::Enemy);
        let tiles = Vec::from_iter(enemies.map(|one| tile(one.at.truncate())));
        assert_eq!(tiles.iter().filter(|tile| tile.is_swimmable()).count(), 3, "{origin}");
        assert_eq!(tiles.iter().filter(|tile| tile.is_walkable()).count(), 4, "{origin}");
        let runner = sim.state_of(&"runner".into()).unwrap();
        let near = sim.frame(&[Watch::At(runner.at.xy, 1.0)]).entities;
        assert!(near.iter().any(|one| one.id == runner.who) && near.len() < 4, "{origin}");
    }
}
