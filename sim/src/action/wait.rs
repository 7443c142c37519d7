//! `wait`: stands.

use super::last_known::VisitLastKnown;
use super::lasting::Lasting;
use super::{Action, Status};
use crate::actor::{Actor, Walk};
use crate::authoring::Params;
use crate::authoring::kind::Flag;

pub(super) struct Wait {
    lasting: Lasting,
    watch: bool,
    visit: VisitLastKnown,
}

impl Action for Wait {
    fn read(params: &mut Params) -> Wait {
        Wait {
            lasting: Lasting::read(params),
            watch: params.or(
                "watch",
                Flag,
                false,
                "Turn toward the target, or the spot that it suspects.",
            ),
            visit: VisitLastKnown::read(params),
        }
    }

    fn enter(&self, me: &mut Actor) {
        self.lasting.start(me);
    }

    fn tick(&self, me: &mut Actor) -> Status {
        if self.visit.tick(me) == Some(Walk::Underway) {
            return Status::Running;
        }
        if self.watch
            && let Some(spot) = me.memory.suspicion().or(me.threat())
        {
            me.face(spot.extend(me.body.z));
        }
        self.lasting.status(me)
    }
}
