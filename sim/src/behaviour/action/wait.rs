//! `wait`: stands.

use super::last_known::VisitLastKnown;
use super::time_limit::TimeLimit;
use super::{Action, Status};
use crate::base::keys::Params;
use crate::base::keys::kind::Flag;
use crate::behaviour::actor::{Actor, Walk};

pub(super) struct Wait {
    time_limit: TimeLimit,
    watch: bool,
    visit: VisitLastKnown,
}

impl Action for Wait {
    fn read(params: &mut Params) -> Wait {
        Wait {
            time_limit: TimeLimit::read(params),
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
        self.time_limit.start(me);
    }

    fn tick(&self, me: &mut Actor) -> Status {
        if self.visit.tick(me) == Some(Walk::Underway) {
            return Status::Running;
        }
        let status = self.time_limit.status(me);
        match me.memory.suspicion().or(me.threat()).filter(|_| self.watch) {
            Some(spot) => me.face(spot),
            None => me.wake_in(self.time_limit.left(me)),
        }
        status
    }
}
