//! `melee`, `shoot` and `cast`: the three ways to hurt a target.

use throng_protocol::command::DamageKind;
use throng_protocol::internal::direction_of;

use super::swing::Swing;
use super::{Action, Status};
use crate::actor::Actor;
use crate::authoring::Params;
use crate::authoring::kind::{AMOUNT, Distance, Length, Number};
use crate::stage::{Blow, Effect};

const DAMAGE: &str = "The health that it takes.";

/// A blow, which lands if the target is then within reach, in the cone, and the ray is clear.
pub(super) struct Melee {
    swing: Swing,
    damage: f32,
}

impl Action for Melee {
    fn read(params: &mut Params) -> Melee {
        Melee {
            swing: Swing::read(params, 1.8, 90.0, "0.3s", "1.2s"),
            damage: params.or("damage", AMOUNT, 10, DAMAGE),
        }
    }

    fn tick(&self, me: &mut Actor) -> Status {
        land(&self.swing, me, self.damage, DamageKind::Melee, 0.0)
    }
}

/// A spell, which lands at once like a blow from afar, and may hurt foes around its target.
pub(super) struct Cast {
    swing: Swing,
    damage: f32,
    splash: f32,
}

impl Action for Cast {
    fn read(params: &mut Params) -> Cast {
        Cast {
            swing: Swing::read(params, 8.0, 60.0, "1s", "2.5s"),
            damage: params.or("damage", AMOUNT, 15, DAMAGE),
            splash: params.or(
                "splash",
                Length(0.0..=64.0),
                0,
                "Foes this near the target are hurt too.",
            ),
        }
    }

    fn tick(&self, me: &mut Actor) -> Status {
        land(&self.swing, me, self.damage, DamageKind::Projectile, self.splash)
    }
}

#[inline]
fn land(swing: &Swing, me: &mut Actor, damage: f32, kind: DamageKind, splash: f32) -> Status {
    swing.attack(me, |me, target| {
        let (reach, cone) = (swing.reach(), swing.cone);
        me.cause(Effect::Strike(Blow { target: target.id, reach, cone, damage, kind, splash }));
    })
}

/// A projectile, which flies to where the target was last in sight, and can miss.
pub(super) struct Shoot {
    swing: Swing,
    damage: f32,
    speed: f32,
    spread_deg: f32,
    overshoot: f32,
}

impl Action for Shoot {
    fn read(params: &mut Params) -> Shoot {
        Shoot {
            swing: Swing::read(params, 10.0, 30.0, "0.6s", "2s"),
            damage: params.or("damage", AMOUNT, 10, DAMAGE),
            speed: params.or("projectile_speed", Number(0.1..=1000.0), 20, "Metres a second."),
            spread_deg: params.or(
                "spread_deg",
                Number(0.0..=90.0),
                0,
                "How far to each side its aim may stray.",
            ),
            overshoot: params.or(
                "overshoot",
                Distance,
                3,
                "How far past its reach a miss flies on.",
            ),
        }
    }

    fn tick(&self, me: &mut Actor) -> Status {
        self.swing.attack(me, |me, target| {
            let stray = direction_of(me.dice().between(-self.spread_deg, self.spread_deg));
            let toward = (me.body.at + stray.rotate(target.at.truncate() - me.body.at))
                .extend(me.memory.aim_z);
            let range = self.swing.reach() + self.overshoot;
            me.cause(Effect::Shoot {
                toward,
                mark: target.id,
                speed: self.speed,
                range,
                damage: self.damage,
            });
        })
    }
}
