//! The checks on which a load test's verdict rests can fail.

use throng_protocol::EventKind;
use throng_protocol::replication::Findings;

use crate::pair::{Pair, Sent};

/// What the audit finds when `tamper` meddles with one tick.
fn findings(tamper: impl FnOnce(&mut Sent)) -> Findings {
    let mut pair = Pair::new();
    pair.spawn(2, 1.0, 1.0);
    pair.step();
    pair.entity(2).at.x += 3.0;
    pair.raise(2, EventKind::Hit { target: crate::pair::PLAYER, amount: 10.0 });
    let mut sent = pair.send();
    tamper(&mut sent);
    pair.deliver_datagrams(&sent.datagrams);
    pair.deliver_stream(&sent.stream);
    pair.send_nothing_new();
    pair.replica.take_findings(0)
}

impl Pair {
    /// An audit is judged when the next one arrives.
    fn send_nothing_new(&mut self) {
        let sent = self.send();
        self.deliver_stream(&sent.stream);
    }
}

/// The update comes first, with a length that fits in a byte.
fn update_of(sent: &Sent) -> std::ops::Range<usize> {
    0..usize::from(sent.stream[0]) + 1
}

#[test]
fn an_honest_tick_is_clean() {
    let found = findings(|_| {});
    assert_eq!((found.states_checked, found.state_mismatches, found.events_lost), (2, 0, 0));
    assert_eq!(found.ages, [2]);
}

#[test]
fn a_corrupted_update_is_counted() {
    let found = findings(|sent| {
        let length = sent.datagrams[0].len();
        sent.datagrams[0][length - 2] ^= 0x80;
    });
    assert_eq!(found.state_mismatches, 1);
}

#[test]
fn a_lost_update_is_an_age_and_not_a_mismatch() {
    let found = findings(|sent| sent.datagrams.clear());
    assert_eq!((found.state_mismatches, found.ages), (0, vec![1, 1]));
}

#[test]
fn a_lost_a_doubled_and_an_altered_event_are_each_counted() {
    let lose = |sent: &mut Sent| drop(sent.stream.drain(update_of(sent)));
    let double =
        |sent: &mut Sent| drop(sent.stream.splice(0..0, sent.stream[update_of(sent)].to_vec()));
    let alter = |sent: &mut Sent| {
        let amount = update_of(sent).end - 9;
        sent.stream[amount] ^= 1;
    };
    assert_eq!(
        [findings(lose), findings(double), findings(alter)].map(|found| found.events_lost),
        [1, 1, 1]
    );
}

#[test]
fn an_entity_that_never_arrived_is_counted() {
    let mut pair = Pair::new();
    pair.spawn(2, 1.0, 1.0);
    pair.send();
    pair.send_nothing_new();
    assert!(pair.replica.take_findings(0).state_mismatches >= 1);
}
