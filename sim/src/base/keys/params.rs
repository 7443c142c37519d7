//! Reads a table key by key. The same code reports unknown keys, writes the JSON Schema and lists
//! the values that guards may name, so the three cannot disagree.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::{Value as Json, json};

use super::kind::{Kind, Unit};
use super::{Diagnostic, Entry, Located, Node, Problem, Problems, Severity, Sources, Span, Table};
use super::{Value, check_name, nearest, quoted};
use crate::base::time::TickRate;

/// The numbers that were read, by dotted key.
pub(crate) type NumericKeys = BTreeMap<String, (Unit, f32)>;

/// Of each severity. A file with more is beyond mending one by one.
const MAX_PROBLEMS: usize = 100;

/// One pass over a world's files, and all that it has found.
pub(crate) struct Reader {
    pub rate: TickRate,
    /// Sets, because what is inherited is read once for each heir.
    found: RefCell<[BTreeSet<(Span, Diagnostic)>; 2]>,
    /// Errors so far, with repeats, so that any part can tell whether it was read soundly.
    raised: Cell<usize>,
    /// What the keys that are being read may refer to.
    pub scope: RefCell<Option<Rc<dyn Any>>>,
}

impl Reader {
    pub fn new(rate: TickRate) -> Reader {
        Reader { rate, found: RefCell::default(), raised: Cell::new(0), scope: RefCell::default() }
    }

    /// One for the same world, whose findings nobody is told.
    pub fn aside(&self) -> Reader {
        Reader { scope: self.scope.clone(), ..Reader::new(self.rate) }
    }

    pub fn error(&self, span: Span, what: impl Into<Diagnostic>) {
        self.raised.update(|count| count + 1);
        self.note(Severity::Error, span, what.into());
    }

    /// For a mistake that each heir would word in its own way.
    pub fn error_once(&self, span: Span, what: Diagnostic) {
        let told = self.found.borrow()[Severity::Error as usize].iter().any(|(at, _)| *at == span);
        if told { self.raised.update(|count| count + 1) } else { self.error(span, what) }
    }

    pub fn warn(&self, span: Span, what: impl Into<Diagnostic>) {
        self.note(Severity::Warning, span, what.into());
    }

    fn note(&self, severity: Severity, span: Span, what: Diagnostic) {
        let found = &mut self.found.borrow_mut()[severity as usize];
        if found.len() < MAX_PROBLEMS {
            found.insert((span, what));
        }
    }

    /// Reports the error, if there is one.
    pub fn accept<T>(&self, span: Span, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|diagnostic| self.error(span, diagnostic)).ok()
    }

    pub fn error_count(&self) -> usize {
        self.raised.get()
    }

    pub fn problems(&self, sources: &Sources) -> Problems {
        let found = self.found.borrow();
        let of = |severity| found[severity as usize].iter().map(move |found| (severity, found));
        let all = of(Severity::Error).chain(of(Severity::Warning));
        Problems(
            all.map(|(severity, (span, what))| {
                Problem::new(severity, *span, what.clone(), sources)
            })
            .collect(),
        )
    }

    /// Reads a table, and reports each key that `read` did not ask for.
    pub fn table<T>(&self, table: &Table, span: Span, read: impl FnOnce(&mut Params) -> T) -> T {
        let mut params = Params::new(self, table, span, false);
        let value = read(&mut params);
        params.finish();
        value
    }

    /// The JSON Schema of the tables that `read` accepts.
    pub fn describe<T>(read: impl FnOnce(&mut Params) -> T) -> Json {
        let reader = Reader::new(TickRate::new(30));
        let mut params = Params::new(&reader, Table::EMPTY, Span::default(), true);
        read(&mut params);
        params.schema()
    }
}

/// The keys of one table in a world file, such as an action's.
///
/// Ask for every key that you accept, each time. A bad value is reported with its place and its
/// default stands in, so reading never stops early. Any key that nobody asks for is an error.
pub struct Params<'a> {
    pub(crate) reader: &'a Reader,
    pub(crate) span: Span,
    pub(crate) quantities: NumericKeys,
    table: &'a Table,
    asked: Vec<&'static str>,
    /// What the table lacks, each with the keys that would supply it.
    lacking: Vec<(Vec<&'static str>, Diagnostic)>,
    /// Set once the other keys cannot be judged, or are the user's own names.
    open: bool,
    /// Set when other keys may be the game's own, so that only a likely misspelling is told.
    tolerant: bool,
    /// Each key's schema, when describing.
    properties: Option<serde_json::Map<String, Json>>,
}

impl<'a> Params<'a> {
    fn new(reader: &'a Reader, table: &'a Table, span: Span, describing: bool) -> Params<'a> {
        let properties = describing.then(Default::default);
        let quantities = NumericKeys::new();
        Params {
            reader,
            span,
            quantities,
            table,
            asked: Vec::new(),
            lacking: Vec::new(),
            open: false,
            tolerant: false,
            properties,
        }
    }

    /// The value of `key`, or else `default`, which is written as in a file: `1.8`, `"0.3s"`,
    /// `true`.
    ///
    /// # Panics
    ///
    /// If the default is not of this kind.
    pub fn or<K: Kind>(
        &mut self,
        key: &'static str,
        kind: K,
        default: impl Into<Value>,
        doc: &str,
    ) -> K::Value {
        let default = Node { value: default.into(), span: self.span };
        let written = self.read(key, &kind, doc);
        if let Some(properties) = &mut self.properties {
            properties[key]["default"] = default.value.to_json();
        }
        written.unwrap_or_else(|| {
            let value = kind.read(&default, self.reader.rate.per_s);
            let value = value.unwrap_or_else(|cause| panic!("the default of `{key}`: {cause}"));
            self.record(key, &kind, &value);
            value
        })
    }

    /// The value of `key`, if it is there.
    pub fn maybe<K: Kind>(&mut self, key: &'static str, kind: K, doc: &str) -> Option<K::Value> {
        self.read(key, &kind, doc)
    }

    /// The value of `key`. It is an error if there is none.
    pub fn need<K: Kind>(&mut self, key: &'static str, kind: K, doc: &str) -> Option<K::Value> {
        if !self.has(key) {
            self.lack(&[key, "extends"], Diagnostic::new(format!("`{key}` is missing")).help(doc));
        }
        self.read(key, &kind, doc)
    }

    /// Reports an error at the value of `key`.
    pub fn refuse(&self, key: &str, cause: &str) {
        self.reader.error(self.span_of(key), cause);
    }

    /// Reports that something is missing, unless the cause is that one of `keys` is misspelt. With
    /// no keys, any misspelling is the cause.
    pub(crate) fn lack(&mut self, keys: &[&'static str], what: Diagnostic) {
        self.reader.raised.update(|count| count + 1);
        self.lacking.push((keys.into(), what));
    }

    /// The keys that were written, whether or not they are known.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &'a Located<String>> + use<'a> {
        self.table.0.iter().map(|entry| &entry.key)
    }

    pub(crate) fn to_json(&self) -> Json {
        Value::Table(self.table.clone()).to_json()
    }

    /// The value of a key that is judged elsewhere.
    pub(crate) fn peek(&self, key: &str) -> Option<&'a Node> {
        self.table.get(key)
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.table.get(key).is_some()
    }

    /// The place of the key's value, or else of the table.
    pub(crate) fn span_of(&self, key: &str) -> Span {
        self.table.get(key).map_or(self.span, |node| node.span)
    }

    /// The place of each value, by key.
    pub(crate) fn spans(&self) -> Vec<(String, Span)> {
        self.table.0.iter().map(|entry| (entry.key.value.clone(), entry.node.span)).collect()
    }

    /// The value of `key` as it was written, for the caller to judge.
    pub(crate) fn raw(
        &mut self,
        key: &'static str,
        doc: &str,
        schema: impl FnOnce() -> Json,
    ) -> Option<&'a Node> {
        self.asked.push(key);
        if let Some(properties) = &mut self.properties {
            let mut schema = schema();
            schema["description"] = doc.into();
            properties.insert(key.into(), schema);
        }
        self.table.get(key)
    }

    /// Stops reporting the keys that nobody asked for.
    pub(crate) fn leave_open(&mut self) {
        self.open = true;
    }

    /// Lets the table hold keys that nobody asks for, and warns of those that look misspelt.
    pub(crate) fn tolerate_others(&mut self) {
        self.tolerant = true;
    }

    /// The items of a list, each judged alone. A single string counts as a list of one.
    pub(crate) fn list<K: Kind>(
        &mut self,
        key: &'static str,
        kind: K,
        max: usize,
        doc: &str,
    ) -> Vec<K::Value> {
        let schema =
            || json!({ "type": ["array", "string"], "items": kind.schema(), "maxItems": max });
        let node = self.raw(key, doc, schema);
        let items = match node {
            Some(text @ Node { value: Value::Text(_), .. }) => std::slice::from_ref(text),
            _ => self.items(key, node, max),
        };
        items.iter().filter_map(|item| self.judge(&kind, item)).collect()
    }

    /// As [`Params::list`], for items that are themselves lists: one alone needs no second
    /// brackets.
    pub(crate) fn one_or_list<K: Kind>(
        &mut self,
        key: &'static str,
        kind: K,
        max: usize,
        doc: &str,
    ) -> Vec<K::Value> {
        let node = self.raw(
            key,
            doc,
            || json!({ "anyOf": [kind.schema(), { "type": "array", "items": kind.schema() }] }),
        );
        let items = self.items(key, node, max);
        let single =
            node.filter(|_| items.first().is_some_and(|first| first.value.as_number().is_some()));
        single
            .map_or(items, std::slice::from_ref)
            .iter()
            .filter_map(|item| self.judge(&kind, item))
            .collect()
    }

    /// A table within this one. If it is missing, `read` sees an empty one.
    pub(crate) fn table<T>(
        &mut self,
        key: &'static str,
        doc: &str,
        mut read: impl FnMut(&mut Params) -> T,
    ) -> T {
        let node = self.raw(key, doc, || Reader::describe(&mut read));
        let table = node.and_then(|node| self.as_table(node)).unwrap_or(Table::EMPTY);
        self.nested(key, table, self.span_of(key), read)
    }

    /// A table within this one, if it is there.
    pub(crate) fn maybe_table<T>(
        &mut self,
        key: &'static str,
        doc: &str,
        mut read: impl FnMut(&mut Params) -> T,
    ) -> Option<T> {
        let node = self.raw(key, doc, || Reader::describe(&mut read))?;
        Some(self.nested(key, self.as_table(node)?, node.span, read))
    }

    /// A list of tables.
    pub(crate) fn tables<T>(
        &mut self,
        key: &'static str,
        max: usize,
        doc: &str,
        mut read: impl FnMut(&mut Params) -> T,
    ) -> Vec<T> {
        let schema =
            || json!({ "type": "array", "items": Reader::describe(&mut read), "maxItems": max });
        let node = self.raw(key, doc, schema);
        let one = |item: &Node| Some(self.reader.table(self.as_table(item)?, item.span, &mut read));
        self.items(key, node, max).iter().filter_map(one).collect()
    }

    /// A table whose keys are the user's own names, with each value as it was written.
    pub(crate) fn entries(
        &mut self,
        key: &'static str,
        max: usize,
        doc: &str,
        schema: impl FnOnce() -> Json,
    ) -> Vec<&'a Entry> {
        let schema =
            || json!({ "type": "object", "additionalProperties": schema(), "maxProperties": max });
        let table = self.raw(key, doc, schema).and_then(|node| self.as_table(node));
        let entries = table.map_or(&[][..], |table| &table.0);
        if let Some(excess) = entries.get(max) {
            self.reader.error(excess.key.span, too_many(key, max));
        }
        let named = |entry: &&Entry| {
            self.reader.accept(entry.key.span, check_name(&entry.key.value)).is_some()
        };
        entries.iter().take(max).filter(named).collect()
    }

    /// A table of values under the user's own names.
    pub(crate) fn named<K: Kind>(
        &mut self,
        key: &'static str,
        kind: K,
        max: usize,
        doc: &str,
    ) -> Vec<(Located<String>, K::Value)> {
        let entries = self.entries(key, max, doc, || kind.schema());
        let one = |entry: &Entry| Some((entry.key.clone(), self.judge(&kind, &entry.node)?));
        entries.into_iter().filter_map(one).collect()
    }

    /// A table of tables under the user's own names.
    pub(crate) fn named_tables<T>(
        &mut self,
        key: &'static str,
        max: usize,
        doc: &str,
        mut read: impl FnMut(&mut Params) -> T,
    ) -> Vec<(Located<String>, T)> {
        let entries = self.entries(key, max, doc, || Reader::describe(&mut read));
        let one = |entry: &Entry| {
            let value = self.reader.table(self.as_table(&entry.node)?, entry.key.span, &mut read);
            Some((entry.key.clone(), value))
        };
        entries.into_iter().filter_map(one).collect()
    }

    pub(crate) fn as_table<'n>(&self, node: &'n Node) -> Option<&'n Table> {
        self.reader
            .accept(node.span, node.value.as_table().ok_or_else(|| node.value.is_not("a table")))
    }

    pub(crate) fn items(&self, key: &str, node: Option<&'a Node>, max: usize) -> &'a [Node] {
        let Some(node) = node else { return &[] };
        let Value::List(items) = &node.value else {
            let mut diagnostic = node.value.is_not("a list");
            if node.value.as_table().is_some() {
                diagnostic = diagnostic.help(format!("write `[[{key}]]`, or `{key} = [{{ … }}]`"));
            }
            self.reader.error(node.span, diagnostic);
            return &[];
        };
        if let Some(excess) = items.get(max) {
            self.reader.error(excess.span, too_many(key, max));
        }
        &items[..items.len().min(max)]
    }

    fn nested<T>(
        &mut self,
        key: &str,
        table: &Table,
        span: Span,
        read: impl FnOnce(&mut Params) -> T,
    ) -> T {
        let (value, inner) = self
            .reader
            .table(table, span, |params| (read(params), std::mem::take(&mut params.quantities)));
        self.quantities
            .extend(inner.into_iter().map(|(name, value)| (format!("{key}.{name}"), value)));
        value
    }

    fn read<K: Kind>(&mut self, key: &'static str, kind: &K, doc: &str) -> Option<K::Value> {
        let node = self.raw(key, doc, || kind.schema())?;
        let value = self.judge(kind, node)?;
        self.record(key, kind, &value);
        Some(value)
    }

    fn judge<K: Kind>(&self, kind: &K, node: &Node) -> Option<K::Value> {
        self.reader.accept(node.span, kind.read(node, self.reader.rate.per_s))
    }

    fn record<K: Kind>(&mut self, key: &str, kind: &K, value: &K::Value) {
        if let Some(quantity) = kind.quantity(value, self.reader.rate.per_s) {
            self.quantities.insert(key.into(), quantity);
        }
    }

    fn finish(mut self) {
        let unknown = self.keys().filter(|key| !self.open && !self.asked.contains(&&*key.value));
        for key in unknown.take(MAX_PROBLEMS) {
            let known = || self.asked.iter().copied();
            let meant = nearest(&key.value, known());
            if self.tolerant {
                if meant.is_some_and(|meant| meant.len() > 4 && !self.has(meant)) {
                    self.reader
                        .warn(key.span, Diagnostic::unknown("property", &key.value, known()));
                }
                continue;
            }
            self.lacking.retain(|(keys, _)| {
                !keys.is_empty() && !meant.is_some_and(|meant| keys.contains(&meant))
            });
            self.reader.error(key.span, Diagnostic::unknown("key", &key.value, known()));
        }
        self.lacking.into_iter().for_each(|(_, what)| self.reader.error(self.span, what));
    }

    fn schema(self) -> Json {
        json!({ "type": "object", "properties": self.properties, "additionalProperties": self.open })
    }
}

fn too_many(key: &str, max: usize) -> Diagnostic {
    Diagnostic::new(format!("too many entries in {}", quoted(key)))
        .help(format!("the limit is {max}"))
}
