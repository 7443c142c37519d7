//! Levels from editors: Tiled, LDtk and PNG. Each reader fills the same [`Level`], so that what
//! becomes of layers and objects is decided once.

mod block;
mod canvas;
mod element;
mod files;
mod image;
mod ldtk;
mod model;
mod syntax;
mod terrain;
mod tiled;

use std::path::Path;

use crate::authoring::{Located, Span};
pub(crate) use canvas::Canvas;
use element::Element;
pub(crate) use files::Files;
use files::Result;
pub(crate) use image::{Palette, read_png};
pub(crate) use model::{Level, Object, Shape};
pub(crate) use terrain::{Mapping, ground_words};

/// What sort of file a map is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    MovingAi,
    Png,
    /// Tiled or LDtk.
    Layered,
}

impl Format {
    /// The content decides. The name only chooses who will complain of a file that is none of them.
    pub fn of(path: &Path, bytes: &[u8]) -> Format {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        // Past any byte-order mark, and the zeros of UTF-16.
        let first = bytes.iter().find(|byte| byte.is_ascii_graphic());
        match (first, extension.to_str()) {
            _ if bytes.starts_with(b"\x89PNG") => Format::Png,
            (Some(b'<' | b'{'), _) => Format::Layered,
            (_, Some("png")) => Format::Png,
            (_, Some("tmx" | "tmj" | "json" | "ldtk" | "ldtkl")) => Format::Layered,
            _ => Format::MovingAi,
        }
    }
}

/// Reads a Tiled map, or the `wanted` level of an LDtk project.
pub(crate) fn read_layered(
    files: &mut Files,
    file: usize,
    wanted: Option<&Located<String>>,
) -> Result<Level> {
    Element::with_root(file, &files.text(file), |root| match wanted {
        _ if ldtk::is_ldtk(root) => ldtk::read(files, root, wanted),
        Some(Located { span, .. }) => Err((*span, "only an LDtk project has levels".into())),
        None if root.has("tilewidth") && root.has("width") => tiled::read(files, root),
        None => {
            let cause = "this is neither a Tiled map nor an LDtk project";
            Err((Span::new(file, 0..1), cause.into()))
        }
    })
}
