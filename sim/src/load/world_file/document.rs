//! Gathers a world file and all that it includes into one table.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::base::keys::kind::{At, Text};
use crate::base::keys::{
    Diagnostic, Entry, Loader, Located, Node, Params, Reader, Sources, Span, Table, Value, quoted,
    quoted_path, tidy,
};
use crate::load::level::Format;

const MAX_FILE_MIB: u64 = 16;
/// The world file and all that it includes.
const MAX_FILES: usize = 64;

/// What an included file may hold.
const SHARED: [&str; 20] = [
    "status",
    "group",
    "place",
    "counter",
    "damage_kinds",
    "area",
    "director",
    "trigger",
    "archetype",
    "machine",
    "faction",
    "territory",
    "fact",
    "signals",
    "spawn",
    "fire",
    "target",
    "prop",
    "ward",
    "link",
];

/// What stands at a place on the map.
const PLACED: [&str; 8] =
    ["trigger", "spawn", "fire", "target", "prop", "ward", "territory", "link"];
/// What a running world takes from a reload.
const RELOADED: [&str; 16] = [
    "renamed",
    "status",
    "group",
    "place",
    "counter",
    "damage_kinds",
    "area",
    "director",
    "trigger",
    "include",
    "archetype",
    "machine",
    "faction",
    "territory",
    "fact",
    "signals",
];

#[derive(Clone, Default)]
pub(crate) struct Document {
    pub root: Table,
    /// The start of the world file.
    pub span: Span,
    /// The built-in archetypes and machines.
    pub bestiary: Table,
    /// Each file's path and its place among the sources, the world file first.
    pub files: Vec<(PathBuf, usize)>,
}

pub(super) fn describe_includes(params: &mut Params) -> Vec<Located<String>> {
    params.list(
        "include",
        At(Text),
        MAX_FILES,
        "Files with more archetypes and machines. Paths are relative to this file.",
    )
}

impl Document {
    /// `None` if any file is missing or is not TOML, since all else would then be guesswork.
    pub fn gather(
        path: &Path,
        named_at: Option<Span>,
        loader: &dyn Loader,
        sources: &mut Sources,
        reader: &Reader,
    ) -> Option<Document> {
        let mut gatherer = IncludeResolver {
            loader,
            sources,
            reader,
            document: Document::default(),
            open: Vec::new(),
            whole: true,
        };
        gatherer.file(&tidy(path), named_at);
        let IncludeResolver { mut document, whole, .. } = gatherer;
        for (name, text) in super::bestiary::FILES {
            let table = Table::parse(sources.add_built_in(name, text), text).unwrap_or_default();
            table
                .0
                .into_iter()
                .for_each(|entry| merge(&mut document.bestiary, entry, sources, reader));
        }
        whole.then_some(document)
    }

    /// As [`Document::gather`], for the world file that another file names.
    pub fn gather_named(
        name: &Located<String>,
        loader: &dyn Loader,
        sources: &mut Sources,
        reader: &Reader,
    ) -> Option<Document> {
        Document::gather(&sources.resolve(name), Some(name.span), loader, sources, reader)
    }

    /// This world with a scenario's keys laid over it. Lists grow, tables merge and a definition is
    /// replaced whole. A new map starts empty, since what stood on the old one has no place on it.
    pub fn under(mut self, layer: &Table, span: Span) -> Document {
        let root = &mut self.root.0;
        if layer.get("map").is_some() && root.iter().any(|entry| entry.key.value == "map") {
            root.retain(|entry| !PLACED.contains(&&*entry.key.value));
            for entry in root.iter_mut().filter(|entry| entry.key.value == "player") {
                if let Value::Table(player) = &mut entry.node.value {
                    player.0.retain(|entry| !matches!(&*entry.key.value, "spawn" | "spawn_z"));
                }
            }
        }
        let mut layer = layer.clone();
        for entry in &mut layer.0 {
            let before = self.root.get(&entry.key.value).map(|node| &node.value);
            if let (Some(Value::List(before)), Value::List(more)) = (before, &mut entry.node.value)
            {
                more.splice(..0, before.iter().cloned());
            }
        }
        self.root.overlay(&layer, &|key| match key {
            "map" => 0,
            _ if SHARED.contains(&key) => 1,
            _ => usize::MAX,
        });
        Document { span, ..self }
    }

    /// A hash of each key that a reload does not apply.
    pub fn fixed_keys(&self) -> BTreeMap<String, u64> {
        let fixed = self.root.0.iter().filter(|entry| !RELOADED.contains(&&*entry.key.value));
        let hash =
            |value: &Value| xxhash_rust::xxh3::xxh3_64(value.to_json().to_string().as_bytes());
        fixed.map(|entry| (entry.key.value.clone(), hash(&entry.node.value))).collect()
    }
}

struct IncludeResolver<'a> {
    loader: &'a dyn Loader,
    sources: &'a mut Sources,
    reader: &'a Reader,
    document: Document,
    /// The files that are being read, each included by the one before.
    open: Vec<PathBuf>,
    whole: bool,
}

impl IncludeResolver<'_> {
    fn file(&mut self, path: &Path, named_at: Option<Span>) {
        let Some((file, table)) = self.parse(path, named_at) else {
            self.whole = false;
            return;
        };
        let span = Span::new(file, 0..0);
        let includes = self.reader.table(&table, span, |params| {
            params.leave_open();
            describe_includes(params)
        });
        if self.open.is_empty() {
            (self.document.root, self.document.span) = (table, span);
        } else {
            table.0.into_iter().for_each(|entry| self.adopt(entry));
        }
        self.open.push(path.into());
        includes.iter().for_each(|include| self.include(include));
        self.open.pop();
    }

    fn parse(&mut self, path: &Path, named_at: Option<Span>) -> Option<(usize, Table)> {
        if self.open.is_empty() && Format::is_named_in(path) {
            return Some(self.around_level(path));
        }
        let file = self.sources.load(self.loader, path, MAX_FILE_MIB).map_err(|cause| {
            let span = named_at
                .unwrap_or_else(|| Span::new(self.sources.add(path.to_string_lossy(), ""), 0..0));
            self.reader.error(span, format!("cannot read {}: {cause}", quoted_path(path)));
        });
        let file = file.ok()?;
        self.document.files.push((path.into(), file));
        let table = Table::parse(file, &self.sources.get(file).text).map_err(|errors| {
            errors.into_iter().for_each(|(span, diagnostic)| self.reader.error(span, diagnostic));
        });
        Some((file, table.ok()?))
    }

    /// The world that has a level as its map, and nothing else.
    fn around_level(&mut self, path: &Path) -> (usize, Table) {
        let file = self.sources.add(path.to_string_lossy(), "");
        self.document.files.push((path.into(), file));
        let span = Span::new(file, 0..0);
        let table = |key: &str, value| {
            Table(vec![Entry {
                key: Located { value: key.into(), span },
                node: Node { value, span },
            }])
        };
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        (file, table("map", Value::Table(table("file", (&*name).into()))))
    }

    fn include(&mut self, include: &Located<String>) {
        let path = self.sources.resolve(include);
        if let Some(first) = self.open.iter().position(|open| *open == path) {
            let cycle: Vec<_> =
                self.open[first..].iter().chain([&path]).map(|path| quoted_path(path)).collect();
            self.reader.error(
                include.span,
                Diagnostic::new("`include` makes a cycle").help(cycle.join(" → ")),
            );
        } else if self.document.files.iter().any(|(read, _)| *read == path) {
            // Two files may share a third.
        } else if self.document.files.len() >= MAX_FILES {
            self.reader.error(include.span, format!("a world has at most {MAX_FILES} files"));
        } else {
            self.file(&path, Some(include.span));
        }
    }

    fn adopt(&mut self, entry: Entry) {
        if SHARED.contains(&&*entry.key.value) {
            merge(&mut self.document.root, entry, self.sources, self.reader);
        } else if entry.key.value != "include" {
            let mut diagnostic = Diagnostic::unknown("key", &entry.key.value, SHARED);
            diagnostic.message =
                format!("{} cannot be in an included file", quoted(&entry.key.value));
            self.reader.error(entry.key.span, diagnostic);
        }
    }
}

/// Joins two files' tables of named things, or their lists.
fn merge(into: &mut Table, entry: Entry, sources: &Sources, reader: &Reader) {
    let Some(known) = into.0.iter_mut().find(|known| known.key.value == entry.key.value) else {
        return into.0.push(entry);
    };
    match (&mut known.node.value, entry.node.value) {
        (Value::List(items), Value::List(more)) => items.extend(more),
        (Value::Table(table), Value::Table(more)) => {
            let files: BTreeMap<_, _> = table
                .0
                .iter()
                .map(|first| (first.key.value.clone(), first.key.span.file))
                .collect();
            for named in more.0 {
                let Some(&file) = files.get(&named.key.value) else {
                    table.0.push(named);
                    continue;
                };
                let cause =
                    format!("{} {} is defined twice", entry.key.value, quoted(&named.key.value));
                let first = quoted_path(Path::new(&sources.get(file).path));
                reader.error(
                    named.key.span,
                    Diagnostic::new(cause).help(format!("it is also in {first}")),
                );
            }
        }
        (_, other) => reader
            .error(entry.node.span, other.is_not("the same form as in the world's other files")),
    }
}
