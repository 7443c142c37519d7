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
use crate::state::enemy::{Life, Urge, pick};
use crate::state::spatial::{Grid, Neighbour};
use crate::state::world::WorldState;

/// Working memory for one block after another.
#[derive(Default)]
struct Scratch {
    looks: Looks,
    batch: Batch,
    /// The places of those who coast, and of the rest.
    coasting: Vec<u16>,
    rest: Vec<u16>,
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
        block.warm(stepping, around.world);
        SCRATCH.with_borrow_mut(|scratch| {
            let Scratch { looks, batch, coasting, rest } = &mut **scratch;
            if around.is_first {
                widest(
                    #[inline(always)]
                    || block.look_about(stepping, looks, around),
                );
            }
            widest(
                #[inline(always)]
                || {
                    block.coast(stepping, coasting, rest, around);
                    block.step(rest, batch, around);
                },
            );
        });
    }

    /// Reads what its enemies are about to, so that the misses overlap.
    fn warm(&self, stepping: &[u16], world: &WorldState) {
        let Some(&middle) = stepping.get(stepping.len() / 2) else { return };
        let places = || stepping.iter().map(|&place| usize::from(place));
        warm(places(), |index| {
            let flags = self.steerings[index].crossing ^ self.lod_states[index].dozing;
            self.bodies[index].health.to_bits() | u32::from(flags ^ self.routes[index].has_path())
        });
        // Those who step among many who doze are far apart on a large map.
        if stepping.len() < self.bodies.len() {
            warm(places(), |index| {
                world.map.mark(world.map.column_at(self.bodies[index].at)).0.into()
            });
        }
        // Most of a block's rows are in one band of the grid, and most of that band is near them.
        world.grid.warm(self.bodies[usize::from(middle)].at, 8 * stepping.len());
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

    /// Moves those who coast, and lists the `rest`.
    #[inline(always)]
    fn coast(
        &mut self,
        stepping: &[u16],
        coasting: &mut Vec<u16>,
        rest: &mut Vec<u16>,
        around: &MotionContext,
    ) {
        let coasts = |index: usize| {
            (self.bodies[index].intent.coasts_for > 0) & self.lod_states[index].nap.has_skipped()
        };
        pick(stepping.iter().copied(), coasts, coasting);
        pick(stepping.iter().copied(), |index| !coasts(index), rest);
        for &index in &*coasting {
            let mut mover = self.mover(index.into(), around);
            if mover.coast(around.world) {
                around.lod.track(mover.body.at, mover.body.life == Life::Ordered, mover.lod_state);
                let has_moved = mover.body.velocity != Vec2::ZERO;
                self.mend_and_burn(index.into(), has_moved, around);
            } else {
                rest.push(index);
            }
        }
    }

    #[inline(always)]
    fn step(&mut self, stepping: &[u16], batch: &mut Batch, around: &MotionContext) {
        let mut stepping = stepping.iter().copied();
        while batch.contacts.muster.fill(
            &mut stepping,
            #[inline(always)]
            |index, near| {
                self.live(index, near, around).map(|span| batch.spans[index] = span).is_some()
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
            let span = mover.find_neighbours(near, around.spans, world);
            if !mover.steering.is_at_rest() || is_disturbed(&mover.solid(), near, &world.grid) {
                mover.route.prefetch_path();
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
            (&mut self.bodies[index], &mut self.lod_states[index], around.world);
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
            let harm = world.fires.damage_per_s(&world.map, cell) * seconds;
            body.health = (body.health - harm).max(0.0);
            if harm > 0.0 {
                self.memories[index].signals.raise(Signals::HURT);
                lod_state.nap.end();
            }
        }
    }
}

/// Whether one that is at rest has to move after all.
#[inline(always)]
fn is_disturbed(me: &Neighbour, near: &Neighbourhood, grid: &Grid) -> bool {
    let stirs = |other: &Neighbour| (other.intent.urge >= Urge::Yielding) | overlaps(me, other);
    near.bodies(grid).any(stirs) || me.intent.urge == Urge::Yielding
}
