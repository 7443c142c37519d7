//! What a predicting client shows of its own player over a bad link, on virtual time.

use fastrand::Rng;
use serde_json::json;
use throng_protocol::replication::{
    FrameQuantiser, InputQueue, Interest, Outbox, Replica, Scratch, SendBudget, Sender,
};
use throng_protocol::wire::{Deframer, MAX_SERVER_MESSAGE_BYTES, NumberedInput, Report};
use throng_protocol::{Command, Input, Tempo, Vec2};
use throng_server::internal::welcome;
use throng_sim::{Sim, World};

use crate::rig::hall;

const DASH_AT: u64 = 60;
/// Ticks down and up, which are 167 ms in all.
const DELAYS: [u64; 2] = [2, 3];
const LOSS: f32 = 0.05;

/// The greatest correction from the dash on, and how far the player went. `wall_at` shuts the hall
/// just before the server starts the dash, when the client cannot know.
fn dash(seed: u64, walk: Vec2, wall_at: Option<f32>) -> (f32, f32) {
    let world =
        World::from_toml(&hall("player.ability.dash = { do = 'dash', distance = 5 }")).unwrap();
    let (mut sim, mut random) = (Sim::new(&world), Rng::with_seed(seed));
    let command = |json| [Command::try_from(json).unwrap()];
    let id = sim.apply(&command(json!({ "cmd": "join", "at": [5.5, 4.5] }))).unwrap()[0].ids[0];
    let mut welcome = welcome(&world, sim.tick());
    (welcome.player, welcome.moves) = (Some(id), sim.kit_of(id).unwrap().moves);
    let mut inputs = InputQueue::new(id, 0, welcome.gait, world.player().reach());
    inputs.moves = welcome.moves;
    let (mut sender, mut replica) = (Sender::new(&welcome, false), Replica::new(&welcome));
    let (mut stream, mut scratch) = (Deframer::new(MAX_SERVER_MESSAGE_BYTES), Scratch::default());
    let mut quantiser = FrameQuantiser::default();
    let (mut down, mut up, mut worst) = (Vec::new(), Vec::new(), 0.0_f32);

    for now in 0..DASH_AT + 30 {
        if let Some(x) = wall_at.filter(|_| now == DASH_AT + DELAYS[1] + 1) {
            let wall = json!({ "cmd": "set_cells", "area": [x, 0, x + 1.0, 9], "terrain": "wall" });
            sim.apply(&command(wall)).unwrap();
        }
        sim.step();
        let frames = [quantiser.build(sim.frame(&[]))];
        let interest = frames[0].frame.avatar(id).map(|own| Interest::around(*own, 24.0));
        let budget = SendBudget {
            datagram_bytes: 1200,
            state_bytes: 1200,
            audit_bytes: 0,
            late_ticks: 0,
            tempo: Tempo::FULL,
        };
        let (mut out, now_s) = (Outbox::default(), now as f64 / 30.0);
        sender.send(&frames, &[], interest, &budget, &mut scratch, &mut out);
        let survivors = out.datagrams().filter(|_| random.f32() >= LOSS);
        down.extend(survivors.map(|datagram| (now + DELAYS[0], datagram.to_vec())));
        stream.push(&[out.control, out.terrain].concat());
        while let Some((tag, body)) = stream.pop().unwrap() {
            replica.receive_message(tag, body, |_| {}).unwrap();
        }

        let shown = replica.predicted();
        for (_, datagram) in down.extract_if(.., |(due, _)| *due <= now) {
            replica.receive_datagram(&datagram, now_s).unwrap();
        }
        if now > DASH_AT {
            worst = worst.max(shown.unwrap().distance(replica.predicted().unwrap()));
        }
        let (mut input, mut report) = (Input::default(), Vec::new());
        input.buttons = u16::from(now == DASH_AT);
        input.walk = if now == DASH_AT { walk } else { Vec2::ZERO };
        replica.push_input(input, now_s);
        replica.write_report(&mut report);
        up.extend((random.f32() >= LOSS).then_some((now + DELAYS[1], report)));

        for (_, datagram) in up.extract_if(.., |(due, _)| *due <= now) {
            let mut report = Report::default();
            report.read(&datagram).unwrap();
            sender.acknowledge(&report);
            for input in &report.inputs {
                if inputs.is_new(input) {
                    sim.apply(&[inputs.accept(input, &frames).into()]).unwrap();
                }
            }
        }
    }
    (worst, replica.predicted().unwrap().x - 5.5)
}

#[test]
fn a_dash_over_a_bad_link_is_corrected_only_if_something_blocks_it() {
    for seed in 0..200 {
        let (correction, gone) = dash(seed, Vec2::X * (seed % 2) as f32, None);
        assert!(
            correction < 0.01 && (gone - 5.0).abs() < 0.01,
            "seed {seed}: {correction}, {gone}"
        );
    }
    let (correction, gone) = dash(0, Vec2::X, Some(7.0));
    assert!(correction > 0.1 && gone < 1.5, "{correction}, {gone}");
}

#[test]
fn a_shot_hits_whom_the_player_saw_though_that_one_has_moved_since() {
    let hits = |seen: u16| {
        let spawn = "spawn = [{ archetype = 'sentry', name = 'S', at = [7.5, 4.5] }]";
        let world = World::from_toml(&hall(spawn)).unwrap();
        let (mut sim, mut quantiser) = (Sim::new(&world), FrameQuantiser::default());
        let command = |json| [Command::try_from(json).unwrap()];
        let id = sim.apply(&command(json!({ "cmd": "join", "at": [5.5, 4.5] }))).unwrap()[0].ids[0];
        let frames = Vec::from_iter((0..8).map(|tick| {
            if tick == 6 {
                sim.apply(&command(json!({ "cmd": "teleport", "who": "S", "at": [7.5, 1.5] })))
                    .unwrap();
            }
            sim.step();
            quantiser.build(sim.frame(&[throng_protocol::Watch::At(Vec2::new(5.5, 4.5), 24.0)]))
        }));

        let mut input = Input::default();
        input.shoot = true;
        let mut inputs =
            InputQueue::new(id, 0, sim.kit_of(id).unwrap().gait, world.player().reach());
        let sent = NumberedInput { number: 1, input, seen: (seen, 0) };
        sim.apply(&[inputs.accept(&sent, &frames).into()]).unwrap();
        let events = Vec::from_iter((0..10).flat_map(|_| sim.step().events.to_vec()));
        events.iter().filter(|event| event.who == id && json!(event)["event"] == "hit").count()
    };
    assert_eq!([hits(1), hits(7)], [1, 0]);
}
