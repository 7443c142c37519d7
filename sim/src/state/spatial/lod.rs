//! Level of detail: an enemy far from all that matters lives through many ticks in one step.

use glam::Vec2;
use rayon::prelude::*;
use throng_protocol::Tick;

use super::{LodCells, Tiling};
use crate::state::enemy::{BLOCK, LodState, pick};

/// A dozing enemy steps once in this many ticks.
const PERIOD: u8 = 64;

#[derive(Clone)]
pub(crate) struct Lod {
    /// Where nobody dozes during this tick.
    pub awake: LodCells,
    /// That, and where those who doze are due to step.
    stepping: LodCells,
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
        Lod { awake: LodCells::new(tiling), stepping: LodCells::new(tiling), now: 0 }
    }

    /// Call it once `awake` is marked. A whole row of tiles steps together, so that dozing
    /// neighbours still keep apart.
    pub fn schedule(&mut self, tick: Tick) {
        self.now = tick.0 as u8;
        self.stepping.copy_with_rows(&self.awake, |row| {
            self.now.wrapping_add(row as u8).is_multiple_of(PERIOD)
        });
    }

    /// This is all that most enemies cost in most ticks.
    #[inline(always)]
    pub fn steps(&self, lod_state: LodState) -> bool {
        self.stepping.contains(lod_state.lod_cell) | (lod_state.roused > 0)
    }

    /// For one that steps. One that wakes drops the ticks that it missed, rather than leap while it
    /// is watched.
    #[inline(always)]
    pub fn set_pace(&self, lod_state: &mut LodState) {
        lod_state.dozing = !self.awake.contains(lod_state.lod_cell) & (lod_state.roused == 0);
        let missed = self.now.wrapping_sub(lod_state.stepped).clamp(1, 2 * PERIOD);
        lod_state.steps = if lod_state.dozing { missed } else { 1 };
        (lod_state.stepped, lod_state.roused) = (self.now, lod_state.roused.saturating_sub(1));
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
    lod_states: &mut [LodState],
    lod: Option<&Lod>,
    stepping: &mut Vec<Vec<u16>>,
) {
    stepping.resize_with(lod_states.len().div_ceil(BLOCK), Vec::new);
    let blocks = (lod_states.par_chunks_mut(BLOCK), stepping).into_par_iter();
    blocks
        .with_min_len(8)
        .for_each(|(lod_states, stepping)| list_stepping(lod_states, lod, stepping));
}

fn list_stepping(lod_states: &mut [LodState], lod: Option<&Lod>, stepping: &mut Vec<u16>) {
    let Some(lod) = lod else {
        lod_states.iter_mut().for_each(|lod_state| lod_state.roused = 0);
        stepping.truncate(lod_states.len());
        return stepping.extend(stepping.len() as u16..lod_states.len() as u16);
    };
    pick(0..lod_states.len() as u16, |place| lod.steps(lod_states[place]), stepping);
    stepping.iter().for_each(|&place| lod.set_pace(&mut lod_states[usize::from(place)]));
}
