//! Takes one block of rows through its step.

use std::cell::RefCell;

use glam::Vec2;

use super::batch::Batch;
use super::coast::Span;
use super::outlook::LOOK_S;
use super::rows::{MotionContext, RowBlock};
use super::vertical;
use crate::base::lanes::lesser;
use crate::base::prefetch::{prefetch, warm};
use crate::base::simd::{across_lanes, widest};
use crate::physics::crowd::{Looks, Neighbourhood, overlaps};
use crate::rules::machine::Signals;
use crate::state::avatar::Vicinity;
use crate::state::enemy::{Life, Urge, pick};
use crate::state::spatial::{Grid, Neighbour};
use crate::state::world::{DeferredEffect, Effect, WorldState};

/// Working memory for one block after another.
#[derive(Default)]
struct Scratch {
    looks: Looks,
    batch: Batch,
    division: Division,
}

/// The places of those who step, by how they do.
#[derive(Default)]
struct Division {
    /// Those who repeat their last step, and those who stay where they are.
    coasting: Vec<u16>,
    resting: Vec<u16>,
    /// Those who work out a new one.
    walking: Vec<u16>,
}

thread_local! {
    static SCRATCH: RefCell<Box<Scratch>> = RefCell::default();
}

impl RowBlock<'_> {
    pub fn advance(self, stepping: &[u16], around: &MotionContext) {
        // With equal lengths, one bounds check serves all.
        let count = self.lod_states.len();
        let (bodies, steerings) = (&mut self.bodies[..count], &mut self.steerings[..count]);
        let (routes, memories) = (&mut self.routes[..count], &mut self.memories[..count]);
        let mut block = RowBlock { bodies, steerings, routes, memories, ..self };
        SCRATCH.with_borrow_mut(|scratch| {
            let Scratch { looks, batch, division } = &mut **scratch;
            block.divide(stepping, division);
            block.warm(stepping, division, around.world);
            if around.is_first {
                widest(
                    #[inline(always)]
                    || block.look_about(stepping, looks, around),
                );
            }
            widest(
                #[inline(always)]
                || {
                    block.coast(division, around);
                    block.step(&division.walking, batch, around);
                },
            );
        });
    }

    fn divide(&self, stepping: &[u16], Division { coasting, resting, walking }: &mut Division) {
        let repeats = |index: usize| {
            (self.bodies[index].intent.coasts_for > 0) & self.lod_states[index].nap.has_skipped()
        };
        let moves = |index: usize| self.bodies[index].velocity.cmpne(Vec2::ZERO).bitmask() != 0;
        pick(stepping.iter().copied(), |index| !repeats(index), walking);
        pick(stepping.iter().copied(), |index| repeats(index) & moves(index), coasting);
        pick(stepping.iter().copied(), |index| repeats(index) & !moves(index), resting);
    }

    /// Reads what its enemies are about to, so that the misses overlap.
    fn warm(&self, stepping: &[u16], division: &Division, world: &WorldState) {
        let Some(last) = stepping.len().checked_sub(1) else { return };
        let at = |&place: &u16| self.bodies[usize::from(place)].at;
        warm(division.walking.iter().map(|&place| usize::from(place)), |index| {
            (self.steerings[index].crossing ^ self.routes[index].has_path()).into()
        });
        // Those who step among many who doze are far apart on a large map.
        if stepping.len() < self.bodies.len() {
            for places in [&division.coasting, &division.walking] {
                warm(places.iter().map(at), |at| world.map.mark(world.map.column_at(at)).0.into());
            }
        }
        world.grid.warm([0, last / 2, last].map(|index| at(&stepping[index])), 8 * stepping.len());
    }

    /// Lets those whose turn it is look at the crowd ahead.
    #[inline(always)]
    fn look_about(&mut self, stepping: &[u16], looks: &mut Looks, around: &MotionContext) {
        let period = around.world.rate.period(LOOK_S) as usize;
        let mut due =
            stepping.iter().copied().skip(around.world.tick.0 as usize % period).step_by(period);
        while self.look_in_batch(&mut due, looks, around) {}
    }

    /// False once there is nobody left.
    #[inline(always)]
    fn look_in_batch(
        &mut self,
        due: &mut impl Iterator<Item = u16>,
        looks: &mut Looks,
        around: &MotionContext,
    ) -> bool {
        let any = looks.muster.fill(
            due,
            #[inline(always)]
            |index, near| {
                prefetch(&self.memories[index].last_known);
                self.bodies[index].is_alive()
                    && self.mover(index, around).look_about(near, around.world)
            },
        );
        for lane in 0..looks.muster.count() {
            let mover = self.mover(looks.muster.member(lane), around);
            looks.load(lane, &mover.solid(), mover.outlook());
        }
        across_lanes(
            #[inline(always)]
            || looks.look_ahead(&around.world.grid),
        );
        for lane in 0..looks.muster.count() {
            self.mover(looks.muster.member(lane), around)
                .swerve(looks.swerves.get(lane), around.world);
        }
        any
    }

    /// One that cannot coast after all joins those who walk.
    #[inline(always)]
    fn coast(
        &mut self,
        Division { coasting, resting, walking }: &mut Division,
        around: &MotionContext,
    ) {
        for index in resting.iter().map(|&place| usize::from(place)) {
            let body = &mut self.bodies[index];
            body.intent.coasts_for -= 1;
            around.lod.track(body.at, body.life == Life::Ordered, &mut self.lod_states[index]);
            self.mend_and_burn(index, false, around);
        }
        for &place in &*coasting {
            let mut mover = self.mover(place.into(), around);
            if mover.coast(around.world) {
                around.lod.track(mover.body.at, mover.body.life == Life::Ordered, mover.lod_state);
                self.mend_and_burn(place.into(), true, around);
            } else {
                walking.push(place);
            }
        }
    }

    #[inline(always)]
    fn step(&mut self, stepping: &[u16], batch: &mut Batch, around: &MotionContext) {
        let mut stepping = stepping.iter().copied();
        let mut vicinity = Vicinity::new(&around.world.avatar_index);
        while batch.contacts.muster.fill(
            &mut stepping,
            #[inline(always)]
            |index, near| {
                self.live(index, near, &mut vicinity, around)
                    .map(|span| batch.spans[index] = span)
                    .is_some()
            },
        ) {
            batch.step(self, around);
        }
    }

    /// Does all that needs no step, and finds the neighbours of one that has a step to work out.
    #[inline(always)]
    fn live(
        &mut self,
        index: usize,
        near: &mut Neighbourhood,
        vicinity: &mut Vicinity,
        around: &MotionContext,
    ) -> Option<Span> {
        let (body, steering, lod_state) =
            (&mut self.bodies[index], &mut self.steerings[index], &self.lod_states[index]);
        if lod_state.dozing & !around.is_last {
            return None;
        }
        body.life = if steering.under_orders { Life::Ordered } else { Life::Free };
        if around.is_last {
            self.mend_and_burn(index, false, around);
        }
        let takes_part = self.bodies[index].is_alive() & !self.steerings[index].crossing;
        let (mut mover, world) = (self.mover(index, around), around.world);
        if !takes_part {
            mover.rest(0, 0);
        } else {
            let span = mover.find_neighbours(near, around.spans, vicinity, world);
            if !mover.steering.is_at_rest() || is_disturbed(&mover.solid(), near, &world.grid) {
                mover.route.prefetch_path(&world.nav, world.tick);
                return Some(span);
            }
            mover.rest(near.count(), span.ticks - 1);
        }
        around.lod.track(mover.body.at, mover.steering.under_orders, mover.lod_state);
        None
    }

    /// Health regenerates after the tick's rules, and before its harm, so the next rules see the worst.
    #[inline(always)]
    fn mend_and_burn(&mut self, index: usize, is_on_plain_ground: bool, around: &MotionContext) {
        let (body, lod_state, world) =
            (&mut self.bodies[index], &self.lod_states[index], around.world);
        let (stats, seconds) =
            (&around.stats[body.archetype.index()], world.rate.tick_s * f32::from(lod_state.steps));
        if !body.is_alive() {
            if stats.flies() {
                vertical::fall(&world.map, body, stats, seconds);
            }
            return;
        }
        body.health = lesser(body.health + stats.regen_per_s * seconds, stats.max_health);

        if !is_on_plain_ground
            && let Some(cell) = world.map.burning_cell_at(body.position())
            && stats.walks()
            && !self.steerings[index].crossing
        {
            self.burn(index, world.fires.damage_per_s(&world.map, cell) * seconds, around);
        }
    }

    #[inline(never)]
    fn burn(&mut self, index: usize, harm: f32, around: &MotionContext) {
        let (body, world) = (&mut self.bodies[index], around.world);
        let traits = &around.stats[body.archetype.index()].traits;
        let is_plain = !world.host_decides
            && traits.resistances.0.is_empty()
            && traits.immunities.is_empty()
            && traits.on_hurt.is_empty()
            && world.catalog.resistances.is_empty()
            && world.encounter.statuses.of(body.id).is_empty();
        if harm > 0.0 && is_plain {
            body.health = (body.health - harm).max(0.0);
            self.memories[index].signals.raise(Signals::HURT);
            self.lod_states[index].nap.end();
        } else if harm > 0.0 {
            let row = (self.first_row + index) as u32;
            self.outbox.push(DeferredEffect { who: body.id, row, effect: Effect::Burnt(harm) });
        }
    }
}

/// Whether one that is at rest has to move after all.
#[inline(always)]
fn is_disturbed(me: &Neighbour, near: &Neighbourhood, grid: &Grid) -> bool {
    let stirs = |other: &Neighbour| (other.intent.urge >= Urge::Yielding) | overlaps(me, other);
    near.bodies(grid).any(stirs) || me.intent.urge == Urge::Yielding
}
