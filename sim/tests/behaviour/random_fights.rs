//! Every built-in against every style of play, on generated maps and at several tick rates.

use std::f32::consts::TAU;

use fastrand::Rng;
use serde_json::json;
use throng_protocol::internal::{degrees_of, slide};
use throng_protocol::{Terrain, Vec2};

use crate::duel::{Duel, MELEE, PEACEFUL, RANGED, RATES};

const SECONDS: f32 = 20.0;
const SIDE: f32 = 64.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Style {
    Stand,
    /// Straight on, and along any wall.
    Walk,
    Circle,
    /// Away from the enemy.
    Kite,
    /// It stands far off, and wounds the enemy again and again.
    Snipe,
}

/// One duel, and the longest that the enemy neither moved nor attacked in it, in seconds.
fn play(archetype: &str, run: f32, style: Style, seed: u64) -> (Duel, f32) {
    let mut random = Rng::with_seed(seed);
    let (rate, kind) = (random.choice(RATES).unwrap(), random.choice(["city", "dungeon"]).unwrap());
    let world = format!("seed = {seed}\nmap.generate = {{ kind = '{kind}', width = {SIDE} }}");
    let mut duel = Duel::in_world(rate, &world);
    if archetype == "fish" {
        flood(&mut duel);
    }
    let terrain = duel.sim.frame(&[]).terrain;
    let (start, mut course) = open_stretch(&terrain, archetype == "fish", &mut random);
    duel.spawn(archetype, start, degrees_of(course));
    let far = Vec2::new(random.f32(), random.f32()) * (SIDE - 1.0);
    let at = if style == Style::Snipe { far } else { start + course * 4.0 };
    duel.put_hero(at.extend(duel.level()));

    let (mut anchor, mut idle, mut longest) = ((start, 0), 0, 0);
    duel.play(SECONDS, |duel, seconds| {
        let (foe, hero, tick_s) = (duel.foe().at.xy, duel.hero.truncate(), 1.0 / rate as f32);
        let busy = foe.distance(anchor.0) > 0.5 || duel.windups() > anchor.1;
        (anchor, idle) = if busy { ((foe, duel.windups()), 0) } else { (anchor, idle + 1) };
        longest = longest.max(idle);

        let turn = |course: Vec2, radians: f32| Vec2::from_angle(radians * tick_s).rotate(course);
        course = match style {
            Style::Circle => turn(course, run / 2.0 / 3.0),
            Style::Kite => course.rotate_towards(hero - foe, 2.0 * tick_s),
            _ => course,
        };
        if style == Style::Snipe
            && ((seconds * rate as f32).round() as u32).is_multiple_of(rate * 4 / 5)
        {
            duel.send(json!({ "cmd": "damage", "who": "foe", "amount": 0.1, "from": "hero" }));
        }
        if matches!(style, Style::Stand | Style::Snipe) {
            return duel.hero;
        }
        let stride = run / 2.0 * tick_s;
        let open = |cell| is_open(&terrain, archetype == "fish", cell);
        // As wide as the widest built-in, so that it goes nowhere that its foe cannot.
        let next = slide(open, &terrain, hero, course * stride, 0.95);
        if next.distance(hero) < stride / 2.0 {
            course = turn(course, 3.0);
        }
        next.extend(duel.hero.z)
    });
    (duel, longest as f32 / rate as f32)
}

fn is_open(terrain: &Terrain, swims: bool, cell: throng_protocol::Cell) -> bool {
    if swims { terrain.tile(cell).is_swimmable() } else { terrain.tile(cell).is_walkable() }
}

/// Turns all that can be walked into water.
fn flood(duel: &mut Duel) {
    let terrain = duel.sim.frame(&[]).terrain;
    let places =
        (0..SIDE.powi(2) as u32).map(|n| Vec2::new(n as f32 % SIDE, (n as f32 / SIDE).floor()));
    for at in places.filter(|&at| terrain.tile(terrain.cell_at(at)).is_walkable()) {
        let area = [at.x, at.y, at.x + 1.0, at.y + 1.0];
        duel.send(json!({ "cmd": "set_cells", "area": area, "terrain": "water" }));
    }
    duel.step();
}

/// A place with room for any body, and a direction in which there are four metres more.
fn open_stretch(terrain: &Terrain, swims: bool, random: &mut Rng) -> (Vec2, Vec2) {
    let roomy = |at: Vec2| {
        let around = (0..9).map(|n| terrain.cell_at(at).offset(n % 3 - 1, n / 3 - 1));
        { around }.all(|cell| is_open(terrain, swims, cell))
    };
    let draw =
        || (Vec2::new(random.f32(), random.f32()) * SIDE, Vec2::from_angle(random.f32() * TAU));
    let mut draws = std::iter::repeat_with(draw).take(100_000);
    draws.find(|&(at, course)| (0..=4).all(|n| roomy(at + course * n as f32))).unwrap()
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("THRONG_FIGHTS").map_or(6, |count| count.parse().unwrap())
}

#[test]
fn every_attacker_lands_most_blows_on_a_slower_target_and_does_not_flap() {
    for (archetype, run) in MELEE.into_iter().chain(RANGED) {
        for style in [Style::Stand, Style::Walk, Style::Circle, Style::Kite] {
            let (mut hits, mut windups) = (0, 0);
            for seed in seeds() {
                let (duel, _) = play(archetype, run, style, seed);
                let story = format!("{style:?}, seed {seed}: {}", duel.summary());
                // Those that hold their ground can be walked away from.
                let holds_ground = ["sentry", "sniper"].contains(&archetype);
                assert!(duel.hits() > 0 || (holds_ground && style != Style::Stand), "{story}");
                // A rogue and a sniper go through several states for each blow.
                let each = if ["rogue", "sniper"].contains(&archetype) { 6 } else { 2 };
                assert!(duel.transitions() <= each * duel.windups() + 30, "{story}");
                (hits, windups) = (hits + duel.hits(), windups + duel.windups());
            }
            println!("{archetype} {style:?}: {hits} of {windups}");
            assert!(
                hits > 0 && hits * 10 >= windups * 7,
                "{archetype}, {style:?}: {hits} of {windups}"
            );
        }
    }
}

#[test]
fn no_built_in_lets_itself_be_sniped() {
    for (archetype, run) in MELEE.into_iter().chain(RANGED).chain(PEACEFUL) {
        for seed in seeds() {
            let (duel, idle_s) = play(archetype, run, Style::Snipe, seed);
            // One that fights back stands for its cooldown.
            let limit_s = if duel.windups() > 0 { 2.7 } else { 1.5 };
            assert!(idle_s <= limit_s, "seed {seed}: still for {idle_s} s: {}", duel.summary());
        }
    }
}
