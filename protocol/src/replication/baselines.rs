//! Chooses whose state to send, and encodes it against what the client has acknowledged.

use std::collections::VecDeque;

use super::chain::Chain;
use super::client_view::ClientView;
use super::interest::{Interest, Scratch};
use super::outbox::{Outbox, SendBudget};
use super::quantised::Row;
use super::warm::warm_array;
use crate::wire::bits::{BitWriter, MAX_DATAGRAM_BYTES};
use crate::wire::datagram::{Header, OwnPlayer};
use crate::wire::delta::{Coder, EntryPosition};
use crate::wire::state::{Predictor, State};
use crate::wire::{HISTORY_TICKS, grease};

/// A header and the longest entry fit in this.
const MIN_DATAGRAM_BYTES: usize = 128;
/// Few enough that one report acknowledges them all.
const MAX_DATAGRAMS_A_TICK: usize = 24;
/// The buffers that are kept beyond this tick's needs. A stall would leave dozens.
const MAX_SPARE_BUFFERS: usize = 2;

/// While ticks run late, those beyond this share of the view's radius get one tick in so many.
const NEAR_SHARE: f32 = 0.5;
const THINNED_EVERY: u64 = 4;

/// What the client is known to hold of one entity.
#[derive(Clone, Copy, Default)]
struct Baseline {
    state: State,
    tick: u64,
    /// The last tick for which an entry was sent.
    sent: u64,
    /// The update in which the entity entered.
    entered: u64,
    /// Grows while an entry is due and not sent.
    priority: f32,
    /// False once an entry has been sent that takes this one's place in the client's history.
    held: bool,
}

/// A datagram that has not been acknowledged.
struct InFlight {
    sequence: u64,
    tick: u64,
    entries: Vec<(usize, State)>,
}

pub(super) struct Baselines {
    slots: Vec<Baseline>,
    in_flight: VecDeque<InFlight>,
    spare: Vec<Vec<(usize, State)>>,
    predictor: Predictor,
    pub next_sequence: u64,
    newest_acknowledged_tick: u64,
    /// How many updates the client has said that it applied.
    pub confirmed_updates: u64,
    /// What may be sent now. An estimate that was too low makes it negative, and is paid back.
    credit_bytes: f32,
    entry_bytes: f32,
}

impl Baselines {
    pub fn new(tick_rate: u32) -> Baselines {
        Baselines {
            slots: Vec::new(),
            in_flight: VecDeque::new(),
            spare: Vec::new(),
            predictor: Predictor::new(tick_rate),
            next_sequence: 0,
            newest_acknowledged_tick: 0,
            confirmed_updates: 0,
            credit_bytes: 0.0,
            entry_bytes: 2.0,
        }
    }

    pub fn warm(&self) {
        warm_array(&self.slots, |baseline| baseline.tick);
    }

    /// Starts a slot from the state that travels in the reliable `update`.
    pub fn enter(&mut self, slot: usize, state: State, tick: u64, update: u64) {
        self.slots.resize(self.slots.len().max(slot + 1), Baseline::default());
        self.slots[slot] =
            Baseline { state, tick, sent: tick, entered: update, priority: 0.0, held: true };
    }

    /// Bit `n` of `applied` acknowledges datagram `newest - n`.
    pub fn acknowledge(&mut self, newest: u64, applied: u32) {
        self.in_flight.retain_mut(|datagram| {
            let bit = newest.checked_sub(datagram.sequence).filter(|&bit| bit < 32);
            if bit.is_none_or(|bit| applied >> bit & 1 == 0) {
                return true;
            }
            warm_array(&datagram.entries, |&(slot, _)| self.slots[slot].tick);
            for (slot, state) in datagram.entries.drain(..) {
                let baseline = &mut self.slots[slot];
                if datagram.tick > baseline.tick && baseline.sent - datagram.tick < HISTORY_TICKS {
                    (baseline.state, baseline.tick, baseline.held) = (state, datagram.tick, true);
                }
            }
            self.newest_acknowledged_tick = self.newest_acknowledged_tick.max(datagram.tick);
            self.spare.push(std::mem::take(&mut datagram.entries));
            false
        });
    }

    /// For how many ticks state has been sent since the newest that was acknowledged.
    pub fn unanswered_ticks(&self) -> usize {
        let newest_first = self.in_flight.iter().rev().map(|datagram| datagram.tick);
        let mut last = None;
        let unanswered = newest_first.take_while(|&tick| tick > self.newest_acknowledged_tick);
        unanswered.filter(|&tick| last.replace(tick) != Some(tick)).count()
    }

    /// Writes this tick's datagrams: at least one, so that the client's clock runs.
    pub fn send(
        &mut self,
        view: ClientView,
        budget: &SendBudget,
        scratch: &mut Scratch,
        out: &mut Outbox,
    ) {
        let tick = view.quantised.frame.tick.0;
        let expired = |datagram: &mut InFlight| tick - datagram.tick >= HISTORY_TICKS;
        while self.in_flight.pop_front_if(expired).is_some() {}
        let size = budget.datagram_bytes.min(MAX_DATAGRAM_BYTES);
        if size < MIN_DATAGRAM_BYTES {
            return;
        }
        // Only a paused world repeats a tick, and then its datagrams never expire.
        self.in_flight.truncate(MAX_DATAGRAMS_A_TICK * HISTORY_TICKS as usize);

        let budget_bytes = budget.state_bytes.min(size * MAX_DATAGRAMS_A_TICK * 3 / 4) as f32;
        self.credit_bytes = self.credit_bytes.min(0.0) + budget_bytes;
        let room = (self.credit_bytes / self.entry_bytes) as usize;
        self.choose(view, room, budget.tempo.thinned, scratch);

        let (before, mut due, mut own) = (out.state_bytes(), &scratch.indices[..], view.own);
        for _ in 0..MAX_DATAGRAMS_A_TICK {
            let mut bits = BitWriter::new(&mut scratch.bits);
            due = self.fill(&mut bits, size, view, own.take(), due, &mut scratch.chain);
            // Datagrams of equal size leave in one system call.
            out.push_datagram(bits.bytes(), if due.is_empty() { 0 } else { size });
            if due.is_empty() {
                break;
            }
        }

        scratch.chain.tick = Some(tick);
        self.spare.truncate(MAX_SPARE_BUFFERS);

        let (spent, entries) =
            ((out.state_bytes() - before) as f32, scratch.indices.len() - due.len());
        self.credit_bytes = (self.credit_bytes - spent).max(-4.0 * budget_bytes);
        if entries > 0 {
            self.entry_bytes += (spent / entries as f32 - self.entry_bytes) / 4.0;
        }
    }

    /// Leaves in `scratch.indices`, in order, the slots to send: all that are due, or the `room`
    /// most urgent.
    fn choose(&mut self, view: ClientView, room: usize, thinned: bool, scratch: &mut Scratch) {
        let due = &mut scratch.indices;
        due.resize(view.interest_set.slots.len(), 0);
        let mut count = 0;
        for (slot, (member, baseline)) in
            view.interest_set.slots.iter().zip(&self.slots).enumerate()
        {
            let Some(member) = member else { continue };
            due[count] = slot;
            count += usize::from(member.changed > baseline.tick);
        }
        due.truncate(count);
        if let Some(interest) = view.interest.filter(|_| thinned) {
            let tick = view.quantised.frame.tick.0;
            due.retain(|&slot| {
                tick - self.slots[slot].sent >= THINNED_EVERY || is_near(view.row(slot), interest)
            });
        }
        let Some(interest) = view.interest.filter(|_| due.len() > room) else { return };

        scratch.priorities.clear();
        for &slot in due.iter() {
            self.slots[slot].priority += urgency(view.row(slot), interest);
            scratch.priorities.push((self.slots[slot].priority, slot));
        }
        scratch.priorities.select_nth_unstable_by(room, |a, b| b.0.total_cmp(&a.0));
        due.clear();
        due.extend(scratch.priorities[..room].iter().map(|&(_, slot)| slot));
        due.sort_unstable();
    }

    /// Writes one datagram, and returns the slots that did not fit.
    fn fill<'a>(
        &mut self,
        bits: &mut BitWriter,
        size: usize,
        view: ClientView,
        own: Option<OwnPlayer>,
        mut due: &'a [usize],
        chain: &mut Chain,
    ) -> &'a [usize] {
        let (sequence, tick) = (self.next_sequence, view.quantised.frame.tick.0);
        let usual_age =
            (tick - chain.tick.unwrap_or(self.newest_acknowledged_tick)).min(HISTORY_TICKS);
        let coder = Coder { predictor: self.predictor, usual_age };
        let extension = grease::extension(sequence);
        Header { sequence: sequence as u16, tick: tick as u16, usual_age, own }
            .write(bits, extension);

        let (mut entries, mut next_slot) = (self.spare.pop().unwrap_or_default(), 0);
        while let [slot, rest @ ..] = due {
            let (baseline, now, start) = (&mut self.slots[*slot], &view.state(*slot), bits.len());
            let (age, base) = match chain.get(*slot) {
                Some((then, state)) => (tick - then, state),
                None if baseline.held => (tick - baseline.tick, &baseline.state),
                None => (0, &State::default()),
            };
            let place = EntryPosition { gap: (slot - next_slot) as u64, age };
            coder.write(bits, place, base, now, if next_slot == 0 { extension } else { &[] });
            if bits.len() > size * 8 {
                bits.truncate(start);
                break;
            }
            baseline.held &= !(tick - baseline.tick).is_multiple_of(HISTORY_TICKS);
            (baseline.sent, baseline.priority) = (tick, 0.0);
            if view.missed {
                chain.put(*slot, tick, *now);
            } else if baseline.entered <= self.confirmed_updates {
                // A client passes over entries for an entity that it has not met, yet acknowledges
                // the datagram. So they become baselines only if it was known to have met it.
                entries.push((*slot, *now));
            }
            (due, next_slot) = (rest, slot + 1);
        }
        match view.missed {
            true => self.spare.push(entries),
            false => self.in_flight.push_back(InFlight { sequence, tick, entries }),
        }
        self.next_sequence += 1;
        due
    }
}

/// One that is after the client's player is near, wherever it is.
fn is_near(row: &Row, interest: &Interest) -> bool {
    row.state.at().truncate().distance(interest.centre) <= interest.radius * NEAR_SHARE
        || interest.own.is_some_and(|own| row.state.target() == Some(own.id))
}

/// From 1 at the edge of the view to 20 for one that is close and after the client's player. It is
/// never 0, so nobody starves.
fn urgency(row: &Row, interest: &Interest) -> f32 {
    let distance = row.state.at().truncate().distance(interest.centre);
    let nearness = (1.0 - distance / interest.radius).max(0.0);
    let fight = match row.state.target() {
        None => 1.0,
        Some(target) if interest.own.is_some_and(|own| own.id == target) => 4.0,
        Some(_) => 2.0,
    };
    (1.0 + 4.0 * nearness) * fight
}
