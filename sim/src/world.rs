//! A world file, read and validated.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use throng_protocol::command::Reload;
use throng_protocol::{Command, Gait, Terrain};

use crate::action::Registry;
use crate::authoring::{Loader, Problems};
use crate::check::Checker;
use crate::config::{Config, Draft, NetSettings, Settings, SetupEntry, world_schema};
use crate::map::Map;
use crate::pilot::PlayerRules;
use crate::rules::Rules;

/// A valid world, ready for [`Sim::new`](crate::Sim::new). A clone is cheap.
#[derive(Clone)]
pub struct World {
    pub(crate) settings: Settings,
    pub(crate) rules: Arc<Rules>,
    pub(crate) map: Arc<Map>,
    pub(crate) setup: Arc<[SetupEntry]>,
    pub(crate) registry: Arc<Registry>,
    /// The path and text of each TOML file, the world file first.
    files: Vec<(PathBuf, Arc<str>)>,
    warnings: Problems,
}

impl World {
    /// Reads a world file, all that it includes, and its map. The error holds every problem found.
    pub fn load(path: &Path, loader: &dyn Loader) -> Result<World, Problems> {
        World::load_with(path, loader, &Registry::default())
    }

    /// As [`World::load`], with a program's own actions and facts.
    pub fn load_with(
        path: &Path,
        loader: &dyn Loader,
        registry: &Registry,
    ) -> Result<World, Problems> {
        let mut draft = Draft::read(path, loader, registry, None)?;
        let folder = draft.document.files[0].0.parent().unwrap_or(Path::new(""));
        let map = draft.config.build_map(folder, loader, &mut draft.sources, &draft.reader);
        let Config { settings, rules, setup, .. } = draft.config;
        let rules = Arc::new(rules);
        let mut checker = Checker::for_new_world(map.as_ref(), rules.clone());
        checker.check_areas(&settings.player, &draft.reader);
        for entry in &setup {
            if let Err(fault) = checker.check_setup(&entry.setup) {
                draft.reader.error(entry.span_of(fault.field), fault.cause);
            }
        }

        let problems = draft.reader.problems(&draft.sources);
        let Some(map) = map.filter(|_| draft.reader.error_count() == 0) else {
            return Err(problems);
        };
        let files = draft
            .document
            .files
            .into_iter()
            .map(|(path, file)| (path, draft.sources.get(file).text.clone()));
        Ok(World {
            settings,
            rules,
            map: Arc::new(map),
            setup: setup.into(),
            registry: Arc::new(registry.clone()),
            files: files.collect(),
            warnings: problems,
        })
    }

    /// Reads a world that needs no other file. Its errors name `world.toml`.
    pub fn from_toml(text: &str) -> Result<World, Problems> {
        World::load(
            Path::new("world.toml"),
            &BTreeMap::from([("world.toml".to_owned(), text.to_owned())]),
        )
    }

    /// The JSON Schema of a world file that may use a registry's actions.
    pub fn schema(registry: &Registry) -> serde_json::Value {
        world_schema(registry)
    }

    /// The same world, and the same map, with another seed.
    pub fn with_seed(mut self, seed: u64) -> World {
        self.settings.seed = seed;
        self
    }

    /// The same world, in which players appear anywhere, so that a load test covers the map.
    #[doc(hidden)]
    pub fn with_players_anywhere(mut self) -> World {
        self.settings.player.spawn_areas.clear();
        self
    }

    /// What loads, but is probably not what the designer meant.
    pub fn warnings(&self) -> Problems {
        self.warnings.clone()
    }

    /// Ticks in a second.
    pub fn tick_rate(&self) -> u32 {
        self.settings.rate.per_s
    }

    /// How its players move.
    pub fn gait(&self) -> Gait {
        self.settings.player.gait
    }

    /// Its map, before any prop, fire or command.
    pub fn terrain(&self) -> &Terrain {
        self.map.terrain()
    }

    /// How many cells of that map a walker can stand in.
    pub fn walkable_cells(&self) -> usize {
        self.map.walkable_cells()
    }

    /// The `[player]` table.
    pub fn player(&self) -> &PlayerRules {
        &self.settings.player
    }

    /// The `[net]` table.
    pub fn net(&self) -> &NetSettings {
        &self.settings.net
    }

    /// The TOML files that it was read from, the world file first.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|(path, _)| &**path)
    }

    /// The command that gives a running world these archetypes, machines, territories and factions.
    pub fn reload_command(&self) -> Command {
        let name = |path: &Path| path.to_string_lossy().into_owned();
        let files: BTreeMap<_, _> =
            self.files.iter().map(|(path, text)| (name(path), text.to_string())).collect();
        Reload::new(name(&self.files[0].0), files).into()
    }
}
