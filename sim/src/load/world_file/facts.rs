//! `signals`, `[fact.NAME]` and `[counter.NAME]`.

use throng_protocol::NameId;

use crate::base::keys::kind::*;
use crate::base::keys::{Params, Span};
use crate::behaviour::action::Registry;
use crate::behaviour::decide::{DeclaredFact, Facts, Owner};
use crate::rules::encounter::{Known, Sort};
use crate::rules::key::Key;
use crate::rules::machine::{Fact, Signals};

/// Of facts, and of counters.
const MAX_FACTS: usize = 128;

pub(super) fn read_facts(
    params: &mut Params,
    registry: &Registry,
    known: &Known,
    intern: &mut dyn FnMut(&str, Span) -> NameId,
) -> Facts {
    let mut vocabulary = registry.vocabulary.clone();
    let doc = "Signals of your own, which the host or an effect raises with `signal` and rules match with `on`.";
    params
        .list("signals", Name, Signals::MAX_DECLARED, doc)
        .iter()
        .for_each(|name| vocabulary.add_signal(name));

    let doc = "Facts of your own, by name, which the host sets with `set_fact` and guards read.";
    let mut written = params.named_tables("fact", MAX_FACTS, doc, read_fact);
    let doc = "Numbers that the effect `add` changes and guards read, by name.";
    written.extend(params.named_tables("counter", MAX_FACTS, doc, read_counter));
    let mut declared = Vec::new();
    for (name, (unit, fact)) in written {
        params.reader.accept(
            name.span,
            vocabulary.add_fact(&name.value, Fact::Declared(declared.len() as u8), unit),
        );
        // A reload that changes its type or its owner must not inherit its values.
        let owner = fact.owner.map(|owner| format!(" of {owner:?}")).unwrap_or_default();
        let key = intern(&format!("fact.{}: {}{owner}", name.value, unit.name()), name.span);
        declared.push(DeclaredFact { key, ..fact });
    }

    known.derive_facts(&mut vocabulary);
    let slots = known
        .of(&[Sort::Slot])
        .map(|slot| (Key::of(slot), intern(&format!("slots.{slot}"), params.span)));
    Facts { vocabulary, custom: registry.facts.clone(), declared, slots: slots.collect() }
}

fn read_fact(fact: &mut Params) -> (Unit, DeclaredFact) {
    let unit = fact.or("type", OneOf(&Unit::ALL), "boolean", "What it measures.");
    let default =
        fact.maybe("default", Measured(unit), "Its value until it is set; false or 0 by default.");
    let range = (f32::MIN, f32::MAX);
    (
        unit,
        DeclaredFact {
            key: NameId::default(),
            default: default.unwrap_or_default(),
            owner: None,
            range,
        },
    )
}

fn read_counter(counter: &mut Params) -> (Unit, DeclaredFact) {
    let owners = OneOf(&[("world", Owner::World), ("pack", Owner::Pack), ("enemy", Owner::Enemy)]);
    let owner = Some(counter.or(
        "of",
        owners,
        "world",
        "Whether there is one in all, one for each pack, or one for each enemy.",
    ));
    let number = || Number(-1e9..=1e9);
    let default = counter.or("start", number(), 0, "Its value at first.");
    let least = counter.maybe("min", number(), "It never goes below this.").unwrap_or(-1e9);
    let most = counter.maybe("max", number(), "It never goes above this.").unwrap_or(1e9);
    if least > most {
        counter.refuse("max", "`max` is less than `min`");
    } else if !(least..=most).contains(&default) {
        counter.refuse("start", "`start` must be from `min` to `max`");
    }
    (
        Unit::Count,
        DeclaredFact { key: NameId::default(), default, owner, range: (least, most.max(least)) },
    )
}
