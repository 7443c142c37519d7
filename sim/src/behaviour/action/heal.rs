//! `heal`: goes to the most hurt ally within sight range, and heals it. Done when none is hurt.

use super::swing::{Defaults, Swing};
use super::{Action, Status};
use crate::base::keys::Params;
use crate::base::keys::kind::AMOUNT;
use crate::behaviour::actor::{Actor, Target, Walk};
use crate::behaviour::sense::can_touch;
use crate::state::enemy::Setback;
use crate::state::world::Effect;

/// Seconds between two choices of patient.
const REFRESH_S: f32 = 0.2;

pub(super) struct Heal {
    swing: Swing,
    amount: f32,
}

impl Action for Heal {
    fn read(params: &mut Params) -> Heal {
        Heal {
            swing: Swing::read(
                params,
                Defaults {
                    tracks: true,
                    range: 8.0,
                    cone_deg: 90.0,
                    windup: "0.6s",
                    cooldown: "2s",
                },
            ),
            amount: params.or("amount", AMOUNT, 25, "The health that it gives."),
        }
    }

    fn tick(&self, me: &mut Actor) -> Status {
        let choosing = !self.swing.is_winding_up(me) && me.pause_ends();
        if choosing {
            let Some((ally, _)) = me.most_hurt_ally() else { return Status::Done };
            (me.mind.progress.other, me.mind.progress.pause) = (Some(ally.id), me.ticks(REFRESH_S));
        }
        let patient = me.mind.progress.other.and_then(|id| me.view.creature(id));
        let Some(patient) = patient.filter(|patient| patient.alive) else {
            return Status::failed(me, Setback::Nobody);
        };

        let in_sight = can_touch(me.map(), me.body, me.stats, self.swing.range, None, &patient);
        if in_sight || self.swing.is_winding_up(me) {
            return self.swing.tick(
                me,
                Target { id: patient.id, at: patient.at, in_sight },
                true,
                |me, strike| {
                    me.cause(Effect::Heal {
                        target: strike.target,
                        slot: me.role.slot,
                        range: self.swing.reach(),
                        amount: self.amount,
                    });
                },
            );
        }
        if me.steering.arrived || (me.steering.follows_route() && me.walk() == Walk::Failed) {
            return Status::Failed;
        }
        if choosing {
            me.pursue(patient.id, patient.at, self.swing.range);
        }
        Status::Running
    }

    fn exit(&self, me: &mut Actor) {
        self.swing.cancel(me);
    }
}
