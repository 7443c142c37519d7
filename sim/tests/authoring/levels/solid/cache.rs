//! A bake is kept: by a loader that caches, and by a stored world.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use throng_sim::{Loader, Registry, World};

use super::obj::FLOOR;
use super::{heights, load};

#[derive(Default)]
struct Cache {
    files: BTreeMap<String, String>,
    bakes: RefCell<BTreeMap<String, Vec<u8>>>,
    reports: RefCell<Vec<String>>,
}

impl Loader for Cache {
    fn read(&self, path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
        self.files.read(path, max_bytes)
    }

    fn find_bake(&self, key: &str) -> Option<Vec<u8>> {
        self.bakes.borrow().get(key).cloned()
    }

    fn keep_bake(&self, key: &str, bytes: &[u8]) {
        self.bakes.borrow_mut().insert(key.into(), bytes.into());
    }

    fn report_bake(&self, step: &str, _share: f32) {
        self.reports.borrow_mut().push(step.into());
    }
}

impl Cache {
    /// The world, and whether it had to be baked.
    fn load(&mut self, keys: &str, level: &str) -> (World, bool) {
        self.files =
            crate::files([("w.toml", &format!("[map]\nfile = 'a.obj'\n{keys}")), ("a.obj", level)]);
        (World::load(Path::new("w.toml"), self).unwrap(), !self.reports.take().is_empty())
    }
}

#[test]
fn a_level_is_baked_again_only_if_its_faces_or_its_keys_change() {
    let mut cache = Cache::default();
    let ((first, was_baked), (second, was_baked_again)) =
        (cache.load("", FLOOR), cache.load("", FLOOR));
    assert!(was_baked && !was_baked_again && first.pack() == second.pack());
    assert!(first.terrain() == second.terrain());
    assert!(!cache.load("", &format!("# saved again\n{FLOOR}")).1);
    assert!(cache.load("max_step = 0.5", FLOOR).1);
    assert!(cache.load("", &FLOOR.replace("v 0 2 0", "v 0 2.1 0")).1);
}

#[test]
fn a_damaged_bake_is_replaced() {
    let mut cache = Cache::default();
    let (first, _) = cache.load("", FLOOR);
    cache.bakes.borrow_mut().values_mut().for_each(|bytes| bytes.truncate(bytes.len() / 2));
    let (second, was_baked) = cache.load("", FLOOR);
    assert!(was_baked && first.pack() == second.pack());
}

#[test]
fn a_stored_world_keeps_its_bake_and_is_not_held_to_a_new_one() {
    let [low, high] = [FLOOR.into(), FLOOR.replace(" 2 0", " 3 0").replace(" 2 4", " 3 4")]
        .map(|level: String| load("", &[("a.obj", level)]).unwrap());
    assert_eq!(high.edits_beyond_rules(&low), ["map"]);

    // As if an earlier release had baked the low floor a metre higher.
    let mut packed = low.pack();
    packed.files.extend(high.pack().files.into_iter().filter(|(name, _)| name != "a.obj"));
    let stored = packed.unpack(&Registry::default()).unwrap();
    assert_eq!(heights(&stored, 1.0, 1.0), [3.0]);
    assert!(low.edits_beyond_rules(&stored).is_empty());
    assert!(stored.pack().unpack(&Registry::default()).unwrap().terrain() == stored.terrain());
}
