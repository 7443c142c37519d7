//! Takes one block of rows through its step.

use super::{Batch, Mover, Presses};
use crate::crowd::Lod;
use crate::enemy::{Body, Life, Memory, Pace, Steering, Traits, warm};
use crate::machine::Signals;
use crate::map::Medium;
use crate::nav::{Asker, Route};
use crate::stage::Stage;

/// What all blocks share.
pub(crate) struct Surroundings<'a> {
    pub stage: &'a Stage,
    pub traits: &'a [Traits],
    pub presses: &'a Presses,
    pub lod: &'a Lod,
}

/// The same rows of several columns.
pub(crate) struct Block<'a> {
    pub first_row: usize,
    pub paces: &'a mut [Pace],
    pub bodies: &'a mut [Body],
    pub steerings: &'a mut [Steering],
    pub routes: &'a mut [Route],
    pub memories: &'a mut [Memory],
    /// Those whose routes now want the planner.
    pub asking: &'a mut Vec<Asker>,
}

impl Block<'_> {
    #[inline(always)]
    pub fn advance(self, stepping: &[u16], around: &Surroundings) {
        // With equal lengths, one bounds check serves all.
        let count = self.paces.len();
        let (bodies, steerings) = (&mut self.bodies[..count], &mut self.steerings[..count]);
        let (routes, memories) = (&mut self.routes[..count], &mut self.memories[..count]);
        let mut block = Block { bodies, steerings, routes, memories, ..self };
        warm(stepping, count, |index| {
            block.bodies[index].health + block.steerings[index].stalled_s
        });

        let (mut batch, mut movers) = (Batch::default(), [0; Batch::SIZE]);
        for some in stepping.chunks(Batch::SIZE) {
            let mut moving = 0;
            for &index in some {
                movers[moving % Batch::SIZE] = index;
                moving += usize::from(block.live(index.into(), around));
            }
            let movers = &movers[..moving];
            if stepping.len() < count {
                let map = &around.stage.map;
                warm(movers, count, |index| {
                    (block.routes[index].has_path()
                        ^ map.is_open(map.cell_at(block.bodies[index].at), Medium::Land))
                    .into()
                });
            }
            for (place, index) in movers.iter().copied().map(usize::from).enumerate() {
                let press = around.presses.on(block.first_row + index);
                batch.gather(place, block.mover(index, around), around.stage, press);
            }
            batch.work_out(moving);
            for (place, index) in movers.iter().copied().map(usize::from).enumerate() {
                let at = batch.take_step(place, block.mover(index, around), around.stage);
                around.lod.track(at, block.steerings[index].under_orders, &mut block.paces[index]);
                if block.routes[index].wants_planner() {
                    let (row, id) = ((block.first_row + index) as u32, block.bodies[index].id);
                    block.asking.push(Asker { row, id, at });
                }
            }
        }
    }

    /// Does all that needs no step, and says whether there is a step to take.
    #[inline(always)]
    fn live(&mut self, index: usize, around: &Surroundings) -> bool {
        let press = around.presses.on(self.first_row + index);
        let (body, steering, pace) =
            (&mut self.bodies[index], &mut self.steerings[index], &mut self.paces[index]);
        if body.is_alive() {
            let (traits, seconds) = (
                &around.traits[body.archetype.index()],
                around.stage.rate.tick_s * f32::from(pace.steps),
            );
            mend_and_burn(body, &mut self.memories[index], traits, around.stage, seconds);
        }
        body.life = if steering.under_orders { Life::Ordered } else { Life::Free };
        let moves = body.is_alive() && !(steering.is_at_rest() && press.push == glam::Vec2::ZERO);
        if !moves {
            (body.speed, body.velocity, steering.stalled_s) = (0.0, glam::Vec2::ZERO, 0.0);
            around.lod.track(body.at, steering.under_orders, pace);
        }
        moves
    }

    #[inline(always)]
    fn mover<'m>(&'m mut self, index: usize, around: &'m Surroundings) -> Mover<'m> {
        Mover {
            traits: &around.traits[self.bodies[index].archetype.index()],
            body: &mut self.bodies[index],
            steering: &mut self.steerings[index],
            route: &mut self.routes[index],
            memory: &self.memories[index],
            pace: self.paces[index],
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
