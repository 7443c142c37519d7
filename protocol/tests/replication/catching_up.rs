//! A busy server sends a player several ticks at once.

use crate::bad_link::stir;
use crate::pair::{Faults, Pair};

fn crowded(catches_up: bool) -> Pair {
    let mut pair = Pair::new();
    pair.catches_up = catches_up;
    pair.crowd(60);
    pair
}

#[test]
fn missed_ticks_cost_less_for_each_update_than_a_leap_over_them() {
    let [leaping, catching_up] = [false, true].map(|catches_up| {
        let mut pair = crowded(catches_up);
        for tick in 0..90 {
            pair.jostle();
            if tick % 3 == 2 { drop(pair.step()) } else { pair.skip() }
        }
        pair.assert_view_is_exact();
        pair.replica.traffic
    });
    assert!(catching_up.updates > leaping.updates * 3 / 2, "{catching_up:?} {leaping:?}");
    let is_cheaper =
        catching_up.state_bytes * leaping.updates < leaping.state_bytes * catching_up.updates;
    assert!(is_cheaper, "{catching_up:?} {leaping:?}");
}

#[test]
fn ticks_that_are_lost_or_out_of_order_leave_no_wrong_state() {
    for seed in 0..8 {
        let mut pair = crowded(true);
        pair.random.seed(seed);
        pair.faults = Faults { loss: 0.2, doubling: 0.1, delay: seed % 3, jitter: seed / 2 };
        for _ in 0..300 {
            stir(&mut pair);
            if pair.random.u8(..3) == 0 { drop(pair.step()) } else { pair.skip() }
        }
        pair.faults = Faults::default();
        (0..60).for_each(|_| drop(pair.step()));
        pair.assert_view_is_exact();
        let findings = pair.replica.take_findings(0);
        assert!(findings.states_checked > 1000);
        assert_eq!((findings.state_mismatches, findings.events_lost), (0, 0), "seed {seed}");
    }
}
