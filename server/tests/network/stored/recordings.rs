//! A server's recording outlasts restarts and other servers.

use super::Scratch;
use crate::program::throng;
use crate::rig::{Rig, hall};

fn record(folder: &Scratch, path: &str) -> Result<Rig, String> {
    folder.try_serve("", |options| options.storage.record = Some(path.into()))
}

#[tokio::test]
async fn no_number_of_restarts_destroys_a_recording() {
    let (folder, elsewhere) = (Scratch::new(), Scratch::new());
    let mut nights = Vec::new();
    for _ in 0..4 {
        let rig = record(&folder, &elsewhere.path("night")).unwrap();
        rig.run(1).await;
        rig.server.stop().await.unwrap();
        nights.push(elsewhere.files()["night"].clone());
    }
    let kept = ["night.old.1", "night.old.2", "night.old", "night"];
    assert!(kept.map(|name| elsewhere.files()[name].clone()) == nights[..]);

    let cause = record(&folder, &folder.path("00000001.journal")).err().unwrap();
    assert!(cause.ends_with("that is the name of a data folder's file"), "{cause}");
}

#[tokio::test]
async fn a_recording_has_one_writer() {
    let (folders, elsewhere) = ([Scratch::new(), Scratch::new()], Scratch::new());
    let (night, world) = (elsewhere.path("night"), elsewhere.write("world.toml", hall("")));
    let first = record(&folders[0], &night).unwrap();
    first.run(3).await;
    let cause = record(&folders[1], &night).err().unwrap();
    assert!(cause.ends_with("another server is using it"), "{cause}");
    let (code, _, errors) = throng(&["run", &world, "--ticks", "1", "--record", &night]);
    assert!(code == Some(1) && errors.contains("another server is using it"), "{errors}");

    first.server.stop().await.unwrap();
    assert!(throng(&["replay", &night]).1.starts_with("ticks 0 to 3 replayed"));
}
