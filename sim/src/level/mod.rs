//! Levels from editors: Tiled, LDtk and PNG. Each reader fills the same [`Level`], so that what
//! becomes of layers and objects is decided once.

mod block;
mod canvas;
mod element;
mod figure;
mod files;
mod image;
mod ldtk;
mod model;
mod naming;
mod painter;
mod syntax;
mod terrain;
mod tile_keys;
mod tiled;
mod tileset;

use std::path::Path;

use crate::authoring::{Located, Span, quoted};
pub(crate) use canvas::Canvas;
use element::Element;
pub(crate) use figure::Shape;
pub(crate) use files::Files;
use files::Result;
pub(crate) use image::{Palette, read_png};
pub(crate) use model::{Level, Object};
pub(crate) use terrain::{Mapping, Role, ground_words};

const LAYERED_EXTENSIONS: [&str; 6] = ["tmx", "tmj", "xml", "json", "ldtk", "ldtkl"];
/// Of the names that an error lists.
const MAX_LISTED: usize = 64;

/// Where a level's files come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Provenance {
    /// From its designer, who can mend what is wrong with them.
    Authored,
    /// From a data folder or a recording. Its cells and all that stands on them are in a checkpoint,
    /// so the level only has to give the grid, the territories and the places for players.
    Stored,
    /// The same, from 0.1.0. Its map has the grid that that gave it, from (0, 0), and `objects` knows only types.
    FirstRelease,
}

/// What sort of file a map is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    MovingAi,
    Png,
    /// Tiled or LDtk.
    Layered,
}

impl Format {
    /// Whether a file's name says that it is a map.
    pub fn is_named_in(path: &Path) -> bool {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        LAYERED_EXTENSIONS.iter().chain(&["png", "map"]).any(|known| extension == *known)
    }

    /// The content decides. The name only chooses who will complain of a file that is none of them.
    pub fn of(path: &Path, bytes: &[u8]) -> Format {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        // Past any byte-order mark, and the zeros of UTF-16.
        let first = bytes.iter().find(|byte| byte.is_ascii_graphic());
        match (first, extension.to_str()) {
            _ if bytes.starts_with(b"\x89PNG") => Format::Png,
            (Some(b'<' | b'{'), _) => Format::Layered,
            (_, Some("png")) => Format::Png,
            (_, Some(extension)) if LAYERED_EXTENSIONS.contains(&extension) => Format::Layered,
            _ => Format::MovingAi,
        }
    }
}

/// Reads a Tiled map with its `project`, or the `wanted` level of an LDtk project.
pub(crate) fn read_layered(
    files: &mut Files,
    file: usize,
    wanted: Option<&Located<String>>,
    project: Option<&Located<String>>,
    provenance: Provenance,
) -> Result<Level> {
    Element::with_root(file, &files.text(file), |root| match wanted {
        _ if ldtk::is_ldtk(root) => match project {
            Some(Located { span, .. }) => Err((*span, "`project` is only for Tiled".into())),
            None => ldtk::read(files, root, wanted),
        },
        Some(Located { span, .. }) => Err((*span, "only an LDtk project has levels".into())),
        None if root.has("tilewidth") && root.has("width") => {
            tiled::read(files, root, project, provenance)
        }
        None => {
            let cause = "this is neither a Tiled map nor an LDtk project";
            Err((Span::new(file, 0..1), cause.into()))
        }
    })
}

/// Some names, for an error that says what a level has.
pub(crate) fn listed(names: impl IntoIterator<Item: AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let first: Vec<_> = names.by_ref().take(MAX_LISTED).map(|name| quoted(name.as_ref())).collect();
    let more = if names.next().is_some() { ", …" } else { "" };
    if first.is_empty() { "none".into() } else { first.join(", ") + more }
}
