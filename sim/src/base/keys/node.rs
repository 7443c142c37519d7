//! A TOML document that remembers where each part was written, and so can be merged across files.

use throng_protocol::internal::composed;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Diagnostic, Located, Span};

/// A value and its place.
pub type Node = Located<Value>;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Text(String),
    Whole(i128),
    Number(f64),
    Flag(bool),
    Date,
    List(Vec<Node>),
    Table(Table),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub key: Located<String>,
    pub node: Node,
}

/// Keys and values, in the order in which they were written.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table(pub Vec<Entry>);

impl Table {
    pub const EMPTY: &Table = &Table(Vec::new());

    /// Parses a file, or gives all its syntax errors.
    pub fn parse(file: usize, text: &str) -> Result<Table, Vec<(Span, Diagnostic)>> {
        let (table, errors) = DeTable::parse_recoverable(text);
        if errors.is_empty() {
            return Ok(convert_table(file, table.into_inner()));
        }
        let place = |error: &toml::de::Error| Span::new(file, error.span().unwrap_or_default());
        let mut errors: Vec<_> =
            errors.iter().map(|error| (place(error), error.message().into())).collect();
        // The parser stumbles on over the rest of a broken line, and that is all one mistake.
        errors.sort_by_key(|(span, _): &(Span, Diagnostic)| span.start);
        errors.dedup_by(|(next, _), (first, _)| {
            !text.as_bytes().get(first.start..next.start).unwrap_or_default().contains(&b'\n')
        });
        Err(errors)
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.0.iter().find(|entry| entry.key.value == key)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.node)
    }

    /// Lays `child` over this table. Tables merge, down to `depth` levels; all else is replaced.
    pub fn overlay(&mut self, child: &Table, depth: &dyn Fn(&str) -> usize) {
        for entry in &child.0 {
            let Some(old) = self.0.iter_mut().find(|old| old.key.value == entry.key.value) else {
                self.0.push(entry.clone());
                continue;
            };
            match (&mut old.node.value, &entry.node.value, depth(&entry.key.value)) {
                (Value::Table(under), Value::Table(over), levels @ 1..) => {
                    under.overlay(over, &|_| levels - 1);
                    old.node.span = entry.node.span;
                }
                _ => *old = entry.clone(),
            }
        }
    }
}

impl Value {
    pub fn as_table(&self) -> Option<&Table> {
        if let Value::Table(table) = self { Some(table) } else { None }
    }

    /// The items of a list, or else the value alone.
    pub fn one_or_many(node: &Node) -> &[Node] {
        if let Value::List(items) = &node.value { items } else { std::slice::from_ref(node) }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Value::Text(text) = self { Some(text) } else { None }
    }

    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Value::Whole(whole) => Some(whole as f64),
            Value::Number(number) => Some(number),
            _ => None,
        }
    }

    /// The same data as JSON, with no places.
    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Value::Text(text) => text.as_str().into(),
            Value::Whole(whole) => i64::try_from(*whole).map_or((*whole as f64).into(), Into::into),
            Value::Number(number) => (*number).into(),
            Value::Flag(flag) => (*flag).into(),
            Value::Date => serde_json::Value::Null,
            Value::List(nodes) => nodes.iter().map(|node| node.value.to_json()).collect(),
            Value::Table(table) => table
                .0
                .iter()
                .map(|entry| (&*entry.key.value, entry.node.value.to_json()))
                .collect(),
        }
    }

    /// "expected a distance, found a list".
    pub fn is_not(&self, expected: &str) -> Diagnostic {
        let found = match self {
            Value::Text(text) => format!("the text {}", super::quoted(text)),
            Value::Whole(whole) => format!("the number {whole}"),
            Value::Number(number) => format!("the number {number:?}"),
            Value::Flag(flag) => format!("`{flag}`"),
            Value::Date => "a date".into(),
            Value::List(nodes) => format!("a list of {}", nodes.len()),
            Value::Table(_) => "a table".into(),
        };
        Diagnostic::new(format!("expected {expected}, found {found}"))
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Value {
        Value::Number(number)
    }
}

impl From<i32> for Value {
    fn from(whole: i32) -> Value {
        Value::Whole(whole.into())
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Value {
        Value::Flag(flag)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::Text(text.into())
    }
}

fn convert_table(file: usize, table: DeTable<'_>) -> Table {
    let entries = table.into_iter().map(|(key, value)| Entry {
        key: Located { span: Span::new(file, key.span()), value: composed(key.get_ref()).into() },
        node: convert(file, value),
    });
    Table(entries.collect())
}

/// The parser bounds the nesting, and so this recursion.
fn convert(file: usize, value: Spanned<DeValue<'_>>) -> Node {
    let span = Span::new(file, value.span());
    let value = match value.into_inner() {
        DeValue::String(text) => Value::Text(composed(&text).into()),
        DeValue::Integer(whole) => i128::from_str_radix(whole.as_str(), whole.radix())
            .map_or(Value::Number(f64::INFINITY), Value::Whole),
        DeValue::Float(number) => Value::Number(number.as_str().parse().unwrap_or(f64::NAN)),
        DeValue::Boolean(flag) => Value::Flag(flag),
        DeValue::Datetime(_) => Value::Date,
        DeValue::Array(items) => {
            Value::List(items.into_iter().map(|item| convert(file, item)).collect())
        }
        DeValue::Table(table) => Value::Table(convert_table(file, table)),
    };
    Node { value, span }
}
