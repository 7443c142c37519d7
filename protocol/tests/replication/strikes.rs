//! A strike is judged by what its player saw, within a limit.

use throng_protocol::replication::{InputQueue, StrikeReach};
use throng_protocol::wire::NumberedInput;
use throng_protocol::{EntityId, Input};

use crate::pair::{PLAYER, Pair, id, welcome};

/// An enemy runs past the player's front at tick 10. The server keeps eight ticks.
fn struck(now: u64, seen: u16, facing_deg: f32) -> Vec<EntityId> {
    let mut pair = Pair::new();
    for tick in 0..=now {
        pair.spawn(2, 1.5, (tick as f32 - 10.0) * 0.5);
        pair.step();
    }
    let mut input = Input::default();
    (input.strike, input.facing_deg) = (true, facing_deg);
    let mut queue = InputQueue::new(
        PLAYER,
        0,
        welcome(0).gait,
        StrikeReach { range: 2.0, cone_deg: 90.0, shot_speed: 20.0 },
    );
    queue
        .accept(&NumberedInput { number: 1, input, seen: (seen, 128) }, &pair.frames)
        .struck
        .unwrap()
}

#[test]
fn a_blow_lands_on_an_enemy_that_has_since_run_on() {
    assert_eq!(struck(16, 10, 0.0), [id(2)]);
    assert_eq!(struck(16, 16, 0.0), []);
    assert_eq!(struck(16, 10, 180.0), []);
}

#[test]
fn a_player_cannot_claim_to_have_seen_further_back_than_the_limit() {
    assert_eq!(struck(24, 10, 0.0), []);
}
