//! A world file, read and validated.

pub(crate) mod diagram;
mod outlines;
mod packed;
mod places;
pub(crate) mod validate;
mod zones;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use throng_protocol::command::Reload;
use throng_protocol::internal::Gait;
use throng_protocol::{Command, Pixels, Terrain, ZoneGrid};

pub use outlines::Outlines;
pub use packed::PackedWorld;
use packed::{CopyingLoader, PackedFiles};
use places::lint_places;

use crate::base::keys::{Loader, Problems};
use crate::behaviour::action::Registry;
use crate::behaviour::ruleset::Ruleset;
use crate::load::level::Provenance;
use crate::load::world_file::{
    BuiltMap, Config, NetSettings, Settings, SetupEntry, WorldSource, world_schema,
};
use crate::space::map::{Island, Map};
use crate::space::nav::Nav;
use crate::state::avatar::PlayerRules;
use crate::world::validate::BatchValidator;

/// A valid world, ready for [`Sim::new`](crate::Sim::new). A clone is cheap.
#[derive(Clone)]
pub struct World {
    pub(crate) settings: Settings,
    pub(crate) rules: Arc<Ruleset>,
    pub(crate) map: Arc<Map>,
    pub(crate) setup: Arc<[SetupEntry]>,
    pub(crate) registry: Arc<Registry>,
    pixels: Option<Pixels>,
    /// The path and text of each TOML file, the world file first.
    files: Vec<(PathBuf, Arc<str>)>,
    /// Its map's file, and those that a level names.
    map_files: Vec<PathBuf>,
    /// A hash of each key that a reload does not apply.
    fixed_keys: BTreeMap<String, u64>,
    warnings: Problems,
    /// Every file that it was read from, as it was.
    originals: Arc<PackedFiles>,
    provenance: Provenance,
    /// That for which its map is folded.
    zone: Option<u32>,
}

impl World {
    /// Reads a world file, all that it includes, and its map. The error holds every problem found.
    /// The path of a level gives the world that has that map and nothing else.
    pub fn load(path: &Path, loader: &dyn Loader) -> Result<World, Problems> {
        World::load_with(path, loader, &Registry::default())
    }

    /// As [`World::load`], with a program's own actions and facts.
    pub fn load_with(
        path: &Path,
        loader: &dyn Loader,
        registry: &Registry,
    ) -> Result<World, Problems> {
        World::read(path, loader, registry, Provenance::Authored)
    }

    fn read(
        path: &Path,
        loader: &dyn Loader,
        registry: &Registry,
        provenance: Provenance,
    ) -> Result<World, Problems> {
        let loader = &CopyingLoader::new(loader);
        let mut draft = WorldSource { provenance, ..WorldSource::open(path, loader)? };
        let (config, ()) = draft.read(registry, None, |_, _| {});
        // Nobody can mend a stored world, and it is never set up again. So it is not held to what
        // this release asks of a level and of the things placed on it.
        let is_excused = provenance != Provenance::Authored && draft.reader.error_count() == 0;
        let world = World::build(&mut draft, config, [].iter(), loader, registry);
        if let Some(world) = &world {
            lint_places(world, &draft.reader);
            zones::lint_zones(world, &draft.reader);
        }
        match world.filter(|_| is_excused || draft.reader.error_count() == 0) {
            Some(world) => {
                Ok(World { warnings: draft.problems(), originals: loader.kept(), ..world })
            }
            None => Err(draft.problems()),
        }
    }

    /// Makes the map, and checks against it all that is placed and then the commands that come
    /// `later`. The world is fit to run only if the draft has no error.
    pub(crate) fn build<'a>(
        draft: &mut WorldSource,
        mut config: Config,
        later: impl Iterator<Item = &'a SetupEntry>,
        loader: &dyn Loader,
        registry: &Registry,
    ) -> Option<World> {
        let known_files = draft.sources.paths().count();
        let built_map =
            config.build_map(loader, &mut draft.sources, &draft.reader, draft.provenance);
        let Config { settings, rules, mut setup, setup_is_whole, .. } = config;
        let (rules, reader) = (Arc::new(rules), &draft.reader);
        let mut validator = BatchValidator::for_new_world(
            built_map.as_ref().map(|built_map| &built_map.map),
            rules.clone(),
        );
        validator.check_areas(&settings.player, reader);
        let errors = reader.error_count();
        let sound: Vec<_> =
            setup.iter().map(|entry| validator.check_entry(entry, reader)).collect();
        // A command that names what a broken entry would have made is not at fault.
        if setup_is_whole && errors == reader.error_count() {
            _ = { later }.all(|entry| validator.check_entry(entry, reader));
        }
        let mut sound = sound.into_iter();
        setup.retain(|_| sound.next() == Some(true));

        let BuiltMap { map, pixels, objects_hash } = built_map?;
        let mut fixed_keys = draft.document.fixed_keys();
        // What counts is the map that results, and `edits_beyond_rules` compares the cells.
        fixed_keys.insert("map".into(), objects_hash);
        let files = draft.document.files.iter();
        Some(World {
            settings,
            rules,
            map: Arc::new(map),
            setup: setup.into(),
            registry: Arc::new(registry.clone()),
            pixels,
            map_files: draft.sources.paths().skip(known_files).map(Path::to_owned).collect(),
            files: files
                .map(|(path, file)| (path.clone(), draft.sources.get(*file).text.clone()))
                .collect(),
            fixed_keys,
            warnings: Problems::default(),
            originals: Arc::default(),
            provenance: draft.provenance,
            zone: None,
        })
    }

    /// Its settings, with factions numbered as some later rules have them.
    pub(crate) fn settings_under(&self, rules: &Ruleset) -> Settings {
        let mut settings = self.settings.clone();
        let side = rules.factions.find(self.rules.factions.name(settings.player.faction));
        settings.player.faction = side.unwrap_or(settings.player.faction);
        settings
    }

    /// Its zones, if it has more than one.
    pub fn zones(&self) -> Option<ZoneGrid> {
        let [columns, rows] = self.settings.zones.value;
        (columns * rows > 1).then(|| ZoneGrid::new(columns, rows, self.map.bounds()))
    }

    /// Whether it has the same ground, at the same costs, with the same links.
    pub(crate) fn has_the_map_of(&self, other: &World) -> bool {
        let links = |world: &World| format!("{:?}", Vec::from_iter(world.map.links()));
        self.has_the_ground_of(other)
            && self.settings.ground_costs == other.settings.ground_costs
            && links(self) == links(other)
    }

    /// Reads the same world file again, with the same actions and facts.
    pub fn load_again(&self, loader: &dyn Loader) -> Result<World, Problems> {
        World::load_with(&self.files[0].0, loader, &self.registry)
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
    #[doc(hidden)]
    pub fn gait(&self) -> Gait {
        self.settings.player.gait
    }

    /// Its map, before any prop, fire or command.
    pub fn terrain(&self) -> &Terrain {
        self.map.terrain()
    }

    /// How that map lies in the editor that drew it, if one did.
    pub fn pixels(&self) -> Option<Pixels> {
        self.pixels
    }

    /// How many cells of that map a walker can stand in.
    #[doc(hidden)]
    pub fn walkable_cells(&self) -> usize {
        self.map.walkable_cells()
    }

    /// The parts of that map that nothing reaches, the largest first.
    #[doc(hidden)]
    pub fn islands(&self) -> Vec<Island> {
        self.map.islands()
    }

    /// The parts that are no islands, but whose doors and stairs are all too narrow for a guard.
    #[doc(hidden)]
    pub fn behind_narrows(&self) -> Vec<Island> {
        let (map, mut nav) = (&*self.map, Nav::new(self.settings.nav));
        let Some(guard) = self.rules.archetype("guard").ok().filter(|_| map.has_height()) else {
            return Vec::new();
        };
        let profile = nav.profile(map, self.rules.profile(guard, map));
        let freedom = |cell| {
            if map.is_cut_off(cell) { 0.0 } else { nav.freedom(map, profile, map.place(cell)) }
        };
        let roomiest = map.cells_in(map.bounds(), None).max_by_key(|&cell| freedom(cell).to_bits());
        let home = roomiest
            .map(|cell| map.place(cell))
            .and_then(|at| nav.approach(map, profile, at, at, 1.0));
        let Some(home) = home else { return Vec::new() };
        let is_apart = |at| {
            !nav.reachable(map, profile, home, at, 1.0)
                && !nav.reachable(map, profile, at, home, 0.0)
        };
        map.patches(|cell| freedom(cell) > 0.0 && is_apart(map.place(cell)))
    }

    /// The `[player]` table.
    #[doc(hidden)]
    pub fn player(&self) -> &PlayerRules {
        &self.settings.player
    }

    /// The `[net]` table.
    #[doc(hidden)]
    pub fn net(&self) -> &NetSettings {
        &self.settings.net
    }

    /// The files that it was read from, the world file first.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|(path, _)| path).chain(&self.map_files).map(|path| &**path)
    }

    /// The keys in which it differs from the world that is `running`, and which
    /// [`World::reload_command`] does not apply, such as `map` and `spawn`.
    pub fn edits_beyond_rules<'a>(&'a self, running: &'a World) -> Vec<&'a str> {
        let keys = self.fixed_keys.keys().chain(running.fixed_keys.keys());
        let changed = keys.filter(|key| self.fixed_keys.get(*key) != running.fixed_keys.get(*key));
        // Two releases may bake one level differently, so its key holds a hash of the source.
        let are_baked = self.originals.has_bake() && running.originals.has_bake();
        let map = (!are_baked && !self.has_the_ground_of(running)).then_some("map");
        Vec::from_iter(changed.map(|key| &**key).chain(map).collect::<BTreeSet<_>>())
    }

    /// The command that gives a running world these archetypes, machines, territories and factions.
    pub fn reload_command(&self) -> Command {
        self.reload().into()
    }

    pub(crate) fn reload(&self) -> Reload {
        let name = packed::portable;
        let files: BTreeMap<_, _> =
            self.files.iter().map(|(path, text)| (name(path), text.to_string())).collect();
        Reload::new(name(&self.files[0].0), files)
    }
}
