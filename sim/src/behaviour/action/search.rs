//! `search`: runs to where the target was, sweeps around that spot for a while, and forgets.

use glam::Vec3;

use super::{Action, Status};
use crate::base::keys::Params;
use crate::base::keys::kind::{Between, Distance, Duration};
use crate::base::time::Ticks;
use crate::behaviour::actor::Actor;
use crate::behaviour::actor::Walk;
use crate::space::nav::Priority;

const TRAVELLING: u8 = 0;
const SWEEPING: u8 = 1;

/// Seconds to wait when no point of the sweep could be found.
const RETRY_S: f32 = 0.5;

pub(super) struct Search {
    radius: f32,
    time_limit: (Ticks, Ticks),
    travel_timeout: Option<Ticks>,
}

impl Action for Search {
    fn read(params: &mut Params) -> Search {
        Search {
            radius: params.or("radius", Distance, 6, "How far around the spot it sweeps."),
            time_limit: params.or(
                "for",
                Between(Duration),
                "8s",
                "How long it sweeps, once it is there.",
            ),
            travel_timeout: params.maybe(
                "travel_timeout",
                Duration,
                "How long it tries to get there. By default, for as long as it makes headway.",
            ),
        }
    }

    fn enter(&self, me: &mut Actor) {
        let spot = take_suspicion(me).or(me.target().map(|target| target.at));
        self.travel(me, spot.unwrap_or(me.position()));
    }

    fn tick(&self, me: &mut Actor) -> Status {
        if let Some(spot) = take_suspicion(me) {
            // A cause that lasts, such as a half-seen target, must not restart the path each tick.
            if me.mind.progress.step == SWEEPING || me.mind.progress.point.distance(spot) > 1.0 {
                self.travel(me, spot);
            }
        }
        if me.mind.progress.step == TRAVELLING {
            if !me.pause_ends() && me.walk() == Walk::Underway {
                me.wake_in(me.mind.progress.pause);
                return Status::Running;
            }
            if me.walk() != Walk::Arrived {
                me.mind.progress.point = me.position();
            }
            (me.mind.progress.step, me.mind.progress.pause) = (SWEEPING, Ticks::ZERO);
            // The time that it has napped was spent on the way.
            me.overslept = Ticks::ZERO;
            me.stand();
        }
        if me.timer_ends() {
            me.forget();
            return Status::Done;
        }
        if me.walk() == Walk::Underway {
            me.wake_in(me.mind.progress.timer);
        } else if me.pause_ends() {
            match me.pick_place_near(me.mind.progress.point, self.radius) {
                Some(place) => me.walk_to(place),
                None => me.mind.progress.pause = me.ticks(RETRY_S),
            }
        }
        Status::Running
    }
}

impl Search {
    fn travel(&self, me: &mut Actor, spot: Vec3) {
        let within = self.radius.max(me.stats.attack_range);
        me.set_out(spot, Priority::Search, within, me.stats.run_speed);
        let timer = me.draw(self.time_limit);
        let progress = &mut me.mind.progress;
        (progress.step, progress.point) = (TRAVELLING, spot);
        (progress.timer, progress.pause) = (timer, self.travel_timeout.unwrap_or(Ticks::FOR_EVER));
        me.overslept = Ticks::ZERO;
    }
}

fn take_suspicion(me: &mut Actor) -> Option<Vec3> {
    let spot = me.memory.suspicion()?;
    me.memory.suspicious_for = Ticks::ZERO;
    Some(spot)
}
