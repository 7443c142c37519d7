//! `melee`, `cast` and `shoot`: one attack, with three sets of defaults and two ways to arrive.

use glam::Vec3;
use throng_protocol::Shape;
use throng_protocol::internal::direction_of;

use super::swing::{Defaults, Strike, Swing};
use super::{Action, Needs, Status};
use crate::base::keys::Params;
use crate::base::keys::kind::{AMOUNT, Distance, Flag, Length, Number, Percent, Whole};
use crate::behaviour::actor::Actor;
use crate::rules::encounter::{Impact, ImpactId, Scope, Shapes};
use crate::state::world::{Blow, Effect, Launch};

/// A fixed attack with no shape strikes whoever is this near to its point, in metres.
const PINPOINT: f32 = 0.75;

pub(super) struct Attack {
    pub swing: Swing,
    damage: f32,
    impact: ImpactId,
}

impl Attack {
    /// `impact` has what only one kind of attack reads.
    pub fn read(params: &mut Params, swing: Swing, damage: i32, impact: Impact) -> Attack {
        let (scope, impact) = (Scope::of(params), impact.read(params));
        let damage = params.or("damage", AMOUNT, damage, "The health that it takes.");
        Attack { swing, damage, impact: scope.add_impact(impact) }
    }

    /// Lands at once.
    #[inline]
    pub fn land(&self, me: &mut Actor, Strike { target, point, way, .. }: Strike) {
        let (damage, impact, slot) = (self.damage, self.impact, me.role.slot);
        let (reach, cone) = (self.swing.reach(), self.swing.arc());
        me.cause(Effect::Strike(Blow { target, reach, cone, damage, impact, slot, point, way }));
    }
}

/// Reads its aim, its volley, its shape and whether that is fixed. Any shape of one that `is_close`
/// lies at the attacker.
fn read_swing(params: &mut Params, defaults: Defaults, is_close: bool, shape_doc: &str) -> Swing {
    let mut swing = Swing::read(params, defaults).aimed(params).repeated(params);
    let shape = params.maybe("shape", Shapes, shape_doc);
    let doc = "It stands still and strikes where it first aimed, and its rules wait. So by default if it has a `shape`.";
    swing.is_fixed = params.maybe("fixed", Flag, doc).unwrap_or(shape.is_some());
    let all_round =
        (is_close && swing.cone.full_angle_deg >= 360.0).then(|| Shape::Circle(swing.reach()));
    let written = shape.or(all_round);
    swing.is_anchored =
        written.is_some_and(|shape| is_close || matches!(shape, Shape::Cone(..) | Shape::Line(..)));
    swing.shape =
        written.or((swing.is_fixed || swing.aims_at_ground()).then_some(Shape::Circle(PINPOINT)));
    swing
}

macro_rules! at_once {
    () => {
        fn tick(&self, me: &mut Actor) -> Status {
            self.0.swing.attack(me, |me, strike| self.0.land(me, strike))
        }

        fn exit(&self, me: &mut Actor) {
            self.0.swing.cancel(me);
        }

        fn needs(&self) -> Needs {
            self.0.swing.needs()
        }
    };
}

/// A blow, which lands if the target is then within reach, in the cone, and the ray is clear.
pub(super) struct Melee(Attack);

impl Action for Melee {
    fn read(params: &mut Params) -> Melee {
        let defaults = Defaults {
            tracks: false,
            range: 1.8,
            cone_deg: 90.0,
            windup: "0.3s",
            cooldown: "1.2s",
        };
        let doc = "It strikes all in this shape, which lies at the attacker. With `cone_deg = 360` it is a circle of its reach.";
        let swing = read_swing(params, defaults, true, doc);
        let impact = Impact { shape: swing.shape, ..Impact::default() };
        Melee(Attack::read(params, swing, 10, impact))
    }

    at_once!();
}

/// A spell, which lands at once like a blow from afar.
pub(super) struct Cast(Attack);

impl Action for Cast {
    fn read(params: &mut Params) -> Cast {
        let defaults =
            Defaults { tracks: false, range: 8.0, cone_deg: 60.0, windup: "1s", cooldown: "2.5s" };
        let doc = "It strikes all in this shape. A circle or a ring lies where it aims, and a cone or a line starts at the attacker.";
        let swing = read_swing(params, defaults, false, doc);
        let splash =
            params.or("splash", Length(0.0..=64.0), 0, "Foes this near the target are hurt too.");
        if splash > 0.0 && swing.shape.is_some() {
            params.refuse(
                "splash",
                "`splash` follows a creature; write `shape = { circle = … }` in its place",
            );
        }
        let impact = Impact { shape: swing.shape, splash, is_ranged: true, ..Impact::default() };
        Cast(Attack::read(params, swing, 15, impact))
    }

    at_once!();
}

/// A projectile, which flies to where the target will be if it keeps its course, and can miss.
pub(super) struct Shoot {
    attack: Attack,
    speed: f32,
    lead: f32,
    spread_deg: f32,
    overshoot: f32,
    count: u8,
    fan_deg: f32,
    /// Whether it comes down where it was aimed.
    lands: bool,
}

impl Action for Shoot {
    fn read(params: &mut Params) -> Shoot {
        let defaults =
            Defaults { tracks: true, range: 10.0, cone_deg: 30.0, windup: "0.6s", cooldown: "2s" };
        let mut swing = read_swing(
            params,
            defaults,
            false,
            "It bursts where it stops, and strikes all in this shape.",
        );
        swing.is_anchored = false;
        swing.shape = swing.shape.filter(|_| params.has("shape"));
        let impact = Impact {
            shape: swing.shape,
            is_ranged: true,
            pierce: params.or(
                "pierce",
                Whole(0..=u8::MAX),
                0,
                "How many victims it passes through.",
            ),
            arc: params.or(
                "arc",
                Length(0.0..=64.0),
                0,
                "It is lobbed this high, and comes down where it was aimed.",
            ),
            homing: params
                .or(
                    "homing_deg_per_s",
                    Number(0.0..=3600.0),
                    0,
                    "How fast it turns toward its target.",
                )
                .to_radians(),
            ..Impact::default()
        };
        if impact.arc > 0.0 && impact.homing > 0.0 {
            params.refuse("arc", "a shot arcs or homes, not both");
        }
        let doc = "How far it aims ahead of a moving target. At 0% it aims where the target is.";
        Shoot {
            lands: impact.arc > 0.0 || (swing.is_fixed && impact.shape.is_some()),
            attack: Attack::read(params, swing, 10, impact),
            speed: params.or("projectile_speed", Number(0.1..=1000.0), 20, "Metres a second."),
            lead: params.or("lead", Percent, "100%", doc) / 100.0,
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
            count: params.or("count", Whole(1..=64), 1, "How many it launches at once."),
            fan_deg: params.or(
                "fan_deg",
                Number(0.0..=360.0),
                30,
                "The angle over which those are spread.",
            ),
        }
    }

    fn tick(&self, me: &mut Actor) -> Status {
        self.attack.swing.attack(me, |me, strike| {
            (0..self.count).for_each(|number| self.launch(me, strike, number))
        })
    }

    fn exit(&self, me: &mut Actor) {
        self.attack.swing.cancel(me);
    }

    fn needs(&self) -> Needs {
        self.attack.swing.needs()
    }
}

impl Shoot {
    fn launch(&self, me: &mut Actor, strike: Strike, number: u8) {
        let Attack { ref swing, damage, impact } = self.attack;
        // A full circle has as many gaps as shots.
        let gaps = f32::from(self.count - u8::from(self.fan_deg < 360.0)).max(1.0);
        let fan = (f32::from(number) - f32::from(self.count - 1) / 2.0) * self.fan_deg / gaps;
        let stray = direction_of(fan + me.dice().between(-self.spread_deg, self.spread_deg));

        let mut range = swing.reach() + me.overhang() + self.overshoot;
        let (aim_z, velocity) = match me.view.creature(strike.target) {
            _ if self.lands && swing.is_fixed => (strike.at.z + 0.5, Vec3::ZERO),
            _ if me.memory.target == Some(strike.target) => (me.memory.aim_z, me.target_velocity()),
            Some(other) if other.id != me.id() => (other.aim_z, me.velocity_of(other.id)),
            _ => (strike.at.z + 1.0, Vec3::ZERO),
        };
        let lead = if swing.is_fixed { 0.0 } else { self.lead };
        let aim = self.intercept(me, strike.at.with_z(aim_z), velocity * lead, range);
        let offset = match strike.at == me.position() {
            true => strike.way * swing.range,
            false => aim.truncate() - me.body.at,
        };
        if self.lands {
            range = offset.length().min(range);
        }
        let toward = (me.body.at + stray.rotate(offset)).extend(aim.z);
        let (mark, speed, slot) = (strike.target, self.speed, me.role.slot);
        me.cause(Effect::Shoot(Launch { toward, mark, speed, range, damage, impact, slot }));
    }

    /// Where a shot would meet the target, which is now at `at`.
    fn intercept(&self, me: &Actor, at: Vec3, velocity: Vec3, range: f32) -> Vec3 {
        let eye = me.stats.eye(me.map(), me.body);
        let flight_s = |seconds: f32| eye.distance(at + velocity * seconds).min(range) / self.speed;
        let seconds = (0..4).fold(0.0, |seconds, _| flight_s(seconds));
        // A tick's flight is judged against where the target is as that flight begins.
        at + velocity * (seconds - me.view.world.rate.tick_s / 2.0).max(0.0)
    }
}
