//! Checks a client's copy against the sim's output, for load tests.
//!
//! The server's [`AuditSender`] reads frames and events as they are disclosed, and never what was
//! encoded or acknowledged.
//! The client's [`AuditChecker`] reads only what was decoded.

use super::client_view::ClientView;
use super::history::History;
use super::outbox::SendBudget;
use crate::wire::bytes::{Malformed, Put, Reader, put_section};
use crate::wire::event::kind_code;
use crate::wire::state::{Identity, State};
use crate::wire::{Tag, write_message};
use crate::{EntityId, EntityKind, Event, EventKind};

/// How often the whole frame is searched for entities that should be in view.
const CENSUS_TICKS: u64 = 64;
/// Ages from here up are counted together.
const MAX_AGE_TICKS: usize = 255;

#[inline]
fn mix(hash: u64, word: u64) -> u64 {
    (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

#[inline]
fn checksum(identity: &Identity, state: &State) -> u16 {
    let pack = |a: u16, b: u16, c: u16, d: u16| {
        u64::from(a) | u64::from(b) << 16 | u64::from(c) << 32 | u64::from(d) << 48
    };
    let angles = u16::from_le_bytes([state.facing, state.pitch as u8]);
    let words = [
        u64::from(state.x as u32) | u64::from(state.y as u32) << 32,
        pack(state.z as u16 ^ (state.z >> 16) as u16, state.speed, state.state, state.health),
        pack(
            state.radius,
            angles,
            identity.archetype.0,
            identity.kind as u16 ^ state.statuses << 3,
        ),
        state.target.map_or(0, EntityId::get) ^ u64::from(state.max_health) << 32,
    ];
    (words.into_iter().fold(mix(0, identity.id.get()), mix) >> 48) as u16
}

fn event_checksum(event: &Event) -> u32 {
    let detail = match &event.kind {
        EventKind::Transition { from, to, why } => [from.as_ref(), Some(to), Some(why)]
            .iter()
            .flatten()
            .map(|name| name.id().0.into())
            .fold(0, mix),
        EventKind::Hit { target, amount } | EventKind::Heal { target, amount } => {
            mix(target.get(), amount.to_bits().into())
        }
        EventKind::Windup { target, .. } => target.get(),
        EventKind::Death { by, damage } => mix(by.map_or(0, EntityId::get), damage.len() as u64),
        _ => 0,
    };
    let words = [event.tick.0, event.who.get(), kind_code(&event.kind).into(), detail];
    (words.into_iter().fold(0, mix) >> 32) as u32
}

/// How many events there have been, and a hash that depends on their order.
#[derive(Clone, Copy, Default, PartialEq)]
struct EventTally {
    count: u64,
    hash: u32,
}

impl EventTally {
    fn add(&mut self, checksum: u32) {
        self.count += 1;
        self.hash = (mix(self.hash.into(), checksum.into()) >> 32) as u32;
    }
}

/// The server's end.
pub(super) struct AuditSender {
    events: EventTally,
    /// Spreads the censuses of many clients over the ticks.
    phase: u64,
    /// What earlier audits took beyond their budget.
    debt_bytes: usize,
}

impl AuditSender {
    pub fn new(phase: u64) -> AuditSender {
        AuditSender { events: EventTally::default(), phase: phase % CENSUS_TICKS, debt_bytes: 0 }
    }

    /// Counts an event that the client is to hear.
    pub fn hear(&mut self, event: &Event) {
        self.events.add(event_checksum(event));
    }

    pub fn send(&mut self, view: ClientView, budget: &SendBudget, out: &mut Vec<u8>) {
        let (ClientView { quantised, interest_set, .. }, Some(interest)) = (view, view.interest)
        else {
            return;
        };
        let within =
            |at: glam::Vec2, radius: f32| at.distance_squared(interest.centre) <= radius * radius;
        // Checksums must not be what fills a poor link. The ticks that get none count as stale.
        self.debt_bytes = self.debt_bytes.saturating_sub(budget.audit_bytes);
        if self.debt_bytes > 0 || budget.datagram_bytes == 0 {
            return;
        }
        self.debt_bytes = 2 * interest_set.slots.len();
        write_message(out, Tag::Audit, |out| {
            out.put_varint(quantised.frame.tick.0);
            out.put_varint(budget.late_ticks);
            out.put_varint(self.events.count);
            out.put_u32(self.events.hash);
            put_section(out, |out| {
                if quantised.frame.tick.0 % CENSUS_TICKS == self.phase && interest_set.has_room() {
                    let near = quantised.places.iter().zip(&quantised.rows).filter(|(at, _)| {
                        within(**at, interest_set.hearing.map_or(interest.radius, |_| 0.0))
                    });
                    // One that has changed its archetype leaves the view for a tick.
                    let is_changing = |id| interest_set.knows(id) && !interest_set.has_in_view(id);
                    near.map(|(_, row)| row.identity.id)
                        .filter(|&id| !is_changing(id))
                        .for_each(|id| out.put_id(id));
                }
            });
            for member in interest_set.slots.iter().flatten() {
                out.put_u16(checksum(&member.identity(quantised), &member.state(quantised)));
            }
        });
    }
}

/// What audits have found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Findings {
    /// How many ticks were audited.
    pub audits: u64,
    /// The enemies in view, summed over those ticks.
    pub enemies_seen: u64,
    /// How many copies were compared with the sim.
    pub states_checked: u64,
    /// Copies that were given for a tick and differ from the sim's then, and entities that should
    /// have been in view and were not.
    pub state_mismatches: u64,
    /// Events that were lost, doubled, changed or out of order.
    pub events_lost: u64,
    /// At index `n`, how often a copy of an enemy had last matched the sim `n` ticks before.
    pub ages: Vec<u64>,
}

impl Findings {
    fn count_age(&mut self, ticks: u64, copies: u64) {
        let index = (ticks as usize).min(MAX_AGE_TICKS);
        self.ages.resize(self.ages.len().max(index + 1), 0);
        self.ages[index] += copies;
    }

    /// Adds what `other` found.
    pub fn merge(&mut self, other: &Findings) {
        self.audits += other.audits;
        self.enemies_seen += other.enemies_seen;
        self.states_checked += other.states_checked;
        self.state_mismatches += other.state_mismatches;
        self.events_lost += other.events_lost;
        (0..).zip(&other.ages).for_each(|(ticks, &copies)| self.count_age(ticks, copies));
    }
}

/// The client's end.
#[derive(Default)]
pub(super) struct AuditChecker {
    pub findings: Findings,
    /// How many ticks a datagram takes to arrive.
    pub transit_ticks: u64,
    events: EventTally,
    /// The tick of `checksums`, how late it was sent, and the tick of the audit before.
    tick: u64,
    late_ticks: u64,
    previous_tick: Option<u64>,
    checksums: Vec<u8>,
}

impl AuditChecker {
    pub fn hear(&mut self, event: &Event) {
        self.events.add(event_checksum(event));
    }

    /// Judges the events and the interest set now. The states wait for [`AuditChecker::settle`],
    /// since their datagrams may be just behind.
    pub fn receive(&mut self, body: &[u8], history: &mut History) -> Result<(), Malformed> {
        self.settle(history);
        let mut input = Reader(body);
        (self.tick, self.late_ticks) = (input.varint()?, input.varint()?);
        let events = EventTally { count: input.varint()?, hash: input.u32()? };
        if events != self.events {
            self.findings.events_lost += events.count.abs_diff(self.events.count).max(1);
            self.events = events;
        }
        let mut census = input.section()?;
        while !census.is_empty() {
            self.findings.state_mismatches +=
                u64::from(!history.slot_of.contains_key(&census.id()?));
        }
        match (input.0.len() / 2).abs_diff(history.slot_of.len()) {
            0 => self.checksums.extend_from_slice(input.0),
            ghosts => self.findings.state_mismatches += ghosts as u64,
        }
        Ok(())
    }

    /// Judges the states of the last audit. It must run before the interest set changes.
    pub fn settle(&mut self, history: &mut History) {
        if self.checksums.is_empty() {
            return;
        }
        let (tick, delay) = (self.tick, self.late_ticks + self.transit_ticks);
        let (mut checksums, mut fresh, mut enemies) = (self.checksums.as_chunks().0.iter(), 0, 0);
        for slot in 0..history.slots.len() {
            let Some(occupant) = history.slots[slot] else { continue };
            let truth = checksums.next().copied().map(u16::from_le_bytes);
            let is_enemy = u64::from(occupant.identity.kind == EntityKind::Enemy);
            enemies += is_enemy;
            let Some(copy) = history.as_of(slot, &occupant, tick) else { continue };
            self.findings.states_checked += 1;
            if truth == Some(checksum(&occupant.identity, &copy.state)) {
                fresh += is_enemy;
                history.slots[slot].iter_mut().for_each(|occupant| occupant.matched = tick);
            } else {
                self.findings.state_mismatches += u64::from(copy.tick == tick);
                let matched = occupant.matched.max(copy.tick);
                self.findings.count_age(tick.saturating_sub(matched) + delay, is_enemy);
            }
        }
        self.findings.count_age(delay, fresh);
        let skipped = self
            .previous_tick
            .replace(tick)
            .map_or(0, |previous| tick.saturating_sub(previous + 1));
        for age in 1..=skipped.min(MAX_AGE_TICKS as u64) {
            self.findings.count_age(age + delay, enemies);
        }
        self.findings.audits += 1;
        self.findings.enemies_seen += enemies;
        self.checksums.clear();
    }
}
