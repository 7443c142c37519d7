//! One whose path leads through a door or a prop opens or breaks it, whatever its action.

use glam::Vec3;

use crate::behaviour::actor::Actor;
use crate::state::world::Effect;

/// Seconds between two looks along its path.
pub(super) const LOOK_S: f32 = 0.2;
/// How far past its body it reaches, in metres.
const ARM: f32 = 1.0;
/// Seconds between two blows at a prop.
const BLOW_S: f32 = 1.0;

pub(super) fn clear_the_way(me: &mut Actor) {
    let (world, traits, reach) = (me.view.world, &me.stats.traits, me.stats.radius + ARM);
    if world
        .props
        .barriers_near(&world.map, me.position(), reach)
        .iter()
        .all(|(_, prop)| prop.is_open())
    {
        return;
    }
    let allies = me.view.factions.allies(me.body.faction);
    let in_the_way = points_ahead(me, reach).into_iter().find_map(|point| {
        let (id, prop) = world.props.barrier_in(&world.map, world.map.cell_at(point))?;
        let breaks = traits.breaks > 0.0
            && prop.health.is_some()
            && !prop.faction.is_some_and(|owner| allies.contains(owner));
        (breaks || traits.doors.opens(prop.door)).then_some((id, prop))
    });
    let Some((id, prop)) = in_the_way else { return };

    me.steering.stalled_s = 0.0;
    if traits.doors.opens(prop.door) {
        me.cause(Effect::OpenDoor(id));
    } else if me.character.extras().batters_at <= world.tick {
        let period = me.ticks(BLOW_S).0;
        let due = std::mem::replace(&mut me.character.extras().batters_at, world.tick + period);
        // The first blow takes as long to swing as the rest.
        if due.0 > 0 && world.tick.since(due) < period.into() {
            me.cause(Effect::Batter(id, traits.breaks * BLOW_S));
        }
    }
}

/// Along the start of its path, and to both sides of that once it is held up.
fn points_ahead(me: &Actor, reach: f32) -> Vec<Vec3> {
    let (world, mut at) = (me.view.world, me.position());
    let (stride, mut points) = (world.map.cell_size().min(1.0) / 4.0, Vec::new());
    let flank = if me.steering.stalled_s > 0.0 { me.stats.radius } else { 0.0 };
    let mut left = (reach / stride) as u32;
    for corner in me.route.points(&world.nav, &world.map, me.footing()) {
        while left > 0 && at != corner {
            let side = ((corner - at).truncate().normalize_or_zero().perp() * flank).extend(0.0);
            (at, left) = (at.move_towards(corner, stride), left - 1);
            points.extend([at, at + side, at - side].map(|point| me.place(point.truncate())));
        }
    }
    points
}
