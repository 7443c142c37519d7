//! `chase`: runs to the target. Done within attack range; fails if it cannot get there.

use super::{Action, Status};
use crate::actor::Actor;
use crate::authoring::Params;
use crate::authoring::kind::Duration;
use crate::enemy::Drive;
use crate::time::Ticks;

/// A target that has moved less than this, in metres, is not worth a fresh goal.
const SAME_PLACE: f32 = 0.05;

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
        if me.distance() <= me.traits.attack_range {
            me.stand();
            me.face(target.at);
            return Status::Done;
        }
        if me.timer_ends() {
            me.mind.progress.timer = self.refresh;
            let range = me.level_attack_range(target.at).filter(|_| me.target_is_reachable());
            let Some(range) = range else { return Status::Failed };
            let underway = me.steering.drive != Drive::Stand && !me.route.has_failed();
            if !underway || me.mind.progress.point.distance(target.at) > SAME_PLACE {
                me.mind.progress.point = target.at;
                me.pursue(target.id, target.at, range);
            } else if me.steering.arrived && !me.traits.swims() {
                return Status::Failed;
            }
        }
        Status::Running
    }
}
