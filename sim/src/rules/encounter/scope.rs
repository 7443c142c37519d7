//! What the keys of one world may refer to, and where their definitions are gathered.

use std::cell::{RefCell, RefMut};
use std::collections::BTreeMap;
use std::rc::Rc;

use super::catalog::{Catalog, Mention};
use super::impact::{Impact, ImpactId};
use super::known::{Known, Sort};
use crate::base::keys::kind::{At, Kind, Text};
use crate::base::keys::{Diagnostic, Node, Params, Reader, Span, quoted};
use crate::rules::faction::Factions;
use crate::rules::key::Key;
use crate::rules::machine::{Condition, Guard, Vocabulary};

#[derive(Default)]
pub(crate) struct Scope {
    pub known: Known,
    pub vocabulary: Vocabulary,
    pub of_members: Vocabulary,
    pub factions: Factions,
    catalog: RefCell<Catalog>,
    texts: RefCell<BTreeMap<Key, String>>,
}

impl Scope {
    /// Makes one that of all that `params` reads from now on.
    pub fn enter(
        params: &Params,
        known: Known,
        vocabulary: Vocabulary,
        factions: Factions,
    ) -> Rc<Scope> {
        let of_members = known.facts_of_members();
        let scope = Rc::new(Scope { known, vocabulary, of_members, factions, ..Scope::default() });
        scope.known.all().for_each(|name| _ = scope.key(name, params.span, params.reader));
        params.reader.scope.replace(Some(scope.clone()));
        scope
    }

    /// A blank one, if keys are only being described.
    pub fn of(params: &Params) -> Rc<Scope> {
        let scope = params.reader.scope.borrow().clone();
        scope.and_then(|scope| scope.downcast().ok()).unwrap_or_default()
    }

    pub fn catalog(&self) -> RefMut<'_, Catalog> {
        self.catalog.borrow_mut()
    }

    /// The key of a name or a definition, which must be no other's.
    pub fn key(&self, text: &str, span: Span, reader: &Reader) -> Key {
        let mut texts = self.texts.borrow_mut();
        let first = texts.entry(Key::of(text)).or_insert_with(|| text.into());
        if first != text {
            let cause = format!("{} and {} have the same hash", quoted(first), quoted(text));
            reader.error(span, Diagnostic::new(cause).help("change one of them a little"));
        }
        Key::of(text)
    }

    /// The key of a definition that has no name.
    pub fn key_of_node(&self, node: &Node, reader: &Reader) -> Key {
        self.key(&node.value.to_json().to_string(), node.span, reader)
    }

    pub fn add_impact(&self, impact: Impact) -> ImpactId {
        let impacts = &mut self.catalog().impacts;
        let place = impacts.iter().take_while(|known| **known != impact).count();
        impacts.extend((place == impacts.len()).then_some(impact));
        ImpactId(place as u32)
    }

    pub fn mention(&self, span: Span, mention: Mention) {
        self.catalog().mentions.push((span, mention));
    }

    /// The kind of value that is a name of one of some sorts.
    pub fn name(&self, sorts: &'static [Sort]) -> KnownName<'_> {
        KnownName(&self.known, sorts)
    }

    /// The keys of a list of such names.
    pub fn keys(
        &self,
        params: &mut Params,
        key: &'static str,
        sorts: &'static [Sort],
        doc: &str,
    ) -> Vec<Key> {
        params.list(key, self.name(sorts), 64, doc).iter().map(|name| Key::of(name)).collect()
    }

    /// A guard that every archetype shares, and so can name the values of none.
    pub fn guard(
        params: &mut Params,
        key: &'static str,
        vocabulary: &Vocabulary,
        doc: &str,
    ) -> Option<Guard> {
        let (text, reader) = (params.maybe(key, At(Text), doc)?, params.reader);
        let condition = Condition::parse_or_report(&text, vocabulary, reader)?;
        Some(Guard::new(&condition, &mut |operand, _| {
            if let Some(value) = &operand.value {
                let cause = Diagnostic::new("this guard cannot name an archetype's value");
                reader.error(value.span, cause.help("write the number"));
            }
            operand.factor
        }))
    }
}

pub(crate) struct KnownName<'a>(&'a Known, &'static [Sort]);

impl KnownName<'_> {
    pub fn check(&self, name: &str) -> Result<(), Diagnostic> {
        let KnownName(known, sorts) = *self;
        match sorts.iter().any(|&sort| known.has(sort, name)) {
            true => Ok(()),
            false => Err(Diagnostic::unknown(sorts[0].in_words(), name, known.of(sorts))),
        }
    }
}

impl Kind for KnownName<'_> {
    type Value = String;

    fn read(&self, node: &Node, tick_rate: u32) -> Result<String, Diagnostic> {
        Text.read(node, tick_rate).and_then(|name| self.check(&name).map(|()| name))
    }

    fn schema(&self) -> serde_json::Value {
        Text.schema()
    }
}
