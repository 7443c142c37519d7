//! `[archetype.NAME]`.

use std::collections::BTreeMap;

use serde_json::json;
use throng_protocol::internal::direction_of;
use throng_protocol::{LinkKind, NameId, Position};

use super::machine::read_action;
use super::traits;
use crate::base::keys::kind::*;
use crate::base::keys::{Entry, Located, NumericKeys, Params, Reader, Table, Value};
use crate::base::time::Ticks;
use crate::behaviour::action::{ConfiguredAction, Registry};
use crate::rules::archetype::{
    ArchetypeStats, Cone, Form, GradualAwareness, Leash, Sight, Temperament, ThreatWeights,
};
use crate::rules::encounter::{Mention, Scope};
use crate::rules::faction::{Faction, Factions};
use crate::space::map::Medium;

const MAX_SLOTS: usize = 32;
const MAX_SPEEDS: usize = 32;
const MAX_VALUES: usize = 64;

/// An archetype before it is joined to its machine.
pub(super) struct UnboundArchetype {
    pub machine: Option<Located<String>>,
    pub stats: ArchetypeStats,
    pub speeds: BTreeMap<String, f32>,
    /// `None` for one that could not be read.
    pub slots: BTreeMap<String, Option<ConfiguredAction>>,
    /// All that its machine's guards may name.
    pub values: NumericKeys,
    /// The names of those of its own `values` that could not be read.
    pub spoilt: Vec<String>,
    /// Where a director stands.
    pub at: Option<Position>,
}

impl UnboundArchetype {
    pub fn read(
        params: &mut Params,
        name: NameId,
        registry: &Registry,
        factions: &Factions,
    ) -> UnboundArchetype {
        params.maybe(
            "extends",
            Text,
            "Its parent. Tables merge; slots and lists are replaced whole.",
        );
        let machine = params.need("machine", At(Text), "The machine that drives it.");
        let mut speeds = BTreeMap::from([("run".to_owned(), 4.0)]);
        let doc = "Metres a second, under names that states use. `run` is the default.";
        for Entry { key, node } in params.entries("speed", MAX_SPEEDS, doc, || SPEED.schema()) {
            let speed = params.reader.accept(node.span, SPEED.read(node, params.reader.rate.per_s));
            speeds.insert(key.value.clone(), speed.unwrap_or_default());
        }

        let stats = read_stats(params, name, speeds["run"], factions);
        let slots = read_slots(params, registry);
        let spoilt = read_values(params);
        UnboundArchetype {
            machine,
            stats,
            speeds,
            slots,
            spoilt,
            at: None,
            values: std::mem::take(&mut params.quantities),
        }
    }

    /// `[area.NAME]`.
    pub fn read_area(
        params: &mut Params,
        name: NameId,
        registry: &Registry,
        factions: &Factions,
    ) -> UnboundArchetype {
        let form = Form::Area(params.or(
            "radius",
            Length(0.1..=128.0),
            3,
            "Its groups reach this far, unless they say.",
        ));
        let machine = params.maybe("machine", At(Text), "A machine to drive it, if it needs one.");
        let faction = read_faction(params, factions, "Its side; its summoner's by default.");
        let mut area = UnboundArchetype::bodiless(params, name, registry, factions);
        (area.machine, area.stats.form, *area.stats.traits) =
            (machine, form, traits::read_passing(params, "foes"));
        area.stats.faction = faction.unwrap_or(Faction::MONSTERS);
        area
    }

    /// `[director.NAME]`.
    pub fn read_director(
        params: &mut Params,
        name: NameId,
        registry: &Registry,
        factions: &Factions,
    ) -> UnboundArchetype {
        let machine = params.need("machine", At(Text), "The machine that it is.");
        let faction = read_faction(
            params,
            factions,
            "Whose foes and allies its own are; `monsters` by default.",
        );
        let at = params.maybe(
            "at",
            At(Place),
            "From where it measures distances; the middle of the map by default.",
        );
        at.iter().for_each(|at| Scope::of(params).mention(at.span, Mention::Point(at.value)));
        let mut director = UnboundArchetype::bodiless(params, name, registry, factions);
        (director.machine, director.stats.form, *director.stats.traits) =
            (machine, Form::Director, traits::read_common(params));
        (director.stats.faction, director.at) =
            (faction.unwrap_or(Faction::MONSTERS), at.map(|at| at.value));
        director
    }

    /// One that is blind, touches nobody and leaves no corpse, with the `values` of a table.
    fn bodiless(
        params: &mut Params,
        name: NameId,
        registry: &Registry,
        factions: &Factions,
    ) -> UnboundArchetype {
        let read = |blank: &mut Params| UnboundArchetype::read(blank, name, registry, factions);
        let mut plain = params.reader.aside().table(Table::EMPTY, params.span, read);
        let stats = &mut plain.stats;
        (stats.sight.range, stats.mass, stats.corpse, stats.run_speed) =
            (0.0, 0.0, Ticks::ZERO, 0.0);
        UnboundArchetype {
            spoilt: read_values(params),
            values: std::mem::take(&mut params.quantities),
            ..plain
        }
    }
}

fn read_mass(params: &mut Params, radius: f32) -> f32 {
    /// It makes a body of the usual radius weigh 80 kg.
    const KG_PER_CUBED_RADIUS: f32 = 1250.0;
    let doc = "In kilograms; the lighter of two gives way. By default it is 80 at a radius of 0.4, and grows with the radius cubed. Nobody can push one that is `\"fixed\"`, and a `\"ghost\"` passes through everybody.";
    let kind =
        NumberOr(Number(0.001..=1e9), OneOf(&[("fixed", ArchetypeStats::FIXED), ("ghost", 0.0)]));
    params.maybe("mass", kind, doc).unwrap_or(KG_PER_CUBED_RADIUS * radius * radius * radius)
}

fn read_stats(
    params: &mut Params,
    name: NameId,
    run_speed: f32,
    factions: &Factions,
) -> ArchetypeStats {
    let media = OneOf(&[("land", Medium::Land), ("water", Medium::Water), ("air", Medium::Air)]);
    let medium = params.or(
        "medium",
        media,
        "land",
        "Where it moves. A swimmer never leaves the water. A flyer passes over water, low obstacles, fire and ledges.",
    );
    let height = |on_land| if medium == Medium::Land { on_land } else { 0.0 };
    if medium != Medium::Air && params.has("altitude") {
        params.refuse("altitude", "only an archetype with `medium = \"air\"` has an altitude");
    }
    let turn_deg_per_s =
        params.or("turn_deg_per_s", Number(1.0..=100_000.0), 360, "How fast it turns.");
    let (max_health, regen_per_s) = params.table("health", "Its health.", |health| {
        let max = health.or("max", Number(0.001..=1e9), 100, "When whole.");
        (max, health.or("regen_per_s", AMOUNT, 0, "Regained in every living state."))
    });
    let radius = params.or(
        "radius",
        Length(0.05..=8.0),
        0.4,
        "Of its body. A wide enemy does not fit through a narrow gap.",
    );
    let turn_deg = turn_deg_per_s * params.reader.rate.step_s;
    ArchetypeStats {
        name,
        faction: read_faction(params, factions, "Its side; `monsters` by default.")
            .unwrap_or(Faction::MONSTERS),
        radius,
        mass: read_mass(params, radius),
        aim_height: params.or(
            "aim_height",
            Length(0.0..=25.0),
            height(1.0),
            "The height at which others look and aim. 0 for a swimmer or a flyer.",
        ),
        medium,
        height: params
            .maybe(
                "height",
                Length(0.1..=25.0),
                "The room that it needs overhead; the map's `headroom` by default.",
            )
            .unwrap_or(0.0),
        altitude: params.or(
            "altitude",
            Length(0.0..=100.0),
            2,
            "How high above the ground a flyer cruises.",
        ),
        links: read_links(params),
        fire_fear: params.or(
            "fire_fear",
            Number(0.0..=100.0),
            if medium == Medium::Air { 0 } else { 1 },
            "Scales the extra cost of a burning cell. At 0 it walks through fire. 0 for a flyer.",
        ),
        turn: if turn_deg < 180.0 { direction_of(turn_deg) } else { glam::Vec2::new(-2.0, 0.0) },
        max_health,
        regen_per_s,
        run_speed,
        top_speed: run_speed,
        sight: params.table("sight", "How it sees.", |sight| read_sight(sight, height(1.6))),
        memory: params.or(
            "memory",
            Duration,
            "30s",
            "How long it remembers a target that it has lost.",
        ),
        suspicion: params.or(
            "suspicion",
            Duration,
            "5s",
            "How long a noise, a hit or a call keeps it suspicious.",
        ),
        threat: params.table(
            "threat",
            "How it picks among targets: by nearness, and by damage taken.",
            |threat| ThreatWeights {
                per_damage_percent: threat.or(
                    "per_damage_percent",
                    Distance,
                    0.5,
                    "Metres of nearness that 1% of its health is worth.",
                ),
                margin: threat.or(
                    "margin",
                    Distance,
                    2,
                    "By how much a new target must beat the one that it sees.",
                ),
                overtake: threat.maybe("overtake", Number(1.0..=100.0), "With this, damage alone counts, as in a raid's table. A new target needs this many times the threat of the old, such as 1.1."),
                per_healing: threat.or("per_healing", Number(0.0..=100.0), 0, "The damage that a healer counts as having done, for each point given to one of its attackers."),
                half_life_s: threat.maybe("half_life", Duration, "In this time, every threat falls by half.").map(|ticks| threat.reader.rate.seconds(ticks).max(1e-3)),
            },
        ),
        temper: params.table("temper", "Its aggression and fear.", read_temper),
        leash: params.table("leash", "When the fact `leashed` is true.", |leash| Leash {
            distance: leash.or("distance", Distance, 30, "Further than this from home."),
            unreachable: leash.or(
                "unreachable",
                Duration,
                "5s",
                "Or its target has been out of reach for this long.",
            ),
            watched: false,
        }),
        ally_radius: params.or(
            "ally_radius",
            Length(0.0..=256.0),
            8,
            "How far `allies_near` counts, and how far its death is noticed.",
        ),
        attack_range: 0.0,
        shortest_range: 0.0,
        pursues: false,is_armed: false,
        max_attackers: params.maybe(
            "max_attackers",
            Whole(1..=256),
            "How many of this archetype strike one target at a time.",
        ),
        corpse: params.or("corpse", Duration, "10s", "How long its corpse stays."),
form: Form::Body,
traits: Box::new(traits::read_all(params)),
    }
}

fn read_links(params: &mut Params) -> Vec<LinkKind> {
    let kinds = [LinkKind::Jump, LinkKind::Drop, LinkKind::Climb, LinkKind::Teleport];
    let words = kinds.map(|kind| (kind.name(), kind));
    let doc = "The kinds of [link](levels.md#links) that it can cross; all by default.";
    let given = params.list("links", OneOf(&words), kinds.len(), doc);
    if params.has("links") { given } else { kinds.into() }
}

pub(super) fn read_faction(params: &mut Params, factions: &Factions, doc: &str) -> Option<Faction> {
    let name = params.maybe("faction", At(Text), doc)?;
    params.reader.accept(name.span, factions.find(&name.value))
}

fn read_sight(sight: &mut Params, eye_height: f64) -> Sight {
    let range = sight.or("range", Length(0.0..=256.0), 12, "How far it sees. At 0 it is blind.");
    let fov_deg = sight.or("fov_deg", CONE, 110, "The full angle of its cone.");
    let read_gradual = |gradual: &mut Params| GradualAwareness {
        gain_per_s: gradual.or(
            "gain_per_s",
            Number(0.0..=1000.0),
            2.5,
            "Awareness gained each second, near and straight ahead. 1 is fully aware.",
        ),
        decay_per_s: gradual.or(
            "decay_per_s",
            Number(0.0..=1000.0),
            0.25,
            "Awareness lost each second out of sight.",
        ),
        sigma_m: gradual
            .maybe(
                "sigma",
                Distance,
                "The Gaussian's width in distance; a third of the range by default.",
            )
            .unwrap_or(range / 3.0)
            .max(0.01),
        sigma_rad: gradual
            .maybe("sigma_deg", CONE, "Its width in angle; a quarter of `fov_deg` by default.")
            .unwrap_or(fov_deg / 4.0)
            .max(0.01)
            .to_radians(),
    };
    let schema = || json!({ "anyOf": [Flag.schema(), Reader::describe(read_gradual)] });
    let gradual = sight.raw(
        "gradual",
        "`true` or a table: awareness builds over time, and not at once.",
        schema,
    );
    let gradual = gradual.and_then(|node| {
        let table = match node.value {
            Value::Flag(on) => on.then_some(crate::base::keys::Table::EMPTY)?,
            _ => sight.as_table(node)?,
        };
        Some(sight.reader.table(table, node.span, read_gradual))
    });
    Sight {
        range,
        cone: Cone::new(fov_deg),
        eye_height: sight.or(
            "eye_height",
            Length(0.0..=25.0),
            eye_height,
            "Where its rays start. 0 for a swimmer or a flyer.",
        ),
        grace: sight.or(
            "grace",
            Duration,
            "0.5s",
            "How long `sees` holds after the range or the ray is lost.",
        ),
        tracks: sight.or(
            "tracks",
            Flag,
            true,
            "Whether it skips the cone for a target that it already sees.",
        ),
        gradual,
        knows: sight.or(
            "knows",
            Flag,
            false,
            "It always `remembers` the nearest hostile player or target, and where that is.",
        ),
    }
}

fn read_temper(temper: &mut Params) -> Temperament {
    let points = || Number(-100.0..=100.0);
    Temperament {
        ranges: [
            temper.or(
                "aggression",
                Between(Percent),
                "50%",
                "At rest. Each enemy draws its own from a range such as \"40%..80%\".",
            ),
            temper.or("fear", Between(Percent), "0%", "At rest, likewise."),
        ],
        aggression_per_hit: temper.or(
            "aggression_per_hit",
            points(),
            5,
            "Points gained for each hit that it lands.",
        ),
        fear_per_damage_percent: temper.or(
            "fear_per_damage_percent",
            points(),
            1,
            "Points gained for each 1% of its health that it loses.",
        ),
        fear_per_ally_death: temper.or(
            "fear_per_ally_death",
            points(),
            15,
            "Points gained when an ally dies nearby.",
        ),
        settle_per_s: temper.or(
            "settle_per_s",
            Number(0.0..=100.0),
            3,
            "Points by which both return to rest each second.",
        ),
    }
}

/// A guard names a slot's keys as `attack.range`.
fn read_slots(
    params: &mut Params,
    registry: &Registry,
) -> BTreeMap<String, Option<ConfiguredAction>> {
    let doc = "Actions that its machine's states name with `slot`. The range of `attack` is how near it must get.";
    let mut slots = BTreeMap::new();
    for entry in
        params.entries("slots", MAX_SLOTS, doc, || json!({ "$ref": "#/definitions/action" }))
    {
        let read = |slot: &mut Params| {
            (read_action(slot, registry, true), std::mem::take(&mut slot.quantities))
        };
        let read = params
            .as_table(&entry.node)
            .map(|table| params.reader.table(table, entry.key.span, read));
        let (action, values) = read.unwrap_or_default();
        params.quantities.extend(
            values.into_iter().map(|(key, value)| (format!("{}.{key}", entry.key.value), value)),
        );
        slots.insert(entry.key.value.clone(), action);
    }
    slots
}

/// The unit of each is in how it is written. Gives the names of those that could not be read.
fn read_values(params: &mut Params) -> Vec<String> {
    let mut spoilt = Vec::new();
    let doc = "Numbers of your own, which guards name as `values.NAME`: \"6m\", \"3s\", \"20%\" or a plain count.";
    for entry in
        params.entries("values", MAX_VALUES, doc, || json!({ "type": ["number", "string"] }))
    {
        let (node, rate) = (&entry.node, params.reader.rate.per_s);
        let text = node.value.as_text().map(str::trim);
        let value = match text {
            None => Number(-1e9..=1e9).read(node, rate).map(|count| (Unit::Count, count)),
            Some(text) if text.ends_with('%') => {
                Percent.read(node, rate).map(|percent| (Unit::Percent, percent))
            }
            Some(text) if text.ends_with('m') => {
                Distance.read(node, rate).map(|metres| (Unit::Distance, metres))
            }
            Some(_) => Duration
                .read(node, rate)
                .map(|ticks| (Unit::Duration, params.reader.rate.seconds(ticks))),
        };
        let name = format!("values.{}", entry.key.value);
        match params.reader.accept(node.span, value) {
            Some(value) => _ = params.quantities.insert(name, value),
            None => spoilt.push(name),
        }
    }
    spoilt
}
