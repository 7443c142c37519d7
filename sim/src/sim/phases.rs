//! The parallel phases. In each, an enemy reads what the phases before wrote, and writes only itself.

use rayon::prelude::*;

use super::{Scratch, Sim, State};
use crate::decide::decide;
use crate::enemy::{BLOCK, Body, Life, Memory, Traits};
use crate::machine::Signals;
use crate::motion::Mover;
use crate::nav::Asker;
use crate::sense::sense;
use crate::stage::{Deed, Effect, Stage};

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

    pub(super) fn advance(&mut self) {
        let State { stage, enemies, .. } = &mut self.state;
        let (stage, all_traits, (mut columns, _)) =
            (&*stage, &*self.rules.traits, enemies.columns());
        let blocks = (
            columns.paces.par_chunks(BLOCK),
            columns.bodies.par_chunks_mut(BLOCK),
            columns.steerings.par_chunks_mut(BLOCK),
            columns.routes.par_chunks_mut(BLOCK),
            columns.memories.par_chunks_mut(BLOCK),
            &mut self.scratch.asking,
        );
        blocks.into_par_iter().enumerate().with_max_len(2).for_each(|(block, columns)| {
            let (paces, bodies, steerings, routes, memories, asking) = columns;
            for (index, &pace) in paces.iter().enumerate().filter(|(_, pace)| pace.steps > 0) {
                let (body, steering, route) =
                    (&mut bodies[index], &mut steerings[index], &mut routes[index]);
                if !body.is_alive() {
                    body.speed = 0.0;
                    continue;
                }
                let (memory, traits) = (&mut memories[index], &all_traits[body.archetype.index()]);
                body.life = if steering.under_orders { Life::Ordered } else { Life::Free };
                Mover { body, steering, route, memory, traits, pace }.advance(stage);
                mend_and_burn(body, memory, traits, stage, stage.rate.seconds(pace.elapsed()));
                if steering.follows_route() && route.wants_planner() {
                    asking.push(Asker {
                        row: (block * BLOCK + index) as u32,
                        id: body.id,
                        at: body.at,
                    });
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
    if body.health < traits.max_health {
        body.health = (body.health + traits.regen_per_s * seconds).min(traits.max_health);
    }
    let cell = stage.map.cell_at(body.at);
    if stage.map.mark(cell).is_burning() && !traits.swims() {
        let harm = stage.fires.damage_per_s(cell) * seconds;
        body.health = (body.health - harm).max(0.0);
        if harm > 0.0 {
            memory.signals.raise(Signals::HURT);
        }
    }
}
