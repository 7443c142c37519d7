//! The designer's commands, run as a user runs them.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crate::rig::{hall, http};

fn throng(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
    command.current_dir(folder).args(line.split(' ')).env("RUST_LOG", "info");
    command
}

/// Runs a command, and checks its exit code and a part of what it prints.
#[track_caller]
fn expect(folder: &Path, line: &str, code: i32, part: &str) {
    let output = throng(folder, line).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.code() == Some(code) && text.contains(part), "{line}:\n{text}");
}

#[test]
fn the_tutorial_works_as_it_is_written() {
    let page = fs::read_to_string("../docs/tutorial.md").unwrap().replace("\r\n", "\n");
    let blocks = |kind| page.split(kind).skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let (mut calls, mut texts) = (blocks("```sh\n").flat_map(str::lines), blocks("```toml\n"));
    let folder = tempfile::tempdir().unwrap();
    let mut call =
        |code, part| expect(folder.path(), &calls.next().unwrap()["throng ".len()..], code, part);
    let edit = |name: &str, change: &mut dyn FnMut(String) -> String| {
        let path = folder.path().join("keep").join(name);
        fs::write(&path, change(fs::read_to_string(&path).unwrap())).unwrap();
    };

    call(0, "Wrote");
    call(0, "1 scenario passed");
    edit("world.toml", &mut |text| text + texts.next().unwrap());
    call(1, "did you mean `shout`?");
    edit("world.toml", &mut |text| text.replace("shuot", "shout"));
    call(0, "is a dead end");
    edit("world.toml", &mut |text| {
        text.replace("distance = 6\n", &format!("distance = 6\n{}", texts.next().unwrap()))
    });
    call(0, "0 warnings");
    edit("world.test.toml", &mut |text| text + texts.next().unwrap());
    call(1, "The transitions of `gate`");
    edit("world.toml", &mut |text| text.replace("radius = 8", "radius = 20"));
    call(0, "2 scenarios passed");
    call(0, "stateDiagram-v2");
    assert_eq!((calls.next(), texts.next()), (None, None));
}

#[test]
fn init_overwrites_nothing_and_test_fails_on_nothing_or_on_a_broken_file() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    expect(folder, "test .", 1, "no scenario found");
    fs::write(folder.join("world.test.toml"), "<mine & broken").unwrap();
    expect(folder, "init .", 1, "already exists");
    assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
    expect(folder, "init good", 0, "Wrote");
    expect(folder, "test . --junit results.xml", 1, "world.test.toml:1");
    let xml = fs::read_to_string(folder.join("results.xml")).unwrap();
    assert!(
        xml.contains(r#"tests="2" failures="0" errors="1""#) && xml.contains("&lt;mine &amp;"),
        "{xml}"
    );
}

struct Serving {
    child: Child,
    log: Receiver<String>,
}

impl Serving {
    /// Only a test that has already failed waits a minute.
    #[track_caller]
    fn logs(&self, part: &str) {
        while !self.log.recv_timeout(Duration::from_secs(60)).expect(part).contains(part) {}
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn serve_applies_good_edits_and_reports_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, text: &str| {
        fs::write(folder.path().join("saving"), text).unwrap();
        fs::rename(folder.path().join("saving"), folder.path().join(name)).unwrap();
    };
    let world = |more: &str| {
        hall(&format!("spawn = [{{ archetype = 'guard', name = 'G', at = [2, 2] }}]\n{more}"))
    };
    let guard =
        |health| format!("archetype.guard = {{ extends = 'guard', health.max = {health} }}");
    save("world.toml", &world(""));
    let mut command =
        throng(folder.path(), "serve world.toml --listen 127.0.0.1:0 --http 127.0.0.1:0");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut printed = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let (errors, (sender, log)) = (BufReader::new(child.stderr.take().unwrap()), mpsc::channel());
    std::thread::spawn(move || {
        errors.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    let serving = Serving { child, log };
    let address = printed.find_map(|line| line.split_once("http://")?.1.parse().ok()).unwrap();
    let after = |logged: &str, health: u32| {
        serving.logs(logged);
        let (_, body) = http(address, "GET /api/enemies/G", &[], "");
        assert!(body.contains(&format!("\"max_health\":{health}.0")), "{body}");
    };

    after("watching", 100);
    save("world.toml", &world(&guard(200)));
    after("reloaded the", 200);
    save("world.toml", &world("include = 'more/new.toml'"));
    after("cannot read `more/new.toml`", 200);
    fs::create_dir(folder.path().join("more")).unwrap();
    save("more/new.toml", &guard(300));
    after("reloaded the", 300);
    fs::write(folder.path().join("more/new.toml"), &guard(400)[..30]).unwrap();
    after("new.toml:1", 300);
    save("more/new.toml", "");
    after("half saved", 300);
    save("world.toml", &world(&format!("seed = 5\n{}", guard(500))));
    after("reloaded the", 500);
    save("world.toml", &world(&format!("tick_rate = 5\n{}", guard(600))));
    after("`tick_rate` can change only at a restart", 500);
}

#[test]
fn the_demo_has_no_warning_and_every_archetype_is_at_work_in_it() {
    let world = throng_sim::World::from_toml(include_str!("../../demo/world.toml")).unwrap();
    assert!(world.warnings().is_empty(), "{}", world.warnings());
    let (mut sim, mut seen) = (throng_sim::Sim::new(&world), std::collections::BTreeSet::new());
    for _ in 0..60 {
        (0..10).for_each(|_| _ = sim.step());
        seen.extend(sim.states().iter().map(|one| format!("{} {}", &*one.archetype, &*one.state)));
    }
    for work in [
        "guard alert/attack",
        "goblin retreat",
        "spider attack",
        "skeleton_mage attack",
        "sentry attack",
        "zombie attack",
        "swarm_spider flock",
        "rogue alert/stalk",
        "sniper fight/step_out",
        "cleric heal",
        "fish hunt/attack",
        "boss phase1/smash",
    ] {
        assert!(seen.contains(work), "no {work}");
    }
}
