//! World files in, validated tables out. Each key is read, and documented, in exactly one place.

mod archetype;
mod bind;
mod document;
mod draft;
mod inherit;
mod machine;
mod map;
mod player;
mod rules;
mod schema;
mod settings;
mod setup;

use document::Document;
pub(crate) use draft::Draft;
pub(crate) use schema::world_schema;
pub use settings::NetSettings;
pub(crate) use settings::Settings;
pub(crate) use setup::{MAX_WAYPOINTS, Roamers, Setup, SetupEntry};

use std::path::Path;

use crate::action::Registry;
use crate::authoring::{Loader, Params, Reader, Sources};
use crate::map::Map;
use crate::rules::Rules;

/// All that a world file says, apart from its map.
pub(crate) struct Config {
    pub settings: Settings,
    pub rules: Rules,
    pub setup: Vec<SetupEntry>,
    map: map::Plan,
}

impl Config {
    /// Reads the top table. `before` is what a reload replaces: its names and factions keep their ids.
    pub fn read(
        params: &mut Params,
        document: &Document,
        registry: &Registry,
        before: Option<&Rules>,
    ) -> Config {
        document::describe_includes(params);
        let rules = rules::read(params, &document.bestiary, registry, before);
        let settings = Settings::read(params, &rules.factions);
        let map = map::Plan::read(params);
        Config { settings, rules, setup: setup::read(params), map }
    }

    /// `folder` is that of the world file.
    pub fn build_map(
        &self,
        folder: &Path,
        loader: &dyn Loader,
        sources: &mut Sources,
        reader: &Reader,
    ) -> Option<Map> {
        let mut map = self.map.build(self.settings.seed, folder, loader, sources, reader)?;
        self.settings
            .ground_costs
            .iter()
            .for_each(|&(ground, cost)| map.set_ground_cost(ground, cost));
        Some(map)
    }
}
