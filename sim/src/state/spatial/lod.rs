//! Level of detail: an enemy far from all that matters lives through many ticks in one step.

use glam::Vec2;
use rayon::prelude::*;
use throng_protocol::Tick;

use super::lod_cells::{ACROSS_TILE, Outline, tile_rows};
use super::{LodCells, Tiling};
use crate::state::enemy::{BLOCK, Columns, Extent, LodState, RUN};

/// A dozing enemy steps once in this many ticks.
const PERIOD: u8 = 64;

#[derive(Clone)]
pub(crate) struct Lod {
    /// Where nobody dozes during this tick.
    pub awake: LodCells,
    outline: Outline,
    /// The low bits of the tick.
    now: u8,
}

impl Lod {
    /// Metres added to the reach of whatever wakes an enemy.
    pub const MARGIN: f32 = 2.0;

    /// How far from a target or a foe an enemy stays awake. A client keeps an enemy in view to a
    /// tenth beyond its view radius.
    pub fn reach(sight: f32, view_radius: f32) -> f32 {
        (sight + Lod::MARGIN).max(view_radius * 1.11)
    }

    pub fn new(tiling: Tiling) -> Lod {
        Lod { awake: LodCells::new(tiling), outline: Outline::default(), now: 0 }
    }

    /// Call it once `awake` is marked.
    pub fn schedule(&mut self, tick: Tick) {
        self.now = tick.0 as u8;
        self.awake.outline(&mut self.outline);
    }

    /// The rows of tiles are the slots of a timer wheel. So dozing neighbours step together, and
    /// still keep apart.
    #[inline(always)]
    fn is_due(&self, tile_row: u16) -> bool {
        self.now.wrapping_add(tile_row as u8).is_multiple_of(PERIOD)
    }

    #[inline(always)]
    fn steps(&self, &LodState { lod_cell, roused, .. }: &LodState) -> bool {
        self.awake.contains(lod_cell) | self.is_due(lod_cell.y / ACROSS_TILE) | (roused > 0)
    }

    /// This is all that most runs of enemies cost in most ticks.
    #[inline(always)]
    fn passes_over(&self, extent: Extent) -> bool {
        !(tile_rows(extent).any(|row| self.is_due(row)) || self.outline.meets(extent))
    }

    /// For one that steps. One that wakes drops the ticks that it missed, rather than leap while it
    /// is watched.
    #[inline(always)]
    fn set_pace(&self, lod_state: &mut LodState) {
        lod_state.dozing = !self.awake.contains(lod_state.lod_cell) & (lod_state.roused == 0);
        let missed = self.now.wrapping_sub(lod_state.stepped).clamp(1, 2 * PERIOD);
        lod_state.steps = if lod_state.dozing { missed } else { 1 };
        (lod_state.stepped, lod_state.roused) = (self.now, lod_state.roused.saturating_sub(1));
        lod_state.nap.shorten(if lod_state.dozing { 0 } else { u8::MAX });
    }

    /// Notes where one that has stepped now is.
    #[inline(always)]
    pub fn track(&self, at: Vec2, under_orders: bool, lod_state: &mut LodState) {
        lod_state.lod_cell = self.awake.lod_cell(at);
        lod_state.roused = lod_state.roused.max(under_orders.into());
    }
}

/// Lists those who step in this tick, for each block of rows. With no `lod`, everyone does.
pub(crate) fn choose_who_steps(
    columns: &mut Columns,
    lod: Option<&Lod>,
    stepping: &mut Vec<Vec<u16>>,
) {
    let Columns { lod_states, extents, .. } = columns;
    stepping.resize_with(lod_states.len().div_ceil(BLOCK), Vec::new);
    let extents = extents.of_rows(lod_states.len()).par_chunks_mut(BLOCK / RUN);
    let blocks = (lod_states.par_chunks_mut(BLOCK), extents, stepping).into_par_iter();
    blocks.with_min_len(8).for_each(|(lod_states, extents, stepping)| match lod {
        Some(lod) => lod.list_stepping(lod_states, extents, stepping),
        None => {
            lod_states.iter_mut().for_each(|lod_state| lod_state.roused = 0);
            stepping.truncate(lod_states.len());
            stepping.extend(stepping.len() as u16..lod_states.len() as u16);
        }
    });
}

impl Lod {
    fn list_stepping(
        &self,
        lod_states: &mut [LodState],
        extents: &mut [Option<Extent>],
        stepping: &mut Vec<u16>,
    ) {
        stepping.resize(lod_states.len(), 0);
        let mut count = 0;
        for ((run, extent), first) in lod_states.chunks(RUN).zip(extents).zip((0..).step_by(RUN)) {
            if extent.is_some_and(|extent| self.passes_over(extent)) {
                debug_assert!(
                    !run.iter().any(|one| self.steps(one)),
                    "one has changed, and was not roused"
                );
                continue;
            }
            let before = count;
            for (lod_state, place) in run.iter().zip(first..) {
                stepping[count] = place;
                count += usize::from(self.steps(lod_state));
            }
            *extent = if count == before { extent.or_else(|| Extent::of(run)) } else { None };
        }
        stepping.truncate(count);
        stepping.iter().for_each(|&place| self.set_pace(&mut lod_states[usize::from(place)]));
    }
}
