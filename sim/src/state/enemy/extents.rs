//! Where each run of dozing rows lies, so that a tick can pass over a run without reading it.

use super::{LodCell, LodState};

/// Rows in one run. They are neighbours on the map too.
pub(crate) const RUN: usize = 32;

/// The corners of a box that holds a run's enemies.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub min: LodCell,
    pub max: LodCell,
}

impl Extent {
    pub fn of(run: &[LodState]) -> Option<Extent> {
        let each =
            run.iter().map(|&LodState { lod_cell, .. }| Extent { min: lod_cell, max: lod_cell });
        each.reduce(|one, other| Extent {
            min: one.min.min(other.min),
            max: one.max.max(other.max),
        })
    }
}

/// A run has an extent only while nobody in it has stepped or been touched since that was measured.
/// It is a cache, and changes no result.
#[derive(Default)]
pub(crate) struct Extents(Vec<Option<Extent>>);

impl Extents {
    /// One for each run of so many rows.
    pub fn of_rows(&mut self, rows: usize) -> &mut [Option<Extent>] {
        self.0.resize(rows.div_ceil(RUN), None);
        &mut self.0
    }

    #[inline]
    pub(super) fn forget(&mut self, row: usize) {
        self.0.get_mut(row / RUN).map(Option::take);
    }
}
