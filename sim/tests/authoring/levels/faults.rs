use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::tiled::packed;
use super::{assert_refused, layer, load, tmx};

const EXAMPLES: [(&str, &[u8]); 4] = [
    ("keep.tmx", include_bytes!("../../../../examples/tiled/keep.tmx")),
    ("crypt.ldtk", include_bytes!("../../../../examples/ldtk/crypt.ldtk")),
    ("cave.png", include_bytes!("../../../../examples/png/cave.png")),
    ("tiles.tsx", include_bytes!("../../../../examples/tiled/tiles.tsx")),
];

#[track_caller]
fn refused(map: String, words: &str) {
    assert_refused(load("", &[("map.tmx", map)]), words);
}

#[test]
fn a_file_that_is_cut_anywhere_is_called_truncated() {
    for (name, bytes) in &EXAMPLES[..3] {
        for length in (0..bytes.len() - 20).step_by(bytes.len() / 40) {
            assert_refused(load("", &[(name, &bytes[..length]), EXAMPLES[3]]), "truncated");
        }
    }
}

#[test]
fn what_is_missing_or_unfit_is_named() {
    assert_refused(load("", &EXAMPLES[..1]), "cannot read the tileset `tiles.tsx`");
    assert_refused(load("", &EXAMPLES[..1]), "keep.tmx:3:");
    assert_refused(load("", &EXAMPLES[3..]), "neither a Tiled map nor an LDtk project");
    let layers = "no layer `Colision`: the layers are `Ground`, `Collision`, `Objects`";
    assert_refused(load("walls = ['Colision']", &EXAMPLES), layers);
    assert_refused(load("level = 'A'", &EXAMPLES), "only an LDtk project has levels");
    refused(tmx(1, 1, "").replace("orthogonal", "isometric"), "orientation is `isometric`");
    refused(tmx(1, 1, "<objectgroup><object template='a.tx'/></objectgroup>"), "template `a.tx`");
    refused(tmx(2, 2, &layer("Walls", "1,1,1")), "2 × 2 cells, but its data ends after 3");
    refused(tmx(2, 1, &layer("Walls", "1,x")), "`x` is not a tile");
}

#[test]
fn a_small_file_cannot_ask_for_much() {
    refused(tmx(4_000_000_000, 9, &layer("Walls", "1")), "too large: 4000000000 × 9 cells");
    refused(tmx(8192, 8192, &layer("Walls", "1").repeat(5)), "its layers have 335544320 cells");
    let far = "<chunk x='0' y='0' width='1' height='1'>1</chunk><chunk x='-99999' y='0' width='1' height='1'>1</chunk>";
    refused(tmx(1, 1, &layer("Walls", far)).replacen("<map", "<map infinite='1'", 1), "100000 × 1");
    for how in ["zlib", "gzip", "zstd"] {
        let data = format!(
            "<data encoding='base64' compression='{how}'>{}</data>",
            packed(&[0; 1 << 20], how)
        );
        refused(tmx(2, 2, &format!("<layer>{data}</layer>")), "its data holds more");
    }
    refused(tmx(1, 1, &"<group>".repeat(100_000)), "nested more than 100 deep");
    refused(tmx(1, 1, &"<a><!--></a>-->".repeat(100_000)), "nested more than 100 deep");
    refused(format!("<!DOCTYPE map [<!ENTITY a 'b'>]>{}", tmx(1, 1, "")), "entities");
    let groups = "{\"type\":\"group\",\"layers\":[".repeat(5000) + &"]}".repeat(5000);
    let head = "\"width\":1,\"height\":1,\"tilewidth\":1,\"tileheight\":1";
    refused(format!("{{{head},\"layers\":[{groups}]}}"), "nested more than 32 deep");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn an_odd_value_anywhere_gives_a_world_or_an_error_with_a_place(
        which in 0..2_usize,
        place: prop::sample::Index,
        odd in prop::sample::select(&["0", "-1", "0.001", "1e9", "-1e9", "4294967295", "1e99", "NaN", "null", "é", ""][..]),
    ) {
        let (name, text) = (EXAMPLES[which].0, str::from_utf8(EXAMPLES[which].1).unwrap());
        let starts = text.match_indices(['"', ' ', '[']).map(|(at, _)| at + 1);
        let starts = Vec::from_iter(starts.filter(|&at| text.as_bytes()[at].is_ascii_digit()));
        let (head, rest) = text.split_at(*place.get(&starts));
        let text = [head, odd, rest.trim_start_matches(|c: char| c.is_ascii_digit())].concat();
        let keys = "objects = { Skeleton = 'guard', Urn = 'prop' }";
        match load(keys, &[(name, text.as_bytes()), EXAMPLES[3]]) {
            Ok(world) => prop_assert_eq!(throng_sim::Sim::new(&world).frame(&[]).terrain.width(), world.terrain().width()),
            Err(problems) => prop_assert!(problems.iter().all(|one| one.line > 0 && !one.file.is_empty())),
        }
    }
}
