//! The files that commands write.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, ensure};
use serde::Serialize;

/// A file that is written as the run goes, such as one of JSON Lines.
pub struct Lines<'a> {
    path: &'a Path,
    file: BufWriter<File>,
}

impl<'a> Lines<'a> {
    /// Refuses to overwrite a file that this run reads or writes already.
    pub fn create(path: &'a Path, taken: &mut Vec<&'a Path>) -> anyhow::Result<Lines<'a>> {
        let real = |path: &Path| path.canonicalize().ok().filter(|real| real.is_file());
        let clash = real(path)
            .is_some_and(|own| taken.iter().any(|other| real(other).as_ref() == Some(&own)));
        ensure!(!clash, "cannot write {}: this run already uses that file", path.display());
        taken.push(path);
        let file =
            File::create(path).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Lines { path, file: BufWriter::with_capacity(1 << 16, file) })
    }

    pub fn put<T>(
        &mut self,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<T>,
    ) -> anyhow::Result<T> {
        write(&mut self.file).with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub fn write(&mut self, values: &[impl Serialize]) -> anyhow::Result<()> {
        self.put(|out| {
            values.iter().try_for_each(|value| {
                serde_json::to_writer(&mut *out, value)?;
                out.write_all(b"\n")
            })
        })
    }

    pub fn finish(mut self) -> anyhow::Result<()> {
        self.put(Write::flush)
    }
}
