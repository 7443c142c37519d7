//! The files of a world, and places in them.

use std::char::REPLACEMENT_CHARACTER;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use throng_protocol::internal::{composed, decomposed};

/// Fetches the files that a world names. The sim reads nothing in any other way.
pub trait Loader {
    /// The file's bytes. A loader may stop once it has more than `max_bytes`, which is refused.
    fn read(&self, path: &Path, max_bytes: u64) -> io::Result<Vec<u8>>;

    /// The paths of a folder's files that have an extension, in order. This is how a level's
    /// project file is found. With a loader that lists nothing, the world must name it in `[map]
    /// project`.
    fn list(&self, _folder: &Path, _extension: &str) -> Vec<PathBuf> {
        Vec::new()
    }

    /// What [`Loader::keep_bake`] was given under a key. Without it, a 3D level is baked each time
    /// that it is loaded.
    fn find_bake(&self, _key: &str) -> Option<Vec<u8>> {
        None
    }

    /// Offers a 3D level that has just been baked. The key is fit to be a file's name, and changes
    /// with the level's faces, the keys of `[map]` and the way in which Throng bakes.
    fn keep_bake(&self, _key: &str, _bytes: &[u8]) {}

    /// Tells of the step that a bake is at, and of the share of that which is done, from 0 to 1.
    fn report_bake(&self, _step: &str, _share: f32) {}
}

/// Those of some paths that [`Loader::list`] gives. Hidden files are other programs' leavings.
pub(crate) fn listed_in(
    folder: &Path,
    extension: &str,
    paths: impl Iterator<Item: Into<PathBuf>>,
) -> Vec<PathBuf> {
    let fits = |path: &PathBuf| {
        path.parent() == Some(folder)
            && path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
            && path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
    };
    let mut paths = Vec::from_iter(paths.map(Into::into).filter(fits));
    paths.sort();
    paths
}

/// Loads from the file system.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl Loader for Disk {
    fn read(&self, path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        File::open(path)?.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn list(&self, folder: &Path, extension: &str) -> Vec<PathBuf> {
        let entries = Path::new(".").join(folder).read_dir().into_iter().flatten().flatten();
        listed_in(folder, extension, entries.map(|entry| folder.join(entry.file_name())))
    }
}

/// Loads from texts in memory, by path.
impl Loader for BTreeMap<String, String> {
    fn read(&self, path: &Path, _max_bytes: u64) -> io::Result<Vec<u8>> {
        let found = self.iter().find(|(name, _)| Path::new(name) == path);
        let missing = || io::Error::new(io::ErrorKind::NotFound, "no such file");
        found.map(|(_, text)| text.clone().into_bytes()).ok_or_else(missing)
    }

    fn list(&self, folder: &Path, extension: &str) -> Vec<PathBuf> {
        listed_in(folder, extension, self.keys())
    }
}

/// A stretch of bytes in one of the [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub file: usize,
    pub start: usize,
    pub end: usize,
}

impl Span {
    /// Whether it is in a file of the bestiary, which a designer cannot mend.
    pub fn is_built_in(self) -> bool {
        self.file >= FIRST_BUILT_IN
    }

    pub fn new(file: usize, range: Range<usize>) -> Span {
        Span { file, start: range.start, end: range.end }
    }
}

/// A value with the place where it was written.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Located<T> {
    pub value: T,
    pub span: Span,
}

impl Located<String> {
    /// The place of some bytes of a quoted string; all of it, if escapes have shifted them.
    pub fn part(&self, range: Range<usize>) -> Span {
        if self.span.end - self.span.start != self.value.len() + 2 {
            return self.span;
        }
        let start = self.span.start + 1;
        Span::new(self.span.file, start + range.start..start + range.end)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub path: String,
    pub text: Arc<str>,
}

/// The texts that have been read.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sources(BTreeMap<usize, Source>);

/// Built-in files are numbered from here, so that their problems come last.
const FIRST_BUILT_IN: usize = 1 << 20;

impl Sources {
    pub fn add(&mut self, path: impl Into<String>, text: &str) -> usize {
        self.insert(self.0.len(), path.into(), text)
    }

    pub fn add_built_in(&mut self, path: &str, text: &str) -> usize {
        self.insert(FIRST_BUILT_IN + self.0.len(), path.into(), text)
    }

    fn insert(&mut self, file: usize, path: String, text: &str) -> usize {
        self.0.insert(file, Source { path, text: text.into() });
        file
    }

    pub fn load(
        &mut self,
        loader: &dyn Loader,
        path: &Path,
        max_mib: u64,
    ) -> Result<usize, String> {
        Ok(self.add(path.to_string_lossy(), &read_text(loader, path, max_mib)?))
    }

    /// The path that a value names. It is relative to the file in which it is written, and may have
    /// either kind of slash.
    pub fn resolve(&self, written: &Located<String>) -> PathBuf {
        let folder = Path::new(&self.get(written.span.file).path).parent().unwrap_or(Path::new(""));
        tidy(&folder.join(written.value.replace('\\', "/")))
    }

    pub fn get(&self, file: usize) -> &Source {
        &self.0[&file]
    }

    /// The path of each file that is not built in, in the order in which they were read.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.range(..FIRST_BUILT_IN).map(|(_, source)| Path::new(&source.path))
    }

    /// The character at a line and a column, both counted from 1.
    pub fn span_at(&self, file: usize, line: usize, column: usize) -> Span {
        let text = &self.0[&file].text;
        let before = text.split_inclusive('\n').take(line.saturating_sub(1));
        let line_start: usize = before.map(str::len).sum();
        let line = text[line_start..].lines().next().unwrap_or_default();
        let at = line.char_indices().nth(column.saturating_sub(1));
        let (offset, width) = at.map_or((line.len(), 0), |(offset, c)| (offset, c.len_utf8()));
        Span::new(file, line_start + offset..line_start + offset + width)
    }
}

/// The error is the cause alone.
pub fn read_text(loader: &dyn Loader, path: &Path, max_mib: u64) -> Result<String, String> {
    decode_text(&read_bytes(loader, path, max_mib)?)
}

pub(crate) fn read_bytes(
    loader: &dyn Loader,
    path: &Path,
    max_mib: u64,
) -> Result<Vec<u8>, String> {
    // Every text is composed as it is read, but a file may have been saved under the other form.
    let other = || loader.read(Path::new(&decomposed(&path.to_string_lossy())), max_mib << 20);
    let read = loader.read(path, max_mib << 20);
    let bytes = read.or_else(|error| other().or(Err(error.to_string())))?;
    if bytes.len() as u64 > max_mib << 20 {
        return Err(format!("it is larger than the limit of {max_mib} MiB"));
    }
    Ok(bytes)
}

/// UTF-8, or what a byte-order mark names, in the form NFC and with a line feed at the end of each line.
pub fn decode_text(bytes: &[u8]) -> Result<String, String> {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        let line =
            text.lines().take_while(|line| !line.contains(REPLACEMENT_CHARACTER)).count() + 1;
        return Err(format!("line {line} is not {} text; save it as UTF-8", encoding.name()));
    }
    Ok(composed(&text).replace("\r\n", "\n").replace('\r', "\n"))
}

/// Drops `.` and folds `..`, so that one file has one path.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match (part, tidy.components().next_back()) {
            (Component::CurDir, _) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = tidy.pop(),
            _ => tidy.push(part),
        }
    }
    tidy
}

/// The end of a long path is what tells it from others.
pub(crate) fn quoted_path(path: &Path) -> String {
    let text = path.to_string_lossy();
    let cut = text.char_indices().rev().nth(240).map_or(0, |(start, _)| start);
    format!("`{}{}`", if cut > 0 { "…" } else { "" }, text[cut..].replace(char::is_control, "?"))
}
