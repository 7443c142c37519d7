//! The action of the built-in state `ordered`.

use super::{Action, Status};
use crate::base::keys::Params;
use crate::behaviour::actor::Actor;
use crate::behaviour::actor::Walk;
use crate::space::nav::Priority;
use crate::state::world::Effect;

/// A zone tries for this long before it gives up, since it hears late of a door that another has opened.
const PATIENCE_S: f32 = 0.5;

pub(crate) struct Ordered;

impl Action for Ordered {
    fn read(_: &mut Params) -> Ordered {
        Ordered
    }

    fn enter(&self, me: &mut Actor) {
        me.set_out(me.character.extra(|extras| extras.order), Priority::Order, 0.0, me.speed());
        me.steering.under_orders = true;
    }

    fn tick(&self, me: &mut Actor) -> Status {
        match me.await_walk() {
            Walk::Arrived => {
                me.character.home = me.position();
                me.cause(Effect::Arrived);
                Status::Done
            }
            Walk::Failed if me.route.has_failed() && me.is_in_a_zone() && tries_again(me) => {
                self.enter(me);
                Status::Running
            }
            // It waits out a jam, however long, unless what causes it can never give way.
            Walk::Failed if me.route.has_failed() || me.is_near_a_fixed_body() => {
                me.cause(Effect::PathFailed);
                Status::Failed
            }
            _ => Status::Running,
        }
    }
}

fn tries_again(me: &mut Actor) -> bool {
    let (elapsed, patience) = (me.elapsed(), me.ticks(PATIENCE_S));
    let waited = &mut me.progress().timer;
    waited.0 += if waited.is_zero() { 1 } else { elapsed.0 };
    *waited <= patience
}
