//! Gathers the names that a world defines, before any of its definitions is judged.

use crate::base::keys::{Entry, Node, Params, Table, Value};
use crate::rules::encounter::{Known, Sort};

fn entries(node: Option<&Node>) -> &[Entry] {
    node.and_then(|node| node.value.as_table()).map_or(&[], |table| &table.0)
}

fn keys(node: Option<&Node>) -> impl Iterator<Item = &str> {
    entries(node).iter().map(|entry| &*entry.key.value)
}

fn texts(node: Option<&Node>) -> impl Iterator<Item = &str> {
    node.into_iter().flat_map(Value::one_or_many).filter_map(|item| item.value.as_text())
}

fn inside<'a>(node: &'a Node, key: &str) -> Option<&'a Node> {
    node.value.as_table()?.get(key)
}

pub(super) fn gather(world: &Params, bestiary: &Table) -> Known {
    let mut known = Known::default();
    let definitions = |key| entries(bestiary.get(key)).iter().chain(entries(world.peek(key)));
    for Entry { key, node } in definitions("archetype").chain(definitions("area")) {
        known.add(Sort::Archetype, [&*key.value]);
        known.add(Sort::Tag, texts(inside(node, "tags")));
        known.add(Sort::Slot, keys(inside(node, "slots")));
    }
    definitions("machine")
        .for_each(|machine| known.add(Sort::State, keys(inside(&machine.node, "state"))));

    let named = [
        (Sort::Status, "status"),
        (Sort::Group, "group"),
        (Sort::Place, "place"),
        (Sort::Counter, "counter"),
        (Sort::Entity, "director"),
    ];
    named.into_iter().for_each(|(sort, key)| known.add(sort, keys(world.peek(key))));
    let spawns = world.peek("spawn").into_iter().flat_map(Value::one_or_many);
    known.add(Sort::Tag, spawns.flat_map(|entry| texts(inside(entry, "tags"))));
    known.add(Sort::Slot, keys(world.peek("player").and_then(|player| inside(player, "ability"))));
    known.add(Sort::Kind, texts(world.peek("damage_kinds")));
    for key in ["spawn", "prop", "target", "ward"] {
        let placed = world.peek(key).into_iter().flat_map(Value::one_or_many);
        known.add(Sort::Entity, placed.flat_map(|entry| texts(inside(entry, "name"))));
    }
    known
}
