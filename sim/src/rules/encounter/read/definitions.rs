//! `[status]`, `[group]`, `[place]` and `[trigger]`.

use super::kinds::Factor;
use super::subjects::{read_query, read_spot, read_subject};
use crate::base::keys::kind::*;
use crate::base::keys::{Diagnostic, Located, Params, quoted};
use crate::rules::encounter::catalog::{Mention, Trigger};
use crate::rules::encounter::group::{Source, Spot, Subject};
use crate::rules::encounter::known::Sort;
use crate::rules::encounter::place::{Criterion, PlaceRules};
use crate::rules::encounter::scope::Scope;
use crate::rules::encounter::status::StatusRules;
use crate::rules::key::Key;
use crate::rules::resistance::Resistances;

/// Of each of the four.
const MAX_DEFINITIONS: usize = 1024;

pub(crate) fn read_definitions(params: &mut Params) {
    let (scope, reader) = (Scope::of(params), params.reader);
    let doc = "Statuses of enemies and players, by name.";
    for (name, status) in params.named_tables("status", MAX_DEFINITIONS, doc, read_status) {
        if name.value.contains(|c: char| c.is_whitespace() || c == ':') {
            reader.error(name.span, "the name of a status has no space and no colon");
        }
        let status = StatusRules { name: (*name.value).into(), ..status };
        scope.catalog().statuses.insert(Key::of(&name.value), status);
    }

    let check_word = |name: &Located<String>, is_taken: bool| {
        let words = Subject::WORDS
            .map(|(word, _)| word)
            .into_iter()
            .chain(Source::ALL.map(|(word, _)| word));
        if is_taken || words.chain(["point", "home", "route"]).any(|word| word == name.value) {
            let cause = format!("{} already means something", quoted(&name.value));
            reader.error(name.span, Diagnostic::new(cause).help("choose another name"));
        }
    };
    let doc = "Queries for creatures, by name. Guards count them, and effects, attacks and moves aim at them.";
    for (name, query) in params.named_tables("group", MAX_DEFINITIONS, doc, read_query) {
        check_word(&name, scope.known.has(Sort::Entity, &name.value));
        scope.catalog().groups.insert(Key::of(&name.value), query);
    }
    let doc = "Ways to find a good spot, by name.";
    for (name, place) in params.named_tables("place", MAX_DEFINITIONS, doc, read_place) {
        check_word(&name, scope.name(&[Sort::Group, Sort::Entity]).check(&name.value).is_ok());
        scope.catalog().places.insert(Key::of(&name.value), place);
    }
    let doc = "Areas that have effects when someone enters or leaves, by name.";
    for (name, trigger) in params.named_tables("trigger", MAX_DEFINITIONS, doc, read_trigger) {
        let key = scope.key(&name.value, name.span, reader);
        scope.catalog().triggers.extend(trigger.map(|trigger| (key, trigger)));
    }
}

pub(crate) fn read_resistances(params: &mut Params, doc: &str) -> Resistances {
    let scope = Scope::of(params);
    let written = params.named("resist", Factor(-1000.0..=100.0), 64, doc);
    let one = |(name, spared): (Located<String>, f32)| {
        params
            .reader
            .accept(name.span, scope.name(&[Sort::Kind, Sort::Side]).check(&name.value))?;
        Some((Key::of(&name.value), 1.0 - spared))
    };
    Resistances(written.into_iter().filter_map(one).collect())
}

fn read_status(status: &mut Params) -> StatusRules {
    let scope = Scope::of(status);
    let [speed, damage, sight, harm, exposure] =
        status.table("scale", "What each stack multiplies.", |scale| {
            [
                ("speed", 500.0, "How fast it moves."),
                ("damage", 10_000.0, "The damage that it deals."),
                ("sight", 500.0, "How far it sees."),
                ("harm", 10_000.0, "The damage that it takes."),
                ("exposure", 100.0, "From how far enemies can see it."),
            ]
            .map(|(key, most, doc)| scale.or(key, Factor(0.0..=most), "100%", doc))
        });
    let mut unless = |key, doc| f32::from(!status.or(key, Flag, false, doc));
    let speed = speed * unless("root", "It cannot move, but can still attack.");
    let exposure = exposure * unless("stealth", "No enemy can see it.");
    let endings = OneOf(&[("hurt", true), ("attack", false)]);
    let endings =
        status.list("ends_on", endings, 2, "It ends early when its bearer is hurt, or attacks.");
    let kind = status.maybe(
        "kind",
        scope.name(&[Sort::Kind]),
        "The kind of that damage. With none, nobody resists it.",
    );
    if status.has("kind") && !status.has("damage_per_s") {
        status.refuse("kind", "`kind` needs a `damage_per_s`");
    }
    StatusRules {
        name: "".into(),
        duration: status.maybe("for", Duration, "How long it lasts; until it is cleansed by default. To apply it again starts that afresh."),
        max_stacks: status.or("stacks", Whole(1..=u8::MAX), 1, "The most stacks that it can have."),
        speed,
        damage,
        sight,
        harm,
        exposure,
        damage_per_s: status.or("damage_per_s", AMOUNT, 0, "Harm over time, for each stack. It comes twice a second."),
        kind: kind.map_or(Key::DAMAGE, |kind| Key::of(&kind)),
        heal_per_s: status.or("heal_per_s", AMOUNT, 0, "Healing over time, for each stack."),
        shield: status.or("shield", AMOUNT, 0, "The damage that each stack soaks up. It ends when that is spent."),
        stuns: status.or("stun", Flag, false, "It cannot decide, move or attack."),
        immunities: scope.keys(
            status,
            "immune",
            &[Sort::Immunity, Sort::Status, Sort::Kind],
            "Statuses and kinds of damage that do nothing to its bearer; or `damage`, `stun`, `push` or `taunt`.",
        ),
        ends_when_hurt: endings.contains(&true),
        ends_on_attack: endings.contains(&false),
        on_start: status.effects("on_start", "Effects of its bearer as it starts. `attacker` is who applied it."),
        on_end: status.effects("on_end", "The same as it ends, unless its bearer has died."),
    }
}

fn read_place(place: &mut Params) -> PlaceRules {
    let around = read_spot(place, "around", "The middle of the ring; `target` by default.");
    if matches!(around, Some(Spot::Best(_))) {
        place.refuse("around", "a place cannot lie round another place");
    }
    let tests = |tests: &mut Params| {
        let one = |(key, criterion, doc)| Some((criterion, read_subject(tests, key, doc)?));
        Vec::from_iter(Criterion::ALL.into_iter().filter_map(one))
    };
    let ring = place.or(
        "ring",
        Between(Length(0.0..=128.0)),
        "0..8",
        "How near to the middle, and how far from it.",
    );
    let needs =
        place.table("need", "Tests that a spot must pass. A path must always lead there.", tests);
    let preferred =
        place.table("prefer", "The same tests as `need`. The spot with the best sum wins.", tests);
    let mut preferences =
        Vec::from_iter(preferred.into_iter().map(|(criterion, of)| (criterion, of, 1.0)));
    for (name, weight) in place.named(
        "weight",
        Number(0.0..=1000.0),
        16,
        "How much each test of `prefer` counts; 1 by default.",
    ) {
        let is_named = |criterion| {
            Criterion::ALL.iter().any(|one| (one.0, one.1) == (&*name.value, criterion))
        };
        match preferences.iter_mut().find(|preference| is_named(preference.0)) {
            Some(preference) => preference.2 = weight,
            None => {
                place.reader.error(name.span, format!("`prefer` has no {}", quoted(&name.value)))
            }
        }
    }
    PlaceRules { around: around.unwrap_or(Spot::Of(Subject::Target)), ring, needs, preferences }
}

fn read_trigger(trigger: &mut Params) -> Option<Trigger> {
    let scope = Scope::of(trigger);
    let area = trigger.need("area", At(Rectangle), "Where it lies.");
    let z = trigger.maybe(
        "z",
        Floors,
        "3D: the floor of `area`, as a height or as `[lowest, highest]`.",
    );
    let doc = "The tags or archetypes of those who set it off. By default players and targets do.";
    let tags = scope.keys(trigger, "is", &[Sort::Tag, Sort::Archetype], doc);
    let once = trigger.or("once", Flag, false, "Only the first to enter sets it off.");
    let on_enter = trigger.effects("on_enter", "Effects, in which `self` is whoever has entered.");
    let on_exit = trigger.effects("on_exit", "The same for whoever leaves, or dies in it.");
    if !trigger.has("on_enter") && !trigger.has("on_exit") {
        trigger.lack(
            &["on_enter", "on_exit"],
            Diagnostic::new("this trigger does nothing").help("add `on_enter`"),
        );
    }
    let area = area?;
    scope.mention(area.span, Mention::Area(area.value, z));
    Some(Trigger { area: area.value, z, tags, once, on_enter, on_exit })
}
