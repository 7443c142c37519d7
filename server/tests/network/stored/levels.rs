//! A level that 0.1.0 stored, and that is now read in another way.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use throng_client::{Cell, Role, Vec2};
use throng_server::{Options, Server};
use throng_sim::{Disk, World};

use super::{Scratch, files_in};
use crate::program::throng;
use crate::rig::Rig;

fn fixture() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1-level")
}

/// The world file, with its dead key mended and with `origin` set or not.
fn upgraded(origin: &str, written_at: [f32; 2]) -> World {
    let files = Scratch::holding(files_in(&fixture()));
    let spawn =
        format!("spawn = [{{ archetype = 'sentry', name = 'written', at = {written_at:?} }}]");
    let map = format!("[map]\nfile = 'yard.tmx'\nobjects.Orc = 'sentry'\n{origin}");
    World::load(Path::new(&files.write("world.toml", format!("{spawn}\n{map}"))), &Disk).unwrap()
}

#[test]
fn its_recording_opens_with_everyone_in_place() {
    let recording = fixture().join("yard.throng");
    for (who, at) in [("written", [7.5, 3.5]), ("drawn", [2.5, 1.5])] {
        let ask = ["why", recording.to_str().unwrap(), "--who", who, "--tick", "5", "--json"];
        let (_, answer, said) = throng(&ask);
        assert!(answer.contains(&format!("\"at\":{}", json!(at))), "{answer}{said}");
    }
}

#[tokio::test]
async fn its_data_folder_keeps_its_cells_and_its_coordinates_through_two_starts() {
    let folder = Scratch::holding(files_in(&fixture().join("data")));
    for world in [(); 2].map(|()| upgraded("origin = [0, 0]", [7.5, 3.5])) {
        let mut options = Options::on_free_ports();
        (options.paused, options.storage.data_dir) = (true, Some(folder.0.path().into()));
        let rig = Rig { server: Server::start(&world, options).unwrap() };
        let client = rig.connect(Role::Observer).await;
        rig.run(2).await;
        let (terrain, states) =
            rig.server.query(|sim| (sim.frame(&[]).terrain, sim.states())).await.unwrap();
        let walkable = [0, 1, 7].map(|x| terrain.tile(Cell::new(x, 3)).is_walkable());
        assert_eq!(walkable, [false, true, true]);
        let places: Value = states.iter().map(|state| json!(state.at)).collect();
        assert_eq!(places, json!([[7.5, 3.5], [2.5, 1.5]]));
        assert_eq!(client.pixels().to_pixels(Vec2::ZERO), Vec2::new(-64.0, -32.0));
        drop(client);
        rig.server.stop().await.unwrap();
    }
}
