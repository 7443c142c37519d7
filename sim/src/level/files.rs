//! The files that a level names, and the limits on them.

use std::sync::Arc;

use crate::authoring::{Complaint, Loader, Located, Sources, Span, quoted_path};

/// A fault stops the reading of a level, since all that follows would be guesswork.
pub(crate) type Result<T = ()> = std::result::Result<T, (Span, Complaint)>;

/// Tilesets, templates and separate levels.
const MAX_FILES: usize = 4096;
/// Of all those, with a template or a tile counted again for each object that inherits from it.
const MAX_MIB: u64 = 80;

pub(crate) struct Files<'a> {
    loader: &'a dyn Loader,
    pub(super) sources: &'a mut Sources,
    opened: usize,
    bytes: u64,
}

impl<'a> Files<'a> {
    pub fn new(loader: &'a dyn Loader, sources: &'a mut Sources) -> Files<'a> {
        Files { loader, sources, opened: 0, bytes: 0 }
    }

    pub(super) fn text(&self, file: usize) -> Arc<str> {
        self.sources.get(file).text.clone()
    }

    /// Reads a file that another names. `what` is its part in the level, such as "tileset".
    pub(super) fn open(&mut self, what: &str, name: &Located<String>) -> Result<usize> {
        self.opened += 1;
        if self.opened > MAX_FILES {
            return Err((name.span, format!("a level names at most {MAX_FILES} files").into()));
        }
        let path = self.sources.resolve(name);
        let file = self.sources.load(self.loader, &path, MAX_MIB).map_err(|cause| {
            (name.span, format!("cannot read the {what} {}: {cause}", quoted_path(&path)).into())
        })?;
        self.spend(self.sources.get(file).text.len(), name.span)?;
        Ok(file)
    }

    pub(super) fn spend(&mut self, bytes: usize, span: Span) -> Result {
        self.bytes += bytes as u64;
        if self.bytes > MAX_MIB << 20 {
            let cause = format!("the level takes more than {MAX_MIB} MiB from other files");
            let help = "a template or a tile counts once for each object that uses it";
            return Err((span, Complaint::new(cause).help(help)));
        }
        Ok(())
    }
}
