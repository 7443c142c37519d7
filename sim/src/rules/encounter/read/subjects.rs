//! Reads groups, and the keys that say whom or where.

use serde_json::json;

use crate::base::keys::kind::{Kind, Length, OneOf, Place, Whole};
use crate::base::keys::{Diagnostic, Node, Params, Value};
use crate::rules::encounter::catalog::Mention;
use crate::rules::encounter::group::{Order, Query, Source, Spot, Subject};
use crate::rules::encounter::known::Sort;
use crate::rules::encounter::scope::Scope;
use crate::rules::key::{Group, Key};

const ORDERS: [(&str, Order); 6] = [
    ("nearest", Order::Nearest),
    ("farthest", Order::Farthest),
    ("weakest", Order::Weakest),
    ("strongest", Order::Strongest),
    ("threat", Order::Threat),
    ("random", Order::Random),
];

pub(crate) fn read_query(params: &mut Params) -> Query {
    let scope = Scope::of(params);
    Query {
        source: params.or("of", OneOf(&Source::ALL), "everyone", "Whom it draws from. It never holds the one who asks."),
        tags: scope.keys(params, "is", &[Sort::Tag, Sort::Archetype], "Only those with one of these tags or archetypes."),
        within: params.maybe(
            "within",
            Length(0.0..=256.0),
            "Only those this near. By default `players`, `pack` and `summons` have no limit, and the rest reach as far as the one who asks can see.",
        ),
        guard: Scope::guard(
            params,
            "where",
            &scope.of_members,
            "A guard about each member, with `health`, `distance`, `seen`, `facing_deg`, `has()`, `stacks()` and `is()`.",
        ),
        order: params.or("order", OneOf(&ORDERS), "nearest", "Who comes first."),
        most: params
            .maybe("most", Whole(1..=4096_u32), "Only the first so many.")
            .map_or(usize::MAX, |most| most as usize),
    }
}

impl Params<'_> {
    /// The group that `key` names or spells out, if it is there.
    pub fn group(&mut self, key: &'static str, doc: &str) -> Option<Group> {
        let node = self.raw(key, doc, subject_schema)?;
        match subject_of(self, node, false)? {
            Subject::Group(group) => Some(group),
            _ => self.reader.accept(node.span, Err(node.value.is_not("a group"))),
        }
    }
}

fn subject_schema() -> serde_json::Value {
    json!({ "$ref": "#/definitions/who" })
}

pub(super) fn read_subject(params: &mut Params, key: &'static str, doc: &str) -> Option<Subject> {
    let node = params.raw(key, doc, subject_schema)?;
    subject_of(params, node, false)
}

pub(crate) fn read_spot(params: &mut Params, key: &'static str, doc: &str) -> Option<Spot> {
    let node = params.raw(key, doc, || json!({ "$ref": "#/definitions/where" }))?;
    let scope = Scope::of(params);
    match (node.value.as_text(), &node.value) {
        (Some("point"), _) => Some(Spot::Point),
        (Some("home"), _) => Some(Spot::Home),
        (Some(name), _) if scope.known.has(Sort::Place, name) => Some(Spot::Best(Key::of(name))),
        (_, Value::List(_)) => {
            let at = params.reader.accept(node.span, Place.read(node, 0))?;
            scope.mention(node.span, Mention::Point(at));
            Some(Spot::At(at))
        }
        _ => subject_of(params, node, true).map(Spot::Of),
    }
}

/// `or_place` says whether the name of a place would have done too.
fn subject_of(params: &Params, node: &Node, or_place: bool) -> Option<Subject> {
    let (scope, reader) = (Scope::of(params), params.reader);
    if let Some(table) = node.value.as_table() {
        if let [only] = &table.0[..]
            && let ("name", Some(name)) = (&*only.key.value, only.node.value.as_text())
        {
            return Some(Subject::Named(name.into()));
        }
        let (key, query) =
            (scope.key_of_node(node, reader), reader.table(table, node.span, read_query));
        scope.catalog().groups.insert(key, query);
        return Some(Subject::Group(Group(key)));
    }
    let name = reader.accept(
        node.span,
        node.value.as_text().ok_or_else(|| node.value.is_not("a name or a group")),
    )?;
    let subject = match Subject::WORDS.into_iter().find(|(word, _)| *word == name) {
        Some((_, subject)) => Ok(subject),
        None if scope.known.has(Sort::Group, name) => Ok(Subject::Group(Group(Key::of(name)))),
        None if scope.known.has(Sort::Entity, name) => Ok(Subject::Named(name.into())),
        None if scope.known.has(Sort::Archetype, name) || scope.known.has(Sort::Tag, name) => {
            Err(node.value.is_not("a group or a name").help(format!("write {{ is = {name:?} }}")))
        }
        None => {
            let places = ["point", "home"].into_iter().chain(scope.known.of(&[Sort::Place]));
            let words =
                Subject::WORDS.map(|(word, _)| word).into_iter().chain(places.filter(|_| or_place));
            let what = if or_place { "place, group or name" } else { "group or name" };
            Err(Diagnostic::unknown(
                what,
                name,
                words.chain(scope.known.of(&[Sort::Group, Sort::Entity])),
            ))
        }
    };
    reader.accept(node.span, subject)
}
