//! Whether a body would find any room on the map, after the commands before it in its batch.

use glam::Vec2;
use throng_protocol::{Area, Ground, Tile};

use super::Checker;
use crate::authoring::{Complaint, quoted};
use crate::enemy::Traits;
use crate::hazard::Patch;
use crate::map::{Map, Medium};
use crate::rules::Rules;

/// What a command does to some cells: it gives them a new ground, or else stands a prop on them.
#[derive(Clone, Copy)]
pub(super) struct CellEdit {
    pub patch: Patch,
    pub ground: Option<Ground>,
}

impl CellEdit {
    fn closes(self, map: &Map, refuge: &Refuge) -> bool {
        let stays_open = self.ground.map(Tile::new).is_some_and(|tile| match refuge.medium {
            Medium::Land => tile.is_walkable(),
            Medium::Water => tile.is_swimmable(),
        });
        let around = Area::around(refuge.at, refuge.radius + map.cell_size());
        !stays_open && self.patch.meet(Patch::of_area(map, around)).count() > 0
    }
}

/// A place where a body is known to fit.
struct Refuge {
    medium: Medium,
    radius: f32,
    at: Vec2,
}

#[derive(Default)]
pub(super) struct Habitats {
    refuges: Vec<Refuge>,
    /// Those that `edited` does not show yet.
    edits: Vec<CellEdit>,
    /// A large map is dear to copy, so that is done only when an edit matters to the answer.
    edited: Option<Map>,
}

impl Habitats {
    pub fn edit(&mut self, map: &Map, edit: CellEdit) {
        self.refuges.retain(|refuge| !edit.closes(map, refuge));
        self.edits.push(edit);
    }

    fn has_room(&mut self, map: &Map, medium: Medium, radius: f32, near: Vec2) -> bool {
        if self.refuges.iter().any(|known| known.medium == medium && known.radius >= radius) {
            return true;
        }
        let find = |map: &Map| {
            Some(Refuge { medium, radius, at: map.nearest_free(medium, near, radius)? })
        };
        let mut found = find(self.edited.as_ref().unwrap_or(map))
            .filter(|refuge| !self.edits.iter().any(|edit| edit.closes(map, refuge)));
        if found.is_none() && !self.edits.is_empty() {
            let edited = self.edited.get_or_insert_with(|| map.clone());
            for CellEdit { patch, ground } in self.edits.drain(..) {
                patch.cells().for_each(|cell| match ground {
                    Some(ground) => edited.set_ground(cell, ground, Tile::new(ground).level_dm),
                    None => edited.set_prop(cell, 1),
                });
            }
            found = find(edited);
        }
        found.map(|refuge| self.refuges.push(refuge)).is_some()
    }
}

impl Checker<'_> {
    /// The search starts from `near`.
    pub(super) fn habitat(
        &mut self,
        rules: &Rules,
        traits: &Traits,
        near: Vec2,
    ) -> Result<(), Complaint> {
        if self
            .map
            .is_none_or(|map| self.habitats.has_room(map, traits.medium, traits.radius, near))
        {
            return Ok(());
        }
        let (name, needs) = (
            quoted(rules.names.get(traits.name)),
            if traits.swims() { "water" } else { "open ground" },
        );
        let mend = format!("it needs {needs} {} m wide", 2.0 * traits.radius);
        Err(Complaint::new(format!("the map has no place for archetype {name}")).help(mend))
    }
}
