//! Finds an enemy's row from its id.

use std::collections::HashMap;

use throng_protocol::EntityId;
use throng_protocol::internal::IdHash;

/// Ids come in sequence, so this many share one entry of the map.
const PAGE: usize = 16;
const VACANT: u32 = u32::MAX;

/// It goes by way of a slot, so that moving rows hashes nothing.
#[derive(Default)]
pub(crate) struct RowIndex {
    /// The first slot of each page that is in use. Never iterated.
    pages: HashMap<u64, u32, IdHash>,
    /// By slot.
    rows: Vec<u32>,
    free_pages: Vec<u32>,
}

/// The number of an id's page, and its place in that.
#[inline]
fn page_of(id: EntityId) -> (u64, usize) {
    (id.get() / PAGE as u64, id.get() as usize % PAGE)
}

impl RowIndex {
    #[inline]
    pub fn row(&self, id: EntityId) -> Option<usize> {
        let (page, place) = page_of(id);
        let row = self.rows[*self.pages.get(&page)? as usize + place];
        (row != VACANT).then_some(row as usize)
    }

    /// Gives its slot.
    pub(super) fn enrol(&mut self, id: EntityId, row: usize) -> u32 {
        let (page, place) = page_of(id);
        let first = *self.pages.entry(page).or_insert_with(|| {
            self.free_pages.pop().unwrap_or_else(|| {
                self.rows.extend([VACANT; PAGE]);
                (self.rows.len() - PAGE) as u32
            })
        });
        self.rows[first as usize + place] = row as u32;
        first + place as u32
    }

    #[inline]
    pub(super) fn repoint(&mut self, slot: u32, row: u32) {
        self.rows[slot as usize] = row;
    }

    pub(super) fn strike(&mut self, id: EntityId) {
        let (page, place) = page_of(id);
        let Some(&first) = self.pages.get(&page) else { return };
        let rows = &mut self.rows[first as usize..][..PAGE];
        rows[place] = VACANT;
        if rows == [VACANT; PAGE] {
            self.free_pages.extend(self.pages.remove(&page));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_of_enemies_reuses_its_room_and_a_lost_id_finds_nobody() {
        let (mut index, id) = (RowIndex::default(), |number| EntityId::new(number).unwrap());
        for number in 1..10_000 {
            index.enrol(id(number), number as usize % 40);
            if number > 40 {
                index.strike(id(number - 40));
                assert_eq!(index.row(id(number - 40)), None);
                assert_eq!(index.row(id(number - 39)), Some((number as usize - 39) % 40));
            }
        }
        assert_eq!(index.rows.len(), 4 * PAGE);
    }
}
