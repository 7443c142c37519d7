//! Takes enemies across off-mesh links. At a ladder they take turns.

use std::ops::ControlFlow;

use glam::Vec3;
use throng_protocol::{EntityId, EventKind, LinkKind};

use crate::base::time::Ticks;
use crate::physics::combat::Combat;
use crate::space::map::Passage;
use crate::state::enemy::{Claim, Intent, Urge};
use crate::state::spatial::Grid;
use crate::state::world::{Crossing, Reservation, WorldState};

/// Those on a ladder keep this many metres apart.
const LADDER_SPACING: f32 = 1.6;
/// Once a ladder is theirs, one side has this many seconds to get on it.
const TURN_S: f32 = 4.0;

/// Those within this many metres of a landing stay alert, so as to make way in time.
const LANDING: f32 = 2.0;

/// One on a link cannot stop, so it has the right of way over everybody at its landing.
const CROSSING_CLAIM: Claim = Claim { age: 10_000, left: 15, hops: 0 };

/// Starts the enemy in a row on the link that it stands at, unless it must wait.
pub(super) fn begin(combat: &mut Combat, row: usize, passage: Passage) -> Option<()> {
    let Combat { world, columns, rules, .. } = combat;
    let (body, route) = (&mut columns.bodies[row], &mut columns.routes[row]);
    let (stats, link) = (&rules.stats[body.archetype.index()], world.map.link(passage.link())?);
    let (kind, length, seconds) = (link.kind, link.ends[0].distance(link.ends[1]), link.seconds);
    let may_go = body.is_alive()
        && route.next_link() == Some(passage)
        && world.map.is_link_open(passage.link())
        && !is_in_the_way(
            &world.grid,
            (row, body.position(), stats.radius),
            passage.order(link.ends),
        );
    let spacing_s = seconds * (LADDER_SPACING / length).min(1.0);
    (may_go
        && (kind != LinkKind::Climb || take_turn(world, body.id, passage, [seconds, spacing_s])))
    .then_some(())?;

    let height = body.z - world.map.ground(body.position());
    let ends = route.cross(&world.nav, &world.map)?;
    let [from, to] = ends.map(|end| world.map.at_height(stats.hull(), end, end.z + height));
    let seconds = match kind {
        LinkKind::Fly => (to - from).abs().element_sum() / stats.run_speed.max(0.5),
        _ => seconds,
    };
    let (at, duration) = (body.position(), world.rate.ticks(seconds).max(Ticks(1)));
    let crossing = Crossing { kind, from, to, offset: at - from, duration, elapsed: Ticks::ZERO };
    world.components.insert(body.id, crossing);
    if kind != LinkKind::Teleport {
        body.facing = (to - from).truncate().normalize_or(body.facing);
    }
    columns.steerings[row].crossing = true;
    let (who, event) = (body.id, EventKind::link_start(kind, to, world.rate.seconds(duration)));
    columns.rouse(row);
    combat.tell(who, at, event);
    Some(())
}

/// Has the enemy in a row jump to a place, as if there were a link.
pub(super) fn leap(combat: &mut Combat, row: usize, to: Vec3, duration: Ticks) {
    let (who, from) = (combat.columns.bodies[row].id, combat.columns.bodies[row].position());
    if !combat.columns.steerings[row].crossing {
        let to = combat.world.map.at_height(combat.stats_in(row).hull(), to, to.z);
        let (kind, seconds) = (LinkKind::Jump, combat.world.rate.seconds(duration));
        combat.world.components.insert(
            who,
            Crossing { kind, from, to, offset: Vec3::ZERO, duration, elapsed: Ticks::ZERO },
        );
        combat.columns.steerings[row].crossing = true;
        combat.tell(who, from, EventKind::link_start(kind, to, seconds));
    }
}

/// Whether another enemy stands on the first metres of a link, ahead of one that would set off on it.
fn is_in_the_way(
    grid: &Grid,
    (row, at, radius): (usize, Vec3, f32),
    [from, to]: [Vec3; 2],
) -> bool {
    let way =
        (from.truncate().move_towards(to.truncate(), radius) - at.truncate()).normalize_or_zero();
    let mut is_blocked = false;
    grid.search(at.truncate(), radius + grid.widest + radius, |other| {
        let (offset, touch) = (other.at - at.truncate(), radius + other.radius);
        let is_ahead = offset.dot(way) > 0.0
            && offset.perp_dot(way).abs() < touch / 2.0
            && offset.length() < touch + radius;
        // One that is on the link already will be gone in time.
        is_blocked |= is_ahead
            && other.row as usize != row
            && other.mass > 0.0
            && other.intent.claim.age != CROSSING_CLAIM.age
            && (other.z - at.z).abs() < touch;
        ControlFlow::Continue(())
    });
    is_blocked
}

/// A ladder is climbed one way at a time, and each side has its turn.
fn take_turn(
    world: &mut WorldState,
    who: EntityId,
    way: Passage,
    [seconds, spacing_s]: [f32; 2],
) -> bool {
    use Reservation::{Ladder, RightOfWay, Rung};
    let (leases, now) = (&mut world.reservations, world.tick);
    let until = |seconds: f32| now + world.rate.ticks(seconds).0 + 1;
    if leases.is_held(Ladder(way.reversed()), now) {
        leases.request(RightOfWay(way), who, 1, now, until(TURN_S));
        return false;
    }
    let gives_way =
        leases.is_held(RightOfWay(way.reversed()), now) && !leases.is_held(RightOfWay(way), now);
    if gives_way || leases.is_held(Rung(way), now) {
        return false;
    }
    leases.request(Ladder(way), who, u32::MAX, now, until(seconds));
    leases.request(Rung(way), who, 1, now, until(spacing_s));
    true
}

/// Moves all who are on links by one tick.
pub(super) fn advance(combat: &mut Combat) {
    for (who, mut crossing) in combat.world.components.all::<Crossing>() {
        let Some(row) = combat.row_index.row(who) else { continue };
        let rate = combat.world.rate;
        if !combat.columns.bodies[row].is_alive()
            && let Some(fall) = crossing.fall(rate)
        {
            combat.tell(who, fall.from, EventKind::link_end(crossing.kind));
            combat.tell(
                who,
                fall.from,
                EventKind::link_start(fall.kind, fall.to, rate.seconds(fall.duration)),
            );
            crossing = fall;
        }
        crossing.elapsed.count_up(Ticks(1));
        let (body, at) = (&mut combat.columns.bodies[row], crossing.position());
        if crossing.kind != LinkKind::Teleport {
            let velocity = (at - body.position()) / combat.world.rate.tick_s;
            (body.velocity, body.speed) = (velocity.truncate(), velocity.length());
            let way = (crossing.to - crossing.from).truncate().normalize_or_zero();
            body.intent = Intent::new(Urge::Insisting, way, CROSSING_CLAIM);
        }
        body.move_to(at);
        combat.columns.rouse(row);
        let lod_states = &mut combat.columns.lod_states;
        combat
            .world
            .grid
            .for_each(crossing.to.truncate(), LANDING, |row, _| lod_states[row].nap.end());
        if crossing.is_over() {
            combat.world.components.remove::<Crossing>(who);
            combat.columns.steerings[row].crossing = false;
            combat.tell(who, at, EventKind::link_end(crossing.kind));
        } else {
            combat.world.components.insert(who, crossing);
        }
    }
}
