//! `charge` and `leap`: attacks in which the attacker itself is the missile.

use glam::Vec3;
use throng_protocol::Shape;
use throng_protocol::internal::Scale;

use super::attack::Attack;
use super::swing::{Defaults, Strike, Swing};
use super::{Action, Needs, Status};
use crate::base::keys::Params;
use crate::base::keys::kind::{Distance, Duration, Length, Number};
use crate::base::time::Ticks;
use crate::behaviour::actor::Actor;
use crate::rules::encounter::Impact;
use crate::state::enemy::{Creature, Setback};
use crate::state::world::Effect;

/// The progress's `step` once its windup is over.
const DASHING: u8 = 2;
/// A charge strikes what is this near to its body, in metres.
const HORNS: f32 = 0.35;

/// Winds up, and has `set_off` start the dash.
fn wind_up(attack: &Attack, me: &mut Actor, set_off: impl FnOnce(&mut Actor, Strike)) -> Status {
    let status = attack.swing.attack(me, |me, strike| {
        (me.mind.progress.step, me.mind.progress.commits) = (DASHING, true);
        set_off(me, strike);
    });
    if me.mind.progress.step == DASHING { Status::Running } else { status }
}

fn finish(me: &mut Actor) {
    (me.mind.progress.step, me.mind.progress.commits) = (0, false);
    me.stand();
}

fn cancel(attack: &Attack, me: &mut Actor) {
    attack.swing.cancel(me);
    if me.mind.progress.step == DASHING {
        me.cause(Effect::Cancel(me.role.slot));
    }
}

/// Runs along a line, and strikes the first foe on it. It fails if it meets a wall first.
pub(super) struct Charge {
    attack: Attack,
    speed: f32,
    length: f32,
}

impl Action for Charge {
    fn read(params: &mut Params) -> Charge {
        let defaults =
            Defaults { tracks: true, range: 12.0, cone_deg: 30.0, windup: "1s", cooldown: "6s" };
        let mut swing = Swing::read(params, defaults).aimed(params);
        let length = swing.reach()
            + params.or("overshoot", Distance, 0, "How far past its reach it runs on.");
        let width = params.or("width", Length(0.1..=32.0), 2, "Of the line in which it strikes.");
        (swing.is_fixed, swing.is_anchored, swing.shape) =
            (true, true, Some(Shape::Line(length, width)));
        let impact = Impact { shape: Some(Shape::Line(width, width)), ..Impact::default() };
        let speed = params.or("charge_speed", Number(0.1..=100.0), 12, "Metres a second.");
        Charge { attack: Attack::read(params, swing, 25, impact), speed, length }
    }

    fn tick(&self, me: &mut Actor) -> Status {
        if me.mind.progress.step != DASHING {
            return wind_up(&self.attack, me, |me, strike| {
                let timer = me.ticks(self.length / self.speed);
                let progress = &mut me.mind.progress;
                (progress.velocity, progress.timer) = (strike.way.extend(0.0), timer);
                me.move_at(strike.way.extend(0.0) * self.speed);
            });
        }

        let (way, at) = (me.mind.progress.velocity.truncate(), me.position());
        let ahead = way * (self.speed * me.seconds(me.elapsed())).max(HORNS);
        let hits_wall =
            me.map().travel(me.stats.hull(), at, ahead).truncate().distance(me.body.at + ahead)
                > 0.5 * ahead.length();
        let (victim, status) = match self.first_in_the_way(me) {
            Some(victim) => (Some(victim), Status::Done),
            None if hits_wall => (None, Status::failed(me, Setback::HitAWall)),
            None if me.timer_ends() => (None, Status::Done),
            None => return Status::Running,
        };
        // Its shape starts a little short of whoever stopped it.
        let along =
            victim.map_or(me.stats.radius, |victim| (victim.at - at).truncate().dot(way) - 0.05);
        let point = at + (way * along).extend(0.0);
        self.attack.land(me, Strike { target: me.id(), at: point, point, way });
        finish(me);
        status
    }

    fn exit(&self, me: &mut Actor) {
        cancel(&self.attack, me);
    }

    fn needs(&self) -> Needs {
        self.attack.swing.needs()
    }
}

impl Charge {
    fn first_in_the_way(&self, me: &Actor) -> Option<Creature> {
        let Some(Shape::Line(_, width)) = self.attack.swing.shape else { return None };
        let (way, foes) =
            (me.mind.progress.velocity.truncate(), me.view.factions.foes(me.body.faction));
        let (front, mut first) = (me.stats.radius + HORNS, None::<(f32, Creature)>);
        me.view.for_each_creature(me.body.at, front + width + me.view.world.grid.widest, |other| {
            let offset = other.at - me.position();
            let along = offset.truncate().dot(way);
            let is_met = foes.contains(other.faction)
                && offset.z.abs() < 2.0
                && Shape::Line(front + other.radius, width).covers(offset.truncate(), way, 0.0);
            if is_met && first.is_none_or(|(least, first)| (along, other.id) < (least, first.id)) {
                first = Some((along, other));
            }
        });
        first.map(|(_, victim)| victim)
    }
}

/// Jumps to where it aimed, over whatever is low, and strikes those who are still there.
pub(super) struct Leap {
    attack: Attack,
    flight: Ticks,
}

impl Action for Leap {
    fn read(params: &mut Params) -> Leap {
        let defaults =
            Defaults { tracks: true, range: 8.0, cone_deg: 60.0, windup: "0.6s", cooldown: "5s" };
        let mut swing = Swing::read(params, defaults).aimed(params);
        let radius = params.or(
            "radius",
            Length(0.0..=64.0),
            1.5,
            "Of the circle in which it strikes as it lands.",
        );
        (swing.is_fixed, swing.shape) = (true, Some(Shape::Circle(radius)));
        let flight =
            params.or("flight", Duration, "0.5s", "How long it is in the air.").max(Ticks(1));
        let impact = Impact { shape: swing.shape, ..Impact::default() };
        Leap { attack: Attack::read(params, swing, 15, impact), flight }
    }

    fn tick(&self, me: &mut Actor) -> Status {
        if me.mind.progress.step != DASHING {
            if me.body.scales.speed == Scale::ZERO {
                return Status::failed(me, Setback::Stuck);
            }
            return wind_up(&self.attack, me, |me, strike| {
                let to = landing(me, strike);
                me.cause(Effect::Leap { to, duration: self.flight });
            });
        }
        if me.steering.crossing {
            return Status::Running;
        }
        let (point, way) = (me.mind.progress.point, me.body.facing);
        self.attack.land(me, Strike { target: me.id(), at: point, point, way });
        finish(me);
        Status::Done
    }

    fn exit(&self, me: &mut Actor) {
        cancel(&self.attack, me);
    }

    fn needs(&self) -> Needs {
        self.attack.swing.needs()
    }
}

/// Just short of a creature, and never where it does not fit or beyond a wall.
fn landing(me: &Actor, strike: Strike) -> Vec3 {
    let (map, hull) = (me.map(), me.stats.hull());
    let victim = me.view.creature(strike.target).filter(|victim| victim.id != me.id());
    let short = victim.map_or(0.0, |victim| victim.radius + me.stats.radius + 0.05);
    let wanted = map.travel(hull, strike.at, -strike.way * short);
    let is_open = |at: &Vec3| {
        map.fits(hull, *at) && map.ray(me.stats.eye(map, me.body), *at + Vec3::Z).is_none()
    };
    let walked = || map.travel(hull, me.position(), (wanted - me.position()).truncate());
    Some(wanted).filter(is_open).unwrap_or_else(walked)
}
