//! A checkpoint as bytes: a lasting part, which every later release reads, and then a working part,
//! which a release with other rules drops and rebuilds.
//!
//! Both are postcard, so the fields of every type in the lasting part, and their order, are a
//! stored format.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use throng_protocol::EntityId;
use throng_protocol::command::Reload;
use throng_protocol::wire::{read_events, write_events};

use super::legend::Legend;
use super::{Checkpoint, State};
use crate::authoring::Problems;
use crate::enemy::{Character, Extras, Origin, Pace, Rows, Steering};
use crate::map::SavedMap;
use crate::nav::{Nav, Route, SavedNav};
use crate::random::Dice;
use crate::rules::Rules;
use crate::stage::Stage;
use crate::world::World;

/// Rises with every release in which the same world and commands give another hash, or in which
/// the working part changes its form.
pub const RULES_VERSION: u32 = 1;

/// Why some bytes are not a checkpoint of a world.
#[derive(Debug, thiserror::Error)]
pub enum BadImage {
    /// They do not decode.
    #[error("it cannot be decoded: {0}")]
    Garbled(#[from] postcard::Error),
    /// They decode to a state that no world can be in.
    #[error("its {0} do not fit its world")]
    Unsound(&'static str),
    /// Its rules do not load, perhaps for want of a program's own actions.
    #[error("its rules do not load:\n{0}")]
    Rules(#[from] Problems),
    /// An archetype is gone.
    #[error("it has enemies of the archetype {0:?}, which this release lacks")]
    LostArchetype(String),
}

/// A [`Character`] that names its origin by its pack, so that each origin is stored once.
#[derive(Serialize, Deserialize)]
struct Portrait<E>(Dice, Vec3, u32, [f32; 2], EntityId, Option<E>);

struct Writer(Vec<u8>);

impl Writer {
    fn put(&mut self, value: &impl Serialize) {
        let bytes = postcard::to_extend(value, std::mem::take(&mut self.0));
        self.0 = bytes.expect("state is plain data of known length");
    }
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn take<T: DeserializeOwned>(&mut self) -> Result<T, BadImage> {
        let value;
        (value, self.0) = postcard::take_from_bytes(self.0)?;
        Ok(value)
    }
}

#[doc(hidden)]
impl Checkpoint {
    pub fn to_image(&self) -> Vec<u8> {
        let (State { stage, .. }, rows, mut out) = (&self.state, &self.rows, Writer(Vec::new()));
        let reloaded = self.state.reloaded.as_ref().map(|reload| (&reload.world, &reload.files));
        out.put(&(RULES_VERSION, Legend::of(&self.rules), reloaded));

        let mut events = Vec::new();
        write_events(&mut events, &self.state.events);
        out.put(&(stage.tick, &stage.directory, &stage.pilots, &stage.facts, &stage.recalls));
        out.put(&(&stage.fires, &stage.props, &stage.wards, &stage.projectiles, &stage.stimuli));
        out.put(&(&self.state.territories, self.state.dice, self.state.factions, events));
        out.put(&(&rows.bodies, &rows.memories, &rows.minds, portray(&rows.characters)));
        out.put(&stage.map.save());

        out.put(&(stage.nav.save(), &self.state.profiles, &self.state.order));
        out.put(&(self.state.walled_in, &stage.claims, &rows.paces, &rows.steerings, &rows.routes));
        out.0
    }

    /// Also says whether it goes on exactly as the original did, which it does under the same rules.
    pub fn from_image(world: &World, image: &[u8]) -> Result<(Checkpoint, bool), BadImage> {
        let mut input = Reader(image);
        let (version, legend, reloaded): (u32, Legend, Option<(String, BTreeMap<_, _>)>) =
            input.take()?;
        let reloaded = reloaded.map(|(world, files)| Arc::new(Reload::new(world, files)));
        let rules = legend.rules(world, reloaded.as_deref())?;
        let exact = version == RULES_VERSION && legend == Legend::of(&rules);

        let mut checkpoint = Checkpoint {
            settings: Arc::new(world.settings.clone()),
            registry: world.registry.clone(),
            state: State { reloaded, ..State::empty(world, &rules) },
            rows: Rows::default(),
            rules,
        };
        let map = checkpoint.read_lasting(&mut input)?;
        match exact {
            true => checkpoint.read_working(&mut input, map)?,
            false => checkpoint.rebuild_working(&legend, map)?,
        }
        checkpoint.check().map_err(BadImage::Unsound)?;
        Ok((checkpoint, exact))
    }
}

impl Checkpoint {
    fn read_lasting(&mut self, input: &mut Reader) -> Result<SavedMap, BadImage> {
        let Checkpoint { state, rows, rules, .. } = self;
        let stage = &mut state.stage;
        let (events, portraits): (Vec<u8>, _);
        (stage.tick, stage.directory, stage.pilots, stage.facts, stage.recalls) = input.take()?;
        (stage.fires, stage.props, stage.wards, stage.projectiles, stage.stimuli) = input.take()?;
        (state.territories, state.dice, state.factions, events) = input.take()?;
        (rows.bodies, rows.memories, rows.minds, portraits) = input.take()?;

        let events = read_events(&events, stage.tick, &rules.names);
        state.events = events.or(Err(BadImage::Unsound("events")))?;
        rows.characters = embody(portraits).ok_or(BadImage::Unsound("packs"))?;
        input.take()
    }

    fn read_working(&mut self, input: &mut Reader, map: SavedMap) -> Result<(), BadImage> {
        let Checkpoint { state, rows, settings, .. } = self;
        let nav: SavedNav;
        (nav, state.profiles, state.order) = input.take()?;
        (state.walled_in, state.stage.claims, rows.paces, rows.steerings, rows.routes) =
            input.take()?;
        let nav = state.stage.map.restore(map, |map| Nav::restore(settings.nav, map, nav));
        state.stage.nav = nav.flatten().ok_or(BadImage::Unsound("cells"))?;
        Ok(())
    }

    fn rebuild_working(&mut self, legend: &Legend, map: SavedMap) -> Result<(), BadImage> {
        let Checkpoint { state, rows, rules, .. } = self;
        let (Stage { map: cells, nav, .. }, Rules { traits, .. }) = (&mut state.stage, &**rules);
        cells.restore(map, |_| ()).ok_or(BadImage::Unsound("cells"))?;
        cells.commit();
        state.walled_in = true;
        let enemies = rows.bodies.iter_mut().zip(&mut rows.minds).zip(&mut rows.memories);
        for ((body, mind), memory) in enemies {
            legend.translate(rules, (body, mind, memory))?;
            let archetype = body.archetype.index();
            let profile = *state.profiles[archetype]
                .get_or_insert_with(|| nav.profile(cells, traits[archetype].profile()));
            rows.paces.push(Pace::NEW);
            rows.steerings.push(Steering::new(profile));
            rows.routes.push(Route::default());
        }
        Ok(())
    }
}

type Origins<O> = BTreeMap<EntityId, O>;

fn portray(characters: &[Character]) -> (Origins<&Origin>, Vec<Portrait<&Extras>>) {
    let mut origins = Origins::new();
    let portraits = characters.iter().map(|character| {
        let Character { dice, home, waypoint, nature, origin, extras } = character;
        origins.insert(origin.pack, &**origin);
        Portrait(*dice, *home, *waypoint, *nature, origin.pack, extras.as_deref())
    });
    let portraits = portraits.collect();
    (origins, portraits)
}

fn embody(
    (origins, portraits): (Origins<Arc<Origin>>, Vec<Portrait<Box<Extras>>>),
) -> Option<Vec<Character>> {
    let character = |Portrait(dice, home, waypoint, nature, pack, extras)| {
        let origin = origins.get(&pack)?.clone();
        Some(Character { dice, home, waypoint, nature, origin, extras })
    };
    portraits.into_iter().map(character).collect()
}
