//! Reads lists of effects.

use serde_json::json;

use super::kinds::Factor;
use super::subjects::read_subject;
use super::verbs::{Draft, VERBS, effect_words};
use crate::base::keys::kind::{At, Between, Duration, Kind, Text};
use crate::base::keys::{Diagnostic, Entry, Located, Node, Params, Reader, Value};
use crate::base::time::Ticks;
use crate::rules::encounter::effect::{Directive, Verb};
use crate::rules::encounter::group::Subject;
use crate::rules::encounter::known::Sort;
use crate::rules::encounter::scope::Scope;
use crate::rules::key::{Effects, Key};

/// In one list.
const MAX_EFFECTS: usize = 64;
/// An aura renews its status once in this many seconds.
pub(crate) const AURA_S: f32 = 0.5;

fn schema() -> serde_json::Value {
    json!({ "$ref": "#/definitions/effects" })
}

impl Params<'_> {
    /// The effects under `key`: one table with a `cmd`, or a list of them.
    pub fn effects(&mut self, key: &'static str, doc: &str) -> Effects {
        let node = self.raw(key, doc, schema);
        node.map(|node| list(self, node, |params| read_effect(params, None))).unwrap_or_default()
    }
}

fn list(params: &Params, node: &Node, read: impl Fn(&mut Params) -> Option<Directive>) -> Effects {
    let (scope, reader, items) = (Scope::of(params), params.reader, Value::one_or_many(node));
    if let Some(excess) = items.get(MAX_EFFECTS) {
        reader.error(excess.span, format!("a list has at most {MAX_EFFECTS} effects"));
    }
    let one = |item: &Node| reader.table(params.as_table(item)?, item.span, &read);
    let directives = Vec::from_iter(items.iter().take(MAX_EFFECTS).filter_map(one));
    if directives.is_empty() {
        return Effects::default();
    }
    let key = scope.key_of_node(node, reader);
    scope.catalog().effects.insert(key, directives);
    Effects(Some(key))
}

/// `word` stands in for its `cmd` when its keys are only being described.
pub(crate) fn read_effect(params: &mut Params, word: Option<&str>) -> Option<Directive> {
    let scope = Scope::of(params);
    let written = params.need("cmd", At(Text), "The command. Its own keys stand beside this one.");
    let after = params.or("after", Duration, 0, "How long it waits.");
    let chance = params.or(
        "chance",
        Factor(0.0..=100.0),
        "100%",
        "How likely it is, for each that it is about.",
    );
    let guard = Scope::guard(
        params,
        "if",
        &scope.vocabulary,
        "A guard that must hold of `self` when its time comes.",
    );

    let word = word.or(written.as_ref().map(|written| &*written.value));
    let Some((word, read)) = VERBS.into_iter().find(|(known, _)| Some(*known) == word) else {
        if let Some(written) = written {
            params
                .reader
                .error(written.span, Diagnostic::unknown("effect", &written.value, effect_words()));
        }
        params.leave_open();
        return None;
    };
    let mut draft = Draft { params, scope: &scope, who: None, at: None, from: Subject::Itself };
    let verb = read(&mut draft);
    let Draft { who, at, from, .. } = draft;
    Some(Directive { word, verb, who, at, from, after, chance, guard })
}

/// `every = { "5s" = [EFFECT, …] }`.
pub(crate) fn read_every(params: &mut Params, doc: &str) -> Vec<(Ticks, Effects)> {
    let one = |params: &Params, Entry { key, node }: &Entry| {
        let written = Node { value: (*key.value).into(), span: key.span };
        let period =
            Between(Duration).read(&written, params.reader.rate.per_s).and_then(|(least, most)| {
                (least == most && !least.is_zero())
                    .then_some(least)
                    .ok_or("a period is one duration, longer than 0".into())
            });
        let effects = list(params, node, |params| read_effect(params, None));
        Some((params.reader.accept(key.span, period)?, effects))
    };
    params
        .entries("every", 16, doc, schema)
        .into_iter()
        .filter_map(|entry| one(params, entry))
        .collect()
}

/// `aura = { status = "frenzied", who = "allies" }`, or a list of them. `usual` is the group that
/// one is for if it does not say.
pub(crate) fn read_auras(params: &mut Params, usual: &str, doc: &str) -> Effects {
    let read = |aura: &mut Params| {
        let scope = Scope::of(aura);
        let status = aura.need(
            "status",
            scope.name(&[Sort::Status]),
            "What it gives. That wears off within a second of leaving it.",
        );
        let who = read_subject(aura, "who", &format!("Who get it; `{usual}` by default."));
        let guard =
            Scope::guard(aura, "if", &scope.vocabulary, "A guard that must hold of its bearer.");
        let duration = Some(aura.reader.rate.ticks(2.0 * AURA_S));
        Some(Directive {
            word: "apply",
            verb: Verb::Apply { status: Key::of(&status?), stacks: 1, duration, renews: true },
            who,
            at: None,
            from: Subject::Itself,
            after: Ticks::ZERO,
            chance: 1.0,
            guard,
        })
    };
    let schema = || {
        let mut one = Reader::describe(read);
        (one["items"], one["type"]) = (one.clone(), json!(["object", "array"]));
        one
    };
    let Some(node) = params.raw("aura", doc, schema) else { return Effects::default() };
    // The default is written in, since a list is known by its words.
    let tagged = Value::one_or_many(node).iter().cloned().map(|mut item| {
        if let Value::Table(table) = &mut item.value
            && table.get("who").is_none()
        {
            let span = item.span;
            table.0.push(Entry {
                key: Located { value: "who".into(), span },
                node: Node { value: usual.into(), span },
            });
        }
        item
    });
    list(params, &Node { value: Value::List(tagged.collect()), span: node.span }, read)
}
