//! Aggression and fear: events move them, and they settle back to the enemy's nature.

use crate::behaviour::actor::Actor;
use crate::state::enemy::Memory;

/// Moves one of the two scores by some points.
pub(crate) fn stir(memory: &mut Memory, score: usize, points: f32) {
    memory.mood[score] = (memory.mood[score] + points).clamp(-100.0, 100.0);
}

/// One of the two scores, from 0 to 100.
pub(crate) fn temper(me: &Actor, score: usize) -> f32 {
    let (least, most) = me.stats.temper.ranges[score];
    let at_rest = least + (most - least) * me.character.nature[score];
    (at_rest + me.memory.mood[score]).clamp(0.0, 100.0)
}
