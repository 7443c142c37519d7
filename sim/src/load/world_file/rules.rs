//! Reads all that a reload can change: facts, signals, factions, machines, archetypes, territories.

use std::collections::BTreeMap;
use std::sync::Arc;

use throng_protocol::{DoorState, NameId, Names};

use super::archetype::UnboundArchetype;
use super::bind::MachineBinder;
use super::facts::read_facts;
use super::inherit::{Definition, Definitions};
use super::machine::read_chart;
use super::names::gather;
use super::setup::read_floors;
use crate::base::keys::kind::*;
use crate::base::keys::{Diagnostic, Located, Params, Reader, Span, Table, quoted};
use crate::behaviour::action::{ConfiguredAction, Registry};
use crate::behaviour::ruleset::{FixedStates, Ruleset, Territory};
use crate::load::lint::{Budget, lint_rules, lint_states};
use crate::rules::archetype::{ArchetypeId, Form};
use crate::rules::encounter::{Scope, read_definitions, read_resistances};
use crate::rules::faction::{Factions, Relation};
use crate::rules::key::Key;
use crate::rules::machine::{Chart, ChartState, StateId};
use crate::state::avatar::PlayerRules;
use crate::state::enemy::Enemies;

/// Of a world's own archetypes, and of its own machines.
const MAX_DEFINITIONS: usize = 512;
pub(super) const MAX_TERRITORIES: usize = 4096;

type Charts = BTreeMap<String, Arc<Chart<ConfiguredAction>>>;

type ReadArchetype = fn(&mut Params, NameId, &Registry, &Factions) -> UnboundArchetype;

/// What archetypes need to know of how the machines were read.
#[derive(Default)]
struct Machines {
    /// The built-in ones, even where the world has reused a name.
    originals: Charts,
    /// Those whose ancestry is broken.
    broken: Vec<String>,
    /// The world's own that have no error. A lint of any other would only echo its error.
    sound: Vec<String>,
    /// `None` when nothing is linted.
    budget: Option<Budget>,
}

pub(super) fn read(
    params: &mut Params,
    bestiary: &Table,
    registry: &Registry,
    before: Option<&Ruleset>,
) -> Ruleset {
    let reader = params.reader;
    let mut names = before.map(|rules| rules.names.clone()).unwrap_or_default();
    let mut look = |text| intern(&mut names, text, params.span, reader);
    let fixed_states = FixedStates {
        standing: look("standing"),
        crouching: look("crouching"),
        dead: look("dead"),
        burning: look("burning"),
        doors: DoorState::ALL.map(|door| look(door.name())),
    };
    let known = gather(params, bestiary);
    let facts = Arc::new(read_facts(params, registry, &known, &mut |text, span| {
        intern(&mut names, text, span, reader)
    }));
    // A faction's resistances name kinds of damage, and all else may name factions.
    let early = Scope::enter(params, known.clone(), facts.vocabulary.clone(), Factions::default());
    let factions =
        read_factions(params, before.map(|rules| rules.factions.reset()).unwrap_or_default());
    let scope = Scope::enter(params, known, facts.vocabulary.clone(), factions.clone());
    scope.catalog().resistances = std::mem::take(&mut early.catalog().resistances);
    let doc = "Kinds of damage of your own, besides `melee`, `projectile` and `fire`.";
    scope.catalog().damage_kinds = params.list("damage_kinds", Name, 256, doc);
    read_definitions(params);

    let (stats, brains, drivers, charts, territories, catalog, directors) = Default::default();
    let mut rules = Ruleset {
        names,
        fixed_states,
        factions,
        facts,
        stats,
        brains,
        drivers,
        charts,
        territories,
        catalog,
        directors,
        minds_healing: false,
        renamed: BTreeMap::new(),
        of_players: Vec::new(),
    };

    let schema = || {
        Reader::describe(|chart| {
            read_chart(chart, &Located::default(), registry, &rules.facts.vocabulary)
        })
    };
    let own = params.entries("machine", MAX_DEFINITIONS, "State machines, by name.", schema);
    // A reload is read on the tick, and has been linted already.
    let mut machines =
        Machines { budget: before.is_none().then(Budget::default), ..Machines::default() };
    for Definition { name, table } in
        Definitions::new("machine", "state", bestiary, own).members(reader)
    {
        let Some(table) = table else {
            machines.broken.push(name.value);
            continue;
        };
        let errors = reader.error_count();
        let chart = reader.table(&table, name.span, |chart| {
            read_chart(chart, &name, registry, &rules.facts.vocabulary)
        });
        let chart = Arc::new(chart);
        if name.span.is_built_in() {
            machines.originals.insert(name.value.clone(), chart.clone());
        } else if errors == reader.error_count() && machines.budget.is_some() {
            lint_states(&chart, reader);
            machines.sound.push(name.value.clone());
        }
        rules.charts.insert(name.value, chart);
    }

    let schema = || {
        Reader::describe(|unbound| {
            UnboundArchetype::read(unbound, NameId::default(), registry, &rules.factions)
        })
    };
    let own = params.entries("archetype", MAX_DEFINITIONS, "Kinds of enemy, by name.", schema);
    let replaced: Vec<&str> = own.iter().map(|entry| &*entry.key.value).collect();
    for member in Definitions::new("archetype", "slots", bestiary, own).members(reader) {
        if !(member.name.span.is_built_in() && replaced.contains(&&*member.name.value)) {
            add_archetype(
                &mut rules,
                (&member, UnboundArchetype::read),
                &machines,
                registry,
                reader,
            );
        }
    }
    let bodiless: [(_, ReadArchetype, _); 2] = [
        (
            "area",
            UnboundArchetype::read_area,
            "Discs of ground with effects, such as pools, by name. They are spawned as enemies are.",
        ),
        (
            "director",
            UnboundArchetype::read_director,
            "Machines with no body, by name. Each is there from the start, under that name.",
        ),
    ];
    for (key, read, doc) in bodiless {
        let schema = || {
            Reader::describe(|unbound| read(unbound, NameId::default(), registry, &rules.factions))
        };
        for entry in params.entries(key, MAX_DEFINITIONS, doc, schema) {
            if rules.archetype(&entry.key.value).is_ok() {
                reader.error(
                    entry.key.span,
                    format!(
                        "{} is already the name of an archetype or an area",
                        quoted(&entry.key.value)
                    ),
                );
            }
            let member = Definition {
                name: entry.key.clone(),
                table: params.as_table(&entry.node).cloned(),
            };
            add_archetype(&mut rules, (&member, read), &machines, registry, reader);
        }
    }
    let doc = "The new name of each archetype that a running or stored world knows by an old one.";
    for (old, new) in params.named("renamed", At(Text), MAX_DEFINITIONS, doc) {
        if rules.archetype(&old.value).is_ok() {
            reader.error(old.span, format!("{} is still an archetype", quoted(&old.value)));
        }
        let new = reader.accept(new.span, rules.archetype(&new.value));
        rules.renamed.extend(new.map(|new| (old.value, new)));
    }
    rules.minds_healing = rules.stats.iter().any(|stats| stats.threat.per_healing > 0.0);

    let doc = "Areas that keep themselves stocked with enemies, by name.";
    for (name, territory) in params.named_tables("territory", MAX_TERRITORIES, doc, |territory| {
        read_territory(territory, &rules)
    }) {
        add_territory(&mut rules, &name, territory, reader);
    }
    before.into_iter().for_each(|before| keep_level_territories(&mut rules, before, params));
    rules
}

/// Completes the rules, once the players' abilities have been read too.
pub(super) fn finish(rules: &mut Ruleset, player: &PlayerRules, params: &Params) {
    let abilities = player.abilities.iter().map(|ability| &ability.name);
    for name in abilities.chain(player.classes.iter().map(|class| &class.name)) {
        rules.of_players.push(intern(&mut rules.names, name, params.span, params.reader));
    }
    rules.catalog = Arc::new(Scope::of(params).catalog().clone());
}

pub(super) fn add_territory(
    rules: &mut Ruleset,
    name: &Located<String>,
    territory: Option<Territory>,
    reader: &Reader,
) {
    let id = intern(&mut rules.names, &name.value, name.span, reader);
    if rules.territories.iter().any(|known| known.name == id) {
        let cause =
            format!("the level and the world both have a territory {}", quoted(&name.value));
        return reader.error(name.span, cause);
    }
    rules.territories.extend(territory.map(|territory| Territory { name: id, ..territory }));
}

/// A reload does not read the level again, so what was drawn in it stays.
fn keep_level_territories(rules: &mut Ruleset, before: &Ruleset, params: &Params) {
    let Params { reader, span, .. } = *params;
    for old in &before.territories {
        let Some((name, archetypes)) = &old.drawn else { continue };
        let renumbered = archetypes.iter().zip(&old.table).filter_map(|(name, &(_, share))| {
            Some((reader.accept(span, rules.archetype(name))?, share))
        });
        let (area, table) = (Located { value: old.area.value, span }, renumbered.collect());
        let name = Located { value: name.clone(), span };
        add_territory(rules, &name, Some(Territory { area, table, ..old.clone() }), reader);
    }
}

fn intern(names: &mut Names, text: &str, span: Span, reader: &Reader) -> NameId {
    let full = || "a world has at most 65,536 names of archetypes, states and rules".into();
    reader.accept(span, names.intern(text).ok_or_else(full)).unwrap_or_default()
}

/// One that cannot be read still gets a place, with a machine of no states, so that no spawn entry
/// is blamed for naming it.
fn add_archetype(
    rules: &mut Ruleset,
    (member, read): (&Definition, ReadArchetype),
    machines: &Machines,
    registry: &Registry,
    reader: &Reader,
) {
    let (Definition { name, table }, Machines { originals, broken, .. }) = (member, machines);
    let errors = reader.error_count();
    let aside = reader.aside();
    let id = intern(&mut rules.names, &name.value, name.span, reader);
    let read = |unbound: &mut Params| read(unbound, id, registry, &rules.factions);
    let unbound = match table {
        Some(table) => reader.table(table, name.span, read),
        None => aside.table(Table::EMPTY, name.span, read),
    };
    let machine = unbound.machine.as_ref().filter(|machine| !broken.contains(&machine.value));
    let chart = machine.and_then(|machine| {
        let unknown = || {
            Diagnostic::unknown(
                "machine",
                &machine.value,
                rules.charts.keys().map(|known| &**known),
            )
        };
        reader.accept(machine.span, rules.charts.get(&machine.value).cloned().ok_or_else(unknown))
    });
    let mut chart = chart.unwrap_or_else(|| {
        let mut idle = Chart::empty(name.clone());
        if !unbound.stats.has_body() {
            idle.initial = StateId(idle.states.len() as u8);
            idle.states.push(ChartState::new(Located { value: "active".into(), span: name.span }));
        }
        Arc::new(idle)
    });

    let mut bind = |chart: &Chart<ConfiguredAction>, reader| {
        let binder = MachineBinder { name, unbound: &unbound, chart, reader };
        binder.bind(&rules.facts, &mut |text| intern(&mut rules.names, text, name.span, reader))
    };
    // A world may reuse a built-in machine's name for something that the built-in archetype cannot
    // run.
    if name.span.is_built_in() && !chart.name.span.is_built_in() {
        bind(&chart, &aside);
        if let Some(original) = originals.get(&chart.name.value).filter(|_| aside.error_count() > 0)
        {
            let cause = format!(
                "the built-in archetype {} cannot run this, and keeps the built-in machine",
                quoted(&name.value)
            );
            reader.warn(
                chart.name.span,
                Diagnostic::new(cause).help("give this machine another name"),
            );
            chart = original.clone();
        }
    }
    let (mut stats, brain) = bind(&chart, reader);
    stats.traits.tags.push(Key::of(&name.value));
    if stats.form == Form::Director {
        rules.directors.push((ArchetypeId(rules.stats.len() as u16), unbound.at));
    }
    let sound = errors == reader.error_count()
        && !chart.name.span.is_built_in()
        && machines.sound.contains(&chart.name.value);
    if let Some(budget) = machines.budget.as_ref().filter(|_| sound) {
        lint_rules(&chart, &brain, &stats, budget, reader);
    }
    rules.drivers.push(chart);
    rules.stats.push(stats);
    rules.brains.push(brain);
}

fn read_factions(params: &mut Params, mut factions: Factions) -> Factions {
    let doc = "Sides, by name. Relations are mutual. By default each is hostile to `players` and neutral to the rest.";
    let tables = params.named_tables("faction", Factions::MAX, doc, |faction| {
        let resistances =
            read_resistances(faction, "As an archetype's, for all of its members, players too.");
        let mut list = |key, doc| faction.list(key, At(Text), Factions::MAX, doc);
        let relations = [
            (Relation::Hostile, list("hostile", "Those that it fights.")),
            (Relation::Neutral, list("neutral", "Those that it ignores.")),
            (Relation::Allied, list("allied", "Those that it helps, heals and counts as allies.")),
        ];
        (relations, resistances)
    });
    let reader = params.reader;
    let declared: Vec<_> = tables
        .iter()
        .map(|(name, _)| reader.accept(name.span, factions.add(&name.value)))
        .collect();
    let mut stated = Vec::new();
    for ((name, (lists, resistances)), faction) in tables.iter().zip(declared) {
        let resisting = faction.filter(|_| !resistances.0.is_empty());
        Scope::of(params)
            .catalog()
            .resistances
            .extend(resisting.map(|faction| (faction, resistances.clone())));
        for (relation, other) in
            lists.iter().flat_map(|(relation, list)| list.iter().map(|other| (*relation, other)))
        {
            let (Some(a), Some(b)) =
                (faction, reader.accept(other.span, factions.find(&other.value)))
            else {
                continue;
            };
            if a == b && relation != Relation::Allied {
                reader.error(other.span, "a faction is always allied with itself");
            } else if stated
                .iter()
                .any(|&(pair, said)| (pair == (a, b) || pair == (b, a)) && said != relation)
            {
                let cause = format!(
                    "{} and {} already have another relation",
                    quoted(&name.value),
                    quoted(&other.value)
                );
                reader.error(
                    other.span,
                    Diagnostic::new(cause).help("relations are mutual, so state each once"),
                );
            }
            stated.push(((a, b), relation));
            factions.relate(a, b, relation);
        }
    }
    factions
}

pub(super) fn read_territory(territory: &mut Params, rules: &Ruleset) -> Option<Territory> {
    let area = territory.need("area", At(Rectangle), "Where its enemies appear.");
    let z = read_floors(territory);
    let cap = territory.need("cap", Whole(0..=Enemies::MAX as u32), "How many it holds.");
    let respawn =
        territory.or("respawn", Duration, "10s", "From a death to the spawn that takes its place.");
    let errors = territory.reader.error_count();
    let shares =
        territory.named("table", Percent, 256, "The share of each archetype. They add up to 100%.");

    let sum: f32 = shares.iter().map(|(_, percent)| percent).sum();
    if (sum - 100.0).abs() > 0.11 && errors == territory.reader.error_count() {
        let mend = "write `table = { goblin = \"70%\", spider = \"30%\" }`";
        if territory.has("table") {
            let cause = format!("the spawn table adds up to {sum}%, not 100%");
            territory.reader.error(territory.span_of("table"), Diagnostic::new(cause).help(mend));
        } else {
            territory.lack(&["table"], Diagnostic::new("`table` is missing").help(mend));
        }
    }
    let entry = |(name, percent): (Located<String>, f32)| {
        Some((territory.reader.accept(name.span, rules.spawnable(&name.value))?, percent))
    };
    let table = shares.into_iter().filter_map(entry).collect();
    Some(Territory {
        name: NameId::default(),
        area: area?,
        z,
        cap: cap?,
        respawn,
        table,
        drawn: None,
    })
}
