//! Recorded sessions that every client must decode alike. The JavaScript client replays them too.
//! If they change, so has the protocol; `THRONG_WRITE_VECTORS=1` records them again.

use serde_json::{Value, json};
use throng_protocol::internal::Scale;
use throng_protocol::replication::Change;
use throng_protocol::{
    Cell, DoorState, Entity, EventKind, Ground, Input, LinkKind, Shape, Surface, Telegraph, Tile,
    Vec2, Vec3,
};

use crate::bad_link::stir;
use crate::interest::lay;
use crate::level::{FOOT_OF_STAIRS, Tour, yard};
use crate::pair::{Pair, Sent, welcome, welcome_to};

/// Just before the tick's low 16 bits wrap.
const FIRST_TICK: u64 = 131_050;

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn rounded<const N: usize>(numbers: [f32; N]) -> Vec<f64> {
    numbers.map(|number| (f64::from(number) * 1e4).round() / 1e4).to_vec()
}

fn describe(pair: &Pair, entity: Entity) -> Value {
    let Entity {
        id,
        kind,
        at,
        facing_deg,
        pitch_deg,
        speed,
        health,
        max_health,
        radius,
        target,
        ..
    } = entity;
    let [archetype, state, statuses] = [entity.archetype, entity.state, entity.statuses]
        .map(|name| pair.replica.names().get(name));
    let numbers =
        rounded([at.x, at.y, at.z, facing_deg, pitch_deg, speed, health, max_health, radius]);
    json!([id, format!("{kind:?}").to_lowercase(), archetype, state, statuses, target, numbers])
}

fn encounter_events(pair: &mut Pair) -> Vec<EventKind> {
    let who = pair.entity(2).id;
    let shapes =
        [Shape::Circle(4.0), Shape::Ring(3.0, 8.0), Shape::Cone(6.0, 90.0), Shape::Line(12.0, 2.0)];
    let windups = shapes.map(Some).into_iter().chain([None]).map(|shape| {
        let mut telegraph = Telegraph::new(1.5, Vec3::new(70.0, 71.0, 0.5), 45.0);
        (telegraph.shape, telegraph.fixed) = (shape, shape.is_some());
        EventKind::telegraphed(who, Some(telegraph))
    });
    let rest = [
        EventKind::Miss,
        EventKind::Cancel,
        EventKind::cue("roar".into()),
        EventKind::status("chilled".into(), 3, Some(2.5)),
        EventKind::status("chilled".into(), 0, None),
        EventKind::door(DoorState::Locked),
        EventKind::launch(who),
        EventKind::Join,
        EventKind::Leave,
        EventKind::button("dash".into()),
        EventKind::Hit { target: who, amount: 2.0 },
    ];
    windups.chain(rest).collect()
}

fn step(pair: &mut Pair, number: u64) -> Value {
    stir(pair);
    pair.entity(2).at.x += number as f32 / 10.0;
    crate::later_releases::stir_the_unknown(pair, number);
    pair.entity(2).statuses =
        pair.names.intern(["", "burning chilled:3"][number as usize / 20 % 2]).unwrap();
    pair.avatar.pace = Scale::of([1.0, 0.6, 0.0, 1.5][number as usize / 8 % 4]);
    for kind in encounter_events(pair).into_iter().skip(number as usize).take(1) {
        pair.raise(2, kind);
        let event = pair.events.last_mut().unwrap();
        event.slot = Some("cleave".into());
        if let EventKind::Hit { .. } = event.kind {
            (event.damage_kind, event.health) = (Some("frost".into()), Some(8.0));
        }
    }
    let mut sent = pair.send();
    if pair.random.u8(..5) == 0 {
        sent.datagrams.clear();
    }
    pair.deliver_datagrams(&sent.datagrams);
    pair.deliver_stream(&sent.stream);

    let mut input = Input::walking(Vec2::from_angle(number as f32 / 9.0) * 1.5);
    (input.rise, input.crouch, input.strike, input.shoot) =
        (-0.5, number % 7 == 1, number % 5 == 1, number % 3 == 1);
    input.buttons = u16::from(number.is_multiple_of(4)) | u16::from(number % 9 == 2) << 1;
    pair.replica.push_input(input, pair.now_s());
    let report = pair.report();
    // A long silence makes the server give up its baselines.
    if !(15..55).contains(&number) && number % 3 != 1 {
        pair.deliver_report(&report);
    }

    record(pair, number, &sent, input, &report)
}

fn record(pair: &mut Pair, number: u64, sent: &Sent, input: Input, report: &[u8]) -> Value {
    let change = |change| match change {
        Change::Entered(id) => json!({ "entered": id }),
        Change::Left(id) => json!({ "left": id }),
        Change::Event(event) | Change::Subscribed(event) => json!(event),
        Change::Durable(tick) => json!({ "durable": tick }),
    };
    let mut line = json!({
        "now_s": pair.now_s(),
        "datagrams": sent.datagrams.iter().map(|datagram| hex(datagram)).collect::<Vec<_>>(),
        "stream": hex(&sent.stream),
        "changes": pair.changes.drain(..).map(change).collect::<Vec<_>>(),
        "input": input,
        "report": hex(report),
        "predicted": pair.replica.predicted().map(|at| rounded(at.to_array())),
    });
    if number % 23 == 22 {
        let (replica, drawn) = (&pair.replica, pair.replica.drawn_tick(pair.now_s() + 0.01));
        line["latest"] =
            replica.slots().map(|slot| describe(pair, replica.latest(slot).unwrap())).collect();
        line["drawn"] = replica
            .slots()
            .map(|slot| describe(pair, replica.interpolated(slot, drawn).unwrap()))
            .collect();
    }
    line
}

#[test]
fn the_wire_is_as_recorded() {
    let mut pair = Pair::starting_at(FIRST_TICK, false);
    pair.sender.start_at(u16::MAX - 10);
    pair.budget.datagram_bytes = 200;
    pair.crowd(6);
    // The player walks along a wall, into a corner, and through water.
    pair.avatar.at = Vec2::new(78.5, 78.0).extend(-0.25);
    let mut deep = Tile::new(Ground::Water);
    deep.burning = true;
    lay(&mut pair, 4, 4, deep);
    lay(&mut pair, 3, 4, Tile::new(Ground::Grass));

    let mut lines = vec![json!({ "welcome": welcome(FIRST_TICK) })];
    lines.extend((0..69).map(|number| step(&mut pair, number)));
    let tile = |(x, y)| json!([x, y, pair.replica.terrain().tile(Cell::new(x, y))]);
    lines.push(json!({ "tiles": ([(70, 70), (55, 64), (56, 64), (0, 0)].map(tile)) }));

    assert_recorded("vectors.jsonl", &lines);
}

#[test]
fn the_wire_of_a_3d_level_is_as_recorded() {
    let (mut pair, mut tour) = (Pair::in_level(yard(), FOOT_OF_STAIRS), Tour::new());
    let mut lines = vec![json!({ "welcome": welcome_to(&pair.terrain) })];
    for number in 0..Tour::TICKS {
        pair.spawn(2, 0.0, 0.0).at = pair.avatar.at + Vec3::X;
        let link = match number {
            5 => Some(EventKind::link_start(LinkKind::Climb, Vec3::new(1.0, -2.0, 603.0), 1.5)),
            50 => Some(EventKind::link_end(LinkKind::Climb)),
            _ => None,
        };
        link.into_iter().for_each(|kind| drop(pair.raise(2, kind)));
        let sent = pair.send();
        pair.deliver_datagrams(&sent.datagrams);
        pair.deliver_stream(&sent.stream);
        let (input, report) = tour.advance(&mut pair);
        lines.push(record(&mut pair, number, &sent, input, &report));
    }

    let terrain = pair.replica.terrain();
    let probe = |point: [f32; 3]| {
        let describe = |one: Surface| json!([one.floor, one.tile.ground, one.z, one.ceiling]);
        let surfaces = terrain.surfaces(terrain.cell_at(Vec3::from(point).truncate()));
        json!([point, terrain.ground(point.into()), Vec::from_iter(surfaces.map(describe))])
    };
    let points = [
        [2.0, 0.0, 600.0],
        [2.0, 0.0, 604.0],
        [2.0, 0.0, 590.0],
        [-3.06, 0.0, 610.0],
        [2.0, 1.9, 603.0],
        [6.0, 6.0, 600.0],
        [50.0, 0.0, 600.0],
    ];
    lines.push(json!({ "probes": points.map(probe) }));
    assert_recorded("vectors-3d.jsonl", &lines);
}

fn assert_recorded(file: &str, lines: &[Value]) {
    let path = format!("{}/tests/{file}", env!("CARGO_MANIFEST_DIR"));
    let recorded: String = lines.iter().map(|line| format!("{line}\n")).collect();
    if std::env::var_os("THRONG_WRITE_VECTORS").is_some() {
        std::fs::write(&path, &recorded).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap().lines().eq(recorded.lines()),
        "the wire has changed"
    );
}
