use serde_json::json;
use throng_sim::Sim;

use crate::{in_field, send};

#[test]
fn the_greatest_damage_leaves_a_fearless_enemy_with_a_number_for_its_fear() {
    let world = in_field(
        "archetype.x = { extends = 'sentry', temper.fear_per_damage_percent = 0 }
        spawn = [{ archetype = 'x', name = 'G', at = [2, 2] }]",
    );
    let mut sim = Sim::new(&world.unwrap());
    sim.step();
    send(&mut sim, json!({ "cmd": "damage", "who": "G", "amount": 3e38 }));
    let facts = sim.inspect(&"G".into()).unwrap();
    assert!(!format!("{facts:?}").contains("NaN"), "{facts:?}");
}
