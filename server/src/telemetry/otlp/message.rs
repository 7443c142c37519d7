//! An `ExportTraceServiceRequest`, described once and written as Protobuf or as JSON.

use serde_json::{Map, Value as Json};

/// Each field's number, its name in JSON, and its value.
pub(super) struct Message(Vec<(u8, &'static str, Value)>);

pub(super) enum Value {
    Text(String),
    Id(Vec<u8>),
    Enum(u8),
    Int(u64),
    Bool(bool),
    Nanoseconds(u64),
    One(Message),
    Many(Vec<Message>),
}

pub(super) struct Span {
    pub trace: u128,
    pub id: u64,
    pub parent: Option<u64>,
    pub name: &'static str,
    /// Since 1970.
    pub start_ns: u64,
    pub end_ns: u64,
    pub attributes: Vec<(&'static str, Value)>,
    pub error: Option<String>,
}

const KIND_INTERNAL: u8 = 1;
const STATUS_ERROR: u8 = 2;

impl Message {
    pub fn request(resource: &[(String, String)], spans: Vec<Span>) -> Message {
        let resource = resource.iter().map(|(key, value)| (&**key, Value::Text(value.clone())));
        let resource = Message(vec![(1, "attributes", attributes(resource))]);
        let scope = Message(vec![(1, "name", Value::Text("throng".into()))]);
        let spans = Value::Many(spans.into_iter().map(Message::span).collect());
        let scoped = Message(vec![(1, "scope", Value::One(scope)), (2, "spans", spans)]);
        let all = Message(vec![
            (1, "resource", Value::One(resource)),
            (2, "scopeSpans", Value::Many(vec![scoped])),
        ]);
        Message(vec![(1, "resourceSpans", Value::Many(vec![all]))])
    }

    fn span(span: Span) -> Message {
        let id = |id: u64| Value::Id(id.to_be_bytes().into());
        let mut fields = vec![
            (1, "traceId", Value::Id(span.trace.to_be_bytes().into())),
            (2, "spanId", id(span.id)),
            (5, "name", Value::Text(span.name.into())),
            (6, "kind", Value::Enum(KIND_INTERNAL)),
            (7, "startTimeUnixNano", Value::Nanoseconds(span.start_ns)),
            (8, "endTimeUnixNano", Value::Nanoseconds(span.end_ns)),
            (9, "attributes", attributes(span.attributes)),
        ];
        fields.extend(span.parent.map(|parent| (4, "parentSpanId", id(parent))));
        fields.extend(span.error.map(|error| {
            let status =
                [(2, "message", Value::Text(error)), (3, "code", Value::Enum(STATUS_ERROR))];
            (15, "status", Value::One(Message(status.into())))
        }));
        fields.sort_by_key(|(number, ..)| *number);
        Message(fields)
    }

    pub fn json(&self) -> Json {
        let json = |value: &Value| match value {
            Value::Text(text) => Json::from(&**text),
            Value::Id(id) => id.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into(),
            Value::Enum(number) => (*number).into(),
            Value::Int(number) | Value::Nanoseconds(number) => number.to_string().into(),
            Value::Bool(flag) => (*flag).into(),
            Value::One(message) => message.json(),
            Value::Many(messages) => messages.iter().map(Message::json).collect(),
        };
        let fields = self.0.iter().map(|(_, name, value)| (name.to_string(), json(value)));
        fields.collect::<Map<_, _>>().into()
    }

    /// No field's number is over 15, so each key is one byte.
    pub fn protobuf(&self) -> Vec<u8> {
        let mut out = Vec::new();
        for (number, _, value) in &self.0 {
            let varint = |value| [vec![number << 3], leb128(value)].concat();
            let sized =
                |bytes: &[u8]| [&[number << 3 | 2], &*leb128(bytes.len() as u64), bytes].concat();
            out.extend(match value {
                Value::Text(text) => sized(text.as_bytes()),
                Value::Id(id) => sized(id),
                Value::Enum(value) => varint((*value).into()),
                Value::Int(value) => varint(*value),
                Value::Bool(flag) => varint((*flag).into()),
                Value::Nanoseconds(time) => [&[number << 3 | 1][..], &time.to_le_bytes()].concat(),
                Value::One(message) => sized(&message.protobuf()),
                Value::Many(all) => all.iter().flat_map(|one| sized(&one.protobuf())).collect(),
            });
        }
        out
    }
}

fn attributes<'a>(pairs: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let pair = |(key, value): (&str, Value)| {
        let any = match value {
            Value::Bool(_) => (2, "boolValue", value),
            Value::Int(_) => (3, "intValue", value),
            _ => (1, "stringValue", value),
        };
        Message(vec![
            (1, "key", Value::Text(key.into())),
            (2, "value", Value::One(Message(vec![any]))),
        ])
    };
    Value::Many(pairs.into_iter().map(pair).collect())
}

fn leb128(mut value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}

#[cfg(test)]
mod tests {
    use base64::Engine;
    use base64::engine::general_purpose::STANDARD as BASE64;

    use super::*;

    /// What the Python package `opentelemetry-proto` writes for the same request.
    const REFERENCE: &str = "CnYKCwoJCgFhEgQKAsOpEmcKCAoGdGhyb25nElsKEAAAAAAAAAAAAAAAAAAAAAESCAAA\
                             AAAAAAACIggAAAAAAAAAAyoEdGljazABOQQAAAAAAAAAQQAAAAAAAAAQSggKAW4SAxis\
                             AkoHCgFiEgIQAXoGEgJubxgC";

    #[test]
    fn protobuf_is_that_of_the_reference_library() {
        let span = Span {
            trace: 1,
            id: 2,
            parent: Some(3),
            name: "tick",
            start_ns: 4,
            end_ns: 1 << 60,
            attributes: vec![("n", Value::Int(300)), ("b", Value::Bool(true))],
            error: Some("no".into()),
        };
        let request = Message::request(&[("a".into(), "é".into())], vec![span]);
        assert_eq!(BASE64.encode(request.protobuf()), REFERENCE);
    }
}
