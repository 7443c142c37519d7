//! A state's `evade`: one that is hurt while it stands or strolls gets out of harm's way.

use glam::{Vec2, Vec3};
use throng_protocol::internal::{STANCE, direction_of};

use super::StateAction;
use crate::behaviour::action::{CLOSE_QUARTERS, Needs};
use crate::behaviour::actor::{Actor, Walk};
use crate::state::enemy::Drive;

/// Seconds for which a wound keeps it on the move.
const EVADE_S: f32 = 1.0;
/// Seconds between two choices of direction.
const STEER_S: f32 = 0.25;
/// Seconds without headway after which it is trapped.
const TRAPPED_S: f32 = 0.5;
/// How far it looks along each direction, in metres, furthest first.
const DISTANCES: [f32; 4] = [6.0, 3.0, 1.5, 0.5];
const DIRECTIONS: u8 = 8;

/// It stays in a ward only for a goal that is in one too.
pub(super) fn fears_its_place(me: &Actor) -> bool {
    (me.stats.fire_fear > 0.0 && me.in_fire())
        || (me.memory.in_ward && me.route.goal().is_some_and(|goal| !me.shuns(goal)))
}

/// Whether a queue has stopped it in a fire or a ward. No state need ask that it gets out.
pub(super) fn is_trapped(me: &Actor) -> bool {
    me.steering.pursues() && me.steering.stalled_s > TRAPPED_S && fears_its_place(me)
}

/// Notes a wound or a ward, and where it came from, before the action can forget that.
pub(super) fn begin(me: &mut Actor) {
    let (from, duration) =
        (me.memory.suspicion().or(me.threat()).map(Vec3::truncate), me.ticks(EVADE_S));
    let extras = me.character.extras();
    (extras.evading_from, extras.evading_for, me.mind.evading) = (from, duration, true);
}

/// Overrides its action's drive, if its state allows and the action has it standing or strolling.
#[cold]
pub(super) fn steer(me: &mut Actor, state_action: &StateAction) {
    let reach =
        if let Needs::TargetWithin(reach) = state_action.needs() { Some(reach) } else { None };
    // At close quarters an attacker gives ground only to fire.
    let stands_firm = reach.is_some() && me.distance() < CLOSE_QUARTERS && !me.in_fire();
    let is_trapped = is_trapped(me) || (me.steering.pursues() && me.steering.evasion != Vec2::ZERO);
    let allowed = is_trapped || (state_action.role.evades && !stands_firm);
    let elapsed = me.elapsed();
    me.mind.evading = !me.character.extras().evading_for.count_down(elapsed);
    // Once it has set off, it does not turn back for a goal that it has only just left.
    let turns_back = me.steering.evasion != Vec2::ZERO
        && me.route.goal().is_some_and(|goal| goal.truncate().distance(me.body.at) < DISTANCES[0]);
    let runs = match me.steering.drive {
        _ if turns_back || is_trapped => false,
        Drive::Stand => false,
        Drive::Route { speed, .. } => speed >= me.stats.run_speed && me.walk() == Walk::Underway,
        Drive::Velocity(velocity) => velocity != Vec3::ZERO,
    };
    if !(me.mind.evading && allowed && !runs && me.mind.stunned_for.is_zero()) {
        me.steering.evasion = Vec2::ZERO;
    } else if me.steering.evasion == Vec2::ZERO || me.is_due(STEER_S) {
        let course = me.body.velocity.normalize_or_zero();
        me.steering.evasion = best_direction(me, course, reach) * me.stats.run_speed;
    }
}

/// Out of a fire first, then out of the attacker's sight, and else aside and away. With no
/// attacker, straight on. One with the `reach` of an attack keeps its target within that, and in
/// sight. Zero if it is shut in.
fn best_direction(me: &mut Actor, course: Vec2, reach: Option<f32>) -> Vec2 {
    let from = reach.and(me.threat()).map(Vec3::truncate).or(me.character.extras().evading_from);
    let away = from.map_or(me.body.facing, |from| me.away_from(from));
    let (map, at, stats) = (me.map(), me.body.at, me.stats);
    let exposed = !me.is_clear(at) || me.in_fire();
    let is_open = |place: Vec2| match exposed {
        true => {
            map.travel(stats.hull(), me.position(), place - at).truncate().distance(place) < 0.1
        }
        false => me.is_clear(place),
    };
    let is_harmless = |place: Vec2| me.is_safe(place) && !me.burns_at(place);
    let muzzle_z = me.memory.suspicion().or(me.threat()).map_or(me.body.z, |spot| spot.z) + 1.2;
    let is_hidden = |place: Vec2| {
        let aim = me.place(place) + Vec3::Z * stats.aim_height;
        from.is_some_and(|from| map.ray(from.extend(muzzle_z), aim).is_some())
    };
    let suits = |place: Vec2| match reach.zip(me.target()) {
        Some((reach, target)) => {
            let (eye, aim) = (me.eye_at(place), target.at.with_z(me.memory.aim_z));
            place.distance(aim.truncate()) <= reach * STANCE && map.ray(eye, aim).is_none()
        }
        None => is_hidden(place),
    };
    let retreat = if reach.is_some() { 0.0 } else { 1.0 };
    let merit = |direction: Vec2| {
        let room = DISTANCES.into_iter().find(|&far| is_open(at + direction * far))?;
        let places =
            DISTANCES.into_iter().filter(|&far| far <= room).map(|far| at + direction * far);
        let shelter = places.map(|place| 4 * u8::from(is_harmless(place)) + u8::from(suits(place)));
        let aside = if from.is_some() { direction.perp_dot(away).abs() } else { 0.0 };
        let bearing = retreat * direction.dot(away) + 1.5 * aside;
        Some(f32::from(shelter.sum::<u8>()) + room.min(3.0) + bearing + 2.0 * direction.dot(course))
    };
    let turns = (0..DIRECTIONS).map(|turn| f32::from(turn) * 360.0 / f32::from(DIRECTIONS));
    // The map's own axes are tried too, since a corridor may admit nothing else.
    let directions = turns.map(|turn| direction_of(turn).rotate(away)).chain(Vec2::AXES);
    let directions = directions.chain(Vec2::AXES.map(|axis| -axis));
    let rated = directions.filter_map(|direction| Some((merit(direction)?, direction)));
    rated.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(Vec2::ZERO, |(_, direction)| direction)
}
