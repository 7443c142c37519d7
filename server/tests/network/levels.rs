//! Levels, as `throng check` and a client meet them.

use std::collections::BTreeSet;
use std::fs;
use std::io::Cursor;
use std::path::Path;
use std::process::Command;

use throng_client::{Input, Role, Vec2};
use throng_server::{Options, Server};
use throng_sim::World;

use crate::program::throng;
use crate::rig::{Rig, latest};

const THRONG: &str = env!("CARGO_BIN_EXE_throng");

#[test]
fn a_level_can_be_checked_with_no_world_file() {
    for level in ["tiled/keep.tmx", "ldtk/crypt.ldtk", "png/cave.png"] {
        let (_, said, faults) = throng(&["check", &format!("../examples/{level}")]);
        assert!(said.contains(" walkable; 0 errors"), "{said}{faults}");
    }
}

#[tokio::test]
async fn a_client_predicts_the_walls_of_a_map_that_is_far_from_zero() {
    let world = "map = { rows = ['...#..'], origin = [-5000.5, 300.25] }
                 player.spawn = [-5000.1, 300.7, -5000, 300.8]";
    let mut options = Options::on_free_ports();
    options.paused = true;
    let rig = Rig { server: Server::start(&World::from_toml(world).unwrap(), options).unwrap() };
    let client = rig.connect(Role::Player).await;
    let player = client.player().unwrap();
    let at_the_wall = |at: Vec2| (at.x - -4997.9).abs() < 0.03 && (at.y - 300.75).abs() < 0.15;
    rig.step_until(&client, || {
        client.send_input(Input::walking(Vec2::X));
        latest(&client, player).filter(|it| at_the_wall(it.at.truncate()))
    })
    .await;
    (0..5).for_each(|_| client.send_input(Input::walking(Vec2::X)));
    let drawn =
        || client.view().entities().find(|entity| entity.id == player).unwrap().at.truncate();
    // It glides for a tick, to where the inputs take it.
    tokio::time::sleep(std::time::Duration::from_millis(40)).await;
    let (predicted, view) = (drawn(), client.view());
    assert!(at_the_wall(predicted), "{predicted}");
    assert!(view.terrain().tile(view.terrain().cell_at(predicted)).is_walkable());
}

#[test]
fn the_picture_shows_the_level_and_never_replaces_it() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["world.toml", "cave.png"] {
        fs::copy(format!("../examples/png/{name}"), folder.path().join(name)).unwrap();
    }
    let draw = |file| {
        let mut check = Command::new(THRONG);
        check.current_dir(&folder).args(["check", "world.toml", "--png", file]).output().unwrap()
    };
    let refusal = String::from_utf8(draw("./cave.png").stderr).unwrap();
    assert!(refusal.contains("one of the world's own files"), "{refusal}");
    assert!(draw("seen.png").status.success());

    let bytes = fs::read(folder.path().join("seen.png")).unwrap();
    let mut image = png::Decoder::new(Cursor::new(bytes)).read_info().unwrap();
    let mut inks = vec![0; 960 * 640];
    assert_eq!(image.next_frame(&mut inks).unwrap().width, 960);
    let (floor, wall, water, enemy) = (0, 1, 4, 12);
    let cell = |x: usize, y: usize| inks[y * 10 * 960 + x * 10];
    assert_eq!([cell(20, 24), cell(34, 22), cell(64, 35)], [floor, wall, water]);
    assert!(inks.contains(&enemy));
}

/// Runs `throng` with a folder as its cache, and gives what it printed.
fn with_cache(cache: &Path, args: &[&str]) -> String {
    let output = Command::new(THRONG).env("THRONG_CACHE_DIR", cache).args(args).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_castle_passes_its_scenarios_on_one_bake() {
    let cache = tempfile::tempdir().unwrap();
    with_cache(cache.path(), &["test", "../examples/castle/castle.test.toml"]);
    assert_eq!(cache.path().read_dir().unwrap().count(), 1);
}

#[test]
fn check_names_the_sealed_room_and_draws_each_floor() {
    let folder = tempfile::tempdir().unwrap();
    let picture = folder.path().join("floors.png");
    let check = |more: &[&str]| {
        with_cache(folder.path(), &[&["check", "../examples/castle/world.toml"], more].concat())
    };
    let said = check(&["--png", picture.to_str().unwrap()]);
    assert!(
        said.contains("16 m² at [18.4, -15.6, 0.0]") && said.contains("0 errors, 0 warnings"),
        "{said}"
    );
    let map = &serde_json::from_str::<serde_json::Value>(&check(&["--json"])).unwrap()["map"];
    assert!(
        map["islands"].as_array().unwrap().iter().any(|island| island["area"] == 16.0),
        "{map}"
    );

    let mut image = png::Decoder::new(Cursor::new(fs::read(picture).unwrap())).read_info().unwrap();
    let mut inks = vec![0; image.output_buffer_size().unwrap()];
    let width = image.next_frame(&mut inks).unwrap().width as usize;
    // A floor is 768 by 960 pixels, with 8 between two. The middle of the bridge is at (384, 272).
    let panels = (0..inks.len() / width)
        .step_by(968)
        .flat_map(|y| (0..width).step_by(776).map(move |x| (x, y)));
    let first_shade = 19;
    let shades =
        panels.map(|(x, y)| inks[(y + 280) * width + x + 400]).filter(|&ink| ink >= first_shade);
    assert_eq!(BTreeSet::from_iter(shades).len(), 2, "the street and the bridge");
}

#[cfg(target_os = "linux")]
#[test]
fn a_bad_level_is_refused_by_name_within_256_mib() {
    let map = |side: u32, inside: &str| {
        format!("<map width='{side}' height='{side}' tilewidth='8' tileheight='8'>{inside}</map>")
    };
    let layer = |name, how, data: &str| {
        format!(
            "<layer name='{name}'><data encoding='base64' compression='{how}'>{data}</data></layer>"
        )
    };
    // A zstd frame of 4 GiB: each block of four bytes repeats a zero 128 Ki times.
    let frame = [&b"\x28\xb5\x2f\xfd\x00\x38"[..], &b"\x02\x00\x10\x00".repeat(1 << 15)].concat();
    let bomb =
        layer("W", "zstd", &base64::Engine::encode(&base64::prelude::BASE64_STANDARD, frame));
    let image = |side| {
        let mut bytes = Vec::new();
        let mut writer = png::Encoder::new(&mut bytes, side, side).write_header().unwrap();
        writer.write_chunk(png::chunk::IDAT, &[0x78, 1]).unwrap();
        drop(writer);
        bytes
    };
    let ldtk = r#"{"levels": [{"pxWid": 4000000000, "pxHei": 16, "layerInstances": []}]}"#;
    let cases: [(&str, Vec<u8>, &str); 9] = [
        ("a.tmx", map(4, "")[..30].into(), "truncated"),
        ("a.tmx", map(4, "<tileset source='gone.tsx'/>").into(), "gone.tsx"),
        ("a.tmx", map(1, &layer("Rock", "", "AQAAAA==")).into(), "the layers are `Rock`"),
        ("a.tmx", map(100_000, &bomb).into(), "too large: 100000 × 100000"),
        ("a.tmx", map(4, &bomb).into(), "its data holds more"),
        ("a.tmx", map(8192, &layer("W", "", "AQAAAA==")).into(), "ends after 1"),
        ("a.ldtk", ldtk.into(), "too large: 250000000 × 1"),
        ("a.png", image(100_000), "too large: 100000 × 100000"),
        ("a.png", image(8192), "not a valid PNG"),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes, cause) in cases {
        let walls = if name == "a.tmx" { "walls = ['W']" } else { "" };
        fs::write(folder.path().join(name), bytes).unwrap();
        fs::write(folder.path().join("world.toml"), format!("[map]\nfile = '{name}'\n{walls}"))
            .unwrap();
        let capped = ["-c", "ulimit -v 262144 && exec \"$0\" check world.toml", THRONG];
        let output = Command::new("sh").current_dir(&folder).args(capped).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && said.contains(cause), "{cause}: {said}");
    }
}
