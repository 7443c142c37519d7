//! Hands out ids, and keeps the names of the entities that have one.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};
use throng_protocol::EntityId;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Directory {
    next: EntityId,
    names: BTreeMap<EntityId, Arc<str>>,
    #[serde(skip)]
    ids: BTreeMap<Arc<str>, EntityId>,
}

impl Default for Directory {
    fn default() -> Directory {
        Directory { next: EntityId::FIRST, names: BTreeMap::new(), ids: BTreeMap::new() }
    }
}

impl<'de> Deserialize<'de> for Directory {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Directory, D::Error> {
        #[derive(Deserialize)]
        struct Stored {
            next: EntityId,
            names: BTreeMap<EntityId, Arc<str>>,
        }
        let Stored { next, names } = Stored::deserialize(deserializer)?;
        let ids = names.iter().map(|(id, name)| (name.clone(), *id)).collect();
        Ok(Directory { next, names, ids })
    }
}

impl Directory {
    /// The id that [`Directory::issue`] gives next.
    pub fn upcoming(&self) -> EntityId {
        self.next
    }

    pub fn issue(&mut self, name: Option<&str>) -> EntityId {
        let id = self.next;
        self.next = id.next();
        if let Some(name) = name.map(Arc::<str>::from) {
            self.names.insert(id, name.clone());
            self.ids.insert(name, id);
        }
        id
    }

    /// Frees an entity's name for another.
    pub fn retire(&mut self, id: EntityId) {
        self.names.remove(&id).and_then(|name| self.ids.remove(&name));
    }

    pub fn id(&self, name: &str) -> Option<EntityId> {
        self.ids.get(name).copied()
    }

    pub fn name(&self, id: EntityId) -> Option<&Arc<str>> {
        self.names.get(&id)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.ids.keys().map(|name| &**name)
    }
}
