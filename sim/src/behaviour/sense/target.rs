//! Keeps, loses and chooses a target.

use std::ops::ControlFlow;

use glam::Vec3;
use smallvec::SmallVec;
use throng_protocol::EntityId;

use super::sight::{SightResult, awareness_rate, look};
use crate::behaviour::actor::Actor;
use crate::rules::archetype::{ArchetypeStats, Cone};
use crate::rules::faction::FactionSet;
use crate::state::avatar::Vicinity;
use crate::state::enemy::{Body, Creature};
use crate::state::world::{WorldState, WorldView};

/// One that sees its target looks for a better one once in this many seconds, and when it is hurt.
const RECONSIDER_S: f32 = 0.25;
/// Hostile enemies are dearer to find than players, and are looked for once in this many seconds.
const SCAN_S: f32 = 0.125;
/// Of the hostile enemies in its cone, it casts rays at this many of the nearest.
const SHORTLIST: usize = 4;
/// It gives up the scan once it has found this many in its cone.
const ENOUGH_FOES: u32 = 32;
/// If those nearest are all hidden, it tries this many of the rest, and the next as many next time.
const SWEEP: usize = 64;
/// In a threat table, a metre of nearness is worth this much damage.
const TIE_BREAK: f32 = 1e-3;
/// The awareness at which it grows suspicious.
const HALF_AWARE: f32 = 0.5;

#[inline(always)]
pub(super) fn watch(me: &mut Actor) {
    let elapsed = me.elapsed();
    me.memory.suspicious_for.count_down(elapsed);
    // One with nothing on its mind may or may not be sensed at all, so it must not change.
    if me.memory.target.is_some() {
        me.memory.unseen_for.count_up(elapsed);
    }

    // One that dozes has nobody within sight.
    if !me.lod_state.dozing {
        let taunted =
            me.memory.stirred && !me.character.extra(|extras| extras.taunted_for).is_zero();
        let foes = me.view.factions.foes(me.body.faction);
        let tracked = me.memory.sees && track(me, foes, taunted);
        let restless = !tracked || me.is_due(RECONSIDER_S) || !me.memory.signals.is_empty();
        if restless && !(taunted && me.memory.sees) {
            match best_in_sight(me, foes) {
                Some(creature) => notice(me, &creature),
                None if me.memory.awareness > 0.0 && !me.memory.sees => lose_awareness(me),
                None => {}
            }
        }
    } else if !me.memory.sees {
        me.memory.awareness = 0.0;
    }

    if me.memory.target.is_some() && !me.memory.unseen_for.is_zero() {
        me.memory.sees &= me.memory.unseen_for <= me.stats.sight.grace;
        if !me.memory.sees && me.memory.unseen_for > me.stats.memory {
            me.memory.target = None;
            me.forgive();
        }
    }
}

/// Looks at the target that it sees, and says whether that is still in sight.
#[inline(always)]
fn track(me: &mut Actor, foes: FactionSet, taunted: bool) -> bool {
    let (view, sight) = (me.view, &me.stats.sight);
    let Some(id) = me.memory.target else { return false };
    let avatar = view.world.avatar_index.find(id, &mut me.memory.avatar_hint).copied();
    let Some(target) = avatar.or_else(|| view.row_index.row(id).map(|row| view.enemy(row))) else {
        return false;
    };

    let cone = (!sight.tracks && !taunted).then_some(sight.cone);
    if !can_see(me, cone, &target) {
        return false;
    }
    let wanted = target.alive && (taunted || foes.contains(target.faction));
    if wanted {
        me.memory.behold(&target)
    } else {
        me.memory.forget()
    }
    wanted
}

#[inline(always)]
fn can_see(me: &Actor, cone: Option<Cone>, creature: &Creature) -> bool {
    is_visible(me.view.world, (me.body, me.stats), cone, creature)
}

/// False only if [`best_in_sight`] would find nobody for one that has no target in sight.
#[inline(always)]
pub(super) fn may_see_a_foe(
    view: &WorldView,
    body: &Body,
    stats: &ArchetypeStats,
    vicinity: &mut Vicinity,
) -> bool {
    let (world, foes, sight) = (view.world, view.factions.foes(body.faction), &stats.sight);
    // A swimmer's cone is tilted.
    let cosine = if stats.swims() { -2.0 } else { sight.cone.cos_half };
    let is_seen = |avatar: &Creature| {
        avatar.alive
            && foes.contains(avatar.faction)
            && is_visible(world, (body, stats), Some(sight.cone), avatar)
    };
    (vicinity.any_in_sector(body.at, body.facing, stats.sight_range(body), cosine)
        && world.avatar_index.near(body.at).any(is_seen))
        || is_at_a_front(world, body, foes)
}

/// Whether a hostile enemy may be within sight.
#[inline(always)]
fn is_at_a_front(world: &WorldState, body: &Body, foes: FactionSet) -> bool {
    world.faction_grid.feuding && world.faction_grid.near[world.tiling.tile(body.at)].meets(foes)
}

#[inline(always)]
fn is_visible(
    world: &WorldState,
    (body, stats): (&Body, &ArchetypeStats),
    cone: Option<Cone>,
    creature: &Creature,
) -> bool {
    let sighting = look(&world.map, body, stats, stats.sees_from(body, creature), cone, creature);
    if matches!(sighting, SightResult::Clear | SightResult::Hidden { .. }) {
        world.work.add_ray(world.tick, body.at);
    }
    sighting == SightResult::Clear
}

/// The greatest threat in sight, unless it already sees one that is nearly as great.
#[inline(always)]
fn best_in_sight(me: &Actor, foes: FactionSet) -> Option<Creature> {
    let (world, sight) = (me.view.world, &me.stats.sight);
    let held = me.memory.target.filter(|_| me.memory.sees);
    let mut bar = held.map_or(f32::MIN, |id| {
        let (weights, grudge) = (&me.stats.threat, grudge(me, id));
        match weights.overtake {
            Some(factor) => {
                threat(me, grudge * factor, me.memory.last_known) + weights.margin * TIE_BREAK
            }
            None => threat(me, grudge, me.memory.last_known) + weights.margin,
        }
    });
    let mut best = None;
    let mut weigh = |creature: &Creature| -> bool {
        if !(creature.alive && foes.contains(creature.faction) && Some(creature.id) != held) {
            return false;
        }
        // In a fight it knows where blows come from, even from behind.
        let grudge = grudge(me, creature.id);
        let cone = (!(held.is_some() && sight.tracks && grudge > 0.0)).then_some(sight.cone);
        let threat = threat(me, grudge, creature.at);
        let better = threat > bar && can_see(me, cone, creature);
        if better {
            (bar, best) = (threat, Some(*creature));
        }
        better
    };
    let (at, range) = (me.body.at, me.stats.sight_range(me.body));
    for avatar in world.avatar_index.near(at) {
        if avatar.at.truncate().distance_squared(at) <= range * range {
            weigh(avatar);
        }
    }
    if is_at_a_front(world, me.body, foes)
        && (me.is_due(SCAN_S) || sight.gradual.is_some() || !me.memory.signals.is_empty())
    {
        let mut weigh = |row: usize| weigh(&me.view.enemy(row));
        let nearest = shortlist(me, foes);
        let found = nearest.iter().filter(|&&(_, row)| weigh(row)).count() > 0;
        if !found && !me.memory.in_sight() && nearest.len() == SHORTLIST {
            sweep(me, foes).into_iter().for_each(|row| _ = weigh(row));
        }
    }
    best
}

/// Visits the row and the threat of each hostile enemy that only a ray could rule out.
#[inline]
fn search_foes(me: &Actor, foes: FactionSet, mut visit: impl FnMut(usize, f32) -> ControlFlow<()>) {
    let (sight, heading) = (&me.stats.sight, me.heading());
    me.view.world.grid.search(me.body.at, me.stats.sight_range(me.body), |spot| {
        if foes.contains(spot.faction) {
            let (row, other) = (spot.row as usize, &me.view.bodies[spot.row as usize]);
            let grudge = grudge(me, other.id);
            if grudge > 0.0
                || sight.cone.holds(heading, me.stats.bearing(me.body, other.position()))
            {
                return visit(row, threat(me, grudge, other.position()));
            }
        }
        ControlFlow::Continue(())
    });
}

/// The rows of the hostile enemies most worth a ray.
fn shortlist(me: &Actor, foes: FactionSet) -> SmallVec<[(f32, usize); SHORTLIST + 1]> {
    let (mut list, mut found) = (SmallVec::<[(f32, usize); SHORTLIST + 1]>::new(), 0);
    search_foes(me, foes, |row, threat| {
        list.insert(list.partition_point(|&(greater, _)| greater >= threat), (threat, row));
        list.truncate(SHORTLIST);
        found += 1;
        if found == ENOUGH_FOES { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    list
}

/// The rows of the hostile enemies whose turn it is for a ray.
#[cold]
fn sweep(me: &Actor, foes: FactionSet) -> Vec<usize> {
    let mut rows = Vec::new();
    search_foes(me, foes, |row, _| {
        rows.push(row);
        ControlFlow::Continue(())
    });
    let scan = me.tick().0 / u64::from(me.view.world.rate.period(SCAN_S));
    let turn = scan % rows.len().div_ceil(SWEEP).max(1) as u64;
    rows.chunks(SWEEP).nth(turn as usize).unwrap_or_default().into()
}

#[inline]
fn grudge(me: &Actor, against: EntityId) -> f32 {
    if me.memory.aggrieved {
        me.character.extra(|extras| extras.threat_table.grudge(against))
    } else {
        0.0
    }
}

#[inline]
fn threat(me: &Actor, grudge: f32, at: Vec3) -> f32 {
    if me.stats.threat.overtake.is_some() {
        return grudge - at.distance(me.position()) * TIE_BREAK;
    }
    let damage_percent = grudge * 100.0 / me.stats.max_health;
    damage_percent * me.stats.threat.per_damage_percent - at.distance(me.position())
}

fn notice(me: &mut Actor, creature: &Creature) {
    let Some(gradual) = me.stats.sight.gradual.as_ref().filter(|_| !me.memory.sees) else {
        return me.memory.behold(creature);
    };
    me.memory.awareness +=
        awareness_rate(gradual, me.body, me.stats, creature) * me.seconds(me.elapsed());
    if me.memory.awareness >= 1.0 {
        me.memory.behold(creature);
    } else if me.memory.awareness >= HALF_AWARE {
        me.memory.suspect(creature.footing(), me.stats.suspicion);
    }
}

fn lose_awareness(me: &mut Actor) {
    let gradual = me.stats.sight.gradual.as_ref();
    let loss = gradual.map_or(1.0, |gradual| gradual.decay_per_s * me.seconds(me.elapsed()));
    me.memory.awareness = (me.memory.awareness - loss).max(0.0);
}
