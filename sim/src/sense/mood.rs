//! Aggression and fear: events move them, and they settle back to the enemy's nature.

use crate::actor::Actor;
use crate::enemy::{Character, Memory};

/// Moves one of the two scores by some points.
pub(crate) fn stir(memory: &mut Memory, character: &mut Character, score: usize, points: f32) {
    if points != 0.0 {
        let mood = &mut character.extras().mood[score];
        *mood = (*mood + points).clamp(-100.0, 100.0);
        memory.stirred = true;
    }
}

/// One of the two scores, from 0 to 100.
pub(crate) fn temper(me: &Actor, score: usize) -> f32 {
    let (least, most) = me.traits.temper.ranges[score];
    let at_rest = least + (most - least) * me.character.nature[score];
    (at_rest + me.character.extra(|extras| extras.mood[score])).clamp(0.0, 100.0)
}

/// Runs the timers among the extras.
pub(super) fn settle(me: &mut Actor) {
    let elapsed = me.elapsed();
    let ease = me.traits.temper.settle_per_s * me.seconds(elapsed);
    let extras = me.character.extras();
    extras.mood = extras.mood.map(|mood| mood - mood.clamp(-ease, ease));
    let quiet = extras.taunted_for.count_down(elapsed) & extras.incoming_for.count_down(elapsed);
    me.memory.stirred = !quiet || extras.mood != [0.0; 2];
}
