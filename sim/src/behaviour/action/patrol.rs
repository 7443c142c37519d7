//! `patrol`: walks to the next waypoint of its route, or to a random point near home.

use super::last_known::VisitLastKnown;
use super::{Action, Status};
use crate::base::keys::Params;
use crate::base::keys::kind::{Between, Distance, Duration};
use crate::base::time::Ticks;
use crate::behaviour::actor::Actor;
use crate::behaviour::actor::Walk;
use crate::space::nav::Priority;

const PAUSING: u8 = 0;
const WALKING: u8 = 1;

pub(super) struct Patrol {
    radius: f32,
    pause: (Ticks, Ticks),
    visit: VisitLastKnown,
}

impl Action for Patrol {
    fn read(params: &mut Params) -> Patrol {
        Patrol {
            radius: params.or(
                "radius",
                Distance,
                10,
                "With no route: how far from home it strolls.",
            ),
            pause: params.or(
                "pause",
                Between(Duration),
                0,
                "How long it stands before it sets off.",
            ),
            visit: VisitLastKnown::read(params),
        }
    }

    fn enter(&self, me: &mut Actor) {
        me.mind.progress.timer = me.draw(self.pause);
    }

    fn tick(&self, me: &mut Actor) -> Status {
        if let Some(walk) = self.visit.tick(me) {
            return Status::done_if(walk != Walk::Underway);
        }
        let step = me.mind.progress.step;
        match step {
            PAUSING if me.timer_ends() => self.set_off(me),
            PAUSING => {
                me.wake_in(me.mind.progress.timer);
                Status::Running
            }
            _ if me.await_walk() == Walk::Underway => Status::Running,
            _ => {
                // Only now, so that an interruption skips nothing.
                let stops = me.character.origin.route.len().max(1) as u32;
                me.character.waypoint = (me.character.waypoint + 1) % stops;
                me.walk().into()
            }
        }
    }
}

impl Patrol {
    fn set_off(&self, me: &mut Actor) -> Status {
        let goal = match me
            .character
            .origin
            .route
            .get(me.character.waypoint as usize % me.character.origin.route.len().max(1))
        {
            Some(&stop) => Some(me.map().resolve_from(stop, me.stats.medium, me.body.z)),
            None => me.pick_place_near(me.home(), self.radius),
        };
        let Some(goal) = goal else { return Status::Failed };
        me.set_out(goal, Priority::Stroll, 0.0, me.speed());
        me.mind.progress.step = WALKING;
        Status::Running
    }
}
