//! A made-up world, a sender and a replica, with a link between them that a test controls.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use throng_protocol::command::PlayerInput;
use throng_protocol::internal::Moves;
use throng_protocol::internal::{Gait, Pose};
use throng_protocol::replication::{
    Change, EventBatch, FrameQuantiser, Interest, Outbox, QuantisedFrame, Replica, Scratch,
    SendBudget, Sender,
};
use throng_protocol::wire::{Deframer, MAX_SERVER_MESSAGE_BYTES, MapSize, Report, Welcome};
use throng_protocol::{
    Avatar, Entity, EntityId, EntityKind, Event, EventKind, Frame, Names, Terrain, Tick, Vec2, Vec3,
};

pub const TICK_RATE: u32 = 30;
pub const CENTRE: Vec2 = Vec2::splat(64.0);
pub const RADIUS: f32 = 24.0;
pub const PLAYER: EntityId = EntityId::FIRST;

const MOVES: Moves = Moves {
    sprint_button: 1,
    sprint_factor: 1.5,
    dash_button: 2,
    dash_speed: 15.0,
    dash_ticks: 4,
    dash_cooldown: 12,
};

pub fn id(number: u64) -> EntityId {
    EntityId::new(number).unwrap()
}

pub fn welcome(tick: u64) -> Welcome {
    let gait = Gait {
        radius: 0.4,
        speed: 6.0,
        crouch_speed: 2.0,
        swim_speed: 3.0,
        jump_height: 1.0,
        gravity: 20.0,
        tick_s: 1.0 / TICK_RATE as f32,
    };
    Welcome {
        moves: MOVES,
        buttons: vec!["sprint".into(), "dash".into()],
        hearing: None,
        version: throng_protocol::wire::VERSION,
        tick: Tick(tick),
        epoch: 0,
        epoch_id: None,
        tick_rate: TICK_RATE,
        map: MapSize {
            width: 128,
            height: 128,
            cell_size: 1.0,
            origin: Vec2::ZERO,
            pixels: None,
            vertical: None,
        },
        gait,
        view_radius: RADIUS,
        player: Some(PLAYER),
        last_input: 0,
        resume: None,
    }
}

pub fn welcome_to(terrain: &Terrain) -> Welcome {
    let map = MapSize {
        width: terrain.width(),
        height: terrain.height(),
        cell_size: terrain.cell_size(),
        origin: terrain.origin(),
        pixels: None,
        vertical: terrain.vertical().copied(),
    };
    Welcome { map, ..welcome(0) }
}

/// What befalls packets. Delays are in ticks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Faults {
    pub loss: f64,
    pub doubling: f64,
    pub delay: u64,
    pub jitter: u64,
}

/// What the server sent in one tick.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sent {
    pub stream: Vec<u8>,
    pub datagrams: Vec<Vec<u8>>,
}

pub struct Pair {
    /// The next tick.
    pub tick: u64,
    pub entities: BTreeMap<EntityId, Entity>,
    pub names: Names,
    pub terrain: Terrain,
    pub avatar: Avatar,
    pub budget: SendBudget,
    pub faults: Faults,
    /// Whether the sender is offered the frames that it has skipped.
    pub catches_up: bool,
    pub random: fastrand::Rng,
    pub sender: Sender,
    pub replica: Replica,
    pub changes: Vec<Change>,
    pub frames: Vec<Arc<QuantisedFrame>>,
    pub events: Vec<Event>,
    batches: Vec<Arc<EventBatch>>,
    builder: FrameQuantiser,
    scratch: Scratch,
    deframer: Deframer,
    /// Each with the tick on which it arrives.
    stream: VecDeque<(u64, Vec<u8>)>,
    down: Vec<(u64, Vec<u8>)>,
    up: Vec<(u64, Vec<u8>)>,
}

impl Pair {
    pub fn new() -> Pair {
        Pair::starting_at(0, true)
    }

    pub fn starting_at(tick: u64, audit: bool) -> Pair {
        let mut sender = Sender::new(&welcome(tick), audit);
        sender.set_trusted(true);
        Pair {
            tick,
            entities: BTreeMap::new(),
            names: Names::default(),
            terrain: Terrain::new(128, 128, 1.0),
            avatar: Avatar::new(PLAYER, CENTRE.extend(0.0)),
            budget: SendBudget {
                datagram_bytes: 1162,
                state_bytes: 8000,
                audit_bytes: 8000,
                late_ticks: 0,
                tempo: throng_protocol::Tempo::FULL,
            },
            faults: Faults::default(),
            catches_up: false,
            random: fastrand::Rng::with_seed(1),
            sender,
            replica: Replica::new(&welcome(tick)),
            changes: Vec::new(),
            frames: Vec::new(),
            events: Vec::new(),
            batches: Vec::new(),
            builder: FrameQuantiser::default(),
            scratch: Scratch::default(),
            deframer: Deframer::new(MAX_SERVER_MESSAGE_BYTES),
            stream: VecDeque::new(),
            down: Vec::new(),
            up: Vec::new(),
        }
    }

    /// In a 3D level, with the player at a place in it.
    pub fn in_level(terrain: Terrain, at: Vec3) -> Pair {
        let welcome = welcome_to(&terrain);
        let (mut sender, replica) = (Sender::new(&welcome, false), Replica::new(&welcome));
        sender.set_trusted(true);
        Pair { sender, replica, terrain, avatar: Avatar::new(PLAYER, at), ..Pair::new() }
    }

    /// Moves the player as the sim would.
    pub fn apply(&mut self, command: &PlayerInput) {
        let Avatar { at, rising, .. } = self.avatar;
        let pose = welcome(0).gait.step(&self.terrain, Pose { at, rising }, &command.input);
        (self.avatar.at, self.avatar.rising) = (pose.at, pose.rising);
        self.avatar.last_input = command.seq;
    }

    /// Adds an enemy, this far from the middle of the map.
    pub fn spawn(&mut self, number: u64, dx: f32, dy: f32) -> &mut Entity {
        let mut enemy =
            Entity::new(id(number), EntityKind::Enemy, (CENTRE + Vec2::new(dx, dy)).extend(0.0));
        (enemy.health, enemy.max_health, enemy.radius) = (100.0, 100.0, 0.4);
        enemy.archetype = self.names.intern("guard").unwrap();
        self.entities.entry(enemy.id).insert_entry(enemy).into_mut()
    }

    /// Scatters `count` enemies within the view, with ids from 100.
    pub fn crowd(&mut self, count: u64) {
        for number in 100..100 + count {
            let at = Vec2::from_angle(self.random.f32() * 6.3)
                * self.random.f32().sqrt()
                * (RADIUS - 2.0);
            self.spawn(number, at.x, at.y);
        }
    }

    pub fn entity(&mut self, number: u64) -> &mut Entity {
        self.entities.get_mut(&id(number)).unwrap()
    }

    /// Moves every entity a little, and never back to where it was a tick before.
    pub fn jostle(&mut self) {
        for entity in self.entities.values_mut() {
            entity.at += Vec3::new(self.random.f32() - 0.5, self.random.f32() - 0.5, 0.0) * 0.1;
            entity.facing_deg = (entity.facing_deg + 3.0) % 360.0;
        }
    }

    pub fn raise(&mut self, number: u64, kind: EventKind) -> Event {
        let at = self.entity(number).at;
        let mut event = Event::new(Tick(self.tick), id(number), at.truncate(), kind);
        event.z = self.terrain.vertical().map(|_| at.z);
        self.events.push(event.clone());
        event
    }

    /// Ends a tick whose frame the sender never sees.
    pub fn skip(&mut self) {
        let mut frame = Frame::new(Tick(self.tick), self.names.clone(), self.terrain.clone());
        (frame.entities, frame.avatars) =
            (self.entities.values().copied().collect(), vec![self.avatar]);
        self.frames.drain(..self.frames.len().saturating_sub(7));
        self.frames.push(self.builder.build(frame));
        self.batches
            .push(Arc::new(EventBatch::new(Tick(self.tick), &std::mem::take(&mut self.events))));
        self.tick += 1;
    }

    /// Ends a tick, and returns what is sent without delivering it.
    pub fn send(&mut self) -> Sent {
        self.skip();
        let (mut out, interest) = (Outbox::default(), Some(Interest::around(self.avatar, RADIUS)));
        let batches = std::mem::take(&mut self.batches);
        let frames = &self.frames[if self.catches_up { 0 } else { self.frames.len() - 1 }..];
        self.sender.send(frames, &batches, interest, &self.budget, &mut self.scratch, &mut out);
        Sent {
            datagrams: out.datagrams().map(<[u8]>::to_vec).collect(),
            stream: [out.control, out.terrain].concat(),
        }
    }

    pub fn now_s(&self) -> f64 {
        self.tick as f64 / f64::from(TICK_RATE)
    }

    pub fn deliver_stream(&mut self, bytes: &[u8]) {
        for piece in bytes.chunks(self.random.usize(1..2000)) {
            self.deframer.push(piece);
            while let Some((tag, body)) = self.deframer.pop().unwrap() {
                self.replica
                    .receive_message(tag, body, |change| self.changes.push(change))
                    .unwrap();
            }
        }
    }

    pub fn deliver_datagrams(&mut self, datagrams: &[Vec<u8>]) {
        for datagram in datagrams {
            self.replica.receive_datagram(datagram, self.now_s()).unwrap();
        }
    }

    pub fn report(&mut self) -> Vec<u8> {
        let mut datagram = Vec::new();
        self.replica.write_report(&mut datagram);
        datagram
    }

    pub fn deliver_report(&mut self, datagram: &[u8]) -> Report {
        let mut report = Report::default();
        report.read(datagram).unwrap();
        self.sender.acknowledge(&report);
        report
    }

    pub fn acknowledge(&mut self) -> Report {
        let datagram = self.report();
        self.deliver_report(&datagram)
    }

    /// The ticks on which the copies of a datagram that is sent now arrive.
    fn arrivals(&mut self) -> Vec<u64> {
        let Faults { loss, doubling, delay, jitter } = self.faults;
        let copies =
            usize::from(self.random.f64() >= loss) + usize::from(self.random.f64() < doubling);
        (0..copies).map(|_| self.tick + delay + self.random.u64(..=jitter)).collect()
    }

    /// Ends a tick, and carries what is due over the link.
    pub fn step(&mut self) -> Sent {
        let sent = self.send();
        // What the stream loses comes a round trip later, and holds up all behind it.
        let resent = self.tick + 3 * (self.faults.delay + self.faults.jitter + 1);
        let due = self.arrivals().first().copied().unwrap_or(resent);
        self.stream.push_back((due, sent.stream.clone()));
        for datagram in &sent.datagrams {
            let arrivals = self.arrivals();
            self.down.extend(arrivals.into_iter().map(|due| (due, datagram.clone())));
        }

        let now = self.tick;
        let mut arrived: Vec<_> =
            self.down.extract_if(.., |(due, _)| *due <= now).map(|(_, bytes)| bytes).collect();
        // Missed ticks build on one another, so they are cheap only on a link that keeps their order.
        if !self.catches_up || self.faults.jitter > 0 {
            self.random.shuffle(&mut arrived);
        }
        self.deliver_datagrams(&arrived);
        while let Some((_, bytes)) = self.stream.pop_front_if(|(due, _)| *due <= now) {
            self.deliver_stream(&bytes);
        }
        let (report, arrivals) = (self.report(), self.arrivals());
        self.up.extend(arrivals.into_iter().map(|due| (due, report.clone())));
        for (_, report) in self.up.extract_if(.., |(due, _)| *due <= now).collect::<Vec<_>>() {
            self.deliver_report(&report);
        }
        sent
    }

    pub fn copy(&self, number: u64) -> Option<Entity> {
        self.replica.latest(self.replica.slot_of(id(number))?)
    }

    /// Whether the copy of an entity is the truth, within the promised precision.
    pub fn is_exact(&self, truth: &Entity) -> bool {
        self.copy(truth.id.get()).is_some_and(|copy| {
            let turn = (copy.facing_deg - truth.facing_deg + 540.0) % 360.0 - 180.0;
            let same = |entity: &Entity, names: &Names| {
                let texts = [entity.archetype, entity.state, entity.statuses]
                    .map(|id| names.get(id).clone());
                (entity.kind, texts, entity.target, entity.max_health)
            };
            copy.at.distance(truth.at) <= 0.02
                && turn.abs() <= 0.71
                && (copy.pitch_deg - truth.pitch_deg).abs() <= 0.71
                && (copy.speed - truth.speed).abs() <= 0.051
                && (copy.health - truth.health).abs() <= truth.max_health / 1000.0
                && (copy.radius - truth.radius).abs() <= 0.0051
                && same(&copy, self.replica.names()) == same(truth, &self.names)
        })
    }

    #[track_caller]
    pub fn assert_view_is_exact(&self) {
        let distance = |entity: &Entity| entity.at.truncate().distance(self.avatar.at.truncate());
        let is_shown = |entity: &&Entity| {
            entity.kind != EntityKind::Unknown && distance(entity) <= RADIUS - 0.001
        };
        for truth in self.entities.values().filter(is_shown) {
            assert!(self.is_exact(truth), "{truth:?} is held as {:?}", self.copy(truth.id.get()));
        }
        for copy in self.replica.slots().filter_map(|slot| self.replica.latest(slot)) {
            let truth = self.entities.get(&copy.id).expect("a ghost is in view");
            assert!(
                self.is_exact(truth) && distance(truth) <= RADIUS * 1.101,
                "{truth:?} is held as {copy:?}"
            );
        }
    }

    pub fn events_heard(&self) -> Vec<Event> {
        let event = |change: &Change| {
            if let Change::Event(event) = change { Some(event.clone()) } else { None }
        };
        self.changes.iter().filter_map(event).collect()
    }
}
