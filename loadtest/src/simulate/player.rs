//! Both ends of one player's connection, and a bad link between them.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use anyhow::ensure;
use fastrand::Rng;
use glam::Vec2;
use throng_protocol::command::PlayerInput;
use throng_protocol::replication::{
    Change, EventBatch, InputQueue, Interest, Outbox, QuantisedFrame, Replica, Scratch, SendBudget,
    Sender,
};
use throng_protocol::wire::{Deframer, MAX_SERVER_MESSAGE_BYTES, Report};
use throng_protocol::{EntityId, Input, Tempo, Tick};
use throng_server::internal::welcome;
use throng_sim::World;

/// Datagrams on their way, each with the tick on which it arrives.
#[derive(Default)]
struct InFlight(Vec<(u64, Vec<u8>)>);

/// What befalls packets. Delays are in ticks.
#[derive(Clone, Copy)]
struct Faults {
    loss: f32,
    delay: u64,
    jitter: u64,
}

impl InFlight {
    fn send(&mut self, datagram: &[u8], now: u64, faults: Faults, random: &mut Rng) {
        let copies =
            u8::from(random.f32() >= faults.loss) + u8::from(random.f32() < faults.loss / 4.0);
        for _ in 0..copies {
            self.0.push((now + faults.delay + random.u64(..=faults.jitter), datagram.to_vec()));
        }
    }

    fn arrivals(&mut self, now: u64, random: &mut Rng) -> Vec<Vec<u8>> {
        let mut due: Vec<_> =
            self.0.extract_if(.., |(due, _)| *due <= now).map(|sent| sent.1).collect();
        random.shuffle(&mut due);
        due
    }
}

pub struct Player {
    pub id: EntityId,
    /// How many states its audits have compared with the sim's.
    pub states_checked: u64,
    random: Rng,
    faults: Faults,
    tick_s: f64,
    view_radius: f32,
    sender: Sender,
    inputs: InputQueue,
    scratch: Scratch,
    down: InFlight,
    up: InFlight,
    stream: VecDeque<(u64, Vec<u8>)>,
    deframer: Deframer,
    replica: Replica,
    in_view: BTreeSet<EntityId>,
}

impl Player {
    pub fn connect(
        world: &World,
        tick: Tick,
        (id, last_input): (EntityId, u64),
        mut random: Rng,
    ) -> Player {
        let mut welcome = welcome(world, tick);
        (welcome.player, welcome.last_input) = (Some(id), last_input);
        let reach = world.player().reach();
        let mut sender = Sender::new(&welcome, true);
        sender.start_at(u16::MAX - random.u16(..100));
        Player {
            id,
            states_checked: 0,
            faults: Faults {
                loss: random.f32() * 0.4,
                delay: random.u64(..4),
                jitter: random.u64(..4),
            },
            random,
            tick_s: f64::from(world.tick_rate()).recip(),
            view_radius: welcome.view_radius,
            sender,
            inputs: InputQueue::new(id, last_input, welcome.gait, reach),
            scratch: Scratch::default(),
            down: InFlight::default(),
            up: InFlight::default(),
            stream: VecDeque::new(),
            deframer: Deframer::new(MAX_SERVER_MESSAGE_BYTES),
            replica: Replica::new(&welcome),
            in_view: BTreeSet::new(),
        }
    }

    /// Carries one tick both ways, and gives the inputs that reach the server.
    pub fn exchange(
        &mut self,
        quantised: &Arc<QuantisedFrame>,
        events: &Arc<EventBatch>,
    ) -> anyhow::Result<Vec<PlayerInput>> {
        let now = quantised.frame.tick.0;
        self.send(quantised, events);
        self.receive(now)?;

        let mut input = Input::default();
        input.facing_deg = (now / 8 * 97 + self.id.get() * 41) as f32 % 360.0;
        (input.walk, input.strike) =
            (Vec2::from_angle(input.facing_deg.to_radians()), self.random.u8(..4) == 0);
        self.replica.push_input(input, now as f64 * self.tick_s);
        let mut datagram = Vec::new();
        self.replica.write_report(&mut datagram);
        self.up.send(&datagram, now, self.faults, &mut self.random);

        let (mut report, mut inputs) = (Report::default(), Vec::new());
        for datagram in self.up.arrivals(now, &mut self.random) {
            report.read(&datagram)?;
            self.sender.acknowledge(&report);
            for input in &report.inputs {
                if self.inputs.is_new(input) {
                    inputs.push(self.inputs.accept(input, std::slice::from_ref(quantised)));
                }
            }
        }
        Ok(inputs)
    }

    fn send(&mut self, quantised: &Arc<QuantisedFrame>, events: &Arc<EventBatch>) {
        let (now, mut out) = (quantised.frame.tick.0, Outbox::default());
        let interest =
            quantised.frame.avatar(self.id).map(|own| Interest::around(*own, self.view_radius));
        let budget = SendBudget {
            datagram_bytes: self.random.usize(100..1200),
            state_bytes: self.random.usize(30..400),
            audit_bytes: 8000,
            late_ticks: 0,
            tempo: Tempo::FULL,
        };
        let (frames, events) = (std::slice::from_ref(quantised), std::slice::from_ref(events));
        self.sender.send(frames, events, interest, &budget, &mut self.scratch, &mut out);
        out.datagrams()
            .for_each(|datagram| self.down.send(datagram, now, self.faults, &mut self.random));
        // What the stream loses comes a round trip later, and holds up all behind it.
        let trips = if self.random.f32() < self.faults.loss { 3 } else { 1 };
        self.stream
            .push_back((now + trips * self.faults.delay, [out.control, out.terrain].concat()));
    }

    fn receive(&mut self, now: u64) -> anyhow::Result<()> {
        for datagram in self.down.arrivals(now, &mut self.random) {
            self.replica.receive_datagram(&datagram, now as f64 * self.tick_s)?;
        }
        let mut changes = Vec::new();
        while let Some((_, bytes)) = self.stream.pop_front_if(|(due, _)| *due <= now) {
            self.deframer.push(&bytes);
            while let Some((tag, body)) = self.deframer.pop()? {
                self.replica.receive_message(tag, body, |change| changes.push(change))?;
            }
        }
        for change in changes {
            let in_order = match &change {
                Change::Entered(id) => self.in_view.insert(*id),
                Change::Left(id) => self.in_view.remove(id),
                Change::Event(event) => self.in_view.contains(&event.who),
                _ => true,
            };
            ensure!(in_order, "player {} heard this out of order: {change:?}", self.id);
        }
        let findings = self.replica.take_findings(0);
        self.states_checked += findings.states_checked;
        let faults = [findings.state_mismatches, findings.events_lost];
        ensure!(faults == [0; 2], "player {} has {faults:?} wrong states and lost events", self.id);
        Ok(())
    }
}
