//! Gives a name to each set of statuses that a frame shows, so that it is sent as one number.

use std::collections::HashMap;

use smallvec::SmallVec;
use throng_protocol::{Entity, NameId, Names};

use crate::behaviour::ruleset::Ruleset;
use crate::rules::key::Key;
use crate::state::world::Statuses;

/// Past this many it starts afresh, so that a world of many statuses cannot fill the table.
const MAX_LABELS: usize = 16_384;

/// No result depends on it. It holds for one set of rules.
#[derive(Default)]
pub(super) struct Labels {
    /// Those of the rules, and then the labels.
    names: Option<Names>,
    known: HashMap<SmallVec<[(Key, u8); 4]>, NameId>,
}

impl Labels {
    /// Labels some entities, and gives the names for their frame.
    pub fn label(
        &mut self,
        entities: &mut [Entity],
        statuses: &Statuses,
        rules: &Ruleset,
    ) -> Names {
        if self.known.len() > MAX_LABELS {
            *self = Labels::default();
        }
        let names = self.names.get_or_insert_with(|| rules.names.clone());
        for entity in entities.iter_mut().take(if statuses.is_empty() { 0 } else { usize::MAX }) {
            let mut set: SmallVec<_> =
                statuses.of(entity.id).iter().map(|borne| (borne.status, borne.stacks)).collect();
            if !set.is_empty() {
                set.sort_unstable();
                let label = self
                    .known
                    .entry(set)
                    .or_insert_with_key(|set| names.intern(&text(set, rules)).unwrap_or_default());
                entity.statuses = *label;
            }
        }
        names.clone()
    }
}

fn text(set: &[(Key, u8)], rules: &Ruleset) -> String {
    let word = |&(status, stacks): &(Key, u8)| {
        let name = &rules.catalog.statuses.get(&status)?.name;
        Some(if stacks > 1 { format!("{name}:{stacks}") } else { name.to_string() })
    };
    let mut words = Vec::from_iter(set.iter().filter_map(word));
    words.sort_unstable();
    words.join(" ")
}
