//! The clock, interpolation, and prediction of the client's own player.

use throng_protocol::replication::{InputQueue, StrikeReach};
use throng_protocol::{Ground, Input, Tile, Vec2};

use crate::interest::lay;
use crate::pair::{CENTRE, Faults, PLAYER, Pair, welcome};

/// Runs a runner at 3 m/s. Returns the delay at the end, and the worst error of what was drawn.
fn draw_a_runner(faults: Faults) -> (f64, f32) {
    let mut pair = Pair::new();
    pair.faults = faults;
    pair.spawn(2, -20.0, 0.0).speed = 3.0;
    let (mut drawn_before, mut worst) = (0.0, 0.0_f32);
    for tick in 0..400 {
        pair.entity(2).at.x = CENTRE.x - 20.0 + tick as f32 * 0.1;
        pair.step();
        for part in [0.0, 0.01, 0.02].into_iter().filter(|_| tick > 100) {
            let drawn = pair.replica.drawn_tick(pair.now_s() + part);
            assert!(drawn >= std::mem::replace(&mut drawn_before, drawn), "time ran backwards");
            let x = pair.replica.interpolated(0, drawn).unwrap().at.x;
            worst = worst.max((x - (CENTRE.x - 20.0 + drawn as f32 * 0.1)).abs());
        }
    }
    (pair.replica.arriving_tick(pair.now_s()) - pair.replica.drawn_tick(pair.now_s()), worst)
}

#[test]
fn the_buffer_grows_with_jitter_and_motion_stays_true() {
    let (steady_delay, steady_error) = draw_a_runner(Faults { delay: 4, ..Faults::default() });
    let (rough_delay, rough_error) =
        draw_a_runner(Faults { loss: 0.2, doubling: 0.0, delay: 3, jitter: 3 });
    assert!(
        steady_delay < 2.0 && (4.0..12.0).contains(&rough_delay),
        "{steady_delay}, {rough_delay}"
    );
    assert!(steady_error < 0.02 && rough_error < 0.02, "{steady_error}, {rough_error}");
}

#[test]
fn one_that_stood_still_does_not_creep_off_early_and_a_teleport_is_not_smeared() {
    let mut pair = Pair::new();
    pair.spawn(2, 0.0, 0.0);
    for tick in 0..12 {
        pair.entity(2).at.x +=
            [(10, 0.2), (11, 15.0)].iter().find(|(at, _)| *at == tick).map_or(0.0, |(_, by)| *by);
        pair.step();
    }
    let x_at =
        |tick| ((pair.replica.interpolated(0, tick).unwrap().at.x - CENTRE.x) * 10.0).round();
    assert_eq!([5.0, 9.0, 9.5, 10.5, 11.0].map(x_at), [0.0, 0.0, 1.0, 2.0, 152.0]);
}

#[test]
fn facing_turns_the_short_way_and_speed_is_damped() {
    let mut pair = Pair::new();
    pair.spawn(2, 0.0, 0.0).facing_deg = 350.0;
    pair.step();
    (pair.entity(2).facing_deg, pair.entity(2).speed) = (20.0, 4.0);
    pair.step();
    assert!((pair.replica.interpolated(0, 0.5).unwrap().facing_deg - 5.0).abs() < 1.0);
    assert_eq!([1.0, 9.0].map(|tick| pair.replica.damped_speed(0, tick)), [1.0, 4.0]);
}

#[test]
fn the_player_moves_at_once_ends_where_predicted_and_yields_to_the_server() {
    let mut pair = Pair::starting_at(0, false);
    let mut greeting = welcome(0);
    greeting.last_input = u64::from(u16::MAX) - 10;
    pair.replica = throng_protocol::replication::Replica::new(&greeting);
    pair.avatar.last_input = greeting.last_input;
    pair.avatar.at.y += 8.0;
    lay(&mut pair, 4, 4, Tile::new(Ground::Floor));
    pair.step();

    let mut queue = InputQueue::new(
        PLAYER,
        greeting.last_input,
        greeting.gait,
        StrikeReach { range: 1.0, cone_deg: 90.0, shot_speed: 20.0 },
    );
    for step in 1..=100 {
        pair.replica.push_input(Input::walking(Vec2::new(3.0, 0.2)), 0.0);
        let predicted = pair.replica.predicted().unwrap();
        assert!(predicted.x > pair.avatar.at.x || predicted.x > 79.5);
        // Four reports in five are lost.
        if step % 5 == 0 {
            for sent in pair.acknowledge().inputs {
                if queue.is_new(&sent) {
                    let command = queue.accept(&sent, &[]);
                    pair.apply(&command);
                }
            }
            assert_eq!(pair.avatar.at, predicted);
        }
        pair.step();
        assert_eq!(pair.replica.predicted(), Some(predicted));
    }
    assert_eq!(pair.avatar.last_input, greeting.last_input + 100);
    assert!((pair.avatar.at.x - 79.6).abs() < 0.01, "the wall stops it");

    pair.avatar.at.x = 70.0;
    pair.step();
    assert_eq!(pair.replica.predicted(), Some(pair.avatar.at));
}

#[test]
fn when_game_time_slows_the_drawn_time_slows_with_it_and_does_not_jump() {
    let mut pair = Pair::new();
    (0..100).for_each(|_| drop(pair.step()));
    pair.budget.tempo.speed = 0.25;
    let mut now_s = pair.now_s() - 1.0 / 30.0;
    for _ in 0..50 {
        let sent = pair.send();
        pair.deliver_stream(&sent.stream);
        let before = pair.replica.drawn_tick(now_s);
        now_s += 4.0 / 30.0;
        sent.datagrams.iter().for_each(|one| pair.replica.receive_datagram(one, now_s).unwrap());
        let drawn = pair.replica.drawn_tick(now_s);
        let delay = pair.replica.tick().unwrap().0 as f64 - drawn;
        assert!((drawn - before - 1.0).abs() < 0.05 && (1.0..2.0).contains(&delay), "{drawn}");
    }
}
