//! Who has hurt a creature.

use serde::{Deserialize, Serialize};
use throng_protocol::{DamageShare, EntityId, EventKind};

/// Past this many attackers, the one who has dealt least is dropped.
const MAX_ATTACKERS: usize = 256;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ThreatTable {
    /// In id order.
    entries: Vec<Entry>,
    /// Who dealt the blow that killed it.
    killer: Option<EntityId>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Entry {
    who: EntityId,
    total: f32,
    /// The part that still counts as threat.
    grudge: f32,
}

impl ThreatTable {
    pub fn add(&mut self, who: EntityId, amount: f32, fatal: bool) {
        self.killer = fatal.then_some(who);
        let entry = self.entry(who);
        (entry.total, entry.grudge) = (entry.total + amount, entry.grudge + amount);
    }

    /// Changes a threat, though no damage was dealt.
    pub fn provoke(&mut self, who: EntityId, amount: f32) {
        let entry = self.entry(who);
        entry.grudge = (entry.grudge + amount).max(0.0);
    }

    /// Makes one's threat as great as any.
    pub fn put_first(&mut self, who: EntityId) {
        self.entry(who).grudge = self.entries.iter().map(|entry| entry.grudge).fold(0.0, f32::max);
    }

    pub fn fade(&mut self, factor: f32) {
        self.entries.iter_mut().for_each(|entry| entry.grudge *= factor);
    }

    /// Each that has any threat, in id order.
    pub fn grudges(&self) -> impl Iterator<Item = (EntityId, f32)> {
        self.entries
            .iter()
            .map(|entry| (entry.who, entry.grudge))
            .filter(|(_, grudge)| *grudge > 0.0)
    }

    fn entry(&mut self, who: EntityId) -> &mut Entry {
        if self.entries.len() == MAX_ATTACKERS && self.find(who).is_err() {
            let totals = self.entries.iter().map(|entry| entry.total).enumerate();
            let least = totals.min_by(|a, b| a.1.total_cmp(&b.1));
            self.entries.remove(least.map_or(0, |(index, _)| index));
        }
        let index = self.find(who).unwrap_or_else(|index| {
            self.entries.insert(index, Entry { who, total: 0.0, grudge: 0.0 });
            index
        });
        &mut self.entries[index]
    }

    pub fn grudge(&self, who: EntityId) -> f32 {
        self.find(who).map_or(0.0, |index| self.entries[index].grudge)
    }

    pub fn forgive(&mut self) {
        self.entries.iter_mut().for_each(|entry| entry.grudge = 0.0);
    }

    pub fn death(&self) -> EventKind {
        let attackers = self.entries.iter().filter(|entry| entry.total > 0.0);
        let shares = attackers.map(|entry| DamageShare::new(entry.who, entry.total));
        EventKind::death(self.killer, shares.collect())
    }

    fn find(&self, who: EntityId) -> Result<usize, usize> {
        self.entries.binary_search_by_key(&who, |entry| entry.who)
    }
}
