//! Tilesets, embedded or in files of their own. Their images are never opened.

use glam::Vec2;

use super::properties;
use crate::level::block::TILE_BITS;
use crate::level::element::Element;
use crate::level::files::{Files, Result};
use crate::level::model::{TileNotes, Tileset};

const MAX_TILESETS: usize = 1024;

/// Those of a map, in order.
pub(super) fn read_all(files: &mut Files, map: &Element) -> Result<Vec<Tileset>> {
    let mut sets = Vec::new();
    for set in map.children(&["tileset"], "tilesets") {
        let set = set?;
        if sets.len() == MAX_TILESETS {
            return Err(set.fault(format!("a map has at most {MAX_TILESETS} tilesets")));
        }
        sets.push(read(files, &set)?);
    }
    sets.sort_by_key(|set| set.first);
    Ok(sets)
}

pub(super) fn read(files: &mut Files, named: &Element) -> Result<Tileset> {
    let set = match named.text("source") {
        // The editor's own, such as the one for automapping, are in no file.
        Some(path) if path.value.starts_with(":/") || path.value.starts_with("qrc:") => {
            Tileset::default()
        }
        Some(path) => {
            let file = files.open("tileset", &path)?;
            Element::with_root(file, &files.text(file), read_own)?
        }
        None => read_own(named)?,
    };
    Ok(Tileset { first: named.whole("firstgid")?.unwrap_or(1), ..set })
}

fn read_own(source: &Element) -> Result<Tileset> {
    let mut set = Tileset {
        name: source.word("name"),
        tile_size: source.pair("tilewidth", "tileheight")?,
        anchor: anchor(&source.word("objectalignment")),
        ..Tileset::default()
    };
    let mut note = |id: u32, tile: &Element, read: fn(&Element, &mut _) -> Result| {
        let notes: &mut TileNotes = set.tiles.entry(id).or_default();
        notes.bytes += tile.span().end - tile.span().start;
        notes.class = class_of(tile).unwrap_or(std::mem::take(&mut notes.class));
        read(tile, &mut notes.properties)
    };
    // Before 1.2, JSON kept tiles in two objects, by id.
    let readers = [properties::read_plain, properties::read];
    for (key, read) in ["tileproperties", "tiles"].into_iter().zip(readers) {
        let Some(old) = source.child(key) else { continue };
        for id in old.keys() {
            if let Some((id, tile)) = id.parse().ok().zip(old.child(id)) {
                note(id, &tile, read)?;
            }
        }
    }
    if source.child("tiles").is_none() {
        for tile in source.children(&["tile"], "tiles") {
            let tile = tile?;
            note(tile.whole("id")?.unwrap_or(0), &tile, properties::read)?;
        }
    }
    Ok(set)
}

/// Tiled 1.9 wrote `class`, and every other version `type`.
pub(super) fn class_of(element: &Element) -> Option<String> {
    ["type", "class"].into_iter().map(|key| element.word(key)).find(|class| !class.is_empty())
}

fn anchor(alignment: &str) -> Vec2 {
    let along = |low, high| match (alignment.contains(low), alignment.contains(high)) {
        (true, _) => 0.0,
        (_, true) => 1.0,
        _ => 0.5,
    };
    match alignment {
        "" | "unspecified" => Vec2::Y,
        _ => Vec2::new(along("left", "right"), along("top", "bottom")),
    }
}

/// The set that a number in the map belongs to, and the tile's notes if it has any.
pub(super) fn find(sets: &[Tileset], number: u32) -> Option<(&Tileset, Option<&TileNotes>)> {
    let number = number & TILE_BITS;
    let set = sets[..sets.partition_point(|set| set.first <= number)].last()?;
    Some((set, set.tiles.get(&(number - set.first))))
}
