//! World files in, validated tables out. Each key is read, and documented, in exactly one place.

mod abilities;
mod archetype;
mod bake;
mod bestiary;
mod bind;
mod document;
mod facts;
mod generated;
mod heightmap;
mod inherit;
mod link;
mod machine;
mod map;
mod map_keys;
mod mesh;
mod names;
mod objects;
mod player;
mod rules;
mod schema;
mod settings;
mod setup;
mod source;
mod traits;

use throng_protocol::Command;

pub use bestiary::BESTIARY;
pub(crate) use document::Document;
pub(crate) use map::BuiltMap;
pub(crate) use schema::world_schema;
pub use settings::NetSettings;
pub(crate) use settings::Settings;
pub(crate) use setup::{MAX_WAYPOINTS, Setup, SetupEntry, Wanderers, needs_a_place};
pub(crate) use source::WorldSource;

use crate::base::keys::{Loader, Params, Reader, Sources, Span, Table};
use crate::base::time::TickRate;
use crate::behaviour::action::Registry;
use crate::behaviour::ruleset::Ruleset;
use crate::load::level::Provenance;

/// All that a world file says, apart from its map.
pub(crate) struct Config {
    pub settings: Settings,
    pub rules: Ruleset,
    pub setup: Vec<SetupEntry>,
    /// Whether every entry of the setup could be read.
    pub setup_is_whole: bool,
    map: map::MapConfig,
}

impl Config {
    /// Reads the top table. `before` is what a reload replaces: its names and factions keep their
    /// ids.
    pub fn read(
        params: &mut Params,
        document: &Document,
        registry: &Registry,
        before: Option<&Ruleset>,
    ) -> Config {
        document::describe_includes(params);
        let mut rules = rules::read(params, &document.bestiary, registry, before);
        let settings = Settings::read(params, &rules.factions);
        rules::finish(&mut rules, &settings.player, params);
        let map = map::MapConfig::read(params);
        let errors = params.reader.error_count();
        let setup = setup::read(params);
        Config {
            settings,
            rules,
            setup,
            setup_is_whole: errors == params.reader.error_count(),
            map,
        }
    }

    /// That of a file with nothing in it, for describing the keys that are read after a world's.
    pub fn blank(registry: &Registry) -> Config {
        let read = |params: &mut Params| Config::read(params, &Document::default(), registry, None);
        Reader::new(TickRate::new(30)).table(Table::EMPTY, Span::default(), read)
    }

    /// Makes the map, and adds to the world whatever is drawn in it.
    pub fn build_map(
        &mut self,
        loader: &dyn Loader,
        sources: &mut Sources,
        reader: &Reader,
        provenance: Provenance,
    ) -> Option<BuiltMap> {
        let errors = reader.error_count();
        let context =
            map::MapContext { rules: &mut self.rules, loader, sources, reader, provenance };
        let (mut built_map, drawn) = self.map.build(self.settings.seed, context)?;
        for &(ground, cost) in &self.settings.ground_costs {
            built_map.map.set_ground_cost(ground, cost);
        }
        self.setup_is_whole &= errors == reader.error_count();
        self.setup.extend(drawn.setup);
        // Enemies come last, so that they keep clear of every prop.
        self.setup.sort_by_key(|entry| matches!(entry.setup, Setup::Command(Command::Spawn(_))));
        if self.settings.player.spawn_areas.is_empty() {
            self.settings.player.spawn_areas = drawn.player_areas;
        }
        Some(built_map)
    }
}
