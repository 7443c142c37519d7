//! The parallel phases. In each, an enemy reads what the phases before wrote, and writes only itself.

use rayon::prelude::*;

use super::{Scratch, Sim, State};
use crate::decide::decide;
use crate::enemy::{BLOCK, Body, Life, Memory, Traits, warm};
use crate::machine::Signals;
use crate::map::Medium;
use crate::motion::{Batch, Mover};
use crate::nav::Asker;
use crate::sense::{has_anything_to_sense, sense};
use crate::stage::{Deed, Effect, Stage};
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
            // With equal lengths, one bounds check serves all.
            let (count, mut batch) = (paces.len(), Batch::default());
            let (bodies, steerings) = (&mut bodies[..count], &mut steerings[..count]);
            let (routes, memories) = (&mut routes[..count], &mut memories[..count]);
            warm(stepping, count, |index| {
                bodies[index].health
                    + steerings[index].stalled_s
                    + f32::from(routes[index].has_path())
            });
            warm(stepping, count, |index| {
                stage.map.is_open(stage.map.cell_at(bodies[index].at), Medium::Land).into()
            });
            widest(
                #[inline(always)]
                || {
                    for some in stepping.chunks(Batch::SIZE) {
                        let places = || some.iter().copied().map(usize::from).enumerate();
                        for (place, index) in places() {
                            let (body, steering, route) =
                                (&mut bodies[index], &mut steerings[index], &mut routes[index]);
                            if body.is_alive() {
                                let (memory, traits, pace) = (
                                    &mut memories[index],
                                    &all_traits[body.archetype.index()],
                                    paces[index],
                                );
                                mend_and_burn(
                                    body,
                                    memory,
                                    traits,
                                    stage,
                                    stage.rate.tick_s * f32::from(pace.steps),
                                );
                                let press = presses.on(block * BLOCK + index);
                                batch.gather(
                                    place,
                                    Mover { body, steering, route, memory, traits, pace },
                                    stage,
                                    press,
                                );
                            }
                        }
                        batch.work_out(some.len());
                        for (place, index) in places() {
                            let (body, steering, route) =
                                (&mut bodies[index], &mut steerings[index], &mut routes[index]);
                            let at = if body.is_alive() {
                                let (memory, traits, pace) = (
                                    &memories[index],
                                    &all_traits[body.archetype.index()],
                                    paces[index],
                                );
                                batch.take_step(
                                    place,
                                    Mover { body, steering, route, memory, traits, pace },
                                    stage,
                                )
                            } else {
                                body.speed = 0.0;
                                body.at
                            };
                            body.life =
                                if steering.under_orders { Life::Ordered } else { Life::Free };
                            lod.track(at, steering.under_orders, &mut paces[index]);
                            if route.wants_planner() {
                                asking.push(Asker {
                                    row: (block * BLOCK + index) as u32,
                                    id: body.id,
                                    at,
                                });
                            }
                        }
                    }
                },
            );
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
    if stage.map.is_burning(cell) && !traits.swims() {
        let harm = stage.fires.damage_per_s(cell) * seconds;
        body.health = (body.health - harm).max(0.0);
        if harm > 0.0 {
            memory.signals.raise(Signals::HURT);
        }
    }
}
