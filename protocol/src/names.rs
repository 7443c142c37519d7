//! The table that lets frames and packets carry numbers in place of text.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A place in a world's [`Names`]. The default is the empty name.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct NameId(pub u16);

/// An archetype, a state's path or a transition's reason. It reads as a `str`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Name(Arc<Entry>);

#[derive(PartialEq, Eq, Hash)]
struct Entry {
    id: NameId,
    text: Box<str>,
}

impl Name {
    /// Its place in the table that it came from; the default for one that was read from JSON.
    pub fn id(&self) -> NameId {
        self.0.id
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
        let text = Deserialize::deserialize(deserializer)?;
        Ok(Name(Arc::new(Entry { id: NameId::default(), text })))
    }
}

/// Every [`Name`] that a world has used. It only grows, so its length is its version, and an id
/// keeps its meaning across reloads. A clone is cheap.
#[derive(Clone, Debug)]
pub struct Names(Arc<Table>);

#[derive(Clone, Debug)]
struct Table {
    names: Vec<Name>,
    ids: BTreeMap<Box<str>, NameId>,
}

impl Default for Names {
    fn default() -> Names {
        let empty = Name(Arc::new(Entry { id: NameId(0), text: "".into() }));
        let ids = BTreeMap::from([("".into(), empty.id())]);
        Names(Arc::new(Table { names: vec![empty], ids }))
    }
}

impl Names {
    /// The id of `text`, which is added if it is new. `None` once the table holds 65,536 names.
    #[doc(hidden)]
    pub fn intern(&mut self, text: &str) -> Option<NameId> {
        if let Some(&id) = self.0.ids.get(text) {
            return Some(id);
        }
        let id = NameId(self.0.names.len().try_into().ok()?);
        let table = Arc::make_mut(&mut self.0);
        table.ids.insert(text.into(), id);
        table.names.push(Name(Arc::new(Entry { id, text: text.into() })));
        Some(id)
    }

    /// The name with this id, or the empty name if there is none.
    pub fn get(&self, id: NameId) -> &Name {
        self.0.names.get(usize::from(id.0)).unwrap_or(&self.0.names[0])
    }

    /// All the names, in the order of their ids. The first is the empty name.
    pub fn all(&self) -> &[Name] {
        &self.0.names
    }
}
