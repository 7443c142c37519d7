//! The rhythm that every attack shares: stop, face, wind up, strike, cool down.

use super::Status;
use crate::actor::{Actor, Target};
use crate::authoring::Params;
use crate::authoring::kind::{CONE, Distance, Duration};
use crate::enemy::Cone;
use crate::stage::{Claim, Effect};
use crate::time::Ticks;

const READYING: u8 = 0;
const WINDING_UP: u8 = 1;

/// A blow lands this many times further than its range, so that a step back does not cheat it.
const LEEWAY: f32 = 1.2;

/// The chance, in each tick, that one who waits asks for a turn that is free.
const ASKING: f32 = 0.2;

pub(super) struct Swing {
    pub range: f32,
    pub cone: Cone,
    windup: Ticks,
    cooldown: Ticks,
}

impl Swing {
    /// The arguments are the defaults.
    pub fn read(
        params: &mut Params,
        range: f64,
        cone_deg: f64,
        windup: &str,
        cooldown: &str,
    ) -> Swing {
        Swing {
            range: params.or(
                "range",
                Distance,
                range,
                "How far it reaches, from centre to centre.",
            ),
            cone: Cone::new(params.or(
                "cone_deg",
                CONE,
                cone_deg,
                "The full angle in which it can strike.",
            )),
            windup: params.or("windup", Duration, windup, "From the `windup` event to the strike."),
            cooldown: params.or(
                "cooldown",
                Duration,
                cooldown,
                "From the start of one windup to the next.",
            ),
        }
    }

    pub fn reach(&self) -> f32 {
        self.range * LEEWAY
    }

    /// Attacks the remembered target, taking turns if its archetype limits the attackers.
    #[inline]
    pub fn attack(&self, me: &mut Actor, strike: impl FnOnce(&mut Actor, Target)) -> Status {
        let Some(target) = me.target() else { return Status::Failed };
        if !self.is_winding_up(me) {
            if me.distance() > self.reach() || (!me.memory.sees && self.faces(me, target)) {
                return Status::Failed;
            }
            if me.traits.max_attackers.is_some_and(|room| !self.has_turn(me, target, room)) {
                self.take_place(me, target);
                return Status::Running;
            }
        }
        self.tick(me, target, strike)
    }

    #[inline]
    pub fn tick(
        &self,
        me: &mut Actor,
        target: Target,
        strike: impl FnOnce(&mut Actor, Target),
    ) -> Status {
        me.stand();
        me.face(target.at);
        if self.is_winding_up(me) {
            me.timer_ends();
        } else if me.is_ready() && target.in_sight && self.faces(me, target) {
            me.start_cooldown(self.cooldown);
            me.cause(Effect::Windup(target.id));
            let progress = &mut me.mind.progress;
            (progress.step, progress.timer, progress.other) =
                (WINDING_UP, self.windup, Some(target.id));
        }
        if !self.is_winding_up(me) || !me.mind.progress.timer.is_zero() {
            return Status::Running;
        }
        me.mind.progress.step = READYING;
        // The windup named its victim, and a new target gets a windup of its own.
        if me.mind.progress.other == Some(target.id) {
            strike(me, target);
        }
        Status::done_if(me.role.once)
    }

    #[inline]
    pub fn is_winding_up(&self, me: &Actor) -> bool {
        me.mind.progress.step == WINDING_UP
    }

    #[inline]
    fn faces(&self, me: &Actor, target: Target) -> bool {
        self.cone.holds(me.heading(), me.traits.bearing(me.body, target.at))
    }

    /// A turn lasts for one windup and cooldown. Claims are granted in id order, so each asks for a
    /// free turn only now and then, or the same few would always get it.
    fn has_turn(&self, me: &mut Actor, target: Target, room: u32) -> bool {
        let (claims, claim) = (&me.scene.stage.claims, Claim::Turn(target.id, me.traits.name));
        let held = claims.holders(claim, me.tick()).any(|holder| holder == me.id());
        let lasting = self.cooldown.max(Ticks(self.windup.0 + 2));
        let fresh = held && me.mind.progress.pause == Ticks(1);
        let wanted = me.is_ready() && target.in_sight && self.faces(me, target);
        me.mind.progress.pause = Ticks::ZERO;
        if !held
            && wanted
            && claims.holders(claim, me.tick()).count() < room as usize
            && me.dice().chance(ASKING)
        {
            me.cause(Effect::Claim { claim, room, lasting });
            me.mind.progress.pause = Ticks(1);
        }
        fresh || (held && !me.is_ready())
    }

    /// Sidles to its own place on a ring round the target.
    fn take_place(&self, me: &mut Actor, target: Target) {
        const GOLDEN_ANGLE_DEG: f32 = 137.507_77;
        const SIDLE: f32 = 0.4;
        let place = throng_protocol::internal::direction_of(
            (me.id().get() % 1024) as f32 * GOLDEN_ANGLE_DEG,
        );
        let outward = me.away_from(target.at.truncate());
        let round = outward.perp()
            * outward.perp_dot(place).signum()
            * (1.0 - outward.dot(place)).min(0.5)
            * 2.0;
        let step = round + outward * (self.range - me.distance()).clamp(-1.0, 1.0);
        if step.length() > 0.15 && me.is_clear(me.body.at + step / 2.0) {
            me.move_at(step.clamp_length_max(1.0).extend(0.0) * me.speed() * SIDLE);
        } else {
            me.stand();
        }
        me.face(target.at);
    }
}
