//! What the world remembers for a game's own server.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use throng_protocol::{About, EntityId, Tick};

use crate::base::time::Ticks;
use crate::rules::key::Key;

/// Past this many, the half that left first are forgotten.
const MAX_ABSENT: usize = 65_536;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Register {
    /// Of the enemies whose spawns gave them any.
    pub marks: BTreeMap<EntityId, Arc<Marks>>,
    /// The players who left wounded, by name.
    absent: BTreeMap<Arc<str>, Absence>,
    /// The ids that each entry of the world's setup made, once a patch has changed that.
    pub placed: Option<Vec<Vec<Range<u64>>>>,
}

/// What a spawn gave its enemies.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Marks {
    pub tags: Vec<String>,
    /// JSON.
    pub data: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Absence {
    pub since: Tick,
    /// From 0 to 1.
    pub health_share: f32,
    pub dead_for: Ticks,
}

impl Register {
    #[inline]
    pub fn has_tag(&self, id: EntityId, tag: Key) -> bool {
        self.marks.get(&id).is_some_and(|marks| marks.tags.iter().any(|own| Key::of(own) == tag))
    }

    /// One with only its `data`, if it has any.
    #[inline]
    pub fn data_of(&self, id: EntityId) -> Option<About> {
        let data = self.marks.get(&id)?.data.as_ref()?;
        let mut about = About::default();
        about.data = serde_json::from_str(data).ok();
        Some(about)
    }

    pub fn note_absence(&mut self, name: Arc<str>, absence: Absence) {
        if self.absent.len() >= MAX_ABSENT {
            let mut times = Vec::from_iter(self.absent.values().map(|one| one.since));
            let middle = *times.select_nth_unstable(MAX_ABSENT / 2).1;
            self.absent.retain(|_, one| one.since > middle);
        }
        self.absent.insert(name, absence);
    }

    pub fn end_absence(&mut self, name: &str) -> Option<Absence> {
        self.absent.remove(name)
    }
}
