//! `patrol`: walks to the next waypoint of its route, or to a random point near home.

use super::{Action, Status};
use crate::actor::Actor;
use crate::actor::Walk;
use crate::authoring::Params;
use crate::authoring::kind::{Between, Distance, Duration, Flag};
use crate::nav::Priority;
use crate::time::Ticks;

const PAUSING: u8 = 0;
const VISITING: u8 = 1;
const WALKING: u8 = 2;

pub(super) struct Patrol {
    radius: f32,
    pause: (Ticks, Ticks),
    visit_last_known: bool,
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
            visit_last_known: params.or(
                "visit_last_known",
                Flag,
                false,
                "First go to where it lost its target, or to a spot that it suspects.",
            ),
        }
    }

    fn enter(&self, me: &mut Actor) {
        me.mind.progress.timer = me.draw(self.pause);
    }

    fn tick(&self, me: &mut Actor) -> Status {
        if self.visit_last_known {
            visit(me);
        }
        let step = me.mind.progress.step;
        match step {
            PAUSING if me.timer_ends() => self.set_off(me),
            PAUSING => Status::Running,
            _ if me.walk() == Walk::Underway => Status::Running,
            VISITING => {
                me.forget();
                Status::Done
            }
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
        let goal = match me.character.origin.route.get(me.character.waypoint as usize) {
            Some(stop) => Some(stop.or_at_height(me.body.z)),
            None => me.pick_place_near(me.home().truncate(), self.radius),
        };
        let Some(goal) = goal else { return Status::Failed };
        me.set_out(goal, Priority::Stroll, 0.0, me.speed());
        me.mind.progress.step = WALKING;
        Status::Running
    }
}

/// Makes for what it has lost or suspects, unless it is on its way there already.
fn visit(me: &mut Actor) {
    let lost = me.target().filter(|_| !me.memory.sees).map(|target| target.at);
    let suspected = me.memory.suspicion().map(|spot| spot.extend(me.body.z));
    let visiting = me.mind.progress.step == VISITING;
    let Some(spot) = suspected.or(lost.filter(|_| !visiting)) else { return };
    if !visiting || me.mind.progress.point.distance(spot) > 1.0 {
        me.set_out(spot, Priority::Search, 2.0, me.speed());
        (me.mind.progress.step, me.mind.progress.point) = (VISITING, spot);
    }
}
