//! `[map]`.

use throng_protocol::{Ground, Terrain, Tile};

use super::document::quoted_path;
use crate::authoring::kind::*;
use crate::authoring::{Complaint, Loader, Located, Params, Reader, Sources};
use crate::map::{Map, MapError, generate};

/// The largest map, with Windows line ends, is 64 MiB.
const MAX_FILE_MIB: u64 = 80;

type Generator = fn(u32, u32, f32, u64) -> Map;

/// How to make the map.
pub(super) struct Plan {
    cell_size: f32,
    source: Option<Source>,
}

enum Source {
    File(Located<String>),
    Rows(Located<Vec<Located<String>>>),
    Generated { generator: Generator, width: u32, height: u32, seed: Option<u64> },
}

impl Plan {
    pub fn read(params: &mut Params) -> Plan {
        let plan = params.maybe_table(
            "map",
            "The ground. It has one of `file`, `rows` and `generate`.",
            Plan::read_keys,
        );
        if !params.has("map") {
            let mend = "add `[map]` with `file`, `rows` or `generate`";
            params.lack(&["map"], Complaint::new("the world has no map").help(mend));
        }
        plan.unwrap_or(Plan { cell_size: 1.0, source: None })
    }

    fn read_keys(map: &mut Params) -> Plan {
        let cell_size =
            map.or("cell_size", Length(0.05..=100.0), 1, "The side of a cell, in metres.");
        let file =
            map.maybe("file", At(Text), "A Moving AI map. The path is relative to the world file.");
        let errors = map.reader.error_count();
        let doc = "The cells, row by row: `.` floor, `#` or `@` wall, `T` tree, `S` swamp, `W` water, `,` long grass, `o` low obstacle.";
        let rows = Located {
            value: map.list("rows", At(Text), Terrain::MAX_SIDE as usize, doc),
            span: map.span_of("rows"),
        };
        let rows =
            (map.has("rows") && errors == map.reader.error_count()).then_some(Source::Rows(rows));
        let generated = map.maybe_table("generate", "A map made from a seed.", |generate| {
            let kinds: [(_, Generator); 3] =
                [("city", generate::city), ("dungeon", generate::dungeon), ("field", field)];
            let side = || Whole(1..=Terrain::MAX_SIDE);
            let width = generate.or("width", side(), 256, "In cells.");
            Source::Generated {
                generator: generate.or(
                    "kind",
                    OneOf(&kinds),
                    "city",
                    "Streets and parks, rooms and corridors, or open floor.",
                ),
                width,
                height: generate
                    .maybe("height", side(), "In cells; as `width` by default.")
                    .unwrap_or(width),
                seed: generate.maybe(
                    "seed",
                    Whole(0..=u64::MAX),
                    "The seed in the world file by default.",
                ),
            }
        });
        const SOURCES: [&str; 3] = ["file", "rows", "generate"];
        let given = SOURCES.iter().filter(|key| map.has(key)).count();
        if given != 1 {
            map.lack(&SOURCES, "a map has exactly one of `file`, `rows` and `generate`".into());
        }
        Plan {
            cell_size,
            source: file.map(Source::File).or(rows).or(generated).filter(|_| given == 1),
        }
    }

    pub fn build(
        &self,
        world_seed: u64,

        loader: &dyn Loader,
        sources: &mut Sources,
        reader: &Reader,
    ) -> Option<Map> {
        let (span, message) = match self.source.as_ref()? {
            &Source::Generated { generator, width, height, seed } => {
                return Some(generator(width, height, self.cell_size, seed.unwrap_or(world_seed)));
            }
            Source::Rows(rows) => {
                let texts: Vec<&str> = rows.value.iter().map(|row| &*row.value).collect();
                let MapError { line, column, message } =
                    match Map::from_rows(&texts, self.cell_size) {
                        Ok(map) => return Some(map),
                        Err(error) => error,
                    };
                let place = |row: &Located<String>| {
                    let at = row.value.char_indices().nth(column.saturating_sub(1));
                    at.map_or(row.span, |(start, c)| row.part(start..start + c.len_utf8()))
                };
                (rows.value.get(line.saturating_sub(1)).map_or(rows.span, place), message)
            }
            Source::File(name) => {
                let path = sources.resolve(name);
                let unreadable =
                    |cause| format!("cannot read {}: {cause}", quoted_path(&path)).into();
                let file = reader.accept(
                    name.span,
                    sources.load(loader, &path, MAX_FILE_MIB).map_err(unreadable),
                )?;
                match Map::from_moving_ai(&sources.get(file).text, self.cell_size) {
                    Ok(map) => return Some(map),
                    Err(MapError { line, column, message }) => {
                        (sources.span_at(file, line, column), message)
                    }
                }
            }
        };
        reader.error(span, message);
        None
    }
}

fn field(width: u32, height: u32, cell_size: f32, _seed: u64) -> Map {
    let tiles = vec![Tile::new(Ground::Floor); width as usize * height as usize];
    Map::from_tiles(width, height, cell_size, tiles)
}
