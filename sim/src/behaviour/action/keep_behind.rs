//! `keep_behind`: stays on the far side of its allies from the threat. Fails with no ally near.

use glam::Vec2;

use super::time_limit::TimeLimit;
use super::{Action, Needs, Status};
use crate::base::keys::Params;
use crate::base::keys::kind::Distance;
use crate::behaviour::actor::Actor;
use crate::behaviour::actor::Walk;
use crate::space::nav::Priority;
use crate::state::enemy::Setback;

/// Seconds between two looks at the allies.
const REFRESH_S: f32 = 0.4;
/// It does not stir for less than this, in metres.
const NEAR_ENOUGH: f32 = 1.0;

pub(super) struct KeepBehind {
    distance: f32,
    time_limit: TimeLimit,
}

impl Action for KeepBehind {
    fn read(params: &mut Params) -> KeepBehind {
        KeepBehind {
            distance: params.or(
                "distance",
                Distance,
                4,
                "How far behind the middle of its allies it keeps.",
            ),
            time_limit: TimeLimit::read(params),
        }
    }

    fn enter(&self, me: &mut Actor) {
        self.time_limit.start(me);
    }

    fn tick(&self, me: &mut Actor) -> Status {
        if me.pause_ends() {
            me.mind.progress.pause = me.ticks(REFRESH_S);
            let Some(middle) = middle_of_allies(me) else {
                return Status::failed(me, Setback::Nobody);
            };
            let behind = match me.threat() {
                Some(threat) => {
                    (middle - threat.truncate()).try_normalize().unwrap_or(-me.body.facing)
                        * self.distance
                }
                None => (me.body.at - middle).clamp_length_max(self.distance),
            };
            let mut places = [1.0, 0.6, 0.3].into_iter().map(|share| middle + behind * share);
            let place = places.find(|&place| me.is_safe(place) && me.can_reach(place));
            if let Some(place) = place.filter(|place| place.distance(me.body.at) > NEAR_ENOUGH) {
                me.set_out(me.place(place), Priority::Search, 0.0, me.speed());
            } else if me.walk() != Walk::Underway {
                me.stand();
                me.face(me.threat().unwrap_or(me.place(middle)));
            }
        }
        self.time_limit.status(me)
    }

    fn needs(&self) -> Needs {
        Needs::Surroundings
    }
}

/// Its own kind do not count, or two would back away behind each other for ever.
fn middle_of_allies(me: &Actor) -> Option<Vec2> {
    let (mut sum, mut count) = (Vec2::ZERO, 0);
    me.for_each_ally(me.stats.sight.range, |ally| {
        if ally.archetype != me.body.archetype {
            (sum, count) = (sum + (ally.at - me.body.at), count + 1);
        }
    });
    (count > 0).then(|| me.body.at + sum / count as f32)
}
