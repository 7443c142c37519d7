//! The parallel phases. In each, an enemy reads what the phases before wrote, and writes only itself.

use rayon::prelude::*;

use super::{Scratch, Sim, State};
use crate::decide::decide;
use crate::enemy::{BLOCK, Body, Life, Memory, Traits};
use crate::machine::Signals;
use crate::motion::{Mover, Wish};
use crate::nav::Asker;
use crate::sense::sense;
use crate::stage::{Deed, Effect, Stage};

const BATCH: usize = 64;

impl Sim {
    pub(super) fn sense(&mut self) {
        self.state
            .troupe(&self.rules)
            .for_each(&mut self.scratch.outboxes, &(), |me, ()| sense(me));
    }

    pub(super) fn decide(&mut self) {
        let brains = &self.rules.brains;
        let mut troupe = self.state.troupe(&self.rules);
        troupe.for_each(&mut self.scratch.outboxes, brains, |me, brains| {
            decide(me, &brains[me.body.archetype.index()])
        });
    }

    pub(super) fn separate(&mut self) {
        let State { stage, enemies, .. } = &self.state;
        self.scratch.presses.measure(&stage.grid, enemies.rows(), stage.tick);
    }

    pub(super) fn advance(&mut self) {
        let presses = &self.scratch.presses;
        let State { stage, enemies, lod, .. } = &mut self.state;
        let (stage, all_traits, (mut columns, _)) =
            (&*stage, &*self.rules.traits, enemies.columns());
        let blocks = (
            columns.paces.par_chunks_mut(BLOCK),
            columns.bodies.par_chunks_mut(BLOCK),
            columns.steerings.par_chunks_mut(BLOCK),
            columns.routes.par_chunks_mut(BLOCK),
            columns.memories.par_chunks_mut(BLOCK),
            &stage.grid.stepping,
            &mut self.scratch.asking,
        );
        blocks.into_par_iter().enumerate().with_max_len(2).for_each(|(block, columns)| {
            let (paces, bodies, steerings, routes, memories, stepping, asking) = columns;
            // Two short loops over a few at a time overlap their slow arithmetic better than one long one.
            for batch in stepping.chunks(BATCH) {
                let mut wishes = [Wish::STAY; BATCH];
                for (index, wish) in batch.iter().copied().map(usize::from).zip(&mut wishes) {
                    let (body, steering, route) =
                        (&mut bodies[index], &mut steerings[index], &mut routes[index]);
                    if body.is_alive() {
                        let (memory, traits, pace) =
                            (&memories[index], &all_traits[body.archetype.index()], paces[index]);
                        body.life = if steering.under_orders { Life::Ordered } else { Life::Free };
                        *wish = Mover { body, steering, route, memory, traits, pace }.wish(stage);
                    }
                }
                for (index, wish) in batch.iter().copied().map(usize::from).zip(wishes) {
                    let (body, steering, route) =
                        (&mut bodies[index], &mut steerings[index], &mut routes[index]);
                    if !body.is_alive() {
                        (body.speed, body.life) = (0.0, Life::Free);
                        lod.track(body, &mut paces[index]);
                        continue;
                    }
                    let (memory, traits) =
                        (&mut memories[index], &all_traits[body.archetype.index()]);
                    let (row, pace) = (block * BLOCK + index, paces[index]);
                    Mover { body, steering, route, memory, traits, pace }.advance(
                        stage,
                        wish,
                        presses.on(row),
                    );
                    mend_and_burn(
                        body,
                        memory,
                        traits,
                        stage,
                        stage.rate.tick_s * f32::from(pace.steps),
                    );
                    lod.track(body, &mut paces[index]);
                    if steering.follows_route() && route.wants_planner() {
                        asking.push(Asker { row: row as u32, id: body.id, at: body.at });
                    }
                }
            }
        });
    }

    pub(super) fn plan(&mut self) {
        let State { stage, enemies, .. } = &mut self.state;
        let Scratch { outboxes, asking, askers, notices, .. } = &mut self.scratch;
        let (mut columns, _) = enemies.columns();
        asking.iter_mut().for_each(|block| askers.append(block));
        stage.nav.plan(&stage.map, stage.tick, &mut columns.routes, askers, notices);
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

/// Health regenerates after the tick's rules, and before its harm, so the next rules see the worst.
#[inline(always)]
fn mend_and_burn(
    body: &mut Body,
    memory: &mut Memory,
    traits: &Traits,
    stage: &Stage,
    seconds: f32,
) {
    let mended = body.health + traits.regen_per_s * seconds;
    body.health = if mended < traits.max_health { mended } else { traits.max_health };
    let cell = stage.map.cell_at(body.at);
    if stage.map.mark(cell).is_burning() && !traits.swims() {
        let harm = stage.fires.damage_per_s(cell) * seconds;
        body.health = (body.health - harm).max(0.0);
        if harm > 0.0 {
            memory.signals.raise(Signals::HURT);
        }
    }
}
