//! One tick as one client is told it.

use super::interest::{Interest, InterestSet};
use super::quantised::{QuantisedFrame, Row};
use crate::wire::datagram::OwnPlayer;
use crate::wire::state::State;

/// One client's view of one frame.
#[derive(Clone, Copy)]
pub(super) struct ClientView<'a> {
    pub quantised: &'a QuantisedFrame,
    pub interest_set: &'a InterestSet,
    pub interest: Option<&'a Interest>,
    pub own: Option<OwnPlayer>,
    /// Whether a later tick leaves together with this one.
    pub missed: bool,
}

impl ClientView<'_> {
    /// The state of a slot that is in use, as the client is told it.
    #[inline]
    pub fn state(&self, slot: usize) -> State {
        self.interest_set.slots[slot].map(|member| member.state(self.quantised)).unwrap_or_default()
    }

    /// The row of a slot that is in use.
    #[inline]
    pub fn row(&self, slot: usize) -> &Row {
        &self.quantised.rows[self.interest_set.slots[slot].map_or(0, |member| member.row as usize)]
    }
}
