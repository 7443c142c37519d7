//! The custom types in a Tiled project file. A map holds only the values that differ from their
//! class's defaults, and may hold a number in place of an enum's word.

use std::collections::BTreeMap;

use super::properties;
use crate::authoring::{Complaint, Located, Span, Table, quoted_path};
use crate::level::element::Element;
use crate::level::files::{Files, Result};
use crate::level::model::{is_zero, set_property, without_blanks};

#[derive(Default)]
pub(super) struct Project {
    /// The defaults of each class, and its size in the file.
    classes: BTreeMap<String, (Table, usize)>,
    /// The words of each enum that is stored as a number.
    enums: BTreeMap<String, Vec<String>>,
}

impl Project {
    /// The one that is `named`, or else the nearest that lies beside the map or above it.
    pub fn find(files: &mut Files, map: Span, named: Option<&Located<String>>) -> Result<Project> {
        if let Some(name) = named {
            let file = files.open("project", name)?;
            return Element::with_root(file, &files.text(file), Project::read);
        }
        let mut found = Vec::new();
        for path in files.nearest(map.file, "tiled-project") {
            let file = files.open_path("project", &path, map)?;
            let project = Element::with_root(file, &files.text(file), Project::read)?;
            if !project.classes.is_empty() || !project.enums.is_empty() {
                found.push((quoted_path(&path), project));
            }
        }
        if let [(first, _), (second, _), ..] = &found[..] {
            let cause = format!("both {first} and {second} could be this map's project");
            return Err((map, Complaint::new(cause).help("name one in `[map] project`")));
        }
        Ok(found.pop().map(|(_, project)| project).unwrap_or_default())
    }

    fn read(root: &Element) -> Result<Project> {
        if !root.has("propertyTypes") && !root.has("folders") {
            return Err(root.fault("this is not a Tiled project"));
        }
        let types = root.items("propertyTypes").collect::<Result<Vec<_>>>()?;
        let mut project = Project::default();
        for words in types.iter().filter(|one| one.word("storageType") == "int") {
            if words.word("valuesAsFlags") != "true" {
                project
                    .enums
                    .insert(words.word("name"), words.parse("values")?.unwrap_or_default());
            }
        }
        // Twice, since a member can be of a class that comes later.
        for class in types.iter().chain(&types).filter(|one| one.word("type") == "class") {
            let mut defaults = Table::default();
            for member in class.items("members") {
                properties::read_one(&member?, &project, &mut defaults)?;
            }
            defaults.0.retain(|entry| !is_zero(&entry.node));
            let bytes = class.span().end - class.span().start;
            project.classes.insert(class.word("name"), (defaults, bytes));
        }
        Ok(project)
    }

    pub fn defaults(&self, class: &str) -> &Table {
        self.classes.get(class).map_or(Table::EMPTY, |(defaults, _)| defaults)
    }

    pub fn word(&self, enumeration: &str, number: &str) -> Option<&str> {
        Some(self.enums.get(enumeration)?.get(number.parse::<usize>().ok()?)?)
    }

    /// Lays each of `tables` over the one before, and all of them over the defaults of `classes`.
    pub fn resolve(
        &self,
        files: &mut Files,
        span: Span,
        classes: &[&str],
        tables: &[&Table],
    ) -> Result<Table> {
        let classes = || classes.iter().filter_map(|&class| self.classes.get(class));
        files.spend(classes().map(|(_, bytes)| bytes).sum(), span)?;
        let mut resolved = Table::default();
        for table in classes().map(|(defaults, _)| defaults).chain(tables.iter().copied()) {
            for entry in table.0.iter().cloned() {
                set_property(&mut resolved, entry.key, entry.node)?;
            }
        }
        Ok(without_blanks(resolved))
    }
}
