//! The time limit that several actions share.

use super::Status;
use crate::base::keys::Params;
use crate::base::keys::kind::{Between, Duration};
use crate::base::time::Ticks;
use crate::behaviour::actor::Actor;

/// The key `for` of an action that otherwise goes on until a rule interrupts it.
pub(super) struct TimeLimit(Option<(Ticks, Ticks)>);

impl TimeLimit {
    pub fn read(params: &mut Params) -> TimeLimit {
        let doc =
            "How long it lasts, or a range such as \"1s..3s\" to draw from. For ever by default.";
        TimeLimit(params.maybe("for", Between(Duration), doc))
    }

    pub fn start(&self, me: &mut Actor) {
        me.mind.progress.timer = self.0.map(|range| me.draw(range)).unwrap_or_default();
    }

    #[inline]
    pub fn status(&self, me: &mut Actor) -> Status {
        Status::done_if(self.0.is_some() && me.timer_ends())
    }

    /// How long it has left.
    #[inline]
    pub fn left(&self, me: &Actor) -> Ticks {
        self.0.map_or(Ticks::FOR_EVER, |_| me.mind.progress.timer)
    }
}
