use std::sync::Mutex;

use serde_json::json;
use throng_sim::kind::Text;
use throng_sim::{Action, Actor, Params, Registry, Status, Unit, Verdict};

use crate::scene::{Scene, field};

/// `G` runs `machine`, and the world has the signals `a` and `b` and the boolean `x`.
fn running(machine: &str) -> Scene {
    running_with(machine, &Registry::default())
}

fn running_with(machine: &str, registry: &Registry) -> Scene {
    let head =
        "signals = ['a', 'b']\nfact.x = {}\narchetype.it = { extends = 'guard', machine = 'it' }";
    let mut scene = Scene::with_registry(
        &format!("{}{head}\n[machine.it]\n{machine}", field(60, 21)),
        registry,
    );
    scene.spawn("it", "G", [10.5, 10.5]);
    scene.step();
    scene
}

fn raise(scene: &mut Scene, signal: &str) -> String {
    scene.send(json!({ "cmd": "signal", "signal": signal, "who": "G" }));
    scene.step();
    scene.state_of("G")
}

fn set_x(scene: &mut Scene, value: bool) -> String {
    scene.send(json!({ "cmd": "set_fact", "fact": "x", "value": value }));
    scene.step();
    scene.state_of("G")
}

#[test]
fn rules_are_tried_from_the_outside_in() {
    let machine = r#"
        initial = "outer"
        go = [{ on = "a", to = "any" }]
        state.outer = { initial = "leaf", go = [{ on = ["a", "b"], to = "super" }] }
        state."outer/leaf" = { go = [{ on = ["a", "b"], to = "own" }, { if = "x", to = "own" }, { if = "x", to = "any" }] }
        state.any = {}
        state.super = {}
        state.own = {}
    "#;
    assert_eq!(raise(&mut running(machine), "a"), "any");
    assert_eq!(raise(&mut running(machine), "b"), "super");
    assert_eq!(set_x(&mut running(machine), true), "own");
}

#[test]
fn a_true_rule_to_an_active_state_blocks_its_own_list_only() {
    let mut scene = running(
        r#"
        initial = "one"
        go = [{ if = "x", to = "one" }, { on = "a", to = "two" }]
        state.one = { initial = "first" }
        state."one/first" = { go = [{ on = "a", to = "second" }] }
        state."one/second" = {}
        state.two = {}
    "#,
    );
    set_x(&mut scene, true);
    let verdicts: Vec<_> = scene.inside("G").rules.iter().map(|rule| rule.verdict).collect();
    assert_eq!(verdicts, [Verdict::Blocks, Verdict::NotTried, Verdict::NoSignal]);
    assert_eq!(raise(&mut scene, "a"), "one/second");
    set_x(&mut scene, false);
    assert_eq!(raise(&mut scene, "a"), "two");
}

#[test]
fn two_rules_that_are_always_true_make_one_transition_a_tick() {
    let mut scene = running(
        "initial = 'ping'\nstate.ping.go = [{ to = 'pong' }]\nstate.pong.go = [{ to = 'ping' }]",
    );
    scene.events.clear();
    scene.run_seconds(1.0);
    let ticks: Vec<u64> = scene.events.iter().map(|event| event.tick.0).collect();
    assert_eq!(ticks, (1..=30).collect::<Vec<_>>());
}

#[test]
fn exits_run_inside_out_and_enters_outside_in_each_once() {
    static LOG: Mutex<Vec<String>> = Mutex::new(Vec::new());
    struct Log(String);
    impl Action for Log {
        fn read(params: &mut Params) -> Log {
            Log(params.or("as", Text, "", "What it logs."))
        }
        fn enter(&self, _: &mut Actor) {
            LOG.lock().unwrap().push(self.0.clone());
        }
        fn tick(&self, _: &mut Actor) -> Status {
            Status::Running
        }
        fn exit(&self, _: &mut Actor) {
            LOG.lock().unwrap().extend((self.0 == "act").then(|| "stop".into()));
        }
    }
    let machine = r#"
        initial = "outer"
        state.outer = { initial = "leaf", enter = { do = "log", as = "+outer" }, exit = { do = "log", as = "-outer" }, go = [{ on = "a", to = "away" }] }
        state."outer/leaf" = { do = "log", as = "act", enter = { do = "log", as = "+leaf" }, exit = { do = "log", as = "-leaf" } }
        state.away.go = [{ on = "a", to = "outer" }]
    "#;
    let mut scene = running_with(machine, &Registry::default().with_action::<Log>("log"));
    raise(&mut scene, "a");
    raise(&mut scene, "a");
    scene.send(json!({ "cmd": "despawn", "who": "G" }));
    assert_eq!(
        *LOG.lock().unwrap(),
        ["+outer", "+leaf", "act", "stop", "-leaf", "-outer"].repeat(2)
    );
}

#[test]
fn a_super_state_entered_again_applies_its_childs_speed() {
    let mut scene = running(
        r#"
        initial = "rounds"
        state.rounds = { initial = "walk", go = [{ on = "a", to = "hurry" }] }
        state."rounds/walk" = { do = "patrol", speed = "walk" }
        state.hurry = { do = "patrol", go = [{ on = "a", to = "rounds" }] }
    "#,
    );
    for speed in [2.0, 4.5, 2.0] {
        let mut fastest = 0.0_f32;
        scene.watch(4.0, |scene| fastest = fastest.max(scene.enemy("G").speed));
        assert!((fastest - speed).abs() < 0.01, "{fastest}");
        raise(&mut scene, "a");
    }
}

#[test]
fn a_super_state_restarts_unless_it_resumes() {
    for (resume, again) in [(false, "job/first"), (true, "job/second")] {
        let mut scene = running(&format!(
            r#"
            initial = "job"
            state.job = {{ initial = "first", resume = {resume}, go = [{{ on = "a", to = "break" }}] }}
            state."job/first".go = [{{ on = "b", to = "second" }}]
            state."job/second" = {{}}
            state.break.go = [{{ on = "a", to = "job" }}]
        "#
        ));
        assert_eq!(
            ["b", "a", "a"].map(|signal| raise(&mut scene, signal)),
            ["job/second", "break", again]
        );
    }
}

#[test]
fn an_entry_condition_binds_rules_and_done_alike() {
    let mut scene = running(
        r#"
        initial = "out"
        state.out = { do = "wait", for = "0.2s", done = "in", go = [{ on = "a", to = "in" }] }
        state.in = { enter_if = "x" }
    "#,
    );
    assert_eq!(raise(&mut scene, "a"), "out");
    scene.run_seconds(1.0);
    assert_eq!(scene.story("G"), ["out"]);
    set_x(&mut scene, true);
    scene.run_until_state(0.3, "in");
}

#[test]
fn a_rules_cooldown_spaces_its_firings() {
    let mut scene = running(
        "initial = 'rest'\nstate.rest.go = [{ cooldown = '1s', to = 'twitch' }]\nstate.twitch.go = [{ to = 'rest' }]",
    );
    scene.run_seconds(2.5);
    let twitches = scene.all("transition").into_iter().filter(|event| event["to"] == "twitch");
    assert_eq!(twitches.map(|event| event["tick"].clone()).collect::<Vec<_>>(), [0, 30, 60]);
}

#[test]
fn commit_defers_every_rule_and_its_signal_but_not_death() {
    let machine = r#"
        initial = "busy"
        go = [{ on = "a", to = "called" }]
        state.busy = { do = "wait", for = "1s", commit = true, done = "free" }
        state.called = {}
        state.free = {}
    "#;
    let mut scene = running(machine);
    assert_eq!(raise(&mut scene, "a"), "busy");
    assert!(scene.run_until_state(1.0, "called") > 0.9);

    let mut scene = running(machine);
    scene.send(json!({ "cmd": "damage", "who": "G", "amount": 100 }));
    scene.run_until_state(0.04, "dead");
}

#[test]
fn a_timeout_fails_the_action_and_failed_defaults_to_done() {
    let mut scene = running(
        r#"
        initial = "slow"
        state.slow = { do = "wait", timeout = "1s", done = "end", failed = "lost" }
        state.lost = { do = "chase", done = "end" }
        state.end = {}
    "#,
    );
    scene.run_seconds(2.0);
    let reasons: Vec<_> = scene
        .all("transition")
        .iter()
        .map(|event| json!([event["from"], event["to"], event["why"]]))
        .collect();
    assert_eq!(
        json!(reasons),
        json!([[null, "slow", "spawn"], ["slow", "lost", "timeout"], ["lost", "end", "failed"]])
    );
}

#[test]
fn an_action_with_nowhere_to_go_retries_ever_more_slowly() {
    static TRIES: Mutex<Vec<u64>> = Mutex::new(Vec::new());
    struct Fail;
    impl Action for Fail {
        fn read(_: &mut Params) -> Fail {
            Fail
        }
        fn tick(&self, me: &mut Actor) -> Status {
            TRIES.lock().unwrap().push(me.tick().0);
            Status::Failed
        }
    }
    running_with(
        "initial = 'try'\nstate.try.do = 'fail'",
        &Registry::default().with_action::<Fail>("fail"),
    )
    .run_seconds(6.0);
    assert_eq!(*TRIES.lock().unwrap(), [0, 8, 23, 53, 113, 173]);
}

#[test]
fn only_death_or_a_new_order_interrupts_an_order() {
    let mut scene = Scene::in_field("guard", "");
    scene.put("P", [14.5, 12.5]);
    scene.order("G", [50.5, 10.5]);
    scene.send(json!({ "cmd": "damage", "who": "G", "amount": 90, "from": "P" }));
    scene.run_seconds(2.0);
    scene.order("G", [30.5, 3.5]);
    scene.run_until(5.0, |scene| !scene.all("arrived").is_empty());
    assert_eq!(scene.story("G"), ["calm/idle", "ordered", "ordered"]);
    assert!(scene.inside("G").home.truncate().distance([30.5, 3.5].into()) <= 0.5);
    scene.step();
    assert_eq!(scene.state_of("G"), "calm/idle");
}

#[test]
fn guards_follow_precedence_units_and_archetype_values() {
    let registry = Registry::default().with_fact("east", Unit::Distance, |me| me.position().x);
    for (guard, holds) in [
        ("true or true and false", true),
        ("(true or true) and false", false),
        ("not false and not (x or sees)", true),
        ("health == 100% and time_in_state < 500ms", true),
        ("distance > 9999", true),
        ("east > 10.5m", false),
        ("east >= 10.5 and east != 3", true),
        ("east < sight.range * 0.9 and east > 5 * attack.range", true),
        ("time_in_state > attack.cooldown", false),
    ] {
        let scene = running_with(
            &format!(
                "initial = 'no'\nstate.no.go = [{{ if = '{guard}', to = 'yes' }}]\nstate.yes = {{}}"
            ),
            &registry,
        );
        assert_eq!(scene.state_of("G") == "yes", holds, "{guard}");
    }
}

#[test]
fn time_in_state_is_the_age_of_the_state_that_owns_the_rule() {
    let mut scene = running(
        r#"
        initial = "shift"
        state.shift = { initial = "tick", go = [{ if = "time_in_state >= 2s", to = "over" }] }
        state."shift/tick" = { do = "wait", for = "0.3s", done = "tick" }
        state.over = {}
    "#,
    );
    assert_eq!(scene.run_until_state(3.0, "over"), 2.0);
}

#[test]
fn chance_is_drawn_once_for_each_visit() {
    let mut scene = running(
        "initial = 'toss'\nstate.toss.go = [{ if = 'chance < 30%', to = 'heads' }]\nstate.heads = {}",
    );
    scene.send(json!({ "cmd": "spawn", "archetype": "it", "count": 999 }));
    scene.run_seconds(0.5);
    let heads = scene.sim.states().iter().filter(|enemy| enemy.state == "heads").count();
    assert!((250..350).contains(&heads), "{heads}");
}
