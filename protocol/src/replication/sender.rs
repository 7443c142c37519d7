//! The server's end of one client's replication.

use std::sync::Arc;

use super::audit::Witness;
use super::baselines::{Baselines, Shot};
use super::disclosure::Disclosure;
use super::event_batch::{EventBatch, EventFilter};
use super::roster::{Interest, Roster, Scratch};
use super::scene::Scene;
use super::terrain_feed::TerrainFeed;
use crate::wire::bytes::{Put, put_section};
use crate::wire::datagram::OwnPlayer;
use crate::wire::event::write_event;
use crate::wire::update::Entrance;
use crate::wire::{Report, Tag, Welcome, expand, write_json, write_message};
use crate::{EntityId, Tempo, Tick};

/// What the link can take this tick.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    /// The largest datagram; 0 to send none.
    pub datagram_bytes: usize,
    /// The budget for all of this tick's datagrams, which is kept on average.
    pub state_bytes: usize,
    /// The same for audits.
    pub audit_bytes: usize,
    /// How many ticks the world has run since the scene, for an audit to report.
    pub late_ticks: u64,
    /// How the world is running. The client is told when it changes.
    pub tempo: Tempo,
}

/// What waits to be sent to one client. The transport takes from it.
#[derive(Default)]
pub struct Outbox {
    /// For the control stream.
    pub control: Vec<u8>,
    /// For the terrain stream.
    pub terrain: Vec<u8>,
    state: Vec<u8>,
    datagram_ends: Vec<usize>,
}

impl Outbox {
    /// The state datagrams of the latest tick.
    pub fn datagrams(&self) -> impl Iterator<Item = &[u8]> {
        let starts = [0].into_iter().chain(self.datagram_ends.iter().copied());
        starts.zip(&self.datagram_ends).map(|(start, &end)| &self.state[start..end])
    }

    /// The size of those datagrams together.
    pub fn state_bytes(&self) -> usize {
        self.state.len()
    }

    pub(super) fn push_datagram(&mut self, bytes: &[u8], pad_to: usize) {
        self.state.extend_from_slice(bytes);
        self.state.resize(self.state.len() + pad_to.saturating_sub(bytes.len()), 0);
        self.datagram_ends.push(self.state.len());
    }
}

/// Turns scenes and events into one client's messages and datagrams.
pub struct Sender {
    /// The events that a host hears, wherever its view is.
    pub subscription: Option<EventFilter>,
    player: Option<EntityId>,
    roster: Roster,
    disclosure: Disclosure,
    baselines: Baselines,
    terrain: TerrainFeed,
    witness: Option<Witness>,
    tempo_sent: Tempo,
    durable_sent: Option<Tick>,
    updates_sent: u64,
    events: Vec<u8>,
}

impl Sender {
    /// The sender for a client that got `welcome`. With `audit` it also sends checksums.
    pub fn new(welcome: &Welcome, audit: bool) -> Sender {
        Sender {
            subscription: None,
            player: welcome.player,
            roster: Roster::default(),
            disclosure: Disclosure::default(),
            baselines: Baselines::new(welcome.tick_rate),
            terrain: TerrainFeed::default(),
            witness: audit.then(|| Witness::new(welcome.player.map_or(0, EntityId::get))),
            tempo_sent: Tempo::FULL,
            durable_sent: None,
            updates_sent: 0,
            events: Vec::new(),
        }
    }

    /// A host or an observer is told what players are not: ids and fires outside its view, the text
    /// of rules, and the names of enemies.
    pub fn set_trusted(&mut self, trusted: bool) {
        self.disclosure.trusted = trusted;
    }

    /// Numbers datagrams from `sequence`, so that a test need not wait for the counter to wrap.
    pub fn start_at(&mut self, sequence: u16) {
        self.baselines.next_sequence = sequence.into();
    }

    /// Takes in what the client says that it has.
    pub fn acknowledge(&mut self, report: &Report) {
        let updates = expand(report.updates, self.updates_sent).min(self.updates_sent);
        self.baselines.confirmed_updates = self.baselines.confirmed_updates.max(updates);
        self.roster.confirm(updates);
        self.baselines
            .acknowledge(expand(report.sequence, self.baselines.next_sequence), report.applied);
    }

    /// For how many recent ticks state was sent and nothing has come back.
    pub fn unanswered_ticks(&self) -> usize {
        self.baselines.unanswered_ticks()
    }

    /// Sends `scene`, which must not be older than the last, and the `events` of every tick since.
    pub fn send(
        &mut self,
        scene: &Scene,
        events: &[Arc<EventBatch>],
        interest: Option<Interest>,
        allowance: &Allowance,
        scratch: &mut Scratch,
        out: &mut Outbox,
    ) {
        let interest = interest.map(|interest| self.roster.fit(interest));
        let interest = interest.as_ref();
        self.roster.refresh(scene, interest, self.updates_sent + 1, scratch);

        if std::mem::replace(&mut self.tempo_sent, allowance.tempo) != allowance.tempo {
            write_json(&mut out.control, Tag::Tempo, &allowance.tempo);
        }
        self.disclosure.entities(scene, &mut self.roster);
        self.send_update(scene, events, interest, scratch, &mut out.control);
        events.iter().for_each(|batch| self.send_subscribed(batch, &mut out.control));
        if let Some(interest) = interest {
            let trusted = self.disclosure.trusted;
            self.terrain.send(&scene.frame.terrain, interest, trusted, &mut out.terrain);
        }

        let own =
            interest.and_then(|interest| interest.own).filter(|own| Some(own.id) == self.player);
        let own = own.map(|own| OwnPlayer {
            last_input: own.last_input as u16,
            alive: own.alive,
            at: own.at,
        });
        let shot = Shot { scene, roster: &self.roster, interest, own };
        if let Some(witness) = &mut self.witness {
            witness.testify(shot, allowance, &mut out.control);
        }
        out.state.clear();
        out.datagram_ends.clear();
        self.baselines.send(shot, allowance, scratch, out);
    }

    /// Tells a host that has subscribed how far the world is stored, if that is news.
    pub fn send_durable(&mut self, tick: Tick, out: &mut Outbox) {
        if self.subscription.is_some() && self.durable_sent.replace(tick) != Some(tick) {
            write_message(&mut out.control, Tag::Durable, |out| out.put_varint(tick.0));
        }
    }

    /// Sends the events of a tick that a host has chosen, if there are any.
    fn send_subscribed(&mut self, batch: &EventBatch, out: &mut Vec<u8>) {
        let Some(filter) = &self.subscription else { return };
        self.events.clear();
        for (event, index) in batch.events.iter().zip(0..).filter(|(event, _)| filter.admits(event))
        {
            self.events.put_varint(index);
            write_event(&mut self.events, &self.disclosure.whole_event(event));
        }
        if !self.events.is_empty() {
            self.disclosure.names.send(out);
            write_message(out, Tag::Events, |out| {
                out.put_varint(batch.tick.0);
                out.extend_from_slice(&self.events);
            });
        }
    }

    /// Entrances come before events, and events before exits, so every event finds its entity.
    fn send_update(
        &mut self,
        scene: &Scene,
        events: &[Arc<EventBatch>],
        interest: Option<&Interest>,
        scratch: &mut Scratch,
        out: &mut Vec<u8>,
    ) {
        let tick = scene.frame.tick;
        self.events.clear();
        for (batch, interest) in events.iter().filter_map(|batch| Some((batch, interest?))) {
            let near = batch.near(interest.centre, interest.outer_radius());
            scratch.indices.clear();
            scratch
                .indices
                .extend(near.filter(|&index| self.roster.knows(batch.events[index].who)));
            scratch.indices.sort_unstable();
            for &index in &scratch.indices {
                let Some(event) = self.disclosure.event(&batch.events[index], &self.roster) else {
                    continue;
                };
                self.events.put_varint(tick.since(batch.tick));
                write_event(&mut self.events, &event);
            }
            // A witness finds the events for itself, so that it would notice if the index lost one.
            if let Some(witness) = &mut self.witness {
                let reach = interest.outer_radius().powi(2);
                let near = batch
                    .events
                    .iter()
                    .filter(|event| event.at.distance_squared(interest.centre) <= reach);
                let known = near.filter(|event| self.roster.knows(event.who));
                known
                    .filter_map(|event| self.disclosure.event(event, &self.roster))
                    .for_each(|event| witness.hear(&event));
            }
        }
        self.disclosure.names.send(out);
        if self.roster.entered.is_empty() && self.events.is_empty() && self.roster.left.is_empty() {
            return;
        }

        self.updates_sent += 1;
        write_message(out, Tag::Update, |out| {
            out.put_varint(tick.0);
            put_section(out, |out| {
                for &slot in &self.roster.entered {
                    let Some(member) = self.roster.slots[slot] else { continue };
                    let state = member.state(scene);
                    Entrance { slot, identity: member.identity(scene), state }.write(out);
                    self.baselines.enter(slot, state, tick.0, self.updates_sent);
                }
            });
            put_section(out, |out| out.extend_from_slice(&self.events));
            put_section(out, |out| {
                self.roster.left.iter().for_each(|&(slot, _)| out.put_varint(slot as u64));
            });
        });
    }
}
