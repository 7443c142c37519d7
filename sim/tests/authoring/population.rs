use std::collections::BTreeMap;

use serde_json::json;
use throng_sim::{Sim, World};

use crate::{in_field, send};

#[test]
fn over_ten_thousand_respawns_a_territory_follows_its_table_and_keeps_to_its_cap() {
    let table = "table = { goblin = '60%', spider = '30%', zombie = '10%' }";
    let world = in_field(&format!(
        "[territory.den]\narea = [0, 0, 40, 40]\ncap = 100\nrespawn = 0.1\n{table}"
    ));
    let (mut sim, mut slain) = (Sim::new(&world.unwrap()), BTreeMap::new());
    while slain.len() < 10_100 {
        for enemy in sim.states().iter().filter(|enemy| enemy.health > 0.0) {
            send(&mut sim, json!({ "cmd": "damage", "who": enemy.who, "amount": 1000 }));
            slain.insert(enemy.who, enemy.archetype.to_string());
        }
        sim.step();
        assert!(sim.enemy_count() <= 100 && sim.tick().0 < 2000);
    }
    for (name, percent) in [("goblin", 60.0), ("spider", 30.0), ("zombie", 10.0)] {
        let found = slain.values().filter(|slain| *slain == name).count() as f64 * 100.0
            / slain.len() as f64;
        assert!((found - percent).abs() < 2.0, "{name}: {found}");
    }
}

#[test]
fn wide_bodies_spread_over_the_one_room_among_slits_that_they_do_not_fit() {
    let rows = vec![format!("........{}", "#.".repeat(200)); 8];
    let world = World::from_toml(&format!(
        "map.rows = {rows:?}
        archetype.ogre = {{ extends = 'guard', radius = 1.4 }}
        spawn = [{{ archetype = 'ogre', count = 200 }}]"
    ));
    let ogres = Sim::new(&world.unwrap()).states();
    let west_of = |x| ogres.iter().filter(|ogre| ogre.at.xy.x < x).count();
    assert_eq!(west_of(8.0), 200);
    assert!((70..130).contains(&west_of(4.0)), "{}", west_of(4.0));
}
