//! Fights round corners, in fire, under fire, and against a host that seldom reports.

use serde_json::json;
use throng_protocol::Vec2;

use crate::duel::{Duel, MELEE, RANGED, RATES};

/// The point so many metres along a line through these corners, which ends where it began.
fn along(corners: &[[f32; 2]], metres: f32) -> Vec2 {
    let corners = corners.iter().copied().map(Vec2::from).cycle();
    let mut left = metres;
    let on_leg = |(from, to): (Vec2, Vec2)| {
        left -= from.distance(to);
        (left < 0.0).then(|| to.move_towards(from, -left))
    };
    corners.clone().zip(corners.skip(1)).find_map(on_leg).unwrap()
}

fn on_map(rate: u32, rows: &[String], archetype: &str, at: [f32; 2]) -> Duel {
    let mut duel = Duel::in_world(rate, &format!("map.rows = {rows:?}"));
    duel.spawn(archetype, at.into(), 0.0);
    duel
}

fn walkers() -> impl Iterator<Item = (&'static str, f32)> {
    MELEE.into_iter().filter(|(archetype, _)| *archetype != "fish")
}

/// Says what each duel that is not `right` came to.
fn assert_all(duels: impl IntoIterator<Item = Duel>, right: impl Fn(&Duel) -> bool) {
    let wrong =
        Vec::from_iter(duels.into_iter().filter(|duel| !right(duel)).map(|duel| duel.summary()));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn lands_most(duel: &Duel) -> bool {
    duel.hits() >= 3 && 10 * duel.hits() >= 7 * duel.windups()
}

#[test]
fn a_walker_is_hit_as_it_goes_round_a_pillar() {
    let mut duels = Vec::new();
    for side in [1, 2, 4] {
        let row = |y| {
            format!(
                "{0}{1}{0}",
                ".".repeat(8),
                if (8..8 + side).contains(&y) { "#" } else { "." }.repeat(side)
            )
        };
        let (rows, far) = (Vec::from_iter((0..20).map(row)), 8.5 + side as f32);
        let duel = |(archetype, run): (&str, f32), rate| {
            let mut duel = on_map(rate, &rows, archetype, [4.5, 7.0]);
            let corners = [[7.5, 7.5], [far, 7.5], [far, far], [7.5, far]];
            duel.play(25.0, |_, seconds| along(&corners, seconds * run / 2.0).extend(0.0));
            duel
        };
        duels.extend(walkers().flat_map(|one| RATES.map(|rate| duel(one, rate))));
    }
    assert_all(duels, lands_most);
}

#[test]
fn a_walker_is_hit_in_a_winding_corridor() {
    let rows = ["........", "........", "######..", "........", "........", "..######"].repeat(6);
    let rows = Vec::from_iter(rows.into_iter().map(String::from));
    let bends = |y: f32| [[1.0, y], [7.0, y], [7.0, y + 3.0], [1.0, y + 3.0]];
    let corners = Vec::from_iter((0..6).flat_map(|turn| bends(1.0 + 6.0 * turn as f32)));
    let duel = |(archetype, run): (&str, f32), rate| {
        let mut duel = on_map(rate, &rows, archetype, [1.0, 1.0]);
        duel.play(25.0, |_, seconds| along(&corners, 3.0 + seconds * run / 2.0).extend(0.0));
        duel
    };
    assert_all(walkers().flat_map(|one| RATES.map(|rate| duel(one, rate))), lands_most);
}

#[test]
fn a_walker_is_hit_though_its_host_reports_it_seldom() {
    let duel = |(archetype, run): (&str, f32), interval_s: f32| {
        let mut duel = Duel::in_the_open(30, archetype, "");
        duel.play(15.0, |duel, seconds| {
            let reported_s = ((seconds + 0.001) / interval_s).floor() * interval_s;
            Vec2::new(24.0 + reported_s * run / 2.0, 40.0).extend(duel.level())
        });
        duel
    };
    let duels = MELEE.into_iter().flat_map(|one| [0.1, 0.3, 0.5].map(|every| duel(one, every)));
    assert_all(duels, |duel| {
        lands_most(duel) && (duel.foe().archetype == "rogue" || duel.transitions() <= 8)
    });
}

#[test]
fn an_attacker_steps_out_of_a_fire_and_fights_on() {
    let duel = |archetype, rate| {
        let mut duel = Duel::in_the_open(rate, archetype, "");
        let hero = |_: &mut Duel, _| Vec2::new(26.0, 40.0).extend(0.0);
        duel.play(4.0, hero);
        let at = duel.foe().at.xy;
        duel.send(json!({ "cmd": "put_fire", "name": "f", "area": [at.x - 1.0, at.y - 1.0, at.x + 1.0, at.y + 1.0] }));
        duel.play(2.0, hero);
        duel.events.clear();
        duel.play(10.0, hero);
        duel
    };
    let fighters = ["guard", "goblin", "spider", "boss", "skeleton_mage", "sentry", "sniper"];
    let duels = fighters.into_iter().flat_map(|one| [10, 30, 120].map(|rate| duel(one, rate)));
    assert_all(duels, |duel| duel.foe().health > 0.0 && duel.hits() >= 2);
}

#[test]
fn a_shooter_that_is_shot_moves_and_shoots_back() {
    let rows = vec![format!("{}o{}", ".".repeat(10), ".".repeat(19)); 30];
    for ((archetype, _), rate) in
        RANGED.into_iter().flat_map(|one| [10, 30, 120].map(|rate| (one, rate)))
    {
        let mut duel = on_map(rate, &rows, archetype, [7.0, 15.0]);
        for _ in 0..25 {
            let before = duel.foe().at.xy;
            let mut furthest: f32 = 0.0;
            duel.play(0.8, |duel, _| {
                furthest = furthest.max(duel.foe().at.xy.distance(before));
                Vec2::new(14.0, 15.0).extend(0.0)
            });
            assert!(furthest > 0.3 || duel.sim.tick().0 <= rate.into(), "{}", duel.summary());
            duel.send(json!({ "cmd": "damage", "who": "foe", "amount": 0.1, "from": "hero" }));
        }
        assert!(duel.hits() >= 4, "{}", duel.summary());
    }
}
