//! A world's files, gathered but not yet read.

use std::path::Path;

use super::{Config, Document, Settings};
use crate::action::Registry;
use crate::authoring::{Loader, Params, Problems, Reader, Sources};
use crate::level::Provenance;
use crate::rules::Rules;
use crate::time::Rate;

pub(crate) struct Draft {
    pub document: Document,
    pub sources: Sources,
    /// It holds what has been found so far, which may include errors.
    pub reader: Reader,
    pub provenance: Provenance,
}

impl Draft {
    /// Fails only if a file is missing or is not TOML.
    pub fn open(path: &Path, loader: &dyn Loader) -> Result<Draft, Problems> {
        let (mut sources, reader) = (Sources::default(), Reader::new(Rate::new(1)));
        match Document::gather(path, None, loader, &mut sources, &reader) {
            Some(document) => {
                Ok(Draft { document, sources, reader, provenance: Provenance::Authored })
            }
            None => Err(reader.problems(&sources)),
        }
    }

    /// Reads the world's keys, and with `more` any that stand beside them. `before` is what a
    /// reload replaces.
    pub fn read<T>(
        &mut self,
        registry: &Registry,
        before: Option<&Rules>,
        more: impl FnOnce(&mut Params, &Config) -> T,
    ) -> (Config, T) {
        let Draft { document, reader, .. } = self;
        reader.rate = reader.table(&document.root, document.span, |params| {
            params.leave_open();
            Settings::read_rate(params)
        });
        reader.table(&document.root, document.span, |params| {
            let config = Config::read(params, document, registry, before);
            let more = more(params, &config);
            (config, more)
        })
    }

    pub fn problems(&self) -> Problems {
        self.reader.problems(&self.sources)
    }
}
