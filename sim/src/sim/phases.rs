//! The parallel phases. In each, an enemy reads what the phases before wrote, and writes only itself.

use rayon::prelude::*;

use super::{Scratch, Sim, State};
use crate::decide::decide;
use crate::enemy::BLOCK;
use crate::motion::{Block, Surroundings};
use crate::sense::{has_anything_to_sense, sense};
use crate::stage::{Deed, Effect};
use crate::vector::widest;

impl Sim {
    // A function that is passed by name is not inlined into the loop.
    #[allow(clippy::redundant_closure)]
    pub(super) fn sense(&mut self) {
        self.state.troupe(&self.rules).for_each(
            &mut self.scratch.outboxes,
            &(),
            #[inline(always)]
            |scene, body, memory, pace| has_anything_to_sense(scene, body, memory, pace),
            #[inline(always)]
            |me, ()| sense(me),
        );
    }

    pub(super) fn decide(&mut self) {
        let brains = &self.rules.brains;
        let mut troupe = self.state.troupe(&self.rules);
        troupe.for_each(
            &mut self.scratch.outboxes,
            brains,
            |_, _, _, _| true,
            #[inline(always)]
            |me, brains| decide(me, &brains[me.body.archetype.index()]),
        );
    }

    pub(super) fn separate(&mut self) {
        let State { stage, enemies, .. } = &self.state;
        self.scratch.presses.measure(&stage.grid, enemies.rows(), stage.tick, stage.rate.tick_s);
    }

    pub(super) fn advance(&mut self) {
        let State { stage, enemies, lod, .. } = &mut self.state;
        let around =
            Surroundings { stage, traits: &self.rules.traits, presses: &self.scratch.presses, lod };
        let (mut columns, _) = enemies.columns();
        let blocks = (
            columns.paces.par_chunks_mut(BLOCK),
            columns.bodies.par_chunks_mut(BLOCK),
            columns.steerings.par_chunks_mut(BLOCK),
            columns.routes.par_chunks_mut(BLOCK),
            columns.memories.par_chunks_mut(BLOCK),
            &stage.grid.stepping,
            &mut self.scratch.asking,
        );
        blocks.into_par_iter().enumerate().with_max_len(1).for_each(|(number, columns)| {
            let (paces, bodies, steerings, routes, memories, stepping, asking) = columns;
            let first_row = number * BLOCK;
            let block = Block { first_row, paces, bodies, steerings, routes, memories, asking };
            widest(
                #[inline(always)]
                || block.advance(stepping, &around),
            );
        });
    }

    pub(super) fn plan(&mut self) {
        let State { stage, enemies, .. } = &mut self.state;
        let Scratch { outboxes, asking, askers, notices, .. } = &mut self.scratch;
        let (mut columns, _) = enemies.columns();
        asking.iter_mut().for_each(|block| askers.append(block));
        let (routes, count) =
            (&mut columns.routes, |at, nodes| stage.work.add_nodes(stage.tick, at, nodes));
        stage.nav.plan_and_tell(&stage.map, stage.tick, routes, askers, notices, count);
        askers.clear();
        for notice in notices.drain(..) {
            let (row, effect) = (notice.row, Effect::Repath(notice.kind));
            outboxes[row as usize / BLOCK].push(Deed {
                who: columns.bodies[row as usize].id,
                row,
                effect,
            });
        }
    }
}
