//! A world's files, read but not yet checked against a map.

use std::path::Path;

use super::{Config, Document, Settings};
use crate::action::Registry;
use crate::authoring::{Loader, Problems, Reader, Sources};
use crate::rules::Rules;
use crate::time::Rate;

pub(crate) struct Draft {
    pub config: Config,
    pub document: Document,
    pub sources: Sources,
    /// It holds what has been found so far, which may include errors.
    pub reader: Reader,
}

impl Draft {
    /// Fails only if a file is missing or is not TOML.
    pub fn read(
        path: &Path,
        loader: &dyn Loader,
        registry: &Registry,
        before: Option<&Rules>,
    ) -> Result<Draft, Problems> {
        let (mut sources, mut reader) = (Sources::default(), Reader::new(Rate::new(1)));
        let Some(document) = Document::gather(path, loader, &mut sources, &reader) else {
            return Err(reader.problems(&sources));
        };
        reader.rate = reader.table(&document.root, document.span, |params| {
            params.leave_open();
            Settings::read_rate(params)
        });
        let config = reader.table(&document.root, document.span, |params| {
            Config::read(params, &document, registry, before)
        });
        Ok(Draft { config, document, sources, reader })
    }
}
