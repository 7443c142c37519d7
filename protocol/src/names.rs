//! The table that lets frames and packets carry numbers in place of text.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// A text in Unicode's form NFC, so that names which look the same are the same.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) { text.into() } else { text.nfc().collect() }
}

/// A text in the form NFD, in which macOS has long saved the names of files.
pub fn decomposed(text: &str) -> String {
    text.nfd().collect()
}

/// A place in a world's [`Names`]. The default is the empty name.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct NameId(pub u16);

/// An archetype, a state's path or a transition's reason. It reads as a `str`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Name(Arc<Entry>);

struct Entry {
    id: NameId,
    text: Box<str>,
}

/// Names from different tables are equal if their texts are.
impl PartialEq for Entry {
    fn eq(&self, other: &Entry) -> bool {
        self.text == other.text
    }
}

impl Eq for Entry {}

impl Hash for Entry {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.text.hash(hasher);
    }
}

impl Name {
    /// Its place in the table that it came from; the default for one that was read from JSON.
    pub fn id(&self) -> NameId {
        self.0.id
    }
}

/// One that is in no table.
impl From<&str> for Name {
    fn from(text: &str) -> Name {
        Name(Arc::new(Entry { id: NameId::default(), text: text.into() }))
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0.text
    }
}

impl PartialEq<&str> for Name {
    fn eq(&self, other: &&str) -> bool {
        *self.0.text == **other
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.text.fmt(f)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.text.fmt(f)
    }
}

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0.text)
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Name, D::Error> {
        String::deserialize(deserializer).map(|text| Name::from(&*text))
    }
}

/// The [`Name`]s that a world uses. An id keeps its meaning across reloads for as long as its name
/// is in use, and is not given to another until 65,536 have been issued. A clone is cheap.
#[derive(Clone, Debug)]
pub struct Names(Arc<Table>);

#[derive(Clone, Debug)]
struct Table {
    names: Vec<Name>,
    ids: BTreeMap<Box<str>, NameId>,
}

impl Table {
    /// Says whether the text is new.
    fn put(&mut self, id: NameId, text: &str) -> bool {
        self.names[usize::from(id.0)] = Name(Arc::new(Entry { id, text: text.into() }));
        self.ids.insert(text.into(), id).is_none()
    }
}

impl Default for Names {
    fn default() -> Names {
        let empty = Name(Arc::new(Entry { id: NameId(0), text: "".into() }));
        let ids = BTreeMap::from([("".into(), empty.id())]);
        Names(Arc::new(Table { names: vec![empty], ids }))
    }
}

impl Names {
    /// A table with these texts at these places. An empty one leaves its place free. `None` if a
    /// text comes twice, or there are too many.
    #[doc(hidden)]
    pub fn from_texts(texts: &[String]) -> Option<Names> {
        let mut names = Names::default();
        for (text, place) in texts.iter().zip(0_usize..).skip(1) {
            let id = NameId(place.try_into().ok()?);
            let table = Arc::make_mut(&mut names.0);
            table.names.push(table.names[0].clone());
            // A release that did not compose names may have stored both forms of one.
            let text = Some(composed(text))
                .filter(|same| !table.ids.contains_key(&**same))
                .unwrap_or(text.into());
            (text.is_empty() || table.put(id, &text)).then_some(())?;
        }
        Some(names)
    }

    /// The id of `text`, which is added if it is new. `None` once the table holds 65,536 names.
    #[doc(hidden)]
    pub fn intern(&mut self, text: &str) -> Option<NameId> {
        if let Some(&id) = self.0.ids.get(text) {
            return Some(id);
        }
        let table = Arc::make_mut(&mut self.0);
        if table.names.len() <= usize::from(u16::MAX) {
            table.names.push(table.names[0].clone());
        }
        let id = NameId(table.names.iter().rposition(|name| name.is_empty())? as u16);
        (id != NameId(0) && table.put(id, text)).then_some(id)
    }

    /// Frees the place of each name that is not `used`.
    #[doc(hidden)]
    pub fn retain(&mut self, used: impl Fn(NameId) -> bool) {
        let Table { names, ids } = Arc::make_mut(&mut self.0);
        for (_, id) in ids.extract_if(.., |_, id| *id != NameId(0) && !used(*id)) {
            names[usize::from(id.0)] = names[0].clone();
        }
    }

    /// The name with this id, or the empty name if there is none.
    pub fn get(&self, id: NameId) -> &Name {
        self.0.names.get(usize::from(id.0)).unwrap_or(&self.0.names[0])
    }

    /// The name with this text, if the table holds it.
    pub fn find(&self, text: &str) -> Option<&Name> {
        self.0.ids.get(text).map(|&id| self.get(id))
    }

    /// All the names, in the order of their ids. The first is the empty name, as is each free
    /// place.
    pub fn all(&self) -> &[Name] {
        &self.0.names
    }
}
