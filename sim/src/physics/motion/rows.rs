//! One block's rows of the columns that motion needs.

use super::Mover;
use super::coast::Spans;
use crate::base::lanes::choose;
use crate::physics::crowd::PATIENCE_S;
use crate::rules::archetype::ArchetypeStats;
use crate::space::nav::{PathRequester, Route};
use crate::state::enemy::{Body, LodState, Memory, Steering};
use crate::state::spatial::Lod;
use crate::state::world::{DeferredEffect, Effect, WorldState};

/// What all blocks share.
pub(crate) struct MotionContext<'a> {
    pub world: &'a WorldState,
    pub stats: &'a [ArchetypeStats],
    pub lod: &'a Lod,
    /// The most ticks that one whose walk is hindered may go without thinking.
    pub hindered_nap: u8,
    pub spans: Spans,
    /// Whether this is the tick's first step, before which they look about, and whether it is the
    /// last, in which they do all else that happens once in a tick.
    pub is_first: bool,
    pub is_last: bool,
}

/// The same rows of several columns.
pub(crate) struct RowBlock<'a> {
    pub first_row: usize,
    pub lod_states: &'a mut [LodState],
    pub bodies: &'a mut [Body],
    pub steerings: &'a mut [Steering],
    pub routes: &'a mut [Route],
    pub memories: &'a mut [Memory],
    /// Those whose routes now want the planner.
    pub asking: &'a mut Vec<PathRequester>,
    pub outbox: &'a mut Vec<DeferredEffect>,
}

impl RowBlock<'_> {
    /// Tells others what has come of a step.
    #[inline(always)]
    pub(super) fn report(&mut self, index: usize, is_at_link: bool, around: &MotionContext) {
        let (at, steering) = (self.bodies[index].position(), &self.steerings[index]);
        let (lod_state, route) = (&mut self.lod_states[index], &self.routes[index]);
        around.lod.track(at.truncate(), steering.under_orders, lod_state);
        let is_hindered = (steering.is_blocked | (steering.stalled_s > 0.0))
            & !steering.pursues()
            & (steering.on_last_leg | (steering.stalled_s > PATIENCE_S));
        let has_ended = steering.arrived | route.has_failed();
        let patience = choose(has_ended, 0, choose(is_hindered, around.hindered_nap, u8::MAX));
        lod_state.nap.shorten(choose(steering.follows_route(), patience, u8::MAX));
        if (route.wants_planner() | is_at_link) & around.is_last {
            self.ask(index, at, is_at_link);
        }
    }

    /// Asks for the planner, or to cross the link that it stands at.
    fn ask(&mut self, index: usize, at: glam::Vec3, is_at_link: bool) {
        let (row, id) = ((self.first_row + index) as u32, self.bodies[index].id);
        if self.routes[index].wants_planner() {
            self.asking.push(PathRequester { row, id, at });
        }
        if is_at_link && let Some(link) = self.routes[index].next_link() {
            self.outbox.push(DeferredEffect { who: id, row, effect: Effect::Cross(link) });
        }
    }

    #[inline(always)]
    pub(super) fn mover<'m>(&'m mut self, index: usize, around: &'m MotionContext) -> Mover<'m> {
        Mover {
            row: (self.first_row + index) as u32,
            stats: &around.stats[self.bodies[index].archetype.index()],
            body: &mut self.bodies[index],
            steering: &mut self.steerings[index],
            route: &mut self.routes[index],
            memory: &self.memories[index],
            lod_state: &mut self.lod_states[index],
        }
    }
}
