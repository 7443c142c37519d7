//! `flee`: runs to a far point, away from the threat.

use throng_protocol::internal::direction_of;

use super::{Action, Status};
use crate::base::keys::Params;
use crate::base::keys::kind::{Distance, Number};
use crate::behaviour::actor::Actor;
use crate::space::nav::Priority;

const RUNNING: u8 = 0;
const CORNERED: u8 = 1;

const TRIES: u32 = 8;
/// Seconds for which it backs away when cornered.
const BACK_OFF_S: f32 = 0.5;

pub(super) struct Flee {
    distance: f32,
    spread_deg: f32,
}

impl Action for Flee {
    fn read(params: &mut Params) -> Flee {
        Flee {
            distance: params.or("distance", Distance, 15, "About how far it runs at a time."),
            spread_deg: params.or(
                "spread_deg",
                Number(0.0..=180.0),
                60,
                "How far to each side of straight away it may run.",
            ),
        }
    }

    fn enter(&self, me: &mut Actor) {
        let (away, spread) = match me.threat() {
            Some(threat) => (me.away_from(threat.truncate()), self.spread_deg),
            None => (me.dice().direction(), 180.0),
        };
        let place = me.pick_place(TRIES, |me| {
            let direction = direction_of(me.dice().between(-spread, spread)).rotate(away);
            let distance = self.distance * me.dice().between(0.85, 1.15);
            me.place(me.body.at + direction * distance)
        });
        if let Some(place) = place {
            return me.set_out(place, Priority::Chase, 0.0, me.speed());
        }
        (me.mind.progress.step, me.mind.progress.timer) = (CORNERED, me.ticks(BACK_OFF_S));
        let velocity = away * me.speed();
        if me.is_safe(me.body.at + away * me.stats.radius)
            && !me.burns_at(me.body.at + velocity * BACK_OFF_S)
        {
            me.move_at(velocity.extend(0.0));
        }
    }

    fn tick(&self, me: &mut Actor) -> Status {
        match me.mind.progress.step {
            RUNNING => me.await_walk().into(),
            _ => {
                if me.timer_ends() {
                    Status::Failed
                } else {
                    Status::Running
                }
            }
        }
    }
}
