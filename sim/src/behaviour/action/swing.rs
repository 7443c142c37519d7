//! The rhythm that every attack shares: close in, face, wind up, strike, cool down.

use glam::{Vec2, Vec3};
use throng_protocol::internal::{STANCE, degrees_of, direction_of};
use throng_protocol::{EntityId, Shape, Telegraph};

use super::{Needs, Status};
use crate::base::keys::Params;
use crate::base::keys::kind::{AMOUNT, CONE, Distance, Duration, Flag, Whole};
use crate::base::time::Ticks;
use crate::behaviour::actor::{Actor, Target};
use crate::rules::archetype::Cone;
use crate::rules::encounter::{Spot, Subject, read_spot};
use crate::space::nav::Priority;
use crate::state::enemy::Setback;
use crate::state::world::{Effect, Reservation};

const READYING: u8 = 0;
const WINDING_UP: u8 = 1;

/// A blow lands this many times further than its range, so that a step back does not cheat it.
const LEEWAY: f32 = 1.2;

/// Within this many metres, a fight is hand to hand.
pub(crate) const CLOSE_QUARTERS: f32 = 3.5;

/// How often in a second one who waits asks for a turn that is free.
const ASKS_PER_S: f32 = 6.0;

/// It stands no more than this far inside a long range, in metres.
const MAX_INSIDE: f32 = 0.45;
/// It sets its pace so as to be in place after this many seconds.
const CLOSING_S: f32 = 0.1;
/// It does not stir for less than this, in metres, or for a target slower than this each second.
const NEGLIGIBLE: f32 = 0.03;
/// It takes a target that it has lost to have kept its course for this many seconds.
const LEAD_S: f32 = 0.3;
/// A committed windup bends with the target's course by up to this many radians a second.
const BEND_PER_S: f32 = 2.5;

/// The defaults of one kind of attack.
pub(super) struct Defaults {
    /// Whether it follows the target itself while it winds up. If not, it follows where the target
    /// would be if it kept its pace, round any gentle curve. So a sprint or a sidestep escapes, and a
    /// steady walk does not.
    pub tracks: bool,
    pub range: f64,
    pub cone_deg: f64,
    pub windup: &'static str,
    pub cooldown: &'static str,
}

pub(super) struct Swing {
    tracks: bool,
    pub range: f32,
    pub cone: Cone,
    windup: Ticks,
    cooldown: Ticks,
    /// What it aims at, if not its target.
    aim: Option<Spot>,
    /// Whether it stands still, and strikes where it aimed as it began.
    pub is_fixed: bool,
    pub shape: Option<Shape>,
    /// Whether that shape lies at the attacker, wherever it aims.
    pub is_anchored: bool,
    needs_sight: bool,
    strikes: u8,
    interval: Ticks,
    /// The damage that breaks it off.
    interrupt: f32,
}

/// One strike, as it was aimed.
#[derive(Clone, Copy)]
pub(super) struct Strike {
    /// The attacker itself, if it aims at no creature.
    pub target: EntityId,
    /// Where it takes that to be.
    pub at: Vec3,
    /// Where its shape lies, and which way.
    pub point: Vec3,
    pub way: Vec2,
}

impl Swing {
    pub fn read(
        params: &mut Params,
        Defaults { tracks, range, cone_deg, windup, cooldown }: Defaults,
    ) -> Swing {
        Swing {
            tracks,
            aim: None,
            is_fixed: false,
            shape: None,
            is_anchored: false,
            needs_sight: true,
            strikes: 1,
            interval: Ticks::ZERO,
            interrupt: params
                .maybe("interrupt", AMOUNT, "It fails if it takes this much damage before it is over. A stun always breaks it off.")
                .map_or(f32::INFINITY, |damage| damage.max(f32::MIN_POSITIVE)),
            range: params.or(
                "range",
                Distance,
                range,
                "How far it reaches, as the fact `distance` counts.",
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

    /// Reads what it may aim at.
    pub fn aimed(self, params: &mut Params) -> Swing {
        let doc = "What it aims at: `target` by default, or `self`, the first of a group that is in range, or a place.";
        let aim = read_spot(params, "aim", doc).filter(|aim| *aim != Spot::Of(Subject::Target));
        let doc = "If not, it also attacks where it last saw its target.";
        Swing { aim, needs_sight: params.or("needs_sight", Flag, true, doc), ..self }
    }

    /// Reads how often it strikes after one windup.
    pub fn repeated(self, params: &mut Params) -> Swing {
        let interval = params
            .or("interval", Duration, "0.25s", "Between two strikes of a volley or a channel.")
            .max(Ticks(1));
        let volley =
            params.or("volley", Whole(1..=u8::MAX), 1, "How many strikes follow one windup.");
        let channel = params.maybe(
            "channel",
            Duration,
            "In place of `volley`: for how long it goes on striking.",
        );
        let strikes =
            channel.map_or(Ok(volley), |length| u8::try_from(length.0.div_ceil(interval.0).max(1)));
        if channel.is_some() && params.has("volley") {
            params.refuse("channel", "give `volley` or `channel`, not both");
        } else if strikes.is_err() {
            params.refuse(
                "channel",
                "a channel has at most 255 strikes, so it needs a longer `interval`",
            );
        } else if params.has("interval") && strikes == Ok(1) {
            params.refuse(
                "interval",
                "`interval` needs a `volley` or a `channel` of several strikes",
            );
        }
        Swing { strikes: strikes.unwrap_or(1), interval, ..self }
    }

    pub fn reach(&self) -> f32 {
        self.range * LEEWAY
    }

    /// Whether it aims at a place, where there may be no creature.
    pub fn aims_at_ground(&self) -> bool {
        !matches!(self.aim, None | Some(Spot::Of(_)))
    }

    /// The cone in which a blow lands. One that aims elsewhere has no time to turn first.
    pub fn arc(&self) -> Cone {
        if self.aim.is_some() { Cone { full_angle_deg: 360.0, cos_half: -2.0 } } else { self.cone }
    }

    pub fn needs(&self) -> Needs {
        match self.aim {
            None => Needs::TargetWithin(self.reach()),
            Some(Spot::Of(Subject::Itself)) => Needs::Nothing,
            Some(_) => Needs::Surroundings,
        }
    }

    /// Attacks what it aims at. At its target it takes turns, if its archetype limits the attackers.
    #[inline]
    pub fn attack(&self, me: &mut Actor, strike: impl FnOnce(&mut Actor, Strike)) -> Status {
        let target = match (&self.aim, me.target()) {
            _ if me.mind.progress.commits => self.drawn(me),
            (Some(aim), _) => match self.choose(me, aim) {
                Ok(target) => target,
                Err(status) => return status,
            },
            (None, None) => return Status::Failed,
            (None, Some(target)) if self.is_winding_up(me) => target,
            (None, Some(target)) => match self.prepare(me, target) {
                Some(status) => return status,
                None => Target { in_sight: target.in_sight || !self.needs_sight, ..target },
            },
        };
        self.tick(me, target, me.stats.pursues && self.aim.is_none(), strike)
    }

    /// `None` if nothing stands in the way of a windup at its target.
    #[inline]
    fn prepare(&self, me: &mut Actor, target: Target) -> Option<Status> {
        if me.distance() > self.reach() {
            return Some(Status::failed(me, Setback::OutOfRange));
        }
        if self.needs_sight && !me.memory.sees && self.faces(me, target) {
            return Some(Status::failed(me, Setback::OutOfSight));
        }
        if self.needs_sight
            && !target.in_sight
            && me.memory.sees
            && me.stats.pursues
            && me.speed() > 0.0
        {
            self.round_the_corner(me, target);
            return Some(Status::Running);
        }
        if me.stats.max_attackers.is_some_and(|room| !self.has_turn(me, target, room)) {
            self.take_place(me, target);
            return Some(Status::Running);
        }
        None
    }

    /// What a fixed windup aims at.
    fn drawn(&self, me: &Actor) -> Target {
        Target {
            id: me.mind.progress.other.unwrap_or(me.id()),
            at: me.mind.progress.point,
            in_sight: true,
        }
    }

    /// What an `aim` comes to now. The error is how the action stands if it comes to nothing.
    #[cold]
    fn choose(&self, me: &mut Actor, aim: &Spot) -> Result<Target, Status> {
        if self.is_winding_up(me) {
            let victim =
                me.mind.progress.other.and_then(|id| me.view.creature(id)).filter(|one| one.alive);
            let target =
                victim.map(|victim| Target { id: victim.id, at: victim.footing(), in_sight: true });
            return target.ok_or_else(|| Status::failed(me, Setback::Nobody));
        }
        if !me.is_ready() {
            me.stand();
            me.target().into_iter().for_each(|target| me.face(target.at));
            return Err(Status::Running);
        }
        let asker = me.asker();
        let found = me.spots(aim, &asker).into_iter().find(|(at, member)| {
            let aim = member.map_or(*at + Vec3::Z, |member| member.aim());
            me.stats.gap(me.body, *at).length()
                <= self.reach() + member.map_or(0.0, |member| member.radius)
                && (!self.needs_sight || me.map().ray(asker.eye, aim).is_none())
        });
        let target = found.map(|(at, member)| Target {
            id: member.map_or(me.id(), |member| member.id),
            at,
            in_sight: true,
        });
        let setback = if matches!(aim, Spot::Of(_)) { Setback::Nobody } else { Setback::NoPlace };
        target.ok_or_else(|| Status::failed(me, setback))
    }

    /// One that `follows` keeps up with the target, and one that does not holds its ground.
    #[inline]
    pub fn tick(
        &self,
        me: &mut Actor,
        target: Target,
        follows: bool,
        strike: impl FnOnce(&mut Actor, Strike),
    ) -> Status {
        me.stand();
        if !me.mind.progress.commits {
            let (at, velocity) = self.mark(me, target);
            // One that has come to rest within reach of a still target stays there.
            if follows && (me.body.speed > 0.0 || velocity.length() > NEGLIGIBLE) {
                self.keep_up(me, at, velocity);
            }
            me.face(at);
        }

        if self.is_winding_up(me) {
            if me.mind.progress.health - me.body.health >= self.interrupt {
                self.cancel(me);
                return Status::failed(me, Setback::Interrupted);
            }
            me.timer_ends();
        } else if me.is_ready() && target.in_sight && (self.aim.is_some() || self.faces(me, target))
        {
            self.wind_up(me, target);
        }
        if !self.is_winding_up(me) || !me.mind.progress.timer.is_zero() {
            return Status::Running;
        }

        // The windup named its victim, and a new target gets a windup of its own.
        if me.mind.progress.other != Some(target.id) {
            self.cancel(me);
            return Status::done_if(me.role.once);
        }
        let (aimed, progress) = (self.strike_at(me, target), &mut me.mind.progress);
        (progress.strikes, progress.timer) = (progress.strikes.saturating_sub(1), self.interval);
        let is_over = progress.strikes == 0;
        if is_over {
            (progress.step, progress.commits) = (READYING, false);
        }
        strike(me, aimed);
        Status::done_if(is_over && me.role.once)
    }

    fn wind_up(&self, me: &mut Actor, target: Target) {
        me.start_cooldown(self.cooldown);
        let (aimed, is_fixed) = (self.strike_at(me, target), self.is_fixed || target.id == me.id());
        let length = Ticks(
            self.windup
                .0
                .saturating_add(self.interval.0.saturating_mul(u32::from(self.strikes) - 1)),
        );
        let mut telegraph = Telegraph::new(me.seconds(length), aimed.point, degrees_of(aimed.way));
        (telegraph.shape, telegraph.fixed) = (self.shape, is_fixed);
        me.cause(Effect::Windup(target.id, me.role.slot, telegraph));

        let progress = &mut me.mind.progress;
        (progress.step, progress.timer, progress.other) =
            (WINDING_UP, self.windup, Some(target.id));
        (progress.strikes, progress.health, progress.commits) =
            (self.strikes, me.body.health, is_fixed);
        if is_fixed {
            // Others may jostle it, but the telegraph stays where it was drawn.
            (progress.point, progress.velocity) = (target.at, me.body.position());
            me.stand();
        }
    }

    fn strike_at(&self, me: &Actor, target: Target) -> Strike {
        let progress = &me.mind.progress;
        let from = if progress.commits { progress.velocity } else { me.position() };
        let way = (target.at - from).truncate().normalize_or(me.body.facing);
        Strike {
            target: target.id,
            at: target.at,
            point: if self.is_anchored { from } else { target.at },
            way,
        }
    }

    /// Breaks off a windup, if there is one.
    pub fn cancel(&self, me: &mut Actor) {
        if self.is_winding_up(me) {
            (me.mind.progress.step, me.mind.progress.commits) = (READYING, false);
            me.cause(Effect::Cancel(me.role.slot));
        }
    }

    /// Runs after a target that has just gone out of sight, to a little past where it was.
    #[cold]
    fn round_the_corner(&self, me: &mut Actor, target: Target) {
        if !me.steering.follows_route() {
            // If it never saw the target's course, it keeps its own.
            let lead = match me.mind.progress.velocity {
                Vec3::ZERO => (target.at - me.position()).with_z(0.0),
                course => course * LEAD_S,
            };
            let lead = lead.clamp_length_max(self.range.min(CLOSE_QUARTERS) * STANCE);
            let ahead = target.at + lead;
            let is_open = me.is_safe(ahead)
                && me
                    .map()
                    .ray(target.at.with_z(me.memory.aim_z), ahead.with_z(me.memory.aim_z))
                    .is_none();
            let goal = if is_open { ahead } else { target.at };
            me.set_out(goal, Priority::Chase, self.range, me.speed());
            me.stop_within(NEGLIGIBLE);
        }
    }

    /// Where it takes the target to be, and how that moves. Both are kept in the progress.
    #[inline]
    fn mark(&self, me: &mut Actor, target: Target) -> (Vec3, Vec3) {
        let seen = target.in_sight.then(|| me.velocity_of(target.id));
        let committed = !self.tracks && self.is_winding_up(me);
        let (seconds, progress) = (me.seconds(me.elapsed()), &mut me.mind.progress);
        (progress.point, progress.velocity) = if committed {
            let (course, pace) = (progress.velocity, progress.velocity.length());
            let bent = course.move_towards(seen.unwrap_or(course), pace * BEND_PER_S * seconds);
            let course = bent.clamp_length_max(pace);
            (progress.point + course * seconds, course)
        } else {
            (target.at, seen.unwrap_or_default())
        };
        (progress.point, progress.velocity)
    }

    /// Goes as fast as it must to be well inside its range, but into no fire or ward.
    #[inline]
    fn keep_up(&self, me: &mut Actor, at: Vec3, velocity: Vec3) {
        let tick_s = me.seconds(me.elapsed());
        let seconds = CLOSING_S.max(tick_s);
        // The target has taken this tick's step already.
        let gap = me.stats.gap(me.body, at + velocity * (seconds - tick_s));
        let (direction, distance) = gap.normalize_and_length();
        // Where a wall may soon come between them, it stays right at the target's heels.
        let cramped = self.range < CLOSE_QUARTERS && velocity != Vec3::ZERO && !me.is_clear(at);
        let touching = me.stats.radius + me.memory.target_radius;
        let excess =
            distance - if cramped { touching.min(self.stance(me)) } else { self.stance(me) };
        let ahead = me.body.at + direction.truncate() * me.stats.radius;
        if excess > NEGLIGIBLE && (!me.shuns(ahead) || me.shuns(me.body.at)) {
            me.move_at(direction * (excess / seconds).min(me.speed()));
        }
    }

    /// How far from the target's centre it likes to be.
    #[inline]
    fn stance(&self, me: &Actor) -> f32 {
        (self.range * STANCE).max(self.range - MAX_INSIDE) + me.overhang()
    }

    #[inline]
    pub fn is_winding_up(&self, me: &Actor) -> bool {
        me.mind.progress.step == WINDING_UP
    }

    #[inline]
    fn faces(&self, me: &Actor, target: Target) -> bool {
        self.cone.holds(me.heading(), me.stats.bearing(me.body, target.at))
    }

    /// A turn lasts for one windup and cooldown. Claims are granted in id order, so each asks for a
    /// free turn only now and then, or the same few would always get it.
    fn has_turn(&self, me: &mut Actor, target: Target, room: u32) -> bool {
        let (reservations, reservation) =
            (&me.view.world.reservations, Reservation::Turn(target.id, me.stats.name));
        let held = reservations.holders(reservation, me.tick()).any(|holder| holder == me.id());
        let duration = self.cooldown.max(Ticks(self.windup.0 + 2));
        let fresh = held && me.mind.progress.pause == Ticks(1);
        let wanted = me.is_ready() && target.in_sight && self.faces(me, target);
        let asking = ASKS_PER_S * me.seconds(me.elapsed());
        me.mind.progress.pause = Ticks::ZERO;
        if !held
            && wanted
            && reservations.holders(reservation, me.tick()).count() < room as usize
            && me.dice().chance(asking)
        {
            me.cause(Effect::Reserve { reservation, room, duration });
            me.mind.progress.pause = Ticks(1);
        }
        fresh || (held && !me.is_ready())
    }

    /// Sidles to its own place on a ring round the target, which moves as the target does.
    fn take_place(&self, me: &mut Actor, target: Target) {
        const GOLDEN_ANGLE_DEG: f32 = 137.507_77;
        const SIDLE: f32 = 0.4;
        let place = direction_of((me.id().get() % 1024) as f32 * GOLDEN_ANGLE_DEG);
        let outward = me.away_from(target.at.truncate());
        let round = outward.perp()
            * outward.perp_dot(place).signum()
            * (1.0 - outward.dot(place)).min(0.5)
            * 2.0;
        let step = round + outward * (self.range - me.distance()).clamp(-1.0, 1.0);
        let sidles = step.length() > 0.15 && me.is_clear(me.body.at + step / 2.0);
        let sidle =
            if sidles { step.clamp_length_max(1.0) * me.speed() * SIDLE } else { Vec2::ZERO };
        let drift = if me.stats.pursues { me.target_velocity() } else { Vec3::ZERO };
        let velocity = (sidle.extend(0.0) + drift).clamp_length_max(me.speed());
        let ahead = me.body.at + velocity.truncate().normalize_or_zero() * me.stats.radius;
        if velocity != Vec3::ZERO && !me.shuns(ahead) {
            me.move_at(velocity);
        } else {
            me.stand();
        }
        me.face(target.at);
    }
}
