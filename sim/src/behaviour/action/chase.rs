//! `chase`: runs to the target. Done within attack range; fails if it cannot get there.

use super::{Action, Needs, Status};
use crate::base::keys::Params;
use crate::base::keys::kind::Duration;
use crate::base::time::Ticks;
use crate::behaviour::actor::Actor;

/// A target that has moved less than this share of its distance is not worth a fresh goal.
const DRIFT: f32 = 0.15;

/// Seconds that a queue adds to the time between two fresh goals.
const QUEUED_S: f32 = 0.2;

pub(super) struct Chase {
    refresh: Ticks,
}

impl Action for Chase {
    fn read(params: &mut Params) -> Chase {
        Chase {
            refresh: params.or(
                "refresh",
                Duration,
                "0.2s",
                "The least time between two fresh goals.",
            ),
        }
    }

    fn tick(&self, me: &mut Actor) -> Status {
        let Some(target) = me.target() else { return Status::Failed };
        // One that knows where its target is goes round the wall that parts them.
        if me.distance() <= me.stats.attack_range && (me.memory.sees || !me.stats.sight.knows) {
            me.stand();
            me.face(target.at);
            return Status::Done;
        }
        me.doubt_the_queue();
        if me.timer_ends() || me.steering.arrived {
            me.mind.progress.timer = self.refresh;
            let Some(range) = me.level_attack_range(target.at) else { return Status::Failed };
            let (underway, moved) =
                (me.steering.follows_route(), me.mind.progress.point.distance(target.at));
            let enough =
                if me.steering.arrived || !target.in_sight { 0.0 } else { me.distance() * DRIFT };
            if !underway || moved > enough {
                me.mind.progress.point = target.at;
                me.pursue(target.id, target.at, range);
            }
            if me.route.has_failed() || (me.steering.arrived && me.stats.walks()) {
                return Status::Failed;
            }
        }
        me.wake_in(time_to_spare(me));
        Status::Running
    }

    fn needs(&self) -> Needs {
        Needs::Path
    }
}

/// Until it needs a fresh goal, or could be in range.
#[inline]
fn time_to_spare(me: &Actor) -> Ticks {
    let mut goal_lasts = me.mind.progress.timer;
    // One in a queue goes where those in front go, so its own goal can be older.
    if me.steering.is_queued {
        goal_lasts.count_up(me.ticks(QUEUED_S));
    }
    let to_range =
        (me.distance() - me.stats.attack_range) / (me.closing_speed() * me.seconds(Ticks(1)));
    goal_lasts.min(Ticks((to_range as u32).saturating_add(1)))
}
