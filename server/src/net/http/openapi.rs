//! The OpenAPI description. Commands and queries come from their own declarations.

use serde_json::{Map, Value, json};
use throng_protocol::internal::Word;
use throng_protocol::wire::KIND_WORDS;
use throng_protocol::{Command, Query, Selection};

/// The method, the path, the least role, the parameters, the body, the answer and the meaning of each route.
const ROUTES: [[&str; 7]; 12] = [
    ["get", "/api/info", "any", "", "", "Object", "How the server is doing, and where to connect."],
    ["get", "/api/openapi.json", "", "", "", "Object", "This description."],
    ["get", "/api/links", "observer", "", "", "List", "The map's off-mesh links."],
    [
        "get",
        "/api/enemies/{who}",
        "observer",
        "who",
        "",
        "Object",
        "One enemy, with its path, rules and transitions.",
    ],
    [
        "post",
        "/api/commands",
        "host",
        "Idempotency-Key",
        "Commands",
        "Applied",
        "Applies a command, or a batch of them.",
    ],
    [
        "post",
        "/api/query",
        "observer",
        "",
        "Queries",
        "Answers",
        "Answers a query, or a batch of them.",
    ],
    [
        "get",
        "/api/events",
        "host",
        "after kinds",
        "",
        "EventPage",
        "The stored events after a cursor.",
    ],
    ["post", "/api/pause", "host", "", "", "Object", "Pauses the world."],
    ["post", "/api/resume", "host", "", "", "Object", "Resumes it."],
    ["post", "/api/step", "host", "", "", "Object", "Runs one tick of a paused world."],
    ["post", "/api/seek", "observer", "tick", "", "Object", "In a replay: goes to a tick."],
    ["post", "/api/speed", "observer", "speed", "", "Object", "In a replay: sets its speed."],
];

fn named(schema: &str) -> Value {
    json!({ "$ref": format!("#/components/schemas/{schema}") })
}

fn numbers(least: u8, most: u8) -> Value {
    json!({ "type": "array", "items": { "type": "number" }, "minItems": least, "maxItems": most })
}

/// Of a field's Rust type.
fn schema_of(name: &str) -> Value {
    if let Some(item) = name.strip_prefix("Vec<").and_then(|rest| rest.strip_suffix('>')) {
        return json!({ "type": "array", "items": schema_of(item) });
    }
    match name {
        "f32" => json!({ "type": "number" }),
        "u8" | "u32" | "u64" | "Count" | "EntityId" => json!({ "type": "integer", "minimum": 0 }),
        "bool" => json!({ "type": "boolean" }),
        "String" | "DamageKind" | "Ground" | "DoorState" => json!({ "type": "string" }),
        "Seconds" => json!({ "type": ["number", "string"] }),
        "FactValue" => json!({ "type": ["number", "boolean"] }),
        "Position" => numbers(2, 3),
        "Area" => numbers(4, 4),
        "Heights" => json!({ "anyOf": [{ "type": "number" }, numbers(2, 2)] }),
        "Who" | "Selection" => json!({ "type": ["integer", "string", "object"] }),
        "Value" => json!({}),
        _ => json!({ "type": "object" }),
    }
}

fn object(fields: &[(&str, &str)]) -> Value {
    let properties =
        Map::from_iter(fields.iter().map(|(name, kind)| (name.to_string(), schema_of(kind))));
    json!({ "type": "object", "required": Vec::from_iter(properties.keys()), "properties": properties })
}

fn key_of_a_selection(key: &str) -> Value {
    match key {
        "circle" => object(&[("at", "Position"), ("radius", "f32")]),
        "cone" => object(&[
            ("at", "Position"),
            ("radius", "f32"),
            ("facing_deg", "f32"),
            ("angle_deg", "f32"),
        ]),
        "line" => object(&[("from", "Position"), ("to", "Position"), ("width", "f32")]),
        "box" => schema_of("Area"),
        "z" => schema_of("Heights"),
        "in_sight" => schema_of("bool"),
        "most" => schema_of("u32"),
        _ => schema_of("String"),
    }
}

/// One of a vocabulary, or an array of them.
fn one_or_many(tag: &str, words: &[Word]) -> Value {
    let one = |word: &Word| {
        let mut properties = Map::from_iter([(tag.into(), json!({ "const": word.word }))]);
        for [name, kind, doc] in word.needed.iter().chain(word.optional) {
            let mut schema = schema_of(kind);
            schema["description"] = doc.trim().into();
            properties.insert(name.trim_start_matches("r#").into(), schema);
        }
        let many = Selection::KEYS.into_iter().filter(|_| word.takes_many());
        properties.extend(many.map(|key| (key.into(), key_of_a_selection(key))));
        let needed = word.needed.iter().map(|[name, ..]| name.trim_start_matches("r#"));
        let required = Vec::from_iter(
            needed.filter(|name| !(word.takes_many() && *name == "who")).chain([tag]),
        );
        json!({ "title": word.word, "description": word.doc.trim(), "type": "object", "properties": properties, "required": required, "additionalProperties": false })
    };
    let one = json!({ "oneOf": Vec::from_iter(words.iter().map(one)) });
    json!({ "anyOf": [one, { "type": "array", "items": one }] })
}

fn operation([_, path, role, parameters, body, answer, summary]: [&str; 7]) -> Value {
    let content = |schema| json!({ "application/json": { "schema": named(schema) } });
    let parameter = |name: &str| {
        let place = match name {
            _ if path.contains(&format!("{{{name}}}")) => "path",
            _ if name.contains('-') => "header",
            _ => "query",
        };
        json!({ "name": name, "in": place, "required": place == "path", "schema": { "type": "string" } })
    };
    let mut operation = json!({
        "summary": summary,
        "parameters": Vec::from_iter(parameters.split_whitespace().map(parameter)),
        "security": Vec::from_iter((!role.is_empty()).then(|| json!({ "token": [role] }))),
        "responses": {
            "200": { "description": "Done.", "content": content(answer) },
            "default": { "description": "Refused.", "content": content("Error") },
        },
    });
    if !body.is_empty() {
        operation["requestBody"] = json!({ "required": true, "content": content(body) });
    }
    operation
}

pub(super) fn description() -> Value {
    let mut event = object(&[
        ("tick", "u64"),
        ("event", "String"),
        ("who", "EntityId"),
        ("at", "Position"),
        ("cursor", "String"),
    ]);
    event["properties"]["event"]["enum"] = KIND_WORDS.into();
    let mut page = object(&[("events", "Vec<Event>"), ("more", "bool")]);
    (page["properties"]["events"]["items"], page["properties"]["next"]) =
        (event, json!({ "type": ["string", "null"] }));
    let mut applied = object(&[("tick", "u64"), ("ids", "Vec<Vec<EntityId>>")]);
    let stale =
        object(&[("index", "u32"), ("field", "String"), ("who", "Who"), ("cause", "String")]);
    applied["properties"]["stale"] = json!({ "type": "array", "items": stale });
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Throng", "version": env!("CARGO_PKG_VERSION") },
        "paths": Map::from_iter(ROUTES.map(|route| (route[1].into(), json!({ route[0]: operation(route) })))),
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer", "bearerFormat": "JWT" } },
            "schemas": {
                "Commands": one_or_many("cmd", Command::WORDS),
                "Queries": one_or_many("query", Query::WORDS),
                "Answers": { "type": ["object", "array"] },
                "Applied": applied,
                "EventPage": page,
                "Error": object(&[("error", "String")]),
                "Object": { "type": "object" },
                "List": { "type": "array", "items": { "type": "object" } },
            },
        },
    })
}
