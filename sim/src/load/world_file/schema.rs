//! The JSON Schema of a world file, made by the code that reads one.

use serde_json::{Map, Value, json};

use super::machine::{Scope, read_action};
use super::{Config, Document};
use crate::base::keys::{Located, Reader};
use crate::behaviour::action::Registry;
use crate::rules::encounter::{effect_words, read_effect, read_query};

/// Draft 7, which editors' TOML plug-ins understand.
pub(crate) fn world_schema(registry: &Registry) -> Value {
    let scope = Scope {
        registry,
        vocabulary: &registry.vocabulary,
        paths: Vec::new(),
        refused: Vec::new(),
    };
    let state = with_actions(
        Reader::describe(|state| scope.read_state(state, &Located::default())),
        registry,
    );
    let action =
        with_actions(Reader::describe(|action| read_action(action, registry, true)), registry);

    let mut schema =
        Reader::describe(|world| Config::read(world, &Document::default(), registry, None));
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "Throng world".into();
    let reference = |name| json!({ "$ref": format!("#/definitions/{name}") });
    let named = json!({ "type": "object", "properties": { "name": { "type": "string" } }, "required": ["name"], "additionalProperties": false });
    schema["definitions"] = json!({
        "state": { "anyOf": [state, { "const": false }] },
        "action": action,
        "effect": effect_schema(),
        "effects": { "anyOf": [reference("effect"), { "type": "array", "items": reference("effect") }] },
        "who": { "anyOf": [{ "type": "string" }, named, Reader::describe(read_query)] },
        "where": { "anyOf": [reference("who"), { "type": "array", "items": { "type": "number" } }] },
    });
    schema
}

fn with_actions(table: Value, registry: &Registry) -> Value {
    let own = |name| Reader::describe(|params| registry.configure(name, params));
    with_cases(table, "do", registry.action_names().map(|name| (name, own(name))))
}

fn effect_schema() -> Value {
    let describe = |word| Reader::describe(|params| read_effect(params, word));
    with_cases(describe(None), "cmd", effect_words().map(|word| (word, describe(Some(word)))))
}

/// Lets a table hold the keys of whichever case its `selector` names, and no others.
fn with_cases(
    mut table: Value,
    selector: &str,
    cases: impl Iterator<Item = (&'static str, Value)>,
) -> Value {
    let common = table["properties"].as_object().into_iter().flatten();
    let common: Map<_, _> = common.map(|(key, _)| (key.clone(), true.into())).collect();
    let only = |mut keys: Map<String, Value>| {
        keys.extend(common.clone());
        json!({ "properties": keys, "additionalProperties": false })
    };
    let (names, mut cases): (Vec<_>, Vec<_>) = cases
        .map(|(name, own)| {
            let keys = own["properties"].as_object().cloned().unwrap_or_default();
            let is_named =
                json!({ "properties": { selector: { "const": name } }, "required": [selector] });
            (name, json!({ "if": is_named, "then": only(keys) }))
        })
        .unzip();
    cases.push(json!({ "if": { "not": { "required": [selector] } }, "then": only(Map::new()) }));
    table["allOf"] = cases.into();
    table["properties"][selector]["enum"] = names.into();
    table["additionalProperties"] = true.into();
    table
}
