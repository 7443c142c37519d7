//! `flock`: boids, with separation, alignment, cohesion and wander. Fires and walls repel them.

use glam::{Vec2, Vec3};
use throng_protocol::internal::direction_of;

use super::time_limit::TimeLimit;
use super::{Action, Status};
use crate::base::keys::Params;
use crate::base::keys::kind::{Length, Number};
use crate::behaviour::actor::Actor;
use crate::state::enemy::Drive;

/// It heeds this many neighbours.
const NEIGHBOURS: u32 = 12;
/// It steers once in this many seconds, and holds its course between.
const STEER_S: f32 = 0.1;
/// The turns that it tries when the way ahead is shut, least first.
const SWERVES_DEG: [f32; 5] = [25.0, 50.0, 80.0, 120.0, 170.0];

/// It keeps this many metres from flames, so that a jostle does not push it in.
const BERTH: f32 = 1.0;

pub(super) struct Flock {
    radius: f32,
    separation: f32,
    alignment: f32,
    cohesion: f32,
    wander: f32,
    look_ahead: f32,
    time_limit: TimeLimit,
}

impl Action for Flock {
    fn read(params: &mut Params) -> Flock {
        let mut weight = |key, default: f64, doc| params.or(key, Number(0.0..=100.0), default, doc);
        Flock {
            separation: weight("separation", 1.5, "How strongly it shuns near neighbours."),
            alignment: weight("alignment", 1.5, "How strongly it heads as its neighbours do."),
            cohesion: weight("cohesion", 1.0, "How strongly it makes for their middle."),
            wander: weight("wander", 0.6, "How strongly it strays at random."),
            radius: params.or(
                "radius",
                Length(0.1..=32.0),
                3,
                "How far it heeds others of its archetype.",
            ),
            look_ahead: params.or(
                "look_ahead",
                Length(0.1..=32.0),
                2,
                "How far ahead fires and walls repel it.",
            ),
            time_limit: TimeLimit::read(params),
        }
    }

    fn enter(&self, me: &mut Actor) {
        self.time_limit.start(me);
    }

    fn tick(&self, me: &mut Actor) -> Status {
        if me.is_due(STEER_S) || me.steering.drive == Drive::Stand {
            let course = me.velocity().truncate().try_normalize().unwrap_or(me.body.facing);
            let seconds = me.seconds(me.elapsed()).clamp(STEER_S, 0.3);
            // One that dozes will be far from its neighbours by its next step.
            let urge = if me.lod_state.dozing { Vec2::ZERO } else { self.urge(me) };
            let urge = urge + me.dice().in_disc() * self.wander;
            let wanted = (course + urge * 2.0 * seconds + heat(me)).normalize_or(course);
            let course = self.avoid(me, wanted);
            me.steer_at(course.map_or(Vec3::ZERO, |course| course.extend(0.0) * me.speed()));
        }
        let status = self.time_limit.status(me);
        me.wake_in(me.until_due(STEER_S).min(self.time_limit.left(me)));
        status
    }
}

impl Flock {
    fn urge(&self, me: &Actor) -> Vec2 {
        let (mut apart, mut along, mut toward, mut count) = (Vec2::ZERO, Vec2::ZERO, Vec2::ZERO, 0);
        let elbow_room = 4.0 * me.stats.radius;
        me.for_each_neighbour(me.body.at, self.radius, NEIGHBOURS, |other| {
            if other.archetype == me.body.archetype {
                let offset = other.at - me.body.at;
                let distance = offset.length().max(1e-3);
                apart -= offset * ((1.0 - distance / elbow_room).max(0.0) / distance);
                (along, toward, count) = (along + other.intent.way(), toward + offset, count + 1);
            }
        });
        let mean =
            (along * self.alignment + toward * (self.cohesion / self.radius)) / count.max(1) as f32;
        apart * self.separation + mean
    }

    /// The clear course nearest to the one that it wants. In a fire, the shortest way out.
    fn avoid(&self, me: &Actor, course: Vec2) -> Option<Vec2> {
        let side = if me.id().get().is_multiple_of(2) { 1.0 } else { -1.0 };
        let turns = || SWERVES_DEG.iter().flat_map(|turn| [turn * side, turn * -side]);
        let courses =
            || [course].into_iter().chain(turns().map(|turn| direction_of(turn).rotate(course)));
        let place = |course: Vec2, share: f32| me.body.at + course * self.look_ahead * share;
        let clear = |share| courses().find(|&course| me.is_clear(place(course, share)));
        let escape = |share| courses().find(|&course| me.is_safe(place(course, share)));
        if me.is_safe(me.body.at) {
            return clear(1.0).or_else(|| clear(0.3)).or_else(|| escape(0.3));
        }
        [0.5, 1.0, 2.0, 4.0].into_iter().find_map(escape).or(Some(course))
    }
}

/// A push away from the flames beside it.
fn heat(me: &Actor) -> Vec2 {
    if !me.map().may_burn_within(me.body.at, BERTH) {
        return Vec2::ZERO;
    }
    let around = (-1..=1).flat_map(|x| (-1..=1).map(move |y| Vec2::new(x as f32, y as f32)));
    let hot = around.filter(|&way| me.burns_at(me.body.at + way * BERTH));
    -hot.sum::<Vec2>().normalize_or_zero() * me.stats.fire_fear.min(1.0) * 0.6
}
