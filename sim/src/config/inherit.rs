//! Follows `extends`.

use crate::authoring::{Complaint, Entry, Located, Reader, Table, quoted};

const MAX_ANCESTORS: usize = 16;

/// The archetypes or the machines that a world can name.
pub(super) struct Family<'a> {
    what: &'static str,
    built_in: &'a [Entry],
    own: Vec<&'a Entry>,
    /// The key whose entries an heir replaces whole. All other tables merge.
    whole: &'static str,
}

/// One definition, with all that it inherits.
pub(super) struct Member {
    pub name: Located<String>,
    /// `None` if its ancestry is broken.
    pub table: Option<Table>,
}

impl<'a> Family<'a> {
    pub fn new(
        what: &'static str,
        whole: &'static str,
        bestiary: &'a Table,
        own: Vec<&'a Entry>,
    ) -> Family<'a> {
        let built_in = bestiary.get(what).and_then(|node| node.value.as_table());
        Family { what, built_in: built_in.map_or(&[], |table| &table.0), own, whole }
    }

    /// The built-in members, including those that the world replaces, and then the world's own.
    pub fn members(&self, reader: &Reader) -> impl Iterator<Item = Member> {
        let all = self.built_in.iter().chain(self.own.iter().copied());
        all.map(|entry| Member { name: entry.key.clone(), table: self.flatten(entry, reader) })
    }

    fn flatten(&self, mut entry: &'a Entry, reader: &Reader) -> Option<Table> {
        let mut line: Vec<(&Entry, &Table)> = Vec::new();
        loop {
            let table =
                entry.node.value.as_table().ok_or_else(|| entry.node.value.is_not("a table"));
            let table = reader.accept(entry.node.span, table)?;
            line.push((entry, table));
            let Some(extends) = table.get("extends") else { break };
            let name = extends
                .value
                .as_text()
                .ok_or_else(|| extends.value.is_not("the name of one parent"));
            let parent = name.and_then(|name| self.parent(entry, name, &line));
            entry = reader.accept(extends.span, parent)?;
        }
        let mut flat = Table::default();
        for (_, table) in line.iter().rev() {
            flat.overlay(table, &|key| if key == self.whole { 1 } else { usize::MAX });
        }
        Some(flat)
    }

    /// A built-in's parent is always built in, and so is that of one that extends its own name.
    fn parent(
        &self,
        heir: &Entry,
        name: &str,
        line: &[(&Entry, &Table)],
    ) -> Result<&'a Entry, Complaint> {
        let named = |entry: &&Entry| entry.key.value == name;
        let (own, original) =
            (self.own.iter().copied().find(named), self.built_in.iter().find(named));
        let found = match (own, original) {
            (Some(own), _)
                if !heir.key.span.is_built_in()
                    && (heir.key.value != name || original.is_none()) =>
            {
                own
            }
            (_, Some(original)) => original,
            _ => {
                let known = self.built_in.iter().chain(self.own.iter().copied());
                return Err(Complaint::unknown(
                    self.what,
                    name,
                    known.map(|entry| &*entry.key.value),
                ));
            }
        };
        if let Some(first) = line.iter().position(|(entry, _)| std::ptr::eq(*entry, found)) {
            let cycle: Vec<_> = line[first..]
                .iter()
                .map(|(entry, _)| &*entry.key.value)
                .chain([name])
                .map(quoted)
                .collect();
            return Err(Complaint::new("`extends` makes a cycle").help(cycle.join(" → ")));
        }
        if line.len() > MAX_ANCESTORS {
            return Err(format!("`extends` goes at most {MAX_ANCESTORS} deep").into());
        }
        Ok(found)
    }
}
