//! The time limit that several actions share.

use super::Status;
use crate::actor::Actor;
use crate::authoring::Params;
use crate::authoring::kind::{Between, Duration};
use crate::time::Ticks;

/// The key `for` of an action that otherwise goes on until a rule interrupts it.
pub(super) struct Lasting(Option<(Ticks, Ticks)>);

impl Lasting {
    pub fn read(params: &mut Params) -> Lasting {
        let doc =
            "How long it lasts, or a range such as \"1s..3s\" to draw from. For ever by default.";
        Lasting(params.maybe("for", Between(Duration), doc))
    }

    pub fn start(&self, me: &mut Actor) {
        me.mind.progress.timer = self.0.map(|range| me.draw(range)).unwrap_or_default();
    }

    #[inline]
    pub fn status(&self, me: &mut Actor) -> Status {
        Status::done_if(self.0.is_some() && me.timer_ends())
    }
}
