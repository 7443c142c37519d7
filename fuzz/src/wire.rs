//! Both ends of a connection. An input is a row of packets, and the first byte of each says whether
//! it is a datagram or a piece of the stream.

use std::sync::Arc;

use serde_json::{Value, json};
use throng_protocol::command::{Join, PutTarget};
use throng_protocol::replication::{EventBatch, EventFilter, Interest, Outbox, SendBudget};
use throng_protocol::replication::{FrameQuantiser, Replica, Scratch, Sender};
use throng_protocol::wire::{Ask, Deframer, Hello, Report, Request, Tag, Welcome};
use throng_protocol::wire::{read_json, read_targets, write_json, write_targets};
use throng_protocol::{Command, Input, Role, Subscription, Tempo, Tick, Vec2, Watch};
use throng_server::internal::welcome;
use throng_sim::{Checkpoint, Sim, World};

use crate::{SEPARATOR, Target, parts};

const STREAM: u8 = 0;
const DATAGRAM: u8 = 1;
const MAX_MESSAGE_BYTES: usize = 1 << 16;
const WORLD: &str = r#"
    map.rows = ["....#...WW", "..o.,,..WW", ".........."]
    spawn = [{ archetype = "guard", name = "gate", count = 1 }, { archetype = "sentry", count = 2 }]
    fire = [{ area = [5, 1, 6, 2] }]
"#;

/// A small world, and the sender for its one player.
struct Session {
    sim: Sim,
    sender: Sender,
    quantiser: FrameQuantiser,
}

impl Session {
    fn start() -> (Checkpoint, Welcome) {
        let world = World::from_toml(WORLD).expect("the world is valid");
        let mut sim = Sim::new(&world);
        let joined = sim.apply(&[Join::new().into()]).expect("there is room for a player");
        (sim.checkpoint(), Welcome { player: Some(joined[0].ids[0]), ..welcome(&world, Tick(0)) })
    }

    fn resume((checkpoint, welcome): &(Checkpoint, Welcome)) -> Session {
        let mut sender = Sender::new(welcome, true);
        sender.subscription = EventFilter::new(Subscription::default()).ok();
        Session { sim: Sim::restore(checkpoint), sender, quantiser: FrameQuantiser::default() }
    }

    fn tick(&mut self) -> Outbox {
        let report = self.sim.step();
        let events = [Arc::new(EventBatch::new(report.tick, &report.events))];
        let frame = self.sim.frame(&[Watch::Everything]);
        let interest = frame.avatars.first().map(|&own| Interest::around(own, 24.0));
        let budget = SendBudget {
            datagram_bytes: 1200,
            state_bytes: 1200,
            audit_bytes: 1200,
            late_ticks: 0,
            tempo: Tempo::FULL,
        };
        let (quantised, mut out) = (self.quantiser.build(frame), Outbox::default());
        self.sender.send(
            &[quantised],
            &events,
            interest,
            &budget,
            &mut Scratch::default(),
            &mut out,
        );
        out
    }
}

fn packet(channel: u8, bytes: &[u8]) -> Vec<u8> {
    [&[channel], bytes].concat()
}

/// What a server sends, as a client reads and draws it.
pub struct Client {
    welcome: Welcome,
    packets: Vec<Vec<u8>>,
}

impl Client {
    pub fn new() -> Client {
        let start = Session::start();
        let (mut session, mut packets) = (Session::resume(&start), Vec::new());
        for _ in 0..60 {
            let out = session.tick();
            packets.push(packet(STREAM, &[&out.control[..], &out.terrain].concat()));
            packets.extend(out.datagrams().map(|datagram| packet(DATAGRAM, datagram)));
        }
        Client { welcome: start.1, packets }
    }

    /// It starts from the protocol's recorded session, in which a player jumps, falls and swims.
    pub fn in_level() -> Client {
        let lines = include_str!("../../protocol/tests/vectors-3d.jsonl").lines();
        let mut steps = lines.map(|line| serde_json::from_str::<Value>(line).expect("it is JSON"));
        let first = steps.next().expect("it has a welcome")["welcome"].take();
        let mut packets = Vec::new();
        for step in steps.take(100) {
            packets.push(packet(STREAM, &unhex(&step["stream"])));
            let datagrams = step["datagrams"].as_array().into_iter().flatten();
            packets.extend(datagrams.map(|datagram| packet(DATAGRAM, &unhex(datagram))));
        }
        Client { welcome: serde_json::from_value(first).expect("the welcome is valid"), packets }
    }
}

fn unhex(hex: &Value) -> Vec<u8> {
    let hex = hex.as_str().expect("bytes are recorded as text");
    let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).expect("it is hexadecimal");
    (0..hex.len()).step_by(2).map(byte).collect()
}

impl Target for Client {
    fn seeds(&self) -> Vec<Vec<u8>> {
        [2, 8, self.packets.len()].map(|count| self.packets[..count].join(SEPARATOR)).into()
    }

    fn run(&self, input: &[u8]) -> Option<()> {
        let (mut replica, mut stream) =
            (Replica::new(&self.welcome), Deframer::new(MAX_MESSAGE_BYTES));
        for (packet, now_s) in parts(input).zip((0..).map(|count| f64::from(count) / 60.0)) {
            match packet.split_first()? {
                (&STREAM, bytes) => stream.push(bytes),
                (_, datagram) => replica.receive_datagram(datagram, now_s).ok()?,
            }
            while let Some((tag, body)) = stream.pop().ok()? {
                replica.receive_message(tag, body, drop).ok()?;
            }
            let mut input = Input::walking(Vec2::X);
            input.jump = packet.len() % 4 == 0;
            replica.push_input(input, now_s);
            replica.write_report(&mut Vec::new());
            let drawn = replica.drawn_tick(now_s);
            replica.slots().for_each(|slot| _ = replica.damped_speed(slot, drawn));
        }
        Some(())
    }
}

/// What a host sends, as a server reads and obeys it.
pub struct Server((Checkpoint, Welcome));

impl Server {
    pub fn new() -> Server {
        Server(Session::start())
    }
}

fn commands_in(tag: Tag, body: &[u8]) -> Option<Vec<Command>> {
    match tag {
        Tag::Hello => read_json::<Hello>(body).ok().map(|_| Vec::new()),
        Tag::Targets => Some(read_targets(body, 64).ok()?.1),
        _ => match serde_json::from_value(read_json::<Request>(body).ok()?.ask).ok()? {
            Ask::Commands(commands) => serde_json::from_value(commands).ok(),
            _ => Some(Vec::new()),
        },
    }
}

impl Target for Server {
    fn seeds(&self) -> Vec<Vec<u8>> {
        let commands = [
            json!({ "cmd": "spawn", "archetype": "goblin", "at": [1.5, 2.5], "route": [[2, 2]] }),
            json!({ "cmd": "move_to", "who": "gate", "at": [7.5, 0.5] }),
            json!({ "cmd": "damage", "who": "gate", "amount": 5, "from": "hero" }),
            json!({ "cmd": "put_fire", "name": "f", "area": [0, 0, 2, 2], "for": "1s" }),
            json!({ "cmd": "set_cells", "area": [3, 0, 4, 3], "terrain": "wall" }),
            json!({ "cmd": "noise", "at": [1, 1], "radius": 9 }),
        ];
        let mut report = Vec::new();
        let mut replica = Replica::new(&self.0.1);
        replica.push_input(Input::walking(Vec2::X), 0.0);
        replica.write_report(&mut report);
        let seed = |command| {
            let mut stream = vec![STREAM];
            write_json(&mut stream, Tag::Hello, &Hello::new(Role::Host));
            write_targets(&mut stream, 0, &[PutTarget::new("hero", [2.5, 0.5])]);
            let request = Request { id: 1, ask: json!({ "commands": [command] }) };
            write_json(&mut stream, Tag::Request, &request);
            [stream, packet(DATAGRAM, &report)].join(SEPARATOR)
        };
        commands.map(seed).into()
    }

    fn run(&self, input: &[u8]) -> Option<()> {
        let (mut session, mut stream) =
            (Session::resume(&self.0), Deframer::new(MAX_MESSAGE_BYTES));
        let mut report = Report::default();
        for packet in parts(input).take(8) {
            match packet.split_first()? {
                (&STREAM, bytes) => stream.push(bytes),
                (_, datagram) => report.read(datagram).ok()?,
            }
            session.sender.acknowledge(&report);
            while let Some((tag, body)) = stream.pop().ok()? {
                session.sim.apply(&commands_in(tag, body)?).ok()?;
            }
            session.tick();
        }
        Some(())
    }
}
