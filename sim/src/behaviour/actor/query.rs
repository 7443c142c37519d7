//! Runs code as one enemy, or as all that think in a tick.

use rayon::prelude::*;

use super::{ActionSettings, Actor};
use crate::base::prefetch::{places_ahead, prefetch};
use crate::base::simd::widest;
use crate::base::time::Ticks;
use crate::rules::archetype::ArchetypeStats;
use crate::rules::faction::Factions;
use crate::state::enemy::{BLOCK, Body, Columns, Enemy, LodState, RowIndex};
use crate::state::world::{DeferredEffect, WorldState, WorldView};

pub(crate) struct ActorQuery<'a> {
    pub columns: &'a mut Columns,
    pub world: &'a WorldState,
    pub row_index: &'a RowIndex,
    pub stats: &'a [ArchetypeStats],
    pub factions: &'a Factions,
}

/// The same rows of the columns that tell who is to think, and the places of those who step.
pub(crate) struct Candidates<'a> {
    pub bodies: &'a [Body],
    pub lod_states: &'a mut [LodState],
    pub stepping: &'a [u16],
}

impl ActorQuery<'_> {
    /// Runs `act` in parallel for the places that are `thinking`, which `choose` may first change.
    /// That and `outboxes` have one list for each block of rows. `shared` is lent to `act` for as long
    /// as its actor lives. Unless it `ACTS`, it is expected to leave steering and routes alone.
    #[inline(always)]
    pub fn for_each<const ACTS: bool, S: Sync + ?Sized>(
        &mut self,
        (thinking, outboxes): (&mut [Vec<u16>], &mut [Vec<DeferredEffect>]),
        shared: &S,
        choose: impl Fn(&WorldView, Candidates, &mut Vec<u16>) + Sync,
        act: impl for<'b> Fn(&mut Actor<'b>, &'b S) + Sync,
    ) {
        let ActorQuery { columns, world, row_index, stats, factions } = self;
        let view = &WorldView { world, bodies: &columns.bodies, row_index, stats, factions };
        let blocks = (
            columns.lod_states.par_chunks_mut(BLOCK),
            columns.memories.par_chunks_mut(BLOCK),
            columns.minds.par_chunks_mut(BLOCK),
            columns.steerings.par_chunks_mut(BLOCK),
            columns.routes.par_chunks_mut(BLOCK),
            columns.characters.par_chunks_mut(BLOCK),
            (&world.grid.stepping, thinking, outboxes),
        );
        blocks.into_par_iter().enumerate().with_max_len(1).for_each(|(block, columns)| {
            let (lod_states, memories, minds, steerings, routes, characters, lists) = columns;
            let (stepping, thinking, effects) = lists;
            // With equal lengths, one bounds check serves all.
            let (first, count) = (block * BLOCK, lod_states.len());
            let (bodies, memories, minds) =
                (&view.bodies[first..][..count], &mut memories[..count], &mut minds[..count]);
            let (steerings, routes, characters) =
                (&mut steerings[..count], &mut routes[..count], &mut characters[..count]);
            widest(
                #[inline(always)]
                || {
                    choose(view, Candidates { bodies, lod_states, stepping }, thinking);
                    for [index, later] in places_ahead(thinking) {
                        prefetch(&bodies[later]);
                        prefetch(&memories[later]);
                        prefetch(&minds[later]);
                        if ACTS {
                            prefetch(&steerings[later]);
                            prefetch(&routes[later]);
                        }
                        let mut me = Actor {
                            view,
                            body: &bodies[index],
                            stats: view.stats_of(&bodies[index]),
                            lod_state: &mut lod_states[index],
                            overslept: Ticks::ZERO,
                            deadline: Ticks::ZERO,
                            row: (first + index) as u32,
                            role: ActionSettings::NONE,
                            setback: None,
                            memory: &mut memories[index],
                            mind: &mut minds[index],
                            steering: &mut steerings[index],
                            route: &mut routes[index],
                            character: &mut characters[index],
                            effects,
                        };
                        act(&mut me, shared);
                    }
                },
            );
        });
    }
}

impl<'a> WorldView<'a> {
    /// An actor for a copy of the enemy in a row, for use outside the parallel phases.
    pub(crate) fn actor(
        &'a self,
        row: usize,
        enemy: &'a mut Enemy,
        effects: &'a mut Vec<DeferredEffect>,
    ) -> Actor<'a> {
        let Enemy { body, lod_state, memory, mind, steering, route, character } = enemy;
        let mut me = Actor {
            view: self,
            stats: self.stats_of(body),
            body,
            lod_state,
            overslept: Ticks::ZERO,
            deadline: Ticks::ZERO,
            row: row as u32,
            role: ActionSettings::NONE,
            setback: None,
            memory,
            mind,
            steering,
            route,
            character,
            effects,
        };
        me.catch_up();
        me
    }
}
