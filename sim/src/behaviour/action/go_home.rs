//! `go_home`: gives up, calls its pack off, and walks home. See the fact `leashed`.

use super::{Action, Status};
use crate::base::keys::Params;
use crate::behaviour::actor::Actor;
use crate::behaviour::actor::Walk;
use crate::space::nav::Priority;
use crate::state::world::Effect;

/// If home itself is shut, this near will do, in metres.
const NEAR_ENOUGH: f32 = 3.0;

pub(super) struct GoHome;

impl Action for GoHome {
    fn read(_: &mut Params) -> GoHome {
        GoHome
    }

    fn enter(&self, me: &mut Actor) {
        // One that was itself called off does not call again, or the call would never end.
        if me.target().is_some() && !me.is_recalled() {
            me.cause(Effect::Recall);
        }
        me.forget();
        me.set_out(me.home(), Priority::Search, NEAR_ENOUGH, me.speed());
    }

    fn tick(&self, me: &mut Actor) -> Status {
        if me.walk() != Walk::Underway {
            me.forget();
        }
        me.await_walk().into()
    }
}
