//! The states that one client is being sent for the ticks that it missed.
//!
//! Those datagrams leave together with the newest, so each builds on the one before it without
//! waiting for an acknowledgement. If one is lost the client acknowledges none after it, and the
//! next tick builds on what it had before.

use crate::wire::state::State;

#[derive(Default)]
pub(super) struct Chain {
    /// The latest tick in it.
    pub tick: Option<u64>,
    /// The latest state of each slot, with its tick.
    states: Vec<Option<(u64, State)>>,
}

impl Chain {
    pub fn clear(&mut self) {
        self.tick = None;
        self.states.clear();
    }

    #[inline]
    pub fn get(&self, slot: usize) -> Option<&(u64, State)> {
        self.states.get(slot)?.as_ref()
    }

    #[inline]
    pub fn put(&mut self, slot: usize, tick: u64, state: State) {
        if slot >= self.states.len() {
            self.states.resize((slot + 1).next_power_of_two(), None);
        }
        self.states[slot] = Some((tick, state));
    }
}
